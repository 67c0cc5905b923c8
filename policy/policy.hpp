// policy.yaml, as values. decide.hpp says what it means.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/time.hpp"
#include "common/plan/image_url.hpp"
#include "common/plan/operation.hpp"

namespace rh::policy {

inline constexpr const char* kAgentsGroup = "rackhands-agents";
inline constexpr std::size_t kMostGrants = 1000;
inline constexpr std::int64_t kHighestCount = 10'000;
inline constexpr std::chrono::days kLongestWindow{366};

struct Principal {
  enum class Kind { user, group };
  Kind kind;
  std::string name;
  std::optional<id_t> id;  // nothing when the name did not resolve: it permits nobody, and binds all but root
  int line = 0;

  [[nodiscard]] std::string text() const { return (kind == Kind::user ? "user:" : "group:") + name; }
  [[nodiscard]] std::string missing(std::string_view effect) const {
    return fmt::format("{} does not exist here, so {}", text(), effect);
  }
};

inline constexpr std::string_view kMatchesNobody = "it matches nobody";

struct Limit {
  std::size_t count;
  Duration per;
};

// Where a group must hold a caller in order to permit: in their process, or in the user database as well.
BOOST_DEFINE_ENUM_CLASS(Membership, session, current)

struct Grant {
  std::string name;
  int line = 0;
  std::vector<Principal> who;
  std::set<plan::Action> actions;
  bool persistent_boot = false;
  bool all_targets = false;
  std::set<std::string> targets;  // names and tags are in lower case
  std::set<std::string> tags;
  std::vector<std::string> name_selectors;  // the names and ranges as written, for a review
  std::vector<Principal> approvers;         // any one of them
  std::optional<Limit> limit;
  std::vector<plan::ImageUrl> images;
  bool any_image = false;  // no file can say this

  [[nodiscard]] bool has_conditions() const { return !approvers.empty() || limit.has_value(); }
  [[nodiscard]] std::string approvers_text() const;  // "group:sre or user:root"; empty with none
  [[nodiscard]] std::string_view effect_of_unknown_caller() const {
    return has_conditions() ? "its grant's conditions bind every caller but root" : kMatchesNobody;
  }
};

using Directory = std::function<std::optional<id_t>(Principal::Kind, const std::string& name)>;
std::optional<id_t> system_directory(Principal::Kind kind, const std::string& name);

struct Policy {
  // Fails with the line on any error, so that a policy counts whole or not at all.
  static Policy parse(const std::string& text, const std::string& file,
                      const Directory& directory = system_directory);
  // Local mode with no file: these classes for this user, with every action, target and image.
  static Policy for_local_user(uid_t uid, const ClassSet& classes);

  std::vector<Grant> grants;
  Membership membership = Membership::session;
  std::vector<Principal> agents;  // who never approves or overrides a guard; the file does not say
};

}  // namespace rh::policy
