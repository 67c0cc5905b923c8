#include "rh-gate/execution.hpp"

#include "rh-gate/flash_guard.hpp"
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

// Fails unless the machine is as the plan showed it.
Preparation prepare_again(const Context& context, const TrackedPlan& plan) {
  Preparation again = prepare(context, plan, Deadline(std::chrono::hours(1)));
  const plan::Prepared& shown = plan.prepared->answer;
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
  return again;
}

// A PATCH that is refused for its ETag has changed nothing, so it alone may go out again.
std::optional<std::string> next_etag(const Context& context, const TrackedPlan& plan,
                                     const plan::Receipt& receipt, const std::vector<std::string>& tried) {
  const bool refused_for_etag =
      receipt.delivery == Delivery::rejected &&
      (receipt.status == kPreconditionFailed || receipt.status == kPreconditionRequired);
  if (!refused_for_etag || !is_patch(*plan.prepared->plan) || tried.size() > kEtagRetries)
    return std::nullopt;
  const std::string fresh = prepare_again(context, plan).plan->etag;
  const std::string bare = text::replace_all(fresh.starts_with("W/") ? fresh.substr(2) : fresh, "\"", "");
  const std::string strong = bare.empty() ? "" : '"' + bare + '"';
  for (const std::string& form : {tried.size() == 1 ? fresh : strong, strong,
                                  std::string(receipt.status == kPreconditionRequired ? "*" : "")}) {
    if (std::find(tried.begin(), tried.end(), form) == tried.end()) return form;
  }
  return std::nullopt;
}

// Among all gates, it makes one step of checking the state folder, changing it and recording `dispatched`.
Fd take_dispatch_lock(const Context& context) {
  return lock_file(context.state_dir + "/limits.lock").or_throw();
}

plan::Receipt send_and_record(const Context& context, const TrackedPlan& plan, InFlight& flight) {
  plan::Receipt receipt = context.actor.send(plan.prepared->plan, *plan.target, plan.prepared->answer.pin);
  const Phase phase = receipt.delivery == Delivery::accepted
                          ? Phase::executed
                          : (receipt.delivery == Delivery::unknown ? Phase::unknown : Phase::failed);
  audit::Record outcome = record_of(phase, plan.requester, plan);
  outcome.result = receipt;
  if (const Status recorded = flight.end(outcome); !recorded) {
    report("WARN  " + recorded.error().message());
    receipt.add("this outcome could not be written to the audit log");
  }
  return receipt;
}

plan::Receipt retry_with_other_etags(const Context& context, TrackedPlan plan, InFlight& flight,
                                     plan::Receipt receipt) {
  plan::CheckedPlan& checked = plan.prepared->plan;
  std::vector<std::string> tried{checked->etag};
  const Status retried = attempt([&] {
    while (const auto etag = next_etag(context, plan, receipt, tried)) {
      checked = plan::check({checked->operation, checked->choices, tried.emplace_back(*etag)}, *plan.target,
                            context.mode)
                    .or_throw();
      flight.begin(record_of(Phase::dispatched, plan.requester, plan));
      receipt = send_and_record(context, plan, flight);
    }
  });
  if (!retried) receipt.add(retried.error().cause);
  return receipt;
}

// No condition binds it, so it must not be able to hold up a write.
plan::Receipt check_login(const Context& context, const TrackedPlan& plan) {
  InFlight flight(context, plan.target->name + " (login check)");
  prepare_again(context, plan);
  flight.begin(record_of(Phase::dispatched, plan.requester, plan));
  return send_and_record(context, plan, flight);
}

}  // namespace

Preparation prepare(const Context& context, const TrackedPlan& plan, Deadline deadline) {
  const targets::Target& target = *plan.target;
  plan::Operation masked = plan.operation;
  if (takes_image(masked.action)) masked.image = plan::shown_image(masked.image);
  plan::Prepared answer =
      context.reader.prepare({.operation = masked}, deadline.at_most(target.deadline() + kReaderSlack));
  if (answer.choices.via == Protocol::ipmi) {
    answer.choices.mode = masked.mode ? masked.mode : target.boot_mode;
    if (!sets_boot_device(masked.action)) answer.choices.mode.reset();
  }
  return {answer,
          plan::check({plan.operation, answer.choices, answer.etag}, target, context.mode).or_throw()};
}

plan::Receipt execute(const Context& context, TrackedPlan plan) {
  const plan::Action action = plan.operation.action;
  const targets::Target target = machine_affected(*plan.target, action);
  if (action == plan::Action::check_login) return check_login(context, plan);
  InFlight flight(context, target.name);
  const std::vector<Fd> machine = lock_machine(context.state_dir, target);
  const Preparation fresh = prepare_again(context, plan);
  plan.prepared->plan = fresh.plan;  // the same but for its ETag

  Fd dispatching = take_dispatch_lock(context);
  refuse_during_update(context, plan, fresh.answer.firmware_updates());
  const std::optional<Time> earlier = last_dispatch(context, target, action);
  count_dispatch(context, plan.verdict.limits);
  set_last_dispatch(context, target, action, context.clock.now());
  flight.begin(record_of(Phase::dispatched, plan.requester, plan));
  dispatching.reset();

  const plan::Receipt receipt = send_and_record(context, plan, flight);
  if (receipt.delivery == Delivery::not_sent) {
    // If this fails, the write is remembered as sent, which only makes a guard stricter.
    std::ignore = attempt([&] {
      const Fd lock = take_dispatch_lock(context);
      set_last_dispatch(context, target, action, earlier);
    });
  }
  return retry_with_other_etags(context, std::move(plan), flight, receipt);
}

}  // namespace rh::gate
