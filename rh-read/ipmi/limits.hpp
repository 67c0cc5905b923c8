// The six limits of a threshold sensor.
#pragma once

#include <array>
#include <optional>

#include "common/rmcp/bytes.hpp"

namespace rh::reader::ipmi {

// Raw values, in the order of the bits of a reading's status.
struct Limits {
  enum Which : unsigned {
    kLowerWarning,
    kLowerCritical,
    kLowerFatal,
    kUpperWarning,
    kUpperCritical,
    kUpperFatal,
    kCount
  };
  static constexpr unsigned kLowerBits = 0x07, kUpperBits = 0x38;

  std::array<std::optional<rmcp::Byte>, kCount> raw;

  static Limits from_record(rmcp::View full_record);
  static Limits from_reply(rmcp::View thresholds);  // of Get Sensor Thresholds
};

}  // namespace rh::reader::ipmi
