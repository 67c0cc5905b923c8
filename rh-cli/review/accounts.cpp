#include "rh-cli/review/accounts.hpp"

#include <grp.h>
#include <pwd.h>

#include "common/groups/groups.hpp"

namespace rh::cli {
namespace {

// Linux tools hand out no id this high, as too much code takes ids for signed numbers.
constexpr id_t kAnyMember = 0xF000'0000;

void add_members(gid_t gid, std::set<uid_t>& members) {
  std::vector<std::string> names;
  const group* entry = getgrgid(gid);
  for (std::size_t i = 0; entry != nullptr && entry->gr_mem[i] != nullptr; ++i)
    names.emplace_back(entry->gr_mem[i]);
  for (const std::string& name : names) {
    if (const auto uid = uid_named(name)) members.insert(*uid);
  }
  setpwent();
  while (const passwd* account = getpwent()) {
    if (account->pw_gid == gid) members.insert(account->pw_uid);
  }
  endpwent();
}

}  // namespace

id_t Accounts::id_of(Kind kind, const std::string& name) {
  const auto [known, is_new] = ids_.try_emplace({kind, name});
  if (is_new)
    known->second =
        policy::system_directory(kind, name).value_or(kAnyMember + static_cast<id_t>(ids_.size()));
  return known->second;
}

bool Accounts::is_stand_in(std::optional<id_t> id) {
  return id >= kAnyMember;
}

policy::Caller Accounts::caller_for(const policy::Principal& principal) {
  const id_t id = principal.id.value_or(kAnyMember);
  return principal.kind == Kind::user ? caller_for(id) : in_groups({id});
}

policy::Caller Accounts::caller_for(uid_t uid) {
  const Result<std::vector<gid_t>> groups = groups_of(uid);
  return {uid, groups ? *groups : std::vector<gid_t>{}, groups};
}

policy::Caller Accounts::in_groups(const std::vector<gid_t>& groups, policy::Caller caller) {
  caller.groups.insert(caller.groups.end(), groups.begin(), groups.end());
  if (caller.listed_groups) caller.listed_groups = caller.groups;
  return caller;
}

policy::Caller Accounts::anyone() {
  return {kAnyMember, {}};
}

std::optional<std::string> Accounts::trouble() {
  const Result<std::vector<gid_t>> groups = groups_of(kAnyMember);
  if (groups) return std::nullopt;
  return groups.error().message() + ", so users and groups that exist may seem not to";
}

std::set<uid_t> Accounts::members_of(const std::vector<policy::Principal>& principals) {
  std::set<uid_t> members;
  for (const policy::Principal& principal : principals) {
    if (!principal.id || is_stand_in(principal.id)) continue;
    if (principal.kind == Kind::user) members.insert(*principal.id);
    if (principal.kind == Kind::group) add_members(*principal.id, members);
  }
  return members;
}

}  // namespace rh::cli
