// Approval by another uid.
#include "rh-gate/gate.hpp"
#include "rh-gate/in_flight.hpp"
#include "rh-gate/machines.hpp"

namespace rh::gate {

using audit::Phase;

// The record is how approvers hear of a request, so one that cannot be recorded does not stay open.
void Gate::announce(TrackedPlan plan) {
  const calls::PlanView view = view_of(plan, context_.clock);
  audit::Record entry = record_of(Phase::requested, plan.requester, plan);
  entry.approvers = view.approvers;
  entry.expires = view.expires;
  const Status recorded = attempt([&] { record(entry); });
  if (!recorded) std::ignore = plans_.apply(plan, Event::abandon, Role::requester);
  recorded.or_throw();
}

calls::PlanView Gate::view_for_approver(const TrackedPlan& plan) const {
  calls::PlanView view = view_of(plan, context_.clock);
  calls::MachineFacts& facts = view.machine.emplace(calls::MachineFacts{.tags = plan.target->tags});
  for (const policy::Budget& budget : rules_.policy.budgets) {
    if (budget.targets.covers(*plan.target)) facts.budgets.push_back(budget.name);
  }
  if (const auto sent = attempt([&] { return last_dispatches(context_, *plan.target); })) {
    facts.last_writes.emplace();
    for (const auto& [action, time] : *sent)
      facts.last_writes->emplace(policy::permission_name(action), time);
  }
  return view;
}

// Nothing when this caller can approve for at least one grant that still waits.
std::optional<Error> Gate::why_cannot_approve(const TrackedPlan& plan, const Identity& who) const {
  std::optional<Error> refusal = error(ErrorKind::refused, "this plan needs no approval");
  for (const policy::Grant* grant : plan.awaiting) {
    if (refusal)
      refusal = policy::why_cannot_approve(rules_.policy, *grant, plan.requester.caller.uid, who.caller);
  }
  return refusal;
}

Role Gate::role_of(const Identity& who, const TrackedPlan& plan) const {
  if (who.caller.uid == plan.requester.caller.uid) return Role::requester;
  return why_cannot_approve(plan, who) ? Role::bystander : Role::approver;
}

TrackedPlan Gate::use_id(const Call& call, Event event, const PlanStore::Change& change) {
  std::optional<TrackedPlan> plan = plans_.with_id(call.request.id);
  if (plan && plans_.apply(*plan, event, role_of(call.who, *plan), change)) return std::move(*plan);
  if (!plan || !next_state(plan->state, Event::review, Role::approver)) {
    fail(error(ErrorKind::refused, "no plan with that id waits for approval")
             .advise("`rackhands pending` lists those that do"));
  }
  const Error busy =
      error(ErrorKind::refused, "another approval of this plan is being recorded").advise("try again");
  refuse(record_of(Phase::refused, call.who, *plan), why_cannot_approve(*plan, call.who).value_or(busy));
}

calls::PendingPlans Gate::pending(const Call& call) {
  // An approver whom the gate cannot tell from an agent must not conclude that nothing waits.
  calls::PendingPlans pending{.doubt = policy::doubt_about_agent(rules_.policy, call.who.caller)};
  for (const TrackedPlan& plan : plans_.open_plans()) {
    const Role role = plan.awaiting.empty() ? Role::bystander : role_of(call.who, plan);
    if (role != Role::bystander) pending.plans.push_back(view_for_approver(plan));
    if (role == Role::requester) pending.own.push_back(plan.id);
  }
  return pending;
}

calls::OpenPlans Gate::open_plans(const Call& call) {
  if (call.who.caller.uid != policy::kRoot) fail(ErrorKind::refused, "only root may see every plan");
  const auto line_for = [](const TrackedPlan& plan) {
    return Note{.record = record_of(Phase::planned, plan.requester, plan)}.text();
  };
  calls::OpenPlans plans;
  for (const TrackedPlan& plan : plans_.open_plans()) plans.open.push_back(line_for(plan));
  for (const TrackedPlan& plan : plans_.plans_in_flight()) plans.in_flight.push_back(line_for(plan));
  return plans;
}

calls::PlanView Gate::review(const Call& call) {
  spend_allowance(call);
  return view_for_approver(use_id(call, Event::review));
}

calls::PlanView Gate::approve(const Call& call) {
  spend_allowance(call);
  TrackedPlan plan = use_id(call, Event::review);
  if (call.request.typed_name != plan.target->name) {
    refuse(record_of(Phase::refused, call.who, plan),
           error(ErrorKind::refused, "not approved: that is not the target's name, {}", plan.target->name));
  }
  plan = use_id(call, Event::approve);
  const Status recorded = attempt([&] { record(record_of(Phase::approved, call.who, plan)); });
  policy::Grants awaiting = plan.awaiting;
  std::erase_if(awaiting, [&](const policy::Grant* grant) {
    return recorded &&
           !policy::why_cannot_approve(rules_.policy, *grant, plan.requester.caller.uid, call.who.caller);
  });
  Duration lasts = Duration::max();
  for (const policy::Grant* grant : plan.verdict.approvals)
    lasts = std::min(lasts, grant->approval_lasts.value_or(rules_.token_lifetime));
  const Event event = awaiting.empty() ? Event::approvals_complete : Event::approvals_incomplete;
  const bool counts = plans_.apply(plan, event, Role::gate, [&](TrackedPlan& kept) {
    kept.awaiting = awaiting;
    if (awaiting.empty()) kept.expires = context_.clock.uptime() + lasts;
  });
  recorded.or_throw();
  if (!counts)
    refuse(record_of(Phase::refused, call.who, plan),
           error(ErrorKind::refused, "not approved: meanwhile it was {}", plan.ending));
  return view_of(plan, context_.clock);
}

// Requesters may withdraw their own plan this way.
calls::PlanView Gate::deny(const Call& call) {
  const std::string why = safe_to_record(json::key<&calls::GateRequest::reason>, call.request.reason);
  const std::string ending = "denied by " + call.who.user + (why.empty() ? "" : ": " + why);
  const std::optional<TrackedPlan> known = plans_.with_id(call.request.id);
  if (known && role_of(call.who, *known) != Role::requester) spend_allowance(call);
  const TrackedPlan plan = use_id(call, Event::deny, [&](TrackedPlan& kept) { kept.ending = ending; });
  record(record_of(Phase::denied, call.who, plan), ending);
  return view_of(plan, context_.clock, calls::PlanStatus::denied);
}

}  // namespace rh::gate
