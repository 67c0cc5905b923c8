#include <unistd.h>

#include <algorithm>

#include "common/selection/selection.hpp"
#include "common/users/users.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/review/policy_lint.hpp"
#include "rh-cli/review/reach.hpp"

namespace rh::cli {
namespace {

using plan::Operation;
using policy::Grant;
using policy::Principal;
using Names = std::vector<std::string>;

// The operations that CLASS.ACTION can stand for.
std::vector<Operation> operations_named(const Call& call, const policy::Policy& policy) {
  const Names parts = text::split(call.words[1], '.');
  const auto write_class = parse_enum<WriteClass>(parts[0]);
  if (!write_class || parts.size() > 2)
    call.reject(fmt::format("{} is not CLASS.ACTION, with a class of {}", in_quotes(call.words[1]),
                            text::join(choices_of<WriteClass>())));
  const std::vector<plan::Action> actions = plan::actions_of(*write_class);
  if (parts.size() == 1 && actions.size() > 1)
    call.reject(
        fmt::format("name one action of {}: {}", parts[0], text::join(plan::action_names(*write_class))));
  if (write_class == WriteClass::boot && text::iequals(parts[1], "persistent")) {
    std::vector<Operation> devices;
    for (const plan::Action action : actions) {
      if (plan::sets_boot_device(action)) devices.push_back({.action = action, .persistent = true});
    }
    return devices;
  }
  const Operation operation{
      .action = parts.size() == 1 ? actions[0] : plan::parse_action(*write_class, parts[1]).or_throw(),
      .persistent = call.options.has("persistent"),
      .image = call.options.get("image").value_or("")};
  std::vector<Operation> samples = samples_of(operation, policy);
  samples[0].vet();  // fails on a flag that does not fit the action
  return samples;
}

Names groups_named(const Call& call) {
  Names groups;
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
  const Principal principal{Accounts::Kind::user, user, accounts.id_of(Accounts::Kind::user, user)};
  if (Accounts::is_stand_in(principal.id))
    say(Label::warn, fmt::format("the user {} does not exist here; this is the answer if they did, with only "
                                 "the groups in --groups",
                                 user));
  return in_named_groups(call, Accounts::caller_for(principal), accounts);
}

// What makes an answer here differ from the gate's.
void warn_of_unknown_names(const ReviewedFiles& files, const policy::Policy& policy) {
  if (const auto trouble = Accounts::trouble()) say(Label::warn, *trouble);
  std::set<std::string> unknown;
  for (const Grant& grant : policy.grants) {
    for (const Principal& one : grant.who) {
      if (grant.has_conditions() && Accounts::is_stand_in(one.id)) unknown.insert(one.text());
    }
  }
  if (unknown.empty()) return;
  say(Label::warn,
      fmt::format(
          "this machine lacks {}; {}, the conditions of such a name's grant bind every caller but root",
          some_of({unknown.begin(), unknown.end()}, kMostNamesInCell),
          files.are_this_bastions ? "as shown" : "where the gate does too"));
}

std::string conditions_text(const Grant& grant, const std::optional<std::string>& gap) {
  Names conditions{gap ? fmt::format("binds, although it {}", *gap) : "matches"};
  if (!grant.approvers.empty()) conditions.push_back(grant.approvers_text() + " must approve");
  if (grant.limit) conditions.push_back("at most " + limit_text(grant));
  return text::join(conditions, "; ");
}

void print_explanation(const Call& call, const ReviewedFiles& files, const policy::Policy& policy,
                       const policy::Question& asked, const std::string& user, std::optional<bool> in_force) {
  const policy::Verdict verdict = policy::decide(policy, asked);
  const targets::Target& target = asked.target;
  const std::string allows = target.allow.empty() ? "no class" : text::join(class_names(target.allow));
  Table table({"WHERE", "WHAT", "FINDING"});
  table.add({{target.where}, {"target " + target.name}, {"allows " + allows}});
  json::Array grants;
  for (const Grant& grant : policy.grants) {
    const auto gap = policy::why_not_permitted(policy, grant, asked);
    const bool applies = !gap || std::ranges::count(verdict.grants, &grant) > 0;
    grants.push_back(conditions_json(grant)
                         .set("matches", !gap)
                         .set("gap", gap)
                         .set("binds", applies && grant.has_conditions()));
    if (applies || surely_among(asked.caller, grant.who, policy::Membership::session) || call.verbose())
      table.add({{files.where(grant.line)},
                 {"grant " + grant.name},
                 {applies ? conditions_text(grant, gap) : *gap, applies ? Colour::none : Colour::dim}});
  }
  const bool needs_approval = !verdict.approvals.empty();
  std::vector<std::string> granting;
  for (const Grant* grant : verdict.granted_by) granting.push_back("'" + grant->name + "'");
  const std::string reason =
      verdict.refusal ? verdict.refusal->message() : "granted by " + text::join(granting);
  if (call.json()) {
    return print_json(json::printable(json::Object{{"user", user},
                                                   {"target", target.name},
                                                   {"operation", asked.operation.text()},
                                                   {"mode", asked.mode},
                                                   {"allowed", verdict.allowed()},
                                                   {"needs_approval", needs_approval},
                                                   {"reason", reason},
                                                   {"target_allows", class_names(target.allow)},
                                                   {"target_at", target.where},
                                                   {"policy", files.policy_path},
                                                   {"in_force", in_force},
                                                   {"notes", verdict.notes},
                                                   {"grants", grants}}));
  }
  answer(verdict.allowed() ? Label::allowed : Label::refused,
         fmt::format("{}: {}{}: {}", user, asked.operation.text(), needs_approval ? ", with approval" : "",
                     reason));
  table.print();
}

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

Cell joined(const std::vector<Grant>& grants, const std::function<std::string(const Grant&)>& describe) {
  Names texts;
  for (const Grant& grant : grants) texts.push_back(describe(grant));
  std::erase(texts, "");
  return {texts.empty() ? "none" : text::join(texts, " and ")};
}

}  // namespace

Exit run_policy_check(Call& call) {
  call.expect_words(0, 1);
  ReviewedFiles files = ReviewedFiles::named_by(call);
  if (!call.words.empty()) files.policy_path = call.words[0];
  if (!files.policy_path) call.reject("local mode has no policy.yaml of its own, so name one");
  Findings findings;
  Names checked{*files.policy_path};
  std::optional<targets::Fleet> fleet;
  if (call.options.has("config") || file_exists(files.setup.config_path)) {
    checked.push_back(files.setup.config_path);
    if (const Status loaded = attempt([&] { fleet = files.setup.fleet(); }); !loaded)
      findings.error(loaded.error().message());
  } else {
    say(Label::note, "there is no targets.yaml, so names and tags are not checked; give one with --config");
  }
  lint_policy(files, fleet, findings);
  findings.print(call, files.setup.mode, checked);
  if (findings.count(Finding::Level::error) > 0) return Exit::error;
  return findings.count(Finding::Level::warning) > 0 ? Exit::not_ok : Exit::done;
}

Exit run_policy_explain(Call& call) {
  call.expect_words(2, 2);
  ReviewedFiles files = ReviewedFiles::named_by(call);
  const std::optional<bool> in_force = files.compare_with_gate(call);
  Accounts accounts;
  const policy::Policy policy = files.policy(accounts);
  warn_of_unknown_names(files, policy);
  const targets::Fleet fleet = files.setup.fleet();
  const targets::Target& target = *fleet.find(call.words[0]).or_throw();
  const std::string user = call.options.get("user").value_or(user_name(geteuid()));
  const policy::Caller caller = caller_named(call, user, accounts);
  const auto ask = [&](const Operation& operation) {
    return question(caller, target, operation, files.setup.mode);
  };
  const std::vector<Operation> operations = operations_named(call, policy);
  const auto allowed = std::ranges::find_if(
      operations, [&](const Operation& one) { return policy::decide(policy, ask(one)).allowed(); });
  print_explanation(call, files, policy, ask(allowed == operations.end() ? operations[0] : *allowed), user,
                    in_force);
  return allowed == operations.end() ? Exit::refused : Exit::done;
}

Exit run_policy_matrix(Call& call) {
  ReviewedFiles files = ReviewedFiles::named_by(call);
  files.compare_with_gate(call);
  Accounts accounts;
  const policy::Policy policy = files.policy(accounts);
  warn_of_unknown_names(files, policy);
  const targets::Fleet fleet = files.setup.fleet();
  const targets::Selection chosen = select(fleet, call.words);
  if (!chosen.misses.empty()) fail(chosen.misses.front().error);
  json::Array rows;
  Table table({"WHO", "MAY", "TARGETS", "APPROVERS", "LIMIT", "GRANTS"});
  for (const Subject& subject : subjects_of(call, policy, accounts)) {
    const Names members = subject.members.value_or(Names{});
    std::string shown = subject.who;
    if (subject.members && (!subject.exists || subject.who.starts_with("group:")))
      shown += fmt::format(" ({})", members.empty() ? "nobody here" : some_of(members, kMostNamesInCell));
    for (const Reach& reach : reach_of(policy, subject.caller, chosen.targets, files.setup.mode)) {
      json::Array grants;
      for (const Grant& grant : reach.grants) grants.push_back(conditions_json(grant));
      rows.emplace_back(json::Object{{"who", subject.who},
                                     {"exists", subject.exists},
                                     {"members", members},
                                     {"may", reach.may},
                                     {"targets", reach.targets},
                                     {"grants", grants}});
      table.add({{shown},
                 {text::join(reach.may)},
                 {some_of(reach.targets, call.verbose() ? SIZE_MAX : kMostNamesInCell)},
                 joined(reach.grants, &Grant::approvers_text),
                 joined(reach.grants, limit_text),
                 joined(reach.grants, [](const Grant& grant) { return grant.name; })});
    }
  }
  if (call.json()) {
    print_json(json::printable(rows));
  } else {
    rows.empty() ? answer(Label::note, call.options.has("user") || call.options.has("groups")
                                           ? "this policy lets that caller write to none of these targets"
                                           : "this policy lets nobody write to any of these targets")
                 : table.print();
  }
  return Exit::done;
}

}  // namespace rh::cli
