// The grants' limits. The times of their dispatches are in a small file of their own, so they survive a
// restart and a rotation, and no write has to read the log.
#pragma once

#include "policy/decide.hpp"
#include "rh-gate/context.hpp"

namespace rh::gate {

// Each fails when one of the grants has no dispatch left. To count, the caller holds the dispatch lock.
void check_limits(const Context& context, const policy::Grants& limited);
void count_dispatch(const Context& context, const policy::Grants& limited);

}  // namespace rh::gate
