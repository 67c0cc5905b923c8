#include "policy/decide.hpp"

#include <algorithm>

#include "common/plan/plan.hpp"

namespace rh::policy {
namespace {

using plan::Action;
using std::ranges::any_of;

bool is_group(const Principal& principal) {
  return principal.kind == Principal::Kind::group;
}

bool holds(const std::vector<gid_t>& groups, const Principal& group) {
  return any_of(groups, [&](gid_t own) { return own == group.id; });
}

bool is_listed_in(const Caller& caller, const Principal& group) {
  return caller.listed_groups && holds(*caller.listed_groups, group);
}

std::string unresolved_names(const std::vector<Principal>& principals) {
  std::vector<std::string> names;
  for (const Principal& principal : principals) {
    if (!principal.id) names.push_back(principal.text());
  }
  return text::join(names) + " did not resolve when the gate started";
}

std::string unknown_groups(const Caller& caller) {
  return "this user's groups cannot be looked up: " + caller.listed_groups.error().message();
}

bool allows_image(const Grant& grant, const std::string& url) {
  const auto image = plan::ImageUrl::parse(url);
  return image && (grant.any_image || any_of(grant.images, [&](const plan::ImageUrl& source) {
                     return image->is_under(source);
                   }));
}

// What keeps a grant from permitting this form of a write.
Text why_not_form(const Grant& grant, const plan::Operation& operation) {
  if (operation.action == Action::check_login)
    return std::nullopt;  // it changes nothing, so any grant will do
  if (!grant.actions.contains(operation.action)) return "does not list " + permission_name(operation.action);
  if (operation.persistent && !grant.persistent_boot) return "does not list boot.persistent";
  if (plan::takes_image(operation.action) && !allows_image(grant, operation.image))
    return "does not list that image's source";
  return std::nullopt;
}

// Empty unless the rule binds this caller only for want of knowing better.
std::string doubt_in(const Rule& rule, const Caller& caller) {
  const Among bound = bound_by(rule, caller);
  if (bound == Among::lookup_failed) return "may bind this user, as " + unknown_groups(caller);
  return bound == Among::name_unresolved ? "binds every caller but root, as " + unresolved_names(rule.who)
                                         : "";
}

// The grant that lists the action, but fails on a detail, says more than "no grant".
Error why_no_grant(const Policy& policy, const Question& question) {
  const Action action = question.operation.action;
  const Error none = error(ErrorKind::refused, "no grant lets this user use {} on {}",
                           permission_name(action), question.target.name);
  for (const Grant& grant : policy.grants) {
    if (surely_among(question.caller, grant.who, Membership::session) &&
        grant.targets.covers(question.target) &&
        (grant.actions.contains(action) || action == Action::check_login)) {
      return error(ErrorKind::refused, "{} in this way: grant '{}' {}", none.cause, grant.name,
                   why_not_permitted(policy, grant, question).value_or(""));
    }
  }
  return none.advise(Remedy::by_caller, "ask an administrator if it should");
}

std::optional<Error> why_cannot_override(const Policy& policy, const Question& question,
                                         std::string_view name) {
  if (auto refusal = why_not_a_person(policy, question.caller, "override a budget")) return refusal;
  const auto budget =
      std::ranges::find_if(policy.budgets, [&](const Budget& one) { return text::iequals(one.name, name); });
  if (budget == policy.budgets.end())
    return error(ErrorKind::refused, "there is no budget '{}'", text::printable(name))
        .advise("check its name");
  if (question.caller.uid != kRoot && !surely_among(question.caller, budget->overriders, policy.membership))
    return error(ErrorKind::refused, "this user may not override budget '{}'", budget->name)
        .advise("root may, and those in its `override:`");
  if (question.has_reason) return std::nullopt;
  return error(ErrorKind::refused, "overriding a budget needs a reason").advise("give one with --reason");
}

std::optional<Error> refusal_by_deny(const Policy& policy, const Question& question) {
  for (const Deny& deny : policy.denies) {
    if (!forbids(deny, question)) continue;
    const std::string doubt = doubt_in(deny, question.caller);
    return error(ErrorKind::refused, "deny '{}' forbids {}{} on {}{}{}", deny.name,
                 question.operation.persistent ? "a persistent " : "",
                 permission_name(question.operation.action), question.target.name,
                 doubt.empty() ? "" : "; it ", doubt);
  }
  return std::nullopt;
}

// What refuses the write, whatever the grants say.
std::optional<Error> refusal_before_grants(const Policy& policy, const Question& question) {
  const plan::Operation& operation = question.operation;
  const auto write_class = plan::class_of(operation.action);
  if (write_class && !question.enabled.contains(*write_class))
    return error(ErrorKind::refused, "{} writes are off", name_of(*write_class))
        .advise("they need --allow {}", name_of(*write_class));
  if (const Status open = plan::check_target(write_class, question.target, question.mode); !open)
    return open.error();
  if (const auto image = plan::ImageUrl::parse(operation.image);
      plan::takes_image(operation.action) && !image)
    return image.error();
  if (auto refusal = refusal_by_deny(policy, question)) return refusal;
  if (!operation.despite_budget.empty()) {
    for (const std::string& name : text::split(operation.despite_budget, ',')) {
      if (auto refusal = why_cannot_override(policy, question, text::trim(name))) return refusal;
    }
  }
  if (operation.despite_task.empty()) return std::nullopt;
  return why_not_a_person(policy, question.caller, "override the guard for firmware updates");
}

void add_budgets(const Policy& policy, const Question& question, Verdict& verdict) {
  for (const Budget& budget : policy.budgets) {
    const auto is_member = [&](const targets::Target* target) { return budget.targets.covers(*target); };
    if (bound_by(budget, question.caller) == Among::no ||
        !(is_member(&question.target) || any_of(question.affected, is_member)))
      continue;
    verdict.budgets.push_back(&budget);
    if (const std::string doubt = doubt_in(budget, question.caller); !doubt.empty())
      verdict.notes.push_back(fmt::format("budget '{}' {}", budget.name, doubt));
  }
}

Verdict decide_step(const Policy& policy, const Question& question) {
  if (const auto refusal = refusal_before_grants(policy, question)) return {refusal};
  Verdict verdict{.refusal = std::nullopt};
  const Grant* in_doubt = nullptr;
  for (const Grant& grant : policy.grants) {
    const bool permits = !why_not_permitted(policy, grant, question);
    const bool concerns = grant.has_conditions() && grant.targets.covers(question.target) &&
                          binds_form(grant, question.operation);
    const Among bound = concerns ? bound_by(grant, question.caller) : Among::no;
    if (permits) verdict.granted_by.push_back(&grant);
    if (permits || bound != Among::no) verdict.grants.push_back(&grant);
    if (bound == Among::lookup_failed) in_doubt = &grant;
    if (bound == Among::name_unresolved)
      verdict.notes.push_back(fmt::format("grant '{}' {}", grant.name, doubt_in(grant, question.caller)));
  }
  if (verdict.granted_by.empty()) return {why_no_grant(policy, question)};
  if (in_doubt != nullptr) {
    return {error(ErrorKind::refused, "grant '{}' may restrict this write, but {}", in_doubt->name,
                  unknown_groups(question.caller))
                .advise(Remedy::by_caller, "try again when that is mended")};
  }
  if (question.operation.action == Action::check_login) return verdict;  // it changes nothing
  for (const Grant* grant : verdict.grants) {
    if (!grant->approvers.empty()) verdict.approvals.push_back(grant);
    if (grant->limit) verdict.limits.push_back(grant);
    if (grant->require_reason && !question.has_reason) {
      const std::string doubt = doubt_in(*grant, question.caller);
      return {error(ErrorKind::refused, "grant '{}' needs a reason for this write{}{}", grant->name,
                    doubt.empty() ? "" : "; it ", doubt)
                  .advise(Remedy::by_caller, "ask again, and give the reason")};
    }
  }
  if (plan::is_disruptive(question.operation.action)) add_budgets(policy, question, verdict);
  return verdict;
}

template <typename T>
void add_missing(std::vector<T>& all, const std::vector<T>& more) {
  for (const T& one : more) {
    if (std::ranges::count(all, one) == 0) all.push_back(one);
  }
}

}  // namespace

bool surely_among(const Caller& caller, const std::vector<Principal>& principals, Membership membership) {
  const bool process_suffices = membership == Membership::session || caller.uid == kRoot;
  return any_of(principals, [&](const Principal& one) {
    if (!is_group(one)) return one.id == caller.uid;
    return holds(caller.groups, one) && (process_suffices || is_listed_in(caller, one));
  });
}

Among possibly_among(const Caller& caller, const std::vector<Principal>& principals) {
  if (surely_among(caller, principals, Membership::session)) return Among::yes;
  if (caller.uid == kRoot) return Among::no;
  if (any_of(principals, [&](const Principal& one) { return is_group(one) && is_listed_in(caller, one); }))
    return Among::yes;
  if (!caller.listed_groups && any_of(principals, is_group)) return Among::lookup_failed;
  return any_of(principals, [](const Principal& one) { return !one.id; }) ? Among::name_unresolved
                                                                          : Among::no;
}

Among bound_by(const Rule& rule, const Caller& caller) {
  return rule.who.empty() ? Among::yes : possibly_among(caller, rule.who);
}

targets::Target machine_affected(const targets::Target& target, Action action) {
  targets::Target machine = target;
  if (concerns_whole_bmc(action)) machine.system.reset();
  return machine;
}

Targets affected_by(Action action, const targets::Target& target, const targets::Fleet& fleet) {
  const targets::Target machine = machine_affected(target, action);
  Targets affected;
  for (const targets::Target& other : fleet.all()) {
    if (machine.is_same_machine(other)) affected.push_back(&other);
  }
  return affected;
}

bool permits_form(const Grant& grant, const plan::Operation& operation) {
  return !why_not_form(grant, operation);
}

// No harsher form of a write falls outside a grant's conditions.
bool binds_form(const Grant& grant, const plan::Operation& operation) {
  const bool names_a_device = any_of(grant.actions, plan::sets_boot_device);
  if (operation.persistent && grant.persistent_boot && !names_a_device) return true;
  if (!grant.actions.contains(operation.action)) return false;
  if (!plan::takes_image(operation.action) || grant.images.empty()) return true;
  const plan::ImageUrl image = plan::ImageUrl::parse(operation.image).or_throw();
  return any_of(grant.images, [&](const plan::ImageUrl& source) { return image.may_be_under(source); });
}

bool denies_form(const ActionList& deny, const plan::Operation& operation) {
  return deny.actions.contains(operation.action) || (operation.persistent && deny.persistent_boot);
}

bool forbids(const Deny& deny, const Question& question) {
  return denies_form(deny, question.operation) && deny.targets.covers(question.target) &&
         bound_by(deny, question.caller) != Among::no;
}

std::string permission_name(Action action) {
  const auto write_class = plan::class_of(action);
  return write_class ? fmt::format("{}.{}", name_of(*write_class), word_of(action)) : "any write";
}

std::optional<std::string> why_not_permitted(const Policy& policy, const Grant& grant,
                                             const Question& question) {
  const Caller& caller = question.caller;
  if (!surely_among(caller, grant.who, Membership::session)) return "is for other users";
  if (!surely_among(caller, grant.who, policy.membership)) {
    return caller.listed_groups ? "is for a group in which the user database does not list this user"
                                : "is for a group, and " + unknown_groups(caller);
  }
  if (!grant.targets.covers(question.target)) return "is for other targets";
  if (grant.has_ended(question.now)) return "ended at " + format_time(grant.until.value());
  return why_not_form(grant, question.operation);
}

// Each step must be permitted, and the conditions of each bind the whole.
Verdict decide(const Policy& policy, const Question& question) {
  Verdict whole{.refusal = std::nullopt};
  Question of_step = question;
  for (const plan::Operation& step : question.operation.steps()) {
    of_step.operation = step;
    Verdict own = decide_step(policy, of_step);
    if (own.refusal) return own;
    add_missing(whole.granted_by, own.granted_by);
    add_missing(whole.grants, own.grants);
    add_missing(whole.approvals, own.approvals);
    add_missing(whole.limits, own.limits);
    add_missing(whole.budgets, own.budgets);
    add_missing(whole.notes, own.notes);
  }
  return whole;
}

ClassSet permitted_classes(const Policy& policy, const Caller& caller, const targets::Target& target,
                           Time now) {
  ClassSet permitted;
  Question question{caller, target};
  for (const Grant& grant : policy.grants) {
    if (!surely_among(caller, grant.who, policy.membership) || !grant.targets.covers(target) ||
        grant.has_ended(now))
      continue;
    for (const Action action : grant.actions) {
      question.operation.action = action;
      const bool lacks_source = plan::takes_image(action) && !grant.any_image && grant.images.empty();
      if (!lacks_source && !refusal_by_deny(policy, question))
        permitted.insert(plan::class_of(action).value());
    }
  }
  return permitted;
}

std::optional<std::string> doubt_about_agent(const Policy& policy, const Caller& caller) {
  const Among agent = possibly_among(caller, policy.agents);
  if (agent == Among::lookup_failed) return unknown_groups(caller);
  if (agent == Among::name_unresolved) return unresolved_names(policy.agents);
  return std::nullopt;
}

std::optional<Error> why_not_a_person(const Policy& policy, const Caller& caller, std::string_view deed) {
  if (const auto doubt = doubt_about_agent(policy, caller))
    return error(ErrorKind::refused, "this user may be an agent, and so cannot {}, as {}", deed, *doubt);
  if (possibly_among(caller, policy.agents) == Among::no) return std::nullopt;
  return error(ErrorKind::refused, "a member of {} cannot {}", kAgentsGroup, deed)
      .advise(Remedy::by_caller, "a person must");
}

std::optional<Error> why_cannot_approve(const Policy& policy, const Grant& grant, uid_t requester,
                                        const Caller& approver) {
  if (approver.uid == requester)
    return error(ErrorKind::refused, "the requester cannot approve their own plan")
        .advise("another user must");
  if (auto refusal = why_not_a_person(policy, approver, "approve")) return refusal;
  if (!surely_among(approver, grant.approvers, policy.membership))
    return error(ErrorKind::refused, "this user is not an approver of grant '{}'", grant.name);
  return std::nullopt;
}

}  // namespace rh::policy
