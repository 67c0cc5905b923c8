// Cutting the power, or resetting the BMC, while firmware is being written can leave a machine dead.
#pragma once

#include "rh-gate/machines.hpp"
#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

// Fails while an update runs on the plan's machine, or may, unless the caller has overridden that very
// cause.
void refuse_during_update(const Context& context, const TrackedPlan& plan, const Step& step);

}  // namespace rh::gate
