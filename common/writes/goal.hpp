// Whether one observation shows what a write asked for. Nothing here does I/O.
#pragma once

#include "common/plan/operation.hpp"
#include "common/writes/writes.hpp"

namespace rh::writes {

Offer offer_for(const plan::Operation& operation);

// Never so for a restart, which ends where it began.
bool is_goal(const plan::Operation& operation, const Observation& seen);
// Whether it shows an override, a slot or a light that is other than asked. What it leaves unknown does not
// count.
bool contradicts(const plan::Operation& operation, const Observation& seen);
// Some BMCs do not say which image they hold. That proves an insert only if the slot was empty before.
bool holds_unnamed_image(const plan::Operation& operation, const Observation& seen);

}  // namespace rh::writes
