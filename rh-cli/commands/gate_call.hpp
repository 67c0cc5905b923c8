// For the commands that need only the gate, and turn no write on.
#pragma once

#include "common/client/gate.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/shell/interrupt.hpp"

namespace rh::cli {

inline client::Gate gate_of(Call& call) {
  expect_table_or_json(call);
  return {call.daemons(launch::Need::gate).gate(), client::FrontEnd::cli, {}};
}

inline Deadline gate_wait() {
  return until_interrupted(client::kGateWait);
}

}  // namespace rh::cli
