// The checks of `rackhands doctor` that need a target's settings, its password or its BMC.
#pragma once

#include "rh-read/station.hpp"

namespace rh::reader {

// Gives the entry's `data`. Each protocol is checked by itself, so the fallback hides nothing.
json::Value examine(Station& station, Certificates& certificates, Mode mode, std::optional<Protocol> only,
                    const Call& call);

}  // namespace rh::reader
