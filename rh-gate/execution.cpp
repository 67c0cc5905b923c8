#include "rh-gate/execution.hpp"

#include "rh-gate/boot_guard.hpp"
#include "rh-gate/budget_guard.hpp"
#include "rh-gate/flash_guard.hpp"
#include "rh-gate/freeze_store.hpp"
#include "rh-gate/in_flight.hpp"
#include "rh-gate/limits.hpp"

namespace rh::gate {
namespace {

using audit::Phase;
using plan::Delivery;
using Sight = plan::Updates::Sight;

constexpr int kPreconditionFailed = 412;
constexpr int kPreconditionRequired = 428;
constexpr std::size_t kEtagRetries = 2;
constexpr std::chrono::seconds kReaderSlack{10};

Deadline reader_wait(const TrackedPlan& plan, Deadline callers = Deadline(std::chrono::hours(1))) {
  return callers.at_most(plan.target->deadline() + kReaderSlack);
}

Step prepare_step(const Context& context, const TrackedPlan& plan, std::size_t index, Deadline deadline) {
  const plan::Operation operation = plan.operation.steps().at(index);
  plan::Prepared answer = context.reader.prepare({.operation = plan.operation.without_credentials(),
                                                  .index = index,
                                                  .with_armed = plan.armings && boots_host(operation.action)},
                                                 deadline);
  if (answer.choices.via == Protocol::ipmi) {
    answer.choices.mode = operation.mode ? operation.mode : plan.target->boot_mode;
    if (!sets_boot_device(operation.action)) answer.choices.mode.reset();
  }
  return {answer,
          plan::check({operation, answer.choices, answer.etag}, *plan.target, context.mode).or_throw()};
}

// The same step but for its ETag and the BMC's tasks. Fails unless the machine is as the plan showed it.
Step prepare_again(const Context& context, const TrackedPlan& plan, std::size_t index) {
  Step again = prepare_step(context, plan, index, reader_wait(plan));
  const plan::Prepared& shown = plan.steps[index].answer;
  const plan::Prepared& fresh = again.answer;
  if (fresh.state != shown.state) {
    fail(error(ErrorKind::refused, "{} has changed since the plan was shown (it was {}, and is {})",
               plan.target->name, shown.state, fresh.state)
             .advise(Remedy::by_caller, "make a new plan"));
  }
  const bool tasks_went_hidden =
      shown.firmware_updates().sight == Sight::whole && fresh.firmware_updates().sight == Sight::hidden;
  if (fresh.choices != shown.choices || fresh.model != shown.model || fresh.pin != shown.pin ||
      tasks_went_hidden) {
    fail(
        error(ErrorKind::refused, "{} no longer answers as it did when the plan was shown", plan.target->name)
            .advise(Remedy::by_caller, "make a new plan"));
  }
  if (plan.armings && index + 1 == plan.steps.size()) refuse_if_armed_otherwise(plan, fresh);
  return again;
}

// A PATCH that is refused for its ETag has changed nothing, so it alone may go out again.
std::optional<std::string> next_etag(const Context& context, const TrackedPlan& plan, std::size_t index,
                                     const std::vector<std::string>& tried) {
  const plan::Receipt& receipt = plan.steps[index].receipt.value();
  const bool refused_for_etag =
      receipt.delivery == Delivery::rejected &&
      (receipt.status == kPreconditionFailed || receipt.status == kPreconditionRequired);
  if (!refused_for_etag || !is_patch(*plan.steps[index].plan) || tried.size() > kEtagRetries)
    return std::nullopt;
  const std::string fresh = prepare_again(context, plan, index).plan->etag;
  const std::string bare = text::replace_all(fresh.starts_with("W/") ? fresh.substr(2) : fresh, "\"", "");
  const std::string strong = bare.empty() ? "" : '"' + bare + '"';
  for (const std::string& form : {tried.size() == 1 ? fresh : strong, strong,
                                  std::string(receipt.status == kPreconditionRequired ? "*" : "")}) {
    if (std::find(tried.begin(), tried.end(), form) == tried.end()) return form;
  }
  return std::nullopt;
}

// The caller holds the dispatch lock.
void record_dispatch(const TrackedPlan& plan, std::size_t index, InFlight& flight) {
  flight.begin({.record = record_of_step(Phase::dispatched, plan, index),
                .armed = plan.steps.size() > 1 ? plan.operation.armed_after(index, index + 1) : "",
                .disrupts = plan.operation.disrupts()});
}

void send_and_record(const Context& context, TrackedPlan& plan, std::size_t index, InFlight& flight) {
  Step& step = plan.steps[index];
  plan::Receipt& receipt =
      step.receipt.emplace(plan::Receipt{Delivery::unknown, "the gate failed as it sent this"});
  receipt = context.actor.send(step.plan, *plan.target, step.answer.pin);
  const Phase phase = receipt.delivery == Delivery::accepted
                          ? Phase::executed
                          : (receipt.delivery == Delivery::unknown ? Phase::unknown : Phase::failed);
  audit::Record outcome = record_of_step(phase, plan, index);
  outcome.result = receipt;
  if (const Status recorded = flight.end(outcome); !recorded) {
    report("WARN  " + recorded.error().message());
    receipt.add("this outcome could not be written to the audit log");
  }
}

void retry_with_other_etags(const Context& context, TrackedPlan& plan, std::size_t index, InFlight& flight) {
  plan::CheckedPlan& checked = plan.steps[index].plan;
  std::vector<std::string> tried{checked->etag};
  const Status retried = attempt([&] {
    while (const auto etag = next_etag(context, plan, index, tried)) {
      checked = plan::check({checked->operation, checked->choices, tried.emplace_back(*etag)}, *plan.target,
                            context.mode)
                    .or_throw();
      Fd dispatching = take_dispatch_lock(context);
      refuse_if_frozen(context, plan);
      record_dispatch(plan, index, flight);
      dispatching.reset();
      send_and_record(context, plan, index, flight);
    }
  });
  if (!retried) plan.steps[index].receipt.value().add(retried.error().cause);
}

// Gives the step its receipt, or fails before it is sent. The caller holds the machine's lock.
void dispatch(const Context& context, TrackedPlan& plan, std::size_t index, InFlight& flight,
              const BudgetGuard& budgets) {
  const Step fresh = prepare_again(context, plan, index);
  if (index > 0 && Deadline({}, context.stop_fd).aborted())
    fail(ErrorKind::refused, "the gate was told to stop");
  const plan::Action action = fresh.plan->operation.action;
  const targets::Target target = policy::machine_affected(*plan.target, action);
  plan.steps[index].plan = fresh.plan;

  Fd dispatching = take_dispatch_lock(context);
  refuse_if_frozen(context, plan);
  refuse_during_update(context, plan, fresh);
  for (const policy::Grant* grant : plan.verdict.granted_by) {
    if (index == 0 && grant->has_ended(context.clock.now()))
      fail(error(ErrorKind::refused, "grant '{}' has just ended", grant->name)
               .advise(Remedy::by_caller, "make a new plan"));
  }
  if (index == 0) refuse_if_armed_since(context, plan);
  if (index == 0) budgets.check();
  if (index > 0 && is_disruptive(action)) budgets.check_record();
  const std::optional<Time> earlier = last_dispatch(context, target, {action});
  if (index == 0) count_dispatch(context, plan.verdict.limits);
  set_last_dispatch(context, target, action, context.clock.now());
  note_if_arming(context, target, action);
  const Status recorded = attempt([&] { record_dispatch(plan, index, flight); });
  dispatching.reset();

  if (recorded) send_and_record(context, plan, index, flight);
  if (!recorded || plan.steps[index].receipt.value().delivery == Delivery::not_sent) {
    // If this fails, the write is remembered as sent, which only makes a guard stricter.
    std::ignore = attempt([&] {
      const Fd lock = take_dispatch_lock(context);
      set_last_dispatch(context, target, action, earlier);
    });
  }
  recorded.or_throw();
  retry_with_other_etags(context, plan, index, flight);
  // Again, for a plan that was made while this was on its way. A record that fails here fails that plan too.
  std::ignore = attempt([&] {
    const Fd lock = take_dispatch_lock(context);
    note_if_arming(context, target, action);
  });
}

// Why the plan cannot go on from this step, or nothing. After a lost answer it never does.
Text why_it_stops(const Context& context, TrackedPlan& plan, std::size_t index) {
  Step& step = plan.steps[index];
  if (step.receipt.value().delivery != Delivery::accepted) return step.receipt.value().message;
  if (index + 1 == plan.steps.size()) return std::nullopt;
  // An image that has dropped out meanwhile would leave the host to boot its own disk.
  for (std::size_t sent = index + 1; sent-- > 0;) {
    const Result<plan::ReadBack> seen = attempt([&] {
      return context.reader.read_back(
          {"read_back", plan.operation.without_credentials(), sent, plan.steps[sent].plan->choices},
          reader_wait(plan));
    });
    step.read_back = seen ? *seen : plan::ReadBack{.state = seen.error().cause};
    if (step.read_back->verdict != plan::ReadBack::Verdict::as_asked)
      return "it did not read back as asked, as " + step.read_back->state;
  }
  return std::nullopt;
}

void record_stop(const TrackedPlan& plan, std::size_t index, const std::string& cause, InFlight& flight) {
  const Step& step = plan.steps[index];
  audit::Record stopped = record_of_step(Phase::stopped, plan, index);
  stopped.cause = text::printable(
      fmt::format("{}; {}", cause,
                  plan.operation.armed_after(index, step.receipt.value().may_stand() ? index + 1 : index)));
  if (const Status recorded = flight.stop(stopped); !recorded) report("WARN  " + recorded.error().message());
}

// No condition binds it, so it must not be able to hold up a write.
TrackedPlan check_login(const Context& context, TrackedPlan plan) {
  InFlight flight(context, plan.target->name + " (login check)");
  const Fd way = context.reader.ask_for_way(plan.target->name);
  prepare_again(context, plan, 0);
  Fd dispatching = take_dispatch_lock(context);
  record_dispatch(plan, 0, flight);
  dispatching.reset();
  send_and_record(context, plan, 0, flight);
  return plan;
}

}  // namespace

std::vector<Step> prepare(const Context& context, const TrackedPlan& plan, Deadline deadline) {
  std::vector<Step> steps;
  while (steps.size() < plan.operation.steps().size()) {
    steps.push_back(prepare_step(context, plan, steps.size(), reader_wait(plan, deadline)));
    refuse_during_update(context, plan, steps.back());
  }
  return steps;
}

TrackedPlan execute(const Context& context, TrackedPlan plan) {
  if (plan.operation.action == plan::Action::check_login) return check_login(context, std::move(plan));
  refuse_if_frozen(context, plan);  // so that no BMC is read in vain; what counts is the check at dispatch
  const BudgetGuard budgets(context, plan, Deadline(std::chrono::hours(1)));
  InFlight flight(context, plan.target->name);
  // Of several steps, only the first can be one to media.
  const std::vector<Fd> machine = lock_machine(
      context.state_dir, machine_written_to(*plan.target, plan.operation.steps().front().action));
  const Fd way = context.reader.ask_for_way(plan.target->name);
  // What would refuse a later step refuses the first.
  for (std::size_t later = 1; later < plan.steps.size(); ++later)
    refuse_during_update(context, plan, prepare_again(context, plan, later));

  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Status tried = attempt([&] { dispatch(context, plan, index, flight, budgets); });
    if (index == 0) tried.or_throw();
    if (!plan.steps[index].receipt)
      plan.steps[index].receipt = plan::Receipt::of(Delivery::not_sent, tried.error());
    if (const Text cause = why_it_stops(context, plan, index)) {
      if (plan.steps.size() > 1) record_stop(plan, index, *cause, flight);
      break;
    }
  }
  return plan;
}

}  // namespace rh::gate
