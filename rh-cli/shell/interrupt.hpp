#pragma once

#include "common/base/time.hpp"

namespace rh::cli {

// From now on the first SIGINT or SIGTERM aborts every deadline below, and a second one ends the program.
void catch_interrupts();
bool interrupted();
// A shell goes on with its loop, to the next machine, unless the program ends by the signal itself.
void die_if_ctrl_c();

// The daemons bound their own work, so most waits need no end but Ctrl-C.
Deadline until_interrupted(Duration at_most = std::chrono::days(30));

}  // namespace rh::cli
