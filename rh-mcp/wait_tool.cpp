#include "rh-mcp/wait_tool.hpp"

#include "common/client/steps.hpp"
#include "common/writes/pace.hpp"
#include "rh-mcp/wording.hpp"

namespace rh::mcp {
namespace {

using calls::Fate;
using calls::FollowedPlan;
using client::Outcome;
using client::Until;
using json::Value;

BOOST_DEFINE_ENUM_CLASS(Waited, waiting, approved, denied, expired, observed, staged, failed, no_evidence)

struct WaitBody {
  Waited status;
  std::string target, id, message;
  Sparse<std::string> state, armed;
  SparseOptional<Time> expires;
  std::string next;
};
RH_FIELDS(WaitBody, status, target, id, message, state, armed, expires, next)

constexpr std::string_view kCallAgain = "Call wait_for again. Do not make another plan for this.";

WaitBody before_the_write(const FollowedPlan& plan) {
  const auto body = [&](Waited status, std::string message, std::string_view next) {
    WaitBody made{status, plan.view.target, plan.view.id, std::move(message)};
    if (plan.fate == Fate::waiting || plan.fate == Fate::approved) made.expires = plan.view.expires;
    made.next = next;
    return made;
  };
  switch (plan.fate) {
    case Fate::waiting:
      return body(Waited::waiting, text::join(plan.view.approvers, " and ") + " must still approve it",
                  kCallAgain);
    case Fate::approved:
      return body(
          Waited::approved, "it needs no further approval, and nothing has been sent",
          "If the human wants this plan, repeat the write's call with its confirm_token before it expires.");
    case Fate::denied:
      return body(Waited::denied, plan.ending,
                  "Nothing was sent. Tell the human the reason, and do not ask again or in another way "
                  "unless they say so.");
    case Fate::expired:
      return body(Waited::expired,
                  plan.view.approvers.empty() ? "it was not confirmed in time" : "nobody approved it in time",
                  "Nothing was sent. Tell the human, and make a new plan only if they still want it.");
    case Fate::refused:
      return body(Waited::failed, "it was refused as it was confirmed, and that call said why",
                  kAfterRefusal);
    case Fate::in_flight:
    case Fate::done:
      break;
  }
  return body(Waited::waiting, "the write is being sent", kCallAgain);
}

Waited status_of(Outcome outcome, bool may_still_show) {
  if (outcome == Outcome::observed) return Waited::observed;
  if (outcome == Outcome::staged) return Waited::staged;
  if (outcome != Outcome::accepted && outcome != Outcome::unknown) return Waited::failed;
  return may_still_show ? Waited::waiting : Waited::no_evidence;
}

std::string next_after_the_write(Waited status, const plan::Operation& operation) {
  if (status == Waited::waiting) return std::string(kCallAgain);
  if (status == Waited::observed) {
    return operation.then ? "Tell the human what was seen. A BMC cannot tell which device booted, nor "
                            "whether an install has finished."
                          : "Tell the human what was seen, and do not repeat the write.";
  }
  if (status == Waited::staged)
    return "Tell the human that it takes effect at a restart, which is for them to decide.";
  return fmt::format(
      "{} Do not repeat the write. Check with {}, and tell the human.",
      status == Waited::failed ? "It did not take effect as asked." : "It may well have taken effect.",
      writes::offer_for(operation.steps().back()).check_with);
}

WaitBody after_the_write(const SentPlan& sent, const client::Settled& settled, bool may_still_show) {
  const bool stopped = !settled.steps.empty() && settled.steps.back().outcome == Outcome::skipped;
  const Waited status = stopped ? Waited::failed : status_of(settled.outcome, may_still_show);
  WaitBody body{status, sent.view.target, sent.view.id, settled.message, settled.state, settled.armed};
  if (status == Waited::waiting) body.message = "the write was sent, and its effect does not show yet";
  body.next = stopped ? std::string(kAfterStop) : next_after_the_write(status, sent.operation);
  return body;
}

class Waiter {
 public:
  Waiter(const Backend& backend, std::shared_ptr<SentPlans> sent)
      : reader_(backend.reader),
        gate_(backend.gate, client::FrontEnd::mcp, backend.allow),
        sent_(std::move(sent)) {}

  [[nodiscard]] WaitBody wait(const std::string& id, Until until, const Call& call) const {
    const Result<FollowedPlan> followed = follow(id, call);
    std::optional<SentPlan> sent = sent_->find(followed ? followed->view.id : id);
    // A gate that has restarted knows no plan, but what it answered before still holds.
    if (!followed && !(sent && sent->view.result)) fail(followed.error());
    if (followed && followed->fate != Fate::done) return before_the_write(*followed);
    if (!sent) sent.emplace(sent_elsewhere(*followed));
    if (followed) sent->view = followed->view;
    word_for_model(sent->view);
    return wait_for_effect(*sent, until, call);
  }

 private:
  [[nodiscard]] Result<FollowedPlan> follow(const std::string& id, const Call& call) const {
    const Deadline patience = call.deadline().at_most(call.read_budget());
    for (writes::Pace pace;;) {
      auto plan = gate_.ask<FollowedPlan>({.call = calls::GateCall::follow, .id = id}, call.deadline());
      const bool is_open = plan && (plan->fate == Fate::waiting || plan->fate == Fate::in_flight);
      if (!is_open || !pace.pause(patience)) return plan;
    }
  }

  [[nodiscard]] SentPlan sent_elsewhere(const FollowedPlan& plan) const {
    return {plan.operation, plan.view,
            client::Watch(reader_, plan.operation, plan.view, plan.view.steps.size() - 1)};
  }

  [[nodiscard]] WaitBody wait_for_effect(SentPlan& sent, Until until, const Call& call) const {
    if (until == Until::booted) client::expect_a_boot(sent.operation);
    if (sent.concluded.contains(until)) return after_the_write(sent, sent.concluded.at(until), false);
    const bool can_tell = sent.watch.can_tell(until) && !sent_->is_overtaken(sent);
    if (can_tell) sent.watch.can_follow(until).or_throw();
    const Duration end = can_tell ? sent.confirmed + sent.watch.longest_wait() : sent.confirmed;
    // However late the call comes, the machine gets one look.
    const Deadline deadline = call.deadline().at_most(
        std::min(call.read_budget(), std::max<Duration>(end - uptime(), limits::kLookWait)));
    client::Settled settled = client::settle_plan(
        reader_, sent.operation, sent.view, call.deadline(), [&](const plan::Receipt& last) {
          return can_tell ? sent.watch.wait(last, until, deadline) : sent.watch.settle(last, deadline);
        });
    if (!can_tell && status_of(settled.outcome, false) == Waited::no_evidence)
      settled.message += ", but this server has no reading from before it, or a later write hides its effect";
    WaitBody body = after_the_write(sent, settled, deadline.over() && uptime() < end);
    if (body.status == Waited::observed || (body.status == Waited::no_evidence && deadline.over()))
      sent.concluded[until] = settled;
    sent_->keep(sent);
    return body;
  }

  const wire::DaemonClient& reader_;
  client::Gate gate_;
  std::shared_ptr<SentPlans> sent_;
};

}  // namespace

Tool wait_tool(const Backend& backend, const std::shared_ptr<SentPlans>& sent) {
  const auto run = [waiter = Waiter(backend, sent)](const Value& arguments, Call& call) {
    const Until until = arguments["until"].as<Until>().value_or(Until::effect);
    const auto body = attempt([&] { return waiter.wait(arguments["plan_id"].text_or(), until, call); });
    if (body) return ToolResult::done(json::encode(*body));
    return ToolResult::failed(for_model(body.error()),
                              "This says nothing about the write. If it was confirmed, do not repeat it.");
  };
  return {.name = "wait_for",
          .title = "Wait for a plan",
          .description =
              "Wait until your plan is approved or denied or, once you have confirmed it, until its "
              "effect shows. Use it in place of polling. It sends nothing.",
          .parameters = {{"plan_id", "The plan's id.", Type::string, true},
                         {.name = "until",
                          .description = "booted: until the host has finished its new boot.",
                          .choices = choices_of<Until>()}},
          .output_schema = json::whole_schema<WaitBody>(),
          .run = run,
          .follows_writes = true};
}

}  // namespace rh::mcp
