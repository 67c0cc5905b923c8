#include "rh-mcp/writer.hpp"

#include "common/client/steps.hpp"
#include "rh-mcp/limits.hpp"
#include "rh-mcp/wording.hpp"

namespace rh::mcp {
namespace {

using client::PlanStatus;
using client::PlanView;
using json::Value;

struct WriteBody {
  PlanStatus status;
  std::string target, id, plan;
  calls::Via via;
  Sparse<std::string> fallback_reason;
  Sparse<std::vector<std::string>> warnings, approvers;
  Sparse<std::string> confirm_token;
  SparseOptional<Time> expires;
  SparseOptional<client::Ending> result;
  std::string next;
};
RH_FIELDS(WriteBody, status, target, id, plan, via, fallback_reason, warnings, confirm_token, expires,
          approvers, result, next)

constexpr std::string_view kNotSent = "This call sent nothing.";

std::string next_after_refusal(const Error& cause) {
  if (cause.kind == ErrorKind::frozen)
    return "This call sent nothing. A person has stopped writes to this machine. Tell the human the reason, "
           "and do not try again until they say so.";
  const std::string when = cause.retry_at
                               ? fmt::format("Do not ask again before {}.", format_time(*cause.retry_at))
                               : "Waiting alone may not help, so do not keep asking.";
  if (cause.kind == ErrorKind::budget)
    return "This call sent nothing. Too many machines of this group are down. " + when +
           " Tell the human which are down, and do not work around it.";
  if (cause.kind != ErrorKind::refused)
    return fmt::format("{} If you cannot mend the cause, tell the human.", kNotSent);
  return cause.retry_at ? fmt::format("{} {}", kAfterRefusal, when) : std::string(kAfterRefusal);
}

ToolResult not_sent(const Error& cause) {
  return ToolResult::failed(for_model(cause), next_after_refusal(cause));
}

WriteBody facts_of(const PlanView& view) {
  return {view.status, view.target,          view.id,       text::join(view.lines, "; "),
          view.via,    view.fallback_reason, view.warnings, view.approvers};
}

// A plan that has not been sent.
ToolResult waiting(const PlanView& view, const std::string& token) {
  if (view.status != PlanStatus::confirmation_required && view.status != PlanStatus::approval_required)
    return not_sent(error(ErrorKind::refused, "plan {} was {}", view.id, name_of(view.status)));
  WriteBody body = facts_of(view);
  body.confirm_token = token;
  body.expires = view.expires;
  body.next =
      view.status == PlanStatus::confirmation_required
          ? "Nothing was sent. Show this plan to the human and wait for their yes. Only then repeat this "
            "call, with the same arguments and this confirm_token. Once that has expired, ask for a new plan."
          : fmt::format(
                "Nothing was sent. Show this plan to the human, and tell them that one of its approvers must "
                "review plan {} in `rackhands pending`. Call wait_for with that plan_id. Once it is "
                "approved, "
                "repeat this call with this confirm_token.",
                view.id);
  return ToolResult::done(json::encode(body));
}

std::string next_after(const client::Settled& settled, std::string_view check_with) {
  switch (settled.outcome) {
    case client::Outcome::observed:
      return "The machine reads as asked.";
    case client::Outcome::accepted:
      if (!settled.task_id.empty())
        return "The BMC has begun. Call wait_for with this id as plan_id, or get_task for its progress; do "
               "not repeat the write.";
      return "The BMC accepted it, which does not prove that it took effect. Call wait_for with this id as "
             "plan_id; do not repeat the write.";
    case client::Outcome::refused:
      return std::string(kNotSent);
    case client::Outcome::rejected:
      return "The write was sent, and the BMC rejected it. Tell the human.";
    case client::Outcome::failed:
      return fmt::format(
          "The BMC accepted it, but reads otherwise. Do not build on it, and do not repeat it. Check with "
          "{}, and tell the human.",
          check_with);
    default:
      return fmt::format(
          "The outcome is unknown: the write may have taken effect. Do not repeat it, and do not plan "
          "it again. Check with {}, and tell the human.",
          check_with);
  }
}

}  // namespace

Value Writer::schema() {
  // Every write tool lists this, so what only a plan of several steps has is left open.
  const Value result = with_property(json::schema<client::Ending>(), json::key<&client::Ending::steps>,
                                     json::schema<json::Array>().set("items", Value().set("type", "object")));
  return with_property(json::whole_schema<WriteBody>(), json::key<&WriteBody::result>, result);
}

ToolResult Writer::run(const plan::Operation& operation, const std::string& reason, const std::string& token,
                       Call& call) {
  std::optional<WriteClass> off;
  for (const plan::Operation& step : operation.steps()) {
    if (!backend_.allow.contains(plan::class_of(step.action).value())) off = plan::class_of(step.action);
  }
  if (!off && !token.empty()) return confirm(operation, token, call);
  const Result<PlanView> view =
      gate_.ask({.call = calls::GateCall::plan, .operation = operation, .reason = reason}, call.deadline());
  // The gate has audited the attempt. Its own words would name the flag that turns the class on.
  if (off) return not_sent(error(ErrorKind::refused, "{} writes are off on this server", name_of(*off)));
  return view ? waiting(*view, view->confirm_token) : not_sent(view.error());
}

ToolResult Writer::confirm(const plan::Operation& operation, const std::string& token, Call& call) {
  const Result<PlanView> shown =
      gate_.ask({.call = calls::GateCall::show, .operation = operation, .token = token}, call.deadline());
  if (!shown) return not_sent(shown.error());
  // Not confirmed even to try: an approval at this moment would send it without the user's word.
  if (shown->status != PlanStatus::confirmation_required) return waiting(*shown, token);

  Verdict verdict = consent_.seek(*shown, call);
  if (verdict.question) return std::move(*verdict.question);
  if (!verdict.withheld.empty()) {
    // With a deadline of its own, as the call's may have been cancelled.
    const auto given_up =
        gate_.ask<json::Value>({.call = calls::GateCall::abandon, .token = token, .why = verdict.withheld},
                               Deadline(limits::kAbandonWait));
    if (!given_up)
      report(fmt::format("WARN  plan {} was not confirmed, and that could not be audited: {}", shown->id,
                         given_up.error().message()));
    return not_sent(error(ErrorKind::refused, "not confirmed: {}", verdict.withheld));
  }
  SentPlan sending{operation, *shown,
                   client::Watch(backend_.reader, operation, *shown, shown->steps.size() - 1)};
  // The user may have taken most of the call's time, and the write needs the rest.
  sending.watch.begin(
      call.deadline().at_most(std::min<Duration>(limits::kLookWait, call.deadline().remaining() / 4)));
  // Kept before it is sent, for a wait_for that runs beside this call.
  if (const auto earlier = sent_->find(shown->id); !earlier || !earlier->view.result) sent_->keep(sending);
  Result<PlanView> view = gate_.confirm(operation, token, *shown, call.deadline());
  if (!view) return not_sent(view.error());
  if (view->status != PlanStatus::done) return waiting(*view, token);
  sending.view = std::move(*view);
  return sent(sending, call);
}

ToolResult Writer::sent(SentPlan& sending, const Call& call) const {
  const Deadline deadline = call.deadline().at_most(limits::kLookWait);
  const plan::Operation& operation = sending.operation;
  PlanView& view = sending.view;
  word_for_model(view);
  const client::Settled settled =
      client::settle_plan(backend_.reader, operation, view, deadline,
                          [&](const plan::Receipt& last) { return sending.watch.settle(last, deadline); });
  if (settled.outcome == client::Outcome::failed) sending.concluded[client::Until::effect] = settled;
  sent_->keep(sending);
  const bool taken =
      settled.outcome == client::Outcome::accepted || settled.outcome == client::Outcome::observed;
  WriteBody body = facts_of(view);
  body.result = static_cast<const client::Ending&>(settled);
  const bool stopped = !taken && view.steps.size() > 1 && !client::sent_nothing(view);
  body.next = stopped ? std::string(kAfterStop)
                      : next_after(settled, writes::offer_for(operation.steps().back()).check_with);
  if (taken) return ToolResult::done(json::encode(body));
  // "done" must never be read as success by mistake.
  return {
      ToolResult::Kind::failed,
      json::encode(body).set(json::key<&WriteBody::status>, settled.outcome).set("error", settled.message)};
}

}  // namespace rh::mcp
