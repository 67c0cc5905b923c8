#include "common/client/gate.hpp"

namespace rh::client {

using calls::GateCall;

calls::GateRequest Gate::from_us(calls::GateRequest request) const {
  request.actor = name_of(actor_);
  request.allow = class_names(allow_);
  return request;
}

Result<PlanView> Gate::plan(const plan::Operation& operation, const std::string& reason, bool dry_run,
                            Deadline deadline) const {
  return ask<PlanView>(
      daemon_,
      from_us({.call = GateCall::plan, .operation = operation, .dry_run = dry_run, .reason = reason}),
      deadline);
}

Result<PlanView> Gate::show(const plan::Operation& operation, const std::string& token,
                            Deadline deadline) const {
  return ask<PlanView>(daemon_, from_us({.call = GateCall::show, .operation = operation, .token = token}),
                       deadline);
}

Result<PlanView> Gate::confirm(const plan::Operation& operation, const std::string& token, PlanView shown,
                               Deadline deadline) const {
  if (deadline.over()) return Error{ErrorKind::cancelled, "interrupted before the plan was confirmed"};
  const Result<Fd> connection = daemon_.connect();
  if (!connection) return connection.error();
  const json::Value request =
      json::encode(from_us({.call = GateCall::confirm, .operation = operation, .token = token}));
  Result<PlanView> view = understood<PlanView>(daemon_.exchange(*connection, request, deadline));
  if (view) return view;
  const ErrorKind kind = view.error().kind;
  if (kind != ErrorKind::daemon && kind != ErrorKind::cancelled && kind != ErrorKind::internal) return view;
  shown.status = PlanStatus::done;
  shown.result =
      plan::Receipt{plan::Delivery::unknown, kind == ErrorKind::cancelled
                                                 ? "interrupted before the gate's answer came"
                                                 : "the gate's answer was lost: " + view.error().message()};
  return shown;
}

Status Gate::abandon(const std::string& token, const std::string& why, Deadline deadline) const {
  const auto answer =
      ask(daemon_, from_us({.call = GateCall::abandon, .token = token, .why = why}), deadline);
  return answer ? Status(kOk) : answer.error();
}

Result<calls::PendingPlans> Gate::pending(Deadline deadline) const {
  return ask<calls::PendingPlans>(daemon_, from_us({.call = GateCall::pending}), deadline);
}

Result<PlanView> Gate::review(const std::string& id, Deadline deadline) const {
  return ask<PlanView>(daemon_, from_us({.call = GateCall::review, .id = id}), deadline);
}

Result<PlanView> Gate::approve(const std::string& id, const std::string& typed_name,
                               Deadline deadline) const {
  return ask<PlanView>(daemon_, from_us({.call = GateCall::approve, .id = id, .typed_name = typed_name}),
                       deadline);
}

Result<PlanView> Gate::deny(const std::string& id, const std::string& reason, Deadline deadline) const {
  return ask<PlanView>(daemon_, from_us({.call = GateCall::deny, .reason = reason, .id = id}), deadline);
}

}  // namespace rh::client
