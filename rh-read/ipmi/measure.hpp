// Asks a BMC for the readings of its sensors.
#pragma once

#include "rh-read/ipmi/verdict.hpp"

namespace rh::reader::ipmi {

// Limits that can be changed cost a request each.
enum class LiveLimits { all, where_they_decide };

// One for each record that can have a reading; the records must outlive them. `chassis` is the answer to Get
// Chassis Status.
std::vector<Measured> measure(Client& client, const std::vector<SensorRecord>& records, const Answer& chassis,
                              LiveLimits live_limits);

}  // namespace rh::reader::ipmi
