// The freezes in force. They are in a file, so they survive a restart and bind every gate that shares the
// log.
#pragma once

#include "policy/freezes.hpp"
#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {

// Fails on a file that cannot be read whole.
std::vector<policy::FreezeRule> load_freezes(const Context& context);
// The caller holds the dispatch lock.
void save_freezes(const Context& context, const std::vector<policy::FreezeRule>& freezes);
void refuse_if_frozen(const Context& context, const TrackedPlan& plan);

}  // namespace rh::gate
