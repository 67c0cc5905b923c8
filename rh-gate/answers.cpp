#include "rh-gate/answers.hpp"

#include "common/selection/selection.hpp"

namespace rh::gate {
namespace {

constexpr std::size_t kLongestFrontEnd = 32;

void list_targets(wire::Call& incoming, const Call& call, const Rules& rules, Mode mode) {
  const ClassSet enabled = parse_classes(call.request.allow);
  const targets::Selection selection = select(rules.fleet, call.request.targets);
  const auto warn = [&](const std::string& target, const Error& warning) {
    incoming.emit(
        calls::Event{.remark = calls::Remark{calls::RemarkKind::warning, target, warning.message()}});
  };
  incoming.emit(calls::Event{.names = selection.names()});
  if (rules.files.policy_error) warn("", *rules.files.policy_error);
  std::size_t index = 0;
  for (const targets::Target* target : selection.targets) {
    for (const Error& warning : target->warnings()) warn(target->name, warning);
    const calls::ListedTarget listed{
        target->name,
        target->redfish ? Text(target->redfish->url()) : std::nullopt,
        target->ipmi ? Text(target->ipmi->text(targets::kIpmiPort)) : std::nullopt,
        target->tags,
        target->allow,
        usable_classes(rules.policy, call.who.caller, *target, enabled, mode)};
    const calls::Entry entry{.via = target->redfish ? calls::Via::redfish : calls::Via::ipmi,
                             .data = json::encode(listed)};
    incoming.emit(calls::Event{.entry = entry, .index = index++});
  }
  for (const targets::Selection::Miss& miss : selection.misses)
    incoming.emit(calls::Event{.entry = calls::Entry{.error = miss.error}, .index = index++});
}

}  // namespace

json::Value answer(wire::Call& incoming, Gate& gate, const Identities& identities, const Rules& rules,
                   Mode mode) {
  using calls::GateCall;
  Call call{identities.identify(incoming.peer()), json::decode<calls::GateRequest>(incoming.request()),
            incoming.request().dump().size(), incoming.deadline(std::chrono::hours(1))};
  call.who.front_end = text::printable(call.request.actor, kLongestFrontEnd);
  switch (call.request.call) {
    case GateCall::targets:
      list_targets(incoming, call, rules, mode);
      break;
    case GateCall::files:
      return json::encode(rules.files);
    case GateCall::plan:
      return json::encode(gate.plan(call));
    case GateCall::show:
      return json::encode(gate.show(call));
    case GateCall::confirm:
      return json::encode(gate.confirm(call));
    case GateCall::abandon:
      gate.abandon(call);
      break;
    case GateCall::pending:
      return json::encode(gate.pending(call));
    case GateCall::review:
      return json::encode(gate.review(call));
    case GateCall::approve:
      return json::encode(gate.approve(call));
    case GateCall::deny:
      return json::encode(gate.deny(call));
  }
  return json::Object{};
}

}  // namespace rh::gate
