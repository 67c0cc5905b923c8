#pragma once

#include "common/readings/reads/sensors.hpp"

namespace rh::reader {

// Finds the machine's watts and inlet temperature among its sensors. What no sensor clearly is stays unknown.
void summarise(readings::Sensors& found);

}  // namespace rh::reader
