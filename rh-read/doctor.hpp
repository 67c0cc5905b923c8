// The checks of `rackhands doctor` that need a target's settings, its password or its BMC.
#pragma once

#include "common/calls/reader_calls.hpp"
#include "rh-read/target_reader.hpp"

namespace rh::reader {

// Each protocol is checked by itself, so the fallback hides nothing.
calls::DoctorReport examine(TargetReader& reader, Certificates& certificates, Mode mode,
                            std::optional<Protocol> only, const Call& call);

}  // namespace rh::reader
