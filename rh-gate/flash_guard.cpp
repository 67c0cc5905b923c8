#include "rh-gate/flash_guard.hpp"

namespace rh::gate {

void refuse_during_update(const Context& context, const TrackedPlan& plan, const Step& step) {
  const plan::Operation& operation = step.plan->operation;
  const plan::Updates updates = step.answer.firmware_updates();
  const targets::Target target = policy::machine_affected(*plan.target, operation.action);
  if (!plan::endangers_update(operation.action)) return;
  for (const plan::Update& update : updates.running) {
    if (!operation.is_despite(update.id)) {
      fail(error(ErrorKind::refused, "a firmware update is running on {} (task {}: {})", target.name,
                 update.id, update.name)
               .advise(Remedy::by_caller, "wait for it to end"));
    }
  }
  if (updates.sight == plan::Updates::Sight::whole || operation.is_despite(plan::kUnknownTask)) return;

  // How long to wait is in the cause, which an agent hears too.
  constexpr std::string_view kOverride = "if you know that none is, pass `--despite-task unknown`";
  if (updates.sight == plan::Updates::Sight::unread) {
    fail(error(
             ErrorKind::refused,
             "the tasks of {} could not be read ({}), so a firmware update may be running; try again shortly",
             target.name, updates.cause)
             .advise(kOverride));
  }
  const std::optional<Time> sent = last_dispatch(context, target, {plan::Action::update});
  if (sent && *sent > context.clock.now() - target.wait_timeout) {
    fail(error(ErrorKind::refused,
               "{} was sent a firmware update at {} and shows no tasks ({}), so one may be running; wait "
               "until {}",
               target.name, format_time(*sent), updates.cause,
               format_time(std::chrono::ceil<std::chrono::seconds>(*sent + target.wait_timeout)))
             .advise(kOverride));
  }
}

}  // namespace rh::gate
