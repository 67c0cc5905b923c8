#include "common/client/gate.hpp"

namespace rh::client {

calls::GateRequest Gate::from_us(calls::GateRequest request) const {
  request.actor = name_of(front_end_);
  request.allow = class_names(allow_);
  return request;
}

Result<PlanView> Gate::confirm(const plan::Operation& operation, const std::string& token, PlanView shown,
                               Deadline deadline) const {
  if (deadline.over()) return Error{ErrorKind::cancelled, "interrupted before the plan was confirmed"};
  const Result<Fd> connection = daemon_.connect();
  if (!connection) return connection.error();
  const json::Value request =
      json::encode(from_us({.call = GateCall::confirm, .operation = operation, .token = token}));
  Result<PlanView> view = decode_answer<PlanView>(daemon_.exchange(*connection, request, deadline));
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

}  // namespace rh::client
