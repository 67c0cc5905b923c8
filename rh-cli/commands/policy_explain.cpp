#include <unistd.h>

#include <algorithm>

#include "common/plan/plan.hpp"
#include "common/users/users.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/policy_caller.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/review/forms.hpp"
#include "rh-cli/review/inquiry.hpp"
#include "rh-cli/review/rule_text.hpp"

namespace rh::cli {
namespace {

using plan::Operation;
using policy::Grant;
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
  std::vector<Operation> samples = FormSamples({&policy}).with_images(operation);
  samples[0].vet();  // fails on a flag that does not fit the action
  return samples;
}

std::string conditions_text(const Grant& grant, const std::optional<std::string>& gap) {
  Names conditions{gap ? fmt::format("binds, although it {}", *gap) : "matches"};
  if (!gap && grant.until) conditions.front() += " until " + format_time(*grant.until);
  if (!grant.approvers.empty()) conditions.push_back(grant.approvers_text() + " must approve");
  if (grant.limit) conditions.push_back("at most " + limit_text(grant));
  if (grant.require_reason) conditions.emplace_back("needs a reason");
  return text::join(conditions, "; ");
}

// A verdict, and each line that bears on it.
class Explanation {
 public:
  Explanation(const ReviewedFiles& files, const policy::Policy& policy, const policy::Question& asked,
              bool verbose)
      : files_(files), asked_(asked), verdict_(policy::decide(policy, asked)) {
    const targets::Target& target = asked.target;
    const std::string allows = target.allow.empty() ? "no class" : text::join(class_names(target.allow));
    table_.add({{target.where}, {"target " + target.name}, {"allows " + allows}});
    if (!plan::check_target(class_of(asked.operation.action), target, asked.mode)) decided_at_ = target.where;
    for (const policy::Deny& deny : policy.denies) add(deny, verbose);
    if (!verdict_.approvals.empty()) decided_by(*verdict_.approvals.front());
    if (verdict_.allowed()) decided_by(*verdict_.granted_by.front());
    for (const Grant& grant : policy.grants) add(policy, grant, verbose);
    for (const policy::Budget* budget : verdict_.budgets) {
      budgets_.push_back(rule_json(*budget));
      table_.add({{files.where(budget->line)},
                  {"budget " + budget->name},
                  {"must have room: " + budget_text(*budget)}});
    }
  }

  void print(const Call& call, const std::string& user, std::optional<bool> in_force) const {
    const bool needs_approval = !verdict_.approvals.empty();
    Names granting;
    for (const Grant* grant : verdict_.granted_by) granting.push_back("'" + grant->name + "'");
    const std::string reason =
        verdict_.refusal ? verdict_.refusal->message() : "granted by " + text::join(granting);
    if (call.json()) {
      return print_json(json::printable(
          json::Object{{"user", user},
                       {"target", asked_.target.name},
                       {"operation", asked_.operation.text()},
                       {"mode", asked_.mode},
                       {"allowed", verdict_.allowed()},
                       {"needs_approval", needs_approval},
                       {"needs_reason", std::ranges::any_of(verdict_.grants, &Grant::require_reason)},
                       {"reason", reason},
                       {"decided_at", decided_at_},
                       {"target_allows", class_names(asked_.target.allow)},
                       {"target_at", asked_.target.where},
                       {"policy", files_.policy_path},
                       {"in_force", in_force},
                       {"notes", verdict_.notes},
                       {"grants", grants_},
                       {"deny", denies_},
                       {"budgets", budgets_}}));
    }
    answer(verdict_.allowed() ? Label::allowed : Label::refused,
           fmt::format("{}: {}{}: {}", user, asked_.operation.text(), needs_approval ? ", with approval" : "",
                       reason));
    table_.print();
    if (decided_at_) answer(Label::note, *decided_at_ + " decides it");
  }

 private:
  // The first one counts.
  void decided_by(const policy::Rule& rule) {
    if (!decided_at_) decided_at_ = files_.where(rule.line);
  }

  void add(const policy::Deny& deny, bool verbose) {
    const bool holds = forbids(deny, asked_);
    denies_.push_back(rule_json(deny).set("matches", holds));
    if (holds) decided_by(deny);
    if (holds || verbose)
      table_.add({{files_.where(deny.line)},
                  {"deny " + deny.name},
                  holds ? Cell{"forbids it, whatever the grants say", Colour::red}
                        : Cell{"does not match", Colour::dim}});
  }

  void add(const policy::Policy& policy, const Grant& grant, bool verbose) {
    const auto gap = policy::why_not_permitted(policy, grant, asked_);
    const bool applies = !gap || std::ranges::count(verdict_.grants, &grant) > 0;
    grants_.push_back(rule_json(grant)
                          .set("matches", !gap)
                          .set("gap", gap)
                          .set("binds", applies && grant.has_conditions()));
    if (applies || surely_among(asked_.caller, grant.who, policy::Membership::session) || verbose)
      table_.add({{files_.where(grant.line)},
                  {"grant " + grant.name},
                  {applies ? conditions_text(grant, gap) : *gap, applies ? Colour::none : Colour::dim}});
  }

  const ReviewedFiles& files_;
  const policy::Question& asked_;
  policy::Verdict verdict_;
  Text decided_at_;  // nothing where it is refused for want of a grant
  Table table_{{"WHERE", "WHAT", "FINDING"}};
  json::Array grants_, denies_, budgets_;
};

}  // namespace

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
  const Inquiry inquiry(policy, fleet.all(), files.setup.mode);
  const std::vector<Operation> operations = operations_named(call, policy);
  const auto hindrance = [&](const Operation& one) {
    const policy::Verdict verdict = policy::decide(policy, inquiry.question(caller, target, one));
    return std::pair(!verdict.allowed(), !verdict.approvals.empty());
  };
  const Operation freest = std::ranges::min(operations, {}, hindrance);
  const policy::Question asked = inquiry.question(caller, target, freest);
  Explanation(files, policy, asked, call.verbose()).print(call, user, in_force);
  return hindrance(freest).first ? Exit::refused : Exit::done;
}

}  // namespace rh::cli
