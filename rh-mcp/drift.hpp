#pragma once

#include "common/client/reads.hpp"

namespace rh::mcp {

// The `firmware` reading with each target's data replaced by how it compares with others of its model. One
// entry a target pages like any read, where lists of a thousand names would not.
client::Reading as_drift(const client::Reading& inventory, client::Reading firmware);

}  // namespace rh::mcp
