#include "rh-gate/flash_guard.hpp"

namespace rh::gate {

void refuse_during_update(const Ticket& ticket, const plan::Updates& updates, const History& history) {
  const plan::Operation& operation = ticket.operation;
  const targets::Target target = machine_affected(*ticket.target, operation.action);
  if (!plan::endangers_update(operation.action)) return;
  for (const plan::Updates::Update& update : updates.running) {
    if (!operation.is_despite(update.id)) {
      fail(error(ErrorKind::refused, "a firmware update is running on {} (task {}: {})", target.name,
                 update.id, update.name)
               .advise(Remedy::by_caller, "wait for it to end"));
    }
  }
  if (updates.sight == plan::Updates::Sight::whole || operation.is_despite(plan::kUnknownTask)) return;

  constexpr std::string_view kOverride = "if you know that none is, pass `--despite-task unknown`";
  if (updates.sight == plan::Updates::Sight::unread) {
    fail(error(ErrorKind::refused,
               "the tasks of {} could not be read ({}), so a firmware update may be running", target.name,
               updates.cause)
             .advise(Remedy::by_caller, "try again shortly; {}", kOverride));
  }
  const std::optional<Time> sent = history.last(target, plan::Action::update);
  if (sent && *sent > now() - target.wait_timeout) {
    fail(error(ErrorKind::refused,
               "{} was sent a firmware update at {} and shows no tasks ({}), so one may be running",
               target.name, format_time(*sent), updates.cause)
             .advise(Remedy::by_caller, "wait until {}; {}",
                     format_time(std::chrono::ceil<std::chrono::seconds>(*sent + target.wait_timeout)),
                     kOverride));
  }
}

}  // namespace rh::gate
