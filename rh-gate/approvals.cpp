// Approval by another uid.
#include "rh-gate/gate.hpp"

namespace rh::gate {
namespace {

using audit::Phase;

bool is_waiting(const Ticket& ticket) {
  return ticket.is_open() && !ticket.awaiting.empty();
}

}  // namespace

// Nothing when the asker can approve for at least one grant that still waits.
std::optional<std::string> Gate::bar_to_approval(const Ticket& ticket, const Asker& asker) const {
  std::optional<std::string> bar = "this plan needs no approval";
  for (const policy::Grant* grant : ticket.awaiting) {
    if (bar) bar = policy::bar_to_approval(rules_.policy, *grant, ticket.requester.caller.uid, asker.caller);
  }
  return bar;
}

// This and the next one run with the lock held.
Ticket& Gate::waiting_ticket(const wire::Call& call) {
  Ticket* ticket = tickets_.with_id(call.request()["id"].text_or());
  if (ticket == nullptr || !is_waiting(*ticket)) {
    fail(error(ErrorKind::refused, "no plan with that id waits for approval")
             .advise("`rackhands pending` lists those that do"));
  }
  return *ticket;
}

Ticket& Gate::approvable_ticket(const wire::Call& call, const Asker& asker) {
  spend_allowance(call);
  Ticket& ticket = waiting_ticket(call);
  if (const auto bar = bar_to_approval(ticket, asker))
    refuse(record_of(Phase::refused, asker, ticket), {ErrorKind::refused, *bar});
  return ticket;
}

json::Value Gate::pending(wire::Call& /*call*/, const Asker& asker) {
  const std::scoped_lock lock(mutex_);
  json::Array plans;
  for (const Ticket& ticket : tickets_.all()) {
    if (is_waiting(ticket) &&
        (ticket.requester.caller.uid == asker.caller.uid || !bar_to_approval(ticket, asker)))
      plans.push_back(view_of(ticket));
  }
  // An approver whom the gate cannot tell from an agent must not conclude that nothing waits.
  return json::Object{{"plans", plans}, {"doubt", policy::doubt_about_agent(rules_.policy, asker.caller)}};
}

json::Value Gate::review(wire::Call& call, const Asker& asker) {
  const std::scoped_lock lock(mutex_);
  return view_of(approvable_ticket(call, asker));
}

json::Value Gate::approve(wire::Call& call, const Asker& asker) {
  const std::scoped_lock lock(mutex_);
  Ticket& ticket = approvable_ticket(call, asker);
  if (call.request()["typed_name"].text() != ticket.target->name) {
    refuse(record_of(Phase::refused, asker, ticket),
           error(ErrorKind::refused, "not approved: that is not the target's name, {}", ticket.target->name));
  }
  record(record_of(Phase::approved, asker, ticket));
  std::erase_if(ticket.awaiting, [&](const policy::Grant* grant) {
    return !policy::bar_to_approval(rules_.policy, *grant, ticket.requester.caller.uid, asker.caller);
  });
  if (ticket.awaiting.empty()) ticket.expires = uptime() + rules_.token_lifetime;
  return view_of(ticket);
}

// Requesters may withdraw their own plan this way.
json::Value Gate::deny(wire::Call& call, const Asker& asker) {
  const std::string why = own_words(call, "reason");
  const std::scoped_lock lock(mutex_);
  Ticket& ticket = waiting_ticket(call);
  if (ticket.requester.caller.uid != asker.caller.uid) approvable_ticket(call, asker);
  ticket.ending = "denied by " + asker.user + (why.empty() ? "" : ": " + why);
  record(record_of(Phase::denied, asker, ticket).set("cause", *ticket.ending));
  return view_of(ticket, Stage::denied);
}

}  // namespace rh::gate
