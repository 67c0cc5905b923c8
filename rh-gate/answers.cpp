#include "rh-gate/answers.hpp"

#include "common/selection/selection.hpp"
#include "rh-gate/freeze_store.hpp"

namespace rh::gate {
namespace {

constexpr std::size_t kLongestFrontEnd = 32;

void list_targets(wire::Call& incoming, const Call& call, const Rules& rules, const Context& context) {
  const ClassSet enabled = parse_classes(call.request.allow);
  const auto freezes = attempt([&] { return load_freezes(context); });
  const targets::Selection selection = select_by_patterns(rules.fleet, call.request.targets);
  const auto warn = [&](const std::string& target, const Error& warning) {
    incoming.emit(
        calls::Event{.remark = calls::Remark{calls::RemarkKind::warning, target, warning.message()}});
  };
  incoming.emit(calls::Event{.names = selection.names()});
  if (rules.files.policy_error) warn("", *rules.files.policy_error);
  if (!freezes) warn("", freezes.error());
  std::size_t index = 0;
  for (const targets::Target* target : selection.targets) {
    for (const Error& warning : target->warnings()) warn(target->name, warning);
    calls::ListedTarget listed{
        target->name,
        target->redfish ? Text(target->redfish->url()) : std::nullopt,
        target->ipmi ? Text(target->ipmi->text(targets::kIpmiPort)) : std::nullopt,
        target->tags,
        target->allow,
        permitted_classes(rules.policy, call.who.caller, *target, context.clock.now())};
    if (freezes) listed.frozen = why_frozen(*freezes, call.who.caller, {target}).has_value();
    std::erase_if(listed.writes, [&](WriteClass one) {
      return !enabled.contains(one) || !plan::check_target(one, *target, context.mode) ||
             (listed.frozen != false && one != WriteClass::identify);
    });
    const calls::Entry entry{.via = target->redfish ? calls::Via::redfish : calls::Via::ipmi,
                             .data = json::encode(listed)};
    incoming.emit(calls::Event{.entry = entry, .index = index++});
  }
  for (const targets::Selection::Miss& miss : selection.misses)
    incoming.emit(calls::Event{.entry = calls::Entry{.error = miss.error}, .index = index++});
}

json::Value list_freezes(const Context& context) {
  json::Array list;
  for (const policy::FreezeRule& rule : load_freezes(context)) list.push_back(json::encode(rule.freeze));
  return list;
}

}  // namespace

json::Value answer(wire::Call& incoming, Gate& gate, const Identities& identities, const Rules& rules) {
  using calls::GateCall;
  Call call{identities.identify(incoming.peer()), json::decode<calls::GateRequest>(incoming.request()),
            incoming.request().dump().size(), incoming.deadline(std::chrono::hours(1))};
  call.who.front_end = text::printable(call.request.actor, kLongestFrontEnd);
  switch (call.request.call) {
    case GateCall::targets:
      list_targets(incoming, call, rules, gate.context());
      break;
    case GateCall::files:
      return json::encode(rules.files);
    case GateCall::plan:
      return json::encode(gate.plan(call));
    case GateCall::show:
      return json::encode(gate.show(call));
    case GateCall::confirm:
      return json::encode(gate.confirm(call));
    case GateCall::follow:
      return json::encode(gate.follow(call));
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
    case GateCall::freeze:
      return json::encode(gate.freeze(call));
    case GateCall::thaw:
      return json::encode(gate.thaw(call));
    case GateCall::freezes:
      return list_freezes(gate.context());
    case GateCall::open_plans:
      return json::encode(gate.open_plans(call));
    case GateCall::wait_timeout:
      return rules.fleet.find(call.request.id).or_throw()->wait_timeout.count();
  }
  return json::Object{};
}

}  // namespace rh::gate
