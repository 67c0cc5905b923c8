// Cutting the power, or resetting the BMC, while firmware is being written can leave a machine dead.
#pragma once

#include "rh-gate/machines.hpp"
#include "rh-gate/ticket.hpp"

namespace rh::gate {

// Fails while an update runs on the ticket's machine, or may, unless the caller has overridden that very
// cause.
void refuse_during_update(const Ticket& ticket, const plan::Updates& updates, const History& history);

}  // namespace rh::gate
