#pragma once

#include "common/base/time.hpp"

namespace rh::cli {

// From now on the first SIGINT or SIGTERM aborts every deadline below, and a second one ends the program.
void catch_interrupts();
bool interrupted();

// The daemons bound their own work, so most waits need no end but Ctrl-C.
Deadline until_interrupted(Duration at_most = std::chrono::days(30));

}  // namespace rh::cli
