// The checks of `rackhands doctor` that need a target's settings, its password or its BMC.
#pragma once

#include "rh-read/target_reader.hpp"

namespace rh::reader {

// Gives the entry's `data`. Each protocol is checked by itself, so the fallback hides nothing.
json::Value examine(TargetReader& reader, Certificates& certificates, Mode mode, std::optional<Protocol> only,
                    const Call& call);

}  // namespace rh::reader
