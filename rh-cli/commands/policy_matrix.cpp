#include "common/selection/selection.hpp"
#include "common/users/users.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/policy_caller.hpp"
#include "rh-cli/output/json_list.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/review/reach.hpp"
#include "rh-cli/review/rule_text.hpp"

namespace rh::cli {
namespace {

using policy::Grant;
using policy::Principal;
using Names = std::vector<std::string>;

// Whom a row of the matrix is about.
struct Subject {
  std::string who;
  policy::Caller caller;
  bool exists = true;
  std::optional<Names> members;  // nothing where a list would only repeat `who`
};

Subject subject_for(const Principal& principal) {
  Names members;
  for (const uid_t uid : Accounts::members_of({principal})) members.push_back(user_name(uid));
  return {principal.text(), Accounts::caller_for(principal), !Accounts::is_stand_in(principal.id), members};
}

// The one caller that --user and --groups describe, or else everyone whom a grant names.
std::vector<Subject> subjects_of(const Call& call, const policy::Policy& policy, Accounts& accounts) {
  const auto user = call.options.get("user");
  if (user || call.options.has("groups")) {
    Names who;
    if (user) who.push_back("user:" + *user);
    for (const std::string& group : groups_named(call)) who.push_back("group:" + group);
    if (who.empty() || user == "") call.reject("--user or --groups is empty");
    const policy::Caller caller =
        user ? caller_named(call, *user, accounts) : in_named_groups(call, Accounts::anyone(), accounts);
    return {{text::join(who, " + "), caller, !user || !Accounts::is_stand_in(caller.uid)}};
  }
  std::vector<Subject> subjects;
  std::set<std::string> seen;
  for (const Grant& grant : policy.grants) {
    for (const Principal& principal : grant.who) {
      if (seen.insert(principal.text()).second) subjects.push_back(subject_for(principal));
    }
  }
  return subjects;
}

Cell joined(Names texts) {
  std::erase(texts, "");
  return {texts.empty() ? "none" : text::join(texts, " and ")};
}

// The row of a deny has no `may` and no `targets`, so that a script never takes it for a permission.
json::Value matrix_json(const Subject& subject, const Reach& reach) {
  json::Array grants, budgets;
  for (const Grant* grant : reach.grants) grants.push_back(rule_json(*grant));
  for (const policy::Budget* budget : reach.budgets) budgets.push_back(rule_json(*budget));
  json::Value deny;
  if (reach.deny != nullptr)
    deny = rule_json(*reach.deny).set("actions", reach.writes).set("targets", target_names(reach.targets));
  return json::Object{{"who", subject.who},
                      {"exists", subject.exists},
                      {"members", subject.members.value_or(Names{})},
                      {"may", deny.is_null() ? reach.writes : Names{}},
                      {"targets", deny.is_null() ? target_names(reach.targets) : Names{}},
                      {"grants", grants},
                      {"budgets", budgets},
                      {"deny", deny}};
}

Row matrix_row(const Subject& subject, const Reach& reach, std::size_t most_names) {
  std::string who = subject.who;
  if (subject.members && (!subject.exists || who.starts_with("group:")))
    who += fmt::format(
        " ({})", subject.members->empty() ? "nobody here" : some_of(*subject.members, kMostNamesInCell));
  const Cell targets{some_targets(reach.targets, most_names)};
  const auto with_line = [](const policy::Rule& rule) {
    return fmt::format("{} (line {})", rule.name, rule.line);
  };
  if (reach.deny != nullptr) {
    return {{who}, {"not " + text::join(reach.writes), Colour::red}, targets, {"-"}, {"-"},
            {"-"}, {"deny " + with_line(*reach.deny), Colour::red}};
  }
  Names approvers, limits, grants, others;
  for (const Grant* grant : reach.grants) {
    approvers.push_back(grant->approvers_text());
    limits.push_back(limit_text(*grant));
    grants.push_back(with_line(*grant));
    if (grant->until) others.push_back(fmt::format("{} until {}", grant->name, format_time(*grant->until)));
  }
  if (std::ranges::any_of(reach.grants, &Grant::require_reason)) others.emplace_back("needs a reason");
  for (const policy::Budget* budget : reach.budgets) others.push_back("budget " + with_line(*budget));
  return {
      {who},         {text::join(reach.writes)}, targets, joined(approvers), joined(limits), joined(grants),
      joined(others)};
}

}  // namespace

Exit run_policy_matrix(Call& call) {
  ReviewedFiles files = ReviewedFiles::named_by(call);
  files.compare_with_gate(call);
  Accounts accounts;
  const policy::Policy policy = files.policy(accounts);
  warn_of_unknown_names(files, policy);
  const targets::Fleet fleet = files.setup.fleet();
  const targets::Selection chosen = select_by_patterns(fleet, call.words);
  if (!chosen.misses.empty()) fail(chosen.misses.front().error);
  const std::vector<Subject> subjects = subjects_of(call, policy, accounts);
  const Inquiry inquiry(policy, fleet.all(), files.setup.mode);

  JsonList list;
  Table table({"WHO", "MAY", "TARGETS", "APPROVERS", "LIMIT", "GRANTS", "OTHER RULES"});
  bool found = false;
  for (const Subject& subject : subjects) {
    for_each_reach(inquiry, subject.caller, chosen.targets, [&](const Reach& reach) {
      found = true;
      call.json() ? list.add(matrix_json(subject, reach))
                  : table.add(matrix_row(subject, reach, call.verbose() ? SIZE_MAX : kMostNamesInCell));
    });
  }
  if (call.json()) {
    list.finish();
    print("\n");
  } else if (found) {
    table.print();
  } else {
    answer(Label::note, call.options.has("user") || call.options.has("groups")
                            ? "this policy lets that caller write to none of these targets"
                            : "this policy lets nobody write to any of these targets");
  }
  return Exit::done;
}

}  // namespace rh::cli
