#include "rh-mcp/writer.hpp"

#include "common/client/settle.hpp"
#include "rh-mcp/limits.hpp"
#include "rh-mcp/wording.hpp"

namespace rh::mcp {
namespace {

using client::PlanStatus;
using client::View;
using json::Value;

constexpr std::chrono::seconds kReadBackWait{10};

constexpr std::string_view kRefused =
    "This call sent nothing. Tell the human, and do not work around a refusal.";
constexpr std::string_view kNotSent = "This call sent nothing.";

Outcome not_sent(const Error& cause) {
  return Outcome::failed(for_model(cause), cause.kind == ErrorKind::refused ? kRefused : kNotSent);
}

Value facts_of(const View& view) {
  Value body = json::Object{{"status", view.status},
                            {"target", view.target},
                            {"id", view.id},
                            {"plan", text::join(view.lines, "; ")},
                            {"via", view.via}};
  if (!view.fallback_reason.empty()) body.set("fallback_reason", view.fallback_reason);
  if (!view.warnings.empty()) body.set("warnings", view.warnings);
  return body;
}

// A plan that has not been sent.
Outcome waiting(const View& view, const std::string& token) {
  if (view.status != PlanStatus::confirmation_required && view.status != PlanStatus::approval_required)
    return not_sent(error(ErrorKind::refused, "plan {} was {}", view.id, name_of(view.status)));
  Value body = facts_of(view).set("confirm_token", token).set("expires", view.expires);
  if (view.status == PlanStatus::confirmation_required) {
    return Outcome::done(
        body.set("next",
                 "Nothing was sent. Show this plan to the human and wait for their yes. Only "
                 "then repeat this call, with the same arguments and this confirm_token."));
  }
  return Outcome::done(
      body.set("approvers", view.approvers)
          .set("next",
               fmt::format("Nothing was sent. Show this plan to the human, and tell them that one of its "
                           "approvers must review plan {} in `rackhands pending`. When the human says to go "
                           "on, repeat this call with this confirm_token; until it is approved, that "
                           "spends nothing.",
                           view.id)));
}

std::string_view how_to_check(WriteClass write_class) {
  constexpr auto kReads =
      name_list("get_power_state and get_event_log", "get_boot_config", "get_health in a few minutes",
                "list_tasks and get_firmware_inventory", "get_virtual_media");
  return kReads.at(static_cast<std::size_t>(write_class));
}

std::string next_after(const client::Settled& settled, WriteClass write_class) {
  switch (settled.outcome) {
    case client::Outcome::observed:
      return "The machine reads as asked.";
    case client::Outcome::accepted:
      if (!settled.task_id.empty())
        return "The BMC has begun. Poll get_task with this task_id; do not repeat the write.";
      return fmt::format(
          "The BMC accepted it, which does not prove that it took effect. Check with {}; do not repeat the "
          "write.",
          how_to_check(write_class));
    case client::Outcome::refused:
      return std::string(kNotSent);
    case client::Outcome::rejected:
      return "The write was sent, and the BMC rejected it. Tell the human.";
    case client::Outcome::failed:
      return fmt::format(
          "The BMC accepted it, but reads otherwise. Do not build on it, and do not repeat it. Check with "
          "{}, and tell the human.",
          how_to_check(write_class));
    default:
      return fmt::format(
          "The outcome is unknown: the write may have taken effect. Do not repeat it, and do not plan "
          "it again. Check with {}, and tell the human.",
          how_to_check(write_class));
  }
}

}  // namespace

Outcome Writer::run(const plan::Operation& operation, const std::string& reason, const std::string& token,
                    Call& call) {
  const WriteClass write_class = plan::class_of(operation.action).value();
  const bool is_on = backend_.allow.contains(write_class);
  if (is_on && !token.empty()) return confirm(operation, token, call);
  const Result<View> view = gate_.plan(operation, reason, false, call.deadline());
  // The gate has audited the attempt. Its own words would name the flag that turns the class on.
  if (!is_on)
    return not_sent(error(ErrorKind::refused, "{} writes are off on this server", name_of(write_class)));
  return view ? waiting(*view, view->confirm_token) : not_sent(view.error());
}

Outcome Writer::confirm(const plan::Operation& operation, const std::string& token, Call& call) {
  const Result<View> shown = gate_.show(operation, token, call.deadline());
  if (!shown) return not_sent(shown.error());
  // Not confirmed even to try: an approval at this moment would send it without the user's word.
  if (shown->status != PlanStatus::confirmation_required) return waiting(*shown, token);

  Verdict verdict = consent_.seek(*shown, call);
  if (verdict.question) return std::move(*verdict.question);
  if (!verdict.withheld.empty()) {
    // With a deadline of its own, as the call's may have been cancelled.
    const Status given_up = gate_.abandon(token, verdict.withheld, Deadline(limits::kAbandonWait));
    if (!given_up)
      report(fmt::format("WARN  plan {} was not confirmed, and that could not be audited: {}", shown->id,
                         given_up.error().message()));
    return not_sent(error(ErrorKind::refused, "not confirmed: {}", verdict.withheld));
  }
  const Result<View> view = gate_.confirm(operation, token, *shown, call.deadline());
  if (!view) return not_sent(view.error());
  return view->status == PlanStatus::done ? sent(operation, *view, call) : waiting(*view, token);
}

Outcome Writer::sent(const plan::Operation& operation, const View& view, const Call& call) const {
  client::Settled settled = client::Watch(backend_.reader, operation, view)
                                .settle(view.result, call.deadline().at_most(kReadBackWait));
  if (settled.outcome == client::Outcome::refused)
    settled.message = for_model({ErrorKind::refused, settled.message}).message();
  const bool taken =
      settled.outcome == client::Outcome::accepted || settled.outcome == client::Outcome::observed;
  Value body = facts_of(view).set("result", settled.to_json());
  // "done" must never be read as success by mistake.
  if (!taken) body.set("status", settled.outcome).set("error", settled.message);
  body.set("next", next_after(settled, plan::class_of(operation.action).value()));
  return {taken ? Outcome::Kind::done : Outcome::Kind::failed, std::move(body)};
}

}  // namespace rh::mcp
