#include "rh-gate/boot_guard.hpp"

#include "rh-gate/machines.hpp"

namespace rh::gate {
namespace {

[[noreturn]] void refuse_boot(const TrackedPlan& plan, const std::string& change) {
  fail(error(ErrorKind::refused, "the approval does not cover what {} would boot from now: {}",
             plan.target->name, change)
           .advise(Remedy::by_caller, "look at its override and its media, and ask for a new approval"));
}

// What could not be read when the approver was asked, and can be now, has changed too.
void expect_as_shown(const TrackedPlan& plan, const Text& shown, const Text& fresh) {
  if (fresh != shown)
    refuse_boot(plan, fmt::format("the plan said that {}, and now {}", shown.value_or("it cannot be read"),
                                  fresh.value_or("that cannot be read")));
}

}  // namespace

std::optional<std::int64_t> armings_before(const Context& context, const TrackedPlan& plan) {
  if (plan.verdict.approvals.empty() || !boots_host(plan.operation.steps().back().action))
    return std::nullopt;
  return armings_of(context, *plan.target);
}

void refuse_if_armed_since(const Context& context, const TrackedPlan& plan) {
  if (plan.armings && plan.armings != armings_of(context, *plan.target))
    refuse_boot(plan, "another plan has written to its boot override or its media since this one was made");
}

targets::Target machine_written_to(targets::Target target, plan::Action action) {
  if (class_of(action) == WriteClass::virtual_media) target.system.reset();
  return policy::machine_affected(target, action);
}

void note_if_arming(const Context& context, const targets::Target& target, plan::Action action) {
  if (class_of(action) == WriteClass::boot || class_of(action) == WriteClass::virtual_media)
    count_arming(context, machine_written_to(target, action));
}

void refuse_if_armed_otherwise(const TrackedPlan& plan, const plan::Prepared& fresh) {
  const plan::Prepared& shown = plan.steps.back().answer;
  // What the plan's own steps have set is no change, and has been read back.
  const bool begun = plan.steps.front().receipt.has_value();
  if (!begun) expect_as_shown(plan, shown.armed_override, fresh.armed_override);
  if (!begun || plan.operation.image.empty()) expect_as_shown(plan, shown.armed_media, fresh.armed_media);
}

}  // namespace rh::gate
