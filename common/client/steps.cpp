#include "common/client/steps.hpp"

namespace rh::client {
namespace {

std::size_t steps_tried(const PlanView& done) {
  return static_cast<std::size_t>(
      std::ranges::count_if(done.steps, [](const calls::StepView& step) { return step.result.has_value(); }));
}

// Any number of steps may have been sent, so all that can be said is how each reads now.
Settled without_the_gate(const wire::DaemonClient& reader, const plan::Operation& operation,
                         const PlanView& done, Deadline deadline) {
  const plan::Receipt& lost = done.result.value();
  Settled settled{{Outcome::unknown, lost.message}};
  std::vector<std::string> states;
  for (std::size_t i = 0; i < done.steps.size(); ++i) {
    const std::string state = Watch(reader, operation, done, i).settle(lost, deadline).state;
    if (!state.empty() && std::ranges::count(states, state) == 0) states.push_back(state);
    settled.steps.push_back({done.steps[i].write_class, done.steps[i].action, Outcome::unknown});
  }
  settled.state = text::join(states, "; ");
  settled.armed = operation.armed_after(0, done.steps.size());
  return settled;
}

Settled not_read_back(const plan::Receipt& receipt, const plan::ReadBack& seen) {
  const bool differs = seen.verdict == plan::ReadBack::Verdict::otherwise;
  return {{differs ? Outcome::failed : Outcome::unknown,
           receipt.message +
               (differs ? ", but it does not read back as asked" : ", but it could not be read back"),
           seen.state}};
}

}  // namespace

bool sent_nothing(const PlanView& done) {
  return done.result.value().delivery == plan::Delivery::not_sent && steps_tried(done) <= 1;
}

Settled settle_plan(const wire::DaemonClient& reader, const plan::Operation& operation, const PlanView& done,
                    Deadline deadline, const std::function<Settled(const plan::Receipt&)>& settle_last) {
  const plan::Receipt& receipt = done.result.value();
  const std::size_t count = done.steps.size();
  if (count == 1) return settle_last(receipt);
  const std::size_t tried = steps_tried(done);
  if (tried == 0) return without_the_gate(reader, operation, done, deadline);

  const std::size_t last = tried - 1;
  const auto& read_back = done.steps[last].read_back;
  Settled settled = tried == count ? settle_last(receipt)
                    : read_back    ? not_read_back(receipt, *read_back)
                                   : Watch(reader, operation, done, last).settle(receipt, deadline);
  settled.message = fmt::format("step {} of {}, {}: {}{}", tried, count, done.steps[last].action,
                                settled.message, tried < count ? "; no later step was sent" : "");
  for (std::size_t i = 0; i < count; ++i) {
    const Outcome outcome = i < last ? Outcome::observed : (i == last ? settled.outcome : Outcome::skipped);
    settled.steps.push_back({done.steps[i].write_class, done.steps[i].action, outcome});
  }
  // That a boot has used up the override is read, and not assumed.
  const bool booted = operation.then && !operation.persistent && tried == count;
  const bool held = settled.outcome == Outcome::observed &&
                    (!booted || Watch(reader, operation, done, last - 1).is_undone(deadline));
  settled.armed = operation.armed_after(held ? tried : last, held || receipt.may_stand() ? tried : last);
  return settled;
}

}  // namespace rh::client
