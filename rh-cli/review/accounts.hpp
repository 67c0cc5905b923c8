// Users and groups as a review sees them. A policy is often reviewed away from its bastion, so a name that
// this machine lacks gets a stand-in id, and its grants can still be followed.
#pragma once

#include <map>
#include <set>

#include "policy/decide.hpp"

namespace rh::cli {

class Accounts {
 public:
  using Kind = policy::Principal::Kind;

  id_t id_of(Kind kind, const std::string& name);
  policy::Directory directory() {
    return [this](Kind kind, const std::string& name) { return id_of(kind, name); };
  }
  [[nodiscard]] static bool is_stand_in(std::optional<id_t> id);

  // A user with their groups; for a group, someone who is in it and in nothing else.
  [[nodiscard]] static policy::Caller caller_for(const policy::Principal& principal);
  [[nodiscard]] static policy::Caller caller_for(uid_t uid);
  [[nodiscard]] static policy::Caller anyone();  // whom no grant names
  [[nodiscard]] static policy::Caller in_groups(const std::vector<gid_t>& groups,
                                                policy::Caller caller = anyone());
  [[nodiscard]] static std::optional<std::string> trouble();  // why lookups fail here, if they do
  // The users behind these principals, as far as this machine knows them.
  [[nodiscard]] static std::set<uid_t> members_of(const std::vector<policy::Principal>& principals);

 private:
  std::map<std::pair<Kind, std::string>, id_t> ids_;
};

}  // namespace rh::cli
