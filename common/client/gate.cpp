#include "common/client/gate.hpp"

namespace rh::client {
namespace {

// Above the longest line of a plan, which is never cut: what is shown is what is sent.
constexpr std::size_t kLongestPlanText = wire::kSmallFrameBytes;

bool proves_nothing_sent(ErrorKind kind) {
  return kind != ErrorKind::daemon && kind != ErrorKind::cancelled && kind != ErrorKind::internal;
}

View with_lost_answer(View shown, const Error& cause) {
  shown.status = PlanStatus::done;
  shown.result = {plan::Delivery::unknown, cause.kind == ErrorKind::cancelled
                                               ? "interrupted before the gate's answer came"
                                               : "the gate's answer was lost: " + cause.message()};
  return shown;
}

}  // namespace

Result<View> View::from_json(const json::Value& value) {
  json::Value fields = json::printable(value, kLongestPlanText);
  const auto status = fields["status"].as<PlanStatus>();
  if (!status)
    return error(ErrorKind::daemon, "rh-gate's answer is no plan")
        .advise("install all programs from one build");
  View view{
      .status = *status,
      .id = fields["id"].text_or(),
      .target = fields["target"].text_or(),
      .via = fields["via"].text_or(),
      .fallback_reason = fields["fallback_reason"].text_or(),
      .lines = fields["lines"].texts(),
      .summary = fields["summary"].text_or(),
      .path = fields["path"].text_or(),
      .confirm_token = fields["confirm_token"].text_or(),
      .expires = fields["expires"].text_or(),
      .requester = fields["requester"].text_or(),
      .age = std::chrono::seconds(static_cast<std::int32_t>(fields["age_seconds"].integer().value_or(0))),
      .reason = fields["reason"].text_or(),
      .approvers = fields["approvers"].texts(),
      .warnings = fields["warnings"].texts(),
      .wait_timeout = Duration(fields["wait_timeout_ms"].integer().value_or(0)),
      .result = plan::Receipt::from_json(fields["result"])};
  view.fields = std::move(fields.erase("confirm_token"));
  return view;
}

json::Value Gate::request(std::string_view call) const {
  return json::Object{{"call", call}, {"actor", actor_}};
}

json::Value Gate::request(std::string_view call, const plan::Operation& operation) const {
  return request(call).set("allow", class_names(allow_)).set("operation", operation.to_json());
}

Result<View> Gate::ask(const json::Value& request, Deadline deadline) const {
  const auto answer = door_.call(request, deadline);
  return answer ? View::from_json(*answer) : answer.error();
}

Result<View> Gate::plan(const plan::Operation& operation, const std::string& reason, bool dry_run,
                        Deadline deadline) const {
  return ask(request("plan", operation).set("reason", reason).set("dry_run", dry_run), deadline);
}

Result<View> Gate::show(const plan::Operation& operation, const std::string& token, Deadline deadline) const {
  return ask(request("show", operation).set("token", token), deadline);
}

Result<View> Gate::confirm(const plan::Operation& operation, const std::string& token, const View& shown,
                           Deadline deadline) const {
  if (deadline.over()) return Error{ErrorKind::cancelled, "interrupted before the plan was confirmed"};
  const Result<Fd> connection = door_.connect();
  if (!connection) return connection.error();
  const auto answer = door_.call(*connection, request("confirm", operation).set("token", token), deadline);
  Result<View> view = answer ? View::from_json(*answer) : answer.error();
  if (view || proves_nothing_sent(view.error().kind)) return view;
  return with_lost_answer(shown, view.error());
}

Status Gate::abandon(const std::string& token, const std::string& why, Deadline deadline) const {
  const auto answer = door_.call(request("abandon").set("token", token).set("why", why), deadline);
  return answer ? Status(kOk) : answer.error();
}

Result<Pending> Gate::pending(Deadline deadline) const {
  return attempt([&] {
    const json::Value answer = door_.call(request("pending"), deadline).or_throw();
    Pending pending{.doubt = text::printable(answer["doubt"].text_or())};
    for (const json::Value& item : answer["plans"].items())
      pending.plans.push_back(View::from_json(item).or_throw());
    return pending;
  });
}

Result<View> Gate::review(const std::string& id, Deadline deadline) const {
  return ask(request("review").set("id", id), deadline);
}

Result<View> Gate::approve(const std::string& id, const std::string& typed_name, Deadline deadline) const {
  return ask(request("approve").set("id", id).set("typed_name", typed_name), deadline);
}

Result<View> Gate::deny(const std::string& id, const std::string& reason, Deadline deadline) const {
  return ask(request("deny").set("id", id).set("reason", reason), deadline);
}

}  // namespace rh::client
