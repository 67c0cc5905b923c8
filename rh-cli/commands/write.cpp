#include "rh-cli/commands/write.hpp"

#include "common/client/steps.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/commands/turn.hpp"
#include "rh-cli/shell/confirm.hpp"
#include "rh-cli/shell/interrupt.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

using client::Outcome;
using client::PlanStatus;
using client::PlanView;
using client::Settled;

constexpr Duration kApprovalPause = std::chrono::seconds(1);
constexpr Duration kAbandonWait = std::chrono::seconds(10);
constexpr Duration kTimeToConfirm = std::chrono::seconds(5);

// The fields that every write prints, in their order.
json::Value result_object(const std::string& target, Outcome outcome) {
  return json::Object{{"target", target}, {"via", nullptr}, {"plan", nullptr}, {"outcome", outcome}};
}

Exit exit_of_unsent(const Error& problem) {
  switch (problem.kind) {
    case ErrorKind::usage:
    case ErrorKind::config:
    case ErrorKind::daemon:
    case ErrorKind::internal:
      return Exit::error;
    case ErrorKind::cancelled:
      return Exit::interrupted;
    default:
      return Exit::refused;
  }
}

client::Until until_given(const Call& call, const plan::Operation& operation) {
  const auto word = call.options.get("until");
  if (!word) return client::Until::effect;
  if (!text::iequals(text::trim(*word), name_of(client::Until::booted)))
    Call::reject_choice("until", *word, {"booted"});
  if (!call.options.has("wait")) fail(error(ErrorKind::usage, "--until goes with --wait").advise("add that"));
  client::expect_a_boot(operation);
  return client::Until::booted;
}

class Write {
 public:
  Write(Call& call, plan::Operation operation)
      : call_(call),
        operation_(std::move(operation)),
        waits_(wants_wait(call)),
        until_(until_given(call, operation_)),
        wait_timeout_(call.duration("wait-timeout")),
        daemons_(call.daemons(launch::Need::writes)),
        gate_(daemons_.gate(), client::FrontEnd::cli, call.setup().allow),
        turn_(call, gate_, operation_.target) {}

  Exit run() {
    for (;;) {
      if (const std::optional<Exit> exit = run_one_plan()) return *exit;
    }
  }

 private:
  // Nothing if the plan lapsed while it waited for its turn. The next is shown, confirmed and approved anew.
  std::optional<Exit> run_one_plan() {
    plan_ = make_plan();
    for (const std::string& warning : plan_.warnings) say(Label::warn, warning);
    client::Watch watch(daemons_.reader(), operation_, plan_, plan_.steps.size() - 1);
    if (until_ == client::Until::booted) {  // before anyone is asked to confirm or approve it
      if (const Status shown = begin(watch); !shown) return abandon(shown.error());
    }
    if (call_.options.has("dry-run")) return report_dry_run();

    if (plan_.status == PlanStatus::approval_required && call_.setup().mode == Mode::local)
      return abandon(
          error(ErrorKind::refused, "in local mode nobody else can approve it").advise("ask on the bastion"));

    Status cleared = confirm_name(call_, plan_.lines, plan_.target);
    if (cleared && plan_.status == PlanStatus::approval_required) cleared = await_approval();
    if (!cleared) return abandon(cleared.error());

    for (;;) {
      std::optional<Progress> progress(std::in_place, "sending");
      if (const Status begun = waits_ ? begin(watch) : kOk; !begun)
        return progress.reset(), abandon(begun.error());
      const auto sent =
          gate_.confirm(operation_, plan_.confirm_token, plan_, until_interrupted(client::kGateWait));
      progress.reset();
      if (sent) return finish(watch, *sent);
      if (const std::optional<Error> end = turn_.wait_out(sent.error()))
        return end->kind == ErrorKind::cancelled ? abandon(*end) : refuse(*end);
      if (now() + kTimeToConfirm >= plan_.expires) break;
    }
    withdraw("it lapsed while it waited for its turn");
    say(Label::note, "the plan has lapsed while it waited, so here is a new one");
    return std::nullopt;
  }

  Status begin(client::Watch& watch) const {
    watch.begin(until_interrupted());
    return watch.can_follow(until_);
  }

  Exit finish(client::Watch& watch, const PlanView& sent) {
    if (sent.status != PlanStatus::done)
      return abandon(
          error(ErrorKind::refused, "the plan is not approved").advise(Remedy::by_caller, "ask again"));
    const plan::Receipt& receipt = sent.result.value();
    if (client::sent_nothing(sent))
      return refuse({ErrorKind::refused, plan_.target + ": " + receipt.message});
    // From here on the write may stand, so no failure may pass for a refusal.
    const auto settled = attempt([&] {
      return client::settle_plan(daemons_.reader(), operation_, sent, until_interrupted(),
                                 [&](const plan::Receipt& last) { return settle(watch, last); });
    });
    return report(settled ? *settled : Settled{{Outcome::unknown, settled.error().message()}}, receipt);
  }

  PlanView make_plan() {
    for (;;) {
      std::optional<Progress> progress(std::in_place, "planning");
      const auto view = gate_.ask({.call = calls::GateCall::plan,
                                   .operation = operation_,
                                   .dry_run = call_.options.has("dry-run"),
                                   .reason = call_.options.get("reason").value_or("")},
                                  until_interrupted(client::kGateWait));
      progress.reset();
      if (view) return *view;
      if (const std::optional<Error> end = turn_.wait_out(view.error())) fail(*end);
    }
  }

  // `show` spends nothing, so Ctrl-C here is sure to leave the machine alone, and a baseline is taken after
  // it.
  Status await_approval() {
    say(Label::wait, fmt::format("{} must approve this, with: rackhands approve {}",
                                 text::join(plan_.approvers, " and "), plan_.id));
    const Progress progress("waiting for approval; Ctrl-C withdraws the request");
    while (until_interrupted().sleep(kApprovalPause)) {
      const auto view =
          gate_.ask({.call = calls::GateCall::show, .operation = operation_, .token = plan_.confirm_token},
                    until_interrupted(client::kGateWait));
      if (!view) return view.error();
      if (view->status == PlanStatus::denied) return Error{ErrorKind::refused, "the plan was denied"};
      plan_.expires = view->expires;
      if (view->status != PlanStatus::approval_required) return kOk;
    }
    return Error{ErrorKind::cancelled, "interrupted while waiting for approval"};
  }

  Settled settle(client::Watch& watch, const plan::Receipt& receipt) {
    if (waits_ && receipt.may_stand() && !interrupted())
      say(Label::wait, plan_.target + ": " + receipt.message);
    Progress progress("reading the state");
    if (!waits_) return watch.settle(receipt, until_interrupted());
    return watch.wait(receipt, until_, until_interrupted(wait_timeout_.value_or(watch.longest_wait())),
                      [&](const std::string& words) { progress.set(plan_.target + ": " + words); });
  }

  [[nodiscard]] json::Value result(Outcome outcome) const {
    json::Value object =
        result_object(plan_.target, outcome).set("via", plan_.via).set("plan", text::join(plan_.lines, "\n"));
    if (!plan_.fallback_reason.empty()) object.set("fallback_reason", json::encode(plan_.fallback_reason));
    object.set("plan_id", plan_.id)
        .set("method", plan_.method)
        .set("path", plan_.path)
        .set("body", plan_.body);
    if (plan_.steps.size() > 1) object.set("steps", steps_json(outcome, {}));
    return object;
  }

  // Each step's request, with its own ending if it has one.
  [[nodiscard]] json::Value steps_json(Outcome of_all, const std::vector<client::StepEnding>& endings) const {
    json::Array steps;
    for (const calls::StepView& step : plan_.steps) {
      const Outcome outcome = endings.empty() ? of_all : endings.at(steps.size()).outcome;
      steps.push_back(json::encode(step).set("outcome", outcome));
    }
    return steps;
  }

  Exit report_dry_run() {
    call_.json() ? print_json(result(Outcome::planned)) : show_plan(call_, plan_.lines);
    if (!plan_.approvers.empty())
      say(Label::note, text::join(plan_.approvers, " and ") + " would have to approve this");
    say(Label::note, "this was a dry run: nothing was sent");
    return Exit::done;
  }

  Exit refuse(const Error& problem) { return report_refusal(call_, result(Outcome::refused), problem); }

  // If the gate does not hear of it, the token still dies with this process.
  void withdraw(const std::string& why) const {
    std::ignore = gate_.ask<json::Value>(
        {.call = calls::GateCall::abandon, .token = plan_.confirm_token, .why = why}, Deadline(kAbandonWait));
  }

  Exit abandon(const Error& why) {
    withdraw(why.message());
    return refuse(why);
  }

  [[nodiscard]] Exit exit_for(const Settled& settled, const plan::Receipt& receipt) const {
    const Outcome outcome = settled.outcome;
    if (outcome == Outcome::observed || (outcome == Outcome::accepted && !waits_)) return Exit::done;
    if (interrupted()) return Exit::interrupted;
    if (outcome == Outcome::rejected) return Exit::rejected;
    if (outcome == Outcome::refused) return Exit::refused;  // a later step
    if (settled.reader_lost) return Exit::unknown;
    const bool looked = waits_ || outcome == Outcome::failed;
    return receipt.delivery == plan::Delivery::accepted && looked ? Exit::not_seen : Exit::unknown;
  }

  [[nodiscard]] std::string next_step(const Settled& settled, Exit exit) const {
    if (exit == Exit::interrupted && !settled.steps.empty() &&
        settled.steps.front().outcome == Outcome::unknown)
      return "a confirmed plan goes on to its end without you; `rackhands audit show` tells how it ended";
    if (settled.outcome == Outcome::unknown)
      return "the write may have taken effect, and was not sent again; check the machine before you repeat "
             "it";
    if (exit == Exit::interrupted && settled.outcome == Outcome::accepted)
      return "only the waiting was stopped: the write stands";
    if (exit == Exit::not_seen && settled.outcome == Outcome::accepted && !plan_.may_leave_no_evidence)
      return "the write stands, and may still take effect";
    if (settled.outcome == Outcome::failed && !waits_)
      return "the BMC may only be slow, or may have stored something else; read it again before you rely on "
             "it";
    return "";
  }

  Exit report(const Settled& settled, const plan::Receipt& receipt) {
    const Exit exit = exit_for(settled, receipt);
    const std::string line = plan_.target + ": " + settled.message;
    if (call_.json()) {
      json::Value object = result(settled.outcome);
      const json::Value details = json::encode(static_cast<const client::Ending&>(settled));
      for (const auto& [key, value] : details.members()) object.set(key, value);
      if (!settled.steps.empty()) object.set("steps", steps_json(settled.outcome, settled.steps));
      if (exit == Exit::refused)
        object.set("error_kind", receipt.problem && receipt.problem->will_pass() ? receipt.problem->kind
                                                                                 : ErrorKind::refused);
      if (receipt.status) object.set("status", receipt.status);
      if (exit != Exit::done) object.set("error", settled.message);
      print_json(object);
    }
    if (exit != Exit::done) {
      say(label_of(settled.outcome, waits_), line);
    } else if (!call_.json()) {
      answer(Label::done, line);
    }
    const bool state_says_more = settled.state != settled.message && (exit != Exit::done || !waits_);
    if (!call_.json() && !settled.state.empty() && state_says_more)
      say(Label::note, plan_.target + ": " + settled.state);
    if (!settled.armed.empty())
      say(exit == Exit::done ? Label::note : Label::warn, plan_.target + ": " + settled.armed);
    if (!settled.task_id.empty() && settled.outcome == Outcome::accepted)
      say(Label::note, fmt::format("follow it with: rackhands task {} {} --wait", plan_.target,
                                   for_a_shell(settled.task_id)));
    if (const std::string step = next_step(settled, exit); !step.empty()) say(Label::note, step);
    return exit;
  }

  Call& call_;
  plan::Operation operation_;
  bool waits_;
  client::Until until_;
  std::optional<Duration> wait_timeout_;
  const launch::Daemons& daemons_;
  client::Gate gate_;
  Turn turn_;
  PlanView plan_;
};

}  // namespace

Exit run_write(Call& call, const plan::Operation& operation) {
  expect_table_or_json(call);
  return Write(call, operation).run();
}

Exit report_refusal(const Call& call, json::Value result, const Error& problem) {
  const Exit exit = exit_of_unsent(problem);
  // A person at a terminal never handles a token.
  const Error worded =
      problem.remedy == Remedy::other_token ? problem.advise("run this again for a new plan") : problem;
  const std::string message = text::printable(worded.message());
  result.set("error", message).set("error_kind", problem.kind);
  if (problem.kind == ErrorKind::budget || problem.retry_at)
    result.set("retry_at", json::encode(problem.retry_at));
  if (call.json()) print_json(result);
  say(exit == Exit::error ? Label::error : Label::refused, message);
  if (problem.kind == ErrorKind::budget && !call.options.has("wait-turn"))
    say(Label::note, "nothing was sent; --wait-turn waits for a place");
  if (exit == Exit::interrupted && result.has("outcome")) say(Label::note, "nothing was sent");
  return exit;
}

Exit report_unsent(const Call& call, const Error& problem) {
  return report_refusal(
      call, result_object(text::printable(text::mask_url_secrets(target_as_given(call))), Outcome::refused),
      problem);
}

bool wants_wait(const Call& call) {
  if (call.options.has("wait-timeout") && !call.options.has("wait") && !call.options.has("wait-turn"))
    fail(error(ErrorKind::usage, "--wait-timeout goes with --wait or --wait-turn").advise("add one"));
  return call.options.has("wait");
}

Label label_of(Outcome outcome, bool waited) {
  switch (outcome) {
    case Outcome::accepted:
      return waited ? Label::unseen : Label::done;
    case Outcome::staged:
      return Label::staged;
    case Outcome::rejected:
      return Label::rejected;
    case Outcome::refused:
      return Label::refused;
    case Outcome::failed:
      return Label::failed;
    case Outcome::observed:
      return Label::done;
    default:
      return Label::unknown;
  }
}

}  // namespace rh::cli
