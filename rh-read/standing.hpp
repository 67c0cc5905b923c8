#pragma once

#include "rh-read/reads.hpp"

namespace rh::reader {

// The `power` read, boiled down to the plan::Standing that a budget needs.
Read read_standing();

}  // namespace rh::reader
