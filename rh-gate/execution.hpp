// From a permitted operation to a checked plan, and from a spent token to a recorded outcome.
#pragma once

#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

// By fresh reads, and within the grammar. Fails otherwise.
Preparation prepare(const Context& context, const TrackedPlan& plan, Deadline deadline);
// Fails only while nothing has been sent. It goes on when the caller hangs up.
plan::Receipt execute(const Context& context, TrackedPlan plan);

}  // namespace rh::gate
