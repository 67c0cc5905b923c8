#include <unistd.h>

#include <algorithm>

#include "common/base/accounts.hpp"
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
      if (action != plan::Action::none) devices.push_back({.action = action, .persistent = true});
    }
    return devices;
  }
  const Operation operation{
      .action = parts.size() == 1 ? actions[0] : plan::parse_action(*write_class, parts[1]).value(),
      .persistent = call.options.has("persistent"),
      .image = call.options.get("image").value_or("")};
  std::vector<Operation> samples = samples_of(operation, policy);
  std::ignore = Operation::from_json(samples[0].to_json());  // fails on a flag that does not fit the action
  return samples;
}

policy::Caller caller_named(const Call& call, const std::string& user, Accounts& accounts) {
  const Principal principal{Accounts::Kind::user, user, accounts.id_of(Accounts::Kind::user, user)};
  if (Accounts::is_stand_in(principal.id))
    say(Label::warn, fmt::format("the user {} does not exist here; this is the answer if they did, with only "
                                 "the groups in --groups",
                                 user));
  policy::Caller caller = Accounts::caller_for(principal);
  for (const std::string& group : text::split(call.options.get("groups").value_or(""), ',')) {
    if (!text::trim(group).empty())
      caller.groups.push_back(accounts.id_of(Accounts::Kind::group, std::string(text::trim(group))));
  }
  return caller;
}

std::string conditions_text(const Grant& grant) {
  Names conditions{"matches"};
  if (!grant.approvers.empty()) conditions.push_back(approvers_text(grant) + " must approve");
  if (grant.limit) conditions.push_back("at most " + limit_text(grant));
  return text::join(conditions, "; ");
}

void print_explanation(const Call& call, const ReviewedFiles& files, const policy::Policy& policy,
                       const policy::Question& asked, const std::string& user) {
  const policy::Verdict verdict = policy::decide(policy, asked);
  const targets::Target& target = asked.target;
  const std::string allows = target.allow.empty() ? "no class" : text::join(class_names(target.allow));
  Table table({"WHERE", "WHAT", "FINDING"});
  table.add({{target.where}, {"target " + target.name}, {"allows " + allows}});
  json::Array grants;
  for (const Grant& grant : policy.grants) {
    const auto gap = policy::gap(grant, asked);
    grants.push_back(conditions_json(grant).set("matches", !gap).set("gap", gap));
    if (asked.caller.is_among(grant.who) || call.verbose())
      table.add({{files.where(grant.line)},
                 {"grant " + grant.name},
                 {gap.value_or(conditions_text(grant)), gap ? Colour::dim : Colour::none}});
  }
  const bool needs_approval =
      std::ranges::any_of(verdict.grants, [](const Grant* grant) { return !grant->approvers.empty(); });
  if (call.json()) {
    return print_json(json::printable(json::Object{{"user", user},
                                                   {"target", target.name},
                                                   {"operation", asked.operation.text()},
                                                   {"mode", asked.mode},
                                                   {"allowed", verdict.allowed},
                                                   {"needs_approval", needs_approval},
                                                   {"reason", verdict.reason},
                                                   {"target_allows", class_names(target.allow)},
                                                   {"target_at", target.where},
                                                   {"policy", files.policy_path},
                                                   {"grants", grants}}));
  }
  answer(verdict.allowed ? Label::allowed : Label::refused,
         fmt::format("{}: {}{}: {}", user, asked.operation.text(), needs_approval ? ", with approval" : "",
                     verdict.reason));
  table.print();
}

std::vector<Principal> everyone_in(const policy::Policy& policy) {
  std::vector<Principal> principals;
  std::set<std::string> seen;
  for (const Grant& grant : policy.grants) {
    for (const Principal& principal : grant.who) {
      if (seen.insert(principal.text()).second) principals.push_back(principal);
    }
  }
  return principals;
}

Cell joined(const std::vector<Grant>& grants, std::string (*describe)(const Grant&)) {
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
    if (const Status loaded = attempt([&] { return fleet = files.fleet(), kOk; }); !loaded)
      findings.error(loaded.error().message);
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
  const ReviewedFiles files = ReviewedFiles::named_by(call);
  Accounts accounts;
  const policy::Policy policy = files.policy(accounts);
  const targets::Fleet fleet = files.fleet();
  const targets::Target& target = *fleet.find(call.words[0]).value();
  const std::string user = call.options.get("user").value_or(user_name(geteuid()));
  const policy::Caller caller = caller_named(call, user, accounts);
  const auto ask = [&](const Operation& operation) {
    return question(caller, target, operation, files.setup.mode);
  };
  const std::vector<Operation> operations = operations_named(call, policy);
  const auto allowed = std::ranges::find_if(
      operations, [&](const Operation& one) { return policy::decide(policy, ask(one)).allowed; });
  print_explanation(call, files, policy, ask(allowed == operations.end() ? operations[0] : *allowed), user);
  return allowed == operations.end() ? Exit::refused : Exit::done;
}

Exit run_policy_matrix(Call& call) {
  call.expect_words(0, 0);
  const ReviewedFiles files = ReviewedFiles::named_by(call);
  Accounts accounts;
  const policy::Policy policy = files.policy(accounts);
  const targets::Fleet fleet = files.fleet();
  json::Array rows;
  Table table({"WHO", "MAY", "TARGETS", "APPROVERS", "LIMIT", "GRANTS"});
  for (const Principal& who : everyone_in(policy)) {
    const bool exists = !Accounts::is_stand_in(who.id);
    Names members;
    for (const uid_t uid : Accounts::members_of({who})) members.push_back(user_name(uid));
    std::string shown = who.text();
    if (!exists || who.kind == Principal::Kind::group)
      shown += fmt::format(" ({})", members.empty() ? "nobody here" : some_of(members, kMostNamesInCell));
    for (const Reach& reach : reach_of(policy, Accounts::caller_for(who), fleet, files.setup.mode)) {
      json::Array grants;
      for (const Grant& grant : reach.grants) grants.push_back(conditions_json(grant));
      rows.emplace_back(json::Object{{"who", who.text()},
                                     {"exists", exists},
                                     {"members", members},
                                     {"may", reach.may},
                                     {"targets", reach.targets},
                                     {"grants", grants}});
      table.add({{shown},
                 {text::join(reach.may)},
                 {some_of(reach.targets, call.verbose() ? SIZE_MAX : kMostNamesInCell)},
                 joined(reach.grants, approvers_text),
                 joined(reach.grants, limit_text),
                 joined(reach.grants, [](const Grant& grant) { return grant.name; })});
    }
  }
  if (call.json()) {
    print_json(json::printable(rows));
  } else {
    rows.empty() ? answer(Label::note, "this policy lets nobody write to any of these targets")
                 : table.print();
  }
  return Exit::done;
}

}  // namespace rh::cli
