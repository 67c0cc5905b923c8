// What a sensor that is only "asserted" or not stands for, as far as its name tells.
#pragma once

#include <string_view>

namespace rh::reader::ipmi {

enum class Line {
  unclear,
  fault,     // PSU1_FAULT
  good,      // PSU1_PWRGD
  presence,  // HDD0 Present
};
Line line_named(std::string_view name);

}  // namespace rh::reader::ipmi
