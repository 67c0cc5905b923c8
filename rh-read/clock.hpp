// Whether a BMC's clock agrees with this machine's. Each fails when the BMC does not show its time.
#pragma once

#include "rh-read/station.hpp"

namespace rh::reader {

// What is wrong with the clock, or nothing.
readings::Text redfish_clock_fault(Station& station, const Call& call);
readings::Text ipmi_clock_fault(const Station& station, const Call& call);

}  // namespace rh::reader
