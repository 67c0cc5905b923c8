#include "rh-cli/commands/policy_caller.hpp"

#include "rh-cli/output/table.hpp"

namespace rh::cli {

std::vector<std::string> groups_named(const Call& call) {
  std::vector<std::string> groups;
  for (const std::string& group : text::split(call.options.get("groups").value_or(""), ',')) {
    if (!text::trim(group).empty()) groups.emplace_back(text::trim(group));
  }
  return groups;
}

policy::Caller in_named_groups(const Call& call, const policy::Caller& caller, Accounts& accounts) {
  std::vector<gid_t> groups;
  for (const std::string& group : groups_named(call))
    groups.push_back(accounts.id_of(Accounts::Kind::group, group));
  return Accounts::in_groups(groups, caller);
}

policy::Caller caller_named(const Call& call, const std::string& user, Accounts& accounts) {
  const policy::Principal principal{Accounts::Kind::user, user, accounts.id_of(Accounts::Kind::user, user)};
  if (Accounts::is_stand_in(principal.id))
    say(Label::warn, fmt::format("the user {} does not exist here; this is the answer if they did, with only "
                                 "the groups in --groups",
                                 user));
  return in_named_groups(call, Accounts::caller_for(principal), accounts);
}

void warn_of_unknown_names(const ReviewedFiles& files, const policy::Policy& policy) {
  if (const auto trouble = Accounts::trouble()) say(Label::warn, *trouble);
  std::set<std::string> unknown;
  for (const policy::Rule* rule : policy.restrictions()) {
    for (const policy::Principal& one : rule->who) {
      if (Accounts::is_stand_in(one.id)) unknown.insert(one.text());
    }
  }
  if (unknown.empty()) return;
  say(Label::warn,
      fmt::format("this machine lacks {}; {}, a rule that restricts such a name binds every caller but root",
                  some_of({unknown.begin(), unknown.end()}, kMostNamesInCell),
                  files.are_this_bastions ? "as shown" : "where the gate does too"));
}

}  // namespace rh::cli
