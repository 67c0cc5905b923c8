// From a call on the gate's socket to its answer.
#pragma once

#include "common/server/server.hpp"
#include "rh-gate/gate.hpp"
#include "rh-gate/identity.hpp"

namespace rh::gate {

json::Value answer(wire::Call& incoming, Gate& gate, const Identities& identities, const Rules& rules);

}  // namespace rh::gate
