// From a permitted operation to a checked plan, and from a spent token to a recorded outcome.
#pragma once

#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

// Every step, by fresh reads, within the grammar, and past the flash guard. Fails otherwise.
std::vector<Step> prepare(const Context& context, const TrackedPlan& plan, Deadline deadline);
// The plan, with what became of each step that was tried. Fails only while nothing has been sent. It goes on
// when the caller hangs up.
TrackedPlan execute(const Context& context, TrackedPlan plan);

}  // namespace rh::gate
