#pragma once

#include "common/base/result.hpp"

namespace rh::mcp {

// The daemons write for an operator. A model gets tools in place of commands and, where a guard has held,
// the cause without the setting that would lift it.
Error for_model(const Error& error);

}  // namespace rh::mcp
