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
#include "common/targets/targets.hpp"

namespace rh::policy {

inline constexpr const char* kAgentsGroup = "rackhands-agents";
inline constexpr std::size_t kMostRules = 1000;  // of each kind
inline constexpr std::int64_t kHighestCount = 10'000;
inline constexpr std::chrono::days kLongestWindow{366};
inline constexpr std::chrono::minutes kTokenLifetime{2};
inline constexpr std::chrono::minutes kApprovalWait{15};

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
inline constexpr std::string_view kBindsEveryone = "its rule binds every caller but root";

struct Limit {
  std::size_t count;
  Duration per;
};

// Where a group must hold a caller in order to permit: in their process, or in the user database as well.
BOOST_DEFINE_ENUM_CLASS(Membership, session, current)

// The targets that a rule names.
struct Scope {
  bool all = false;
  std::set<std::string> names, tags;        // in lower case
  std::vector<std::string> name_selectors;  // the names and ranges as written, for a review

  Status add(const std::string& word);  // a name, a range, tag:NAME or all
  [[nodiscard]] bool covers(const targets::Target& target) const;
};

// What every kind of rule has.
struct Rule {
  std::string name;
  int line = 0;
  std::vector<Principal> who;  // never empty in a grant; elsewhere that means everyone
  Scope targets;
};

struct ActionList {
  std::set<plan::Action> actions;
  bool persistent_boot = false;
};

struct Grant : Rule, ActionList {
  std::vector<Principal> approvers;  // any one of them
  Duration approval_wait = kApprovalWait;
  std::optional<Duration> approval_lasts;  // nothing for the token's lifetime
  std::optional<Limit> limit;
  bool require_reason = false;
  std::optional<Time> until;
  std::vector<plan::ImageUrl> images;
  bool any_image = false;  // no file can say this

  [[nodiscard]] bool has_conditions() const { return !approvers.empty() || limit || require_reason; }
  [[nodiscard]] bool has_ended(Time now) const { return until && now >= *until; }
  [[nodiscard]] std::string approvers_text() const;  // "group:sre or user:root"; empty with none
};

struct Deny : Rule, ActionList {};

struct Budget : Rule {
  std::size_t max_down = 1;
  bool in_percent = false;
  Duration settle{};
  std::vector<Principal> overriders;  // beside root
};

using Directory = std::function<std::optional<id_t>(Principal::Kind, const std::string& name)>;
std::optional<id_t> system_directory(Principal::Kind kind, const std::string& name);

struct Policy {
  // Fails with the line on any error, so that a policy counts whole or not at all.
  static Policy parse(const std::string& text, const std::string& file,
                      const Directory& directory = system_directory);
  // Local mode with no file: these classes for this user, with every action, target and image.
  static Policy for_local_user(uid_t uid, const ClassSet& classes);

  // The grants with conditions, the denies and the budgets: those in which doubt about a caller binds them.
  [[nodiscard]] std::vector<const Rule*> restrictions() const;

  std::vector<Grant> grants;
  std::vector<Deny> denies;
  std::vector<Budget> budgets;
  Membership membership = Membership::session;
  std::vector<Principal> agents;  // who never approves or overrides a guard; the file does not say
};

}  // namespace rh::policy
