// What a sensor's states mean. A state is a bit of a reading, or the offset of an event.
#pragma once

#include <string>

#include "common/readings/values.hpp"
#include "rh-read/ipmi/sdr.hpp"

namespace rh::reader::ipmi {

enum SensorType : Byte {
  kTemperature = 0x01,
  kVoltage = 0x02,
  kCurrent = 0x03,
  kFan = 0x04,
  kIntrusion = 0x05,
  kProcessor = 0x07,
  kPowerSupply = 0x08,
  kPowerUnit = 0x09,
  kCooling = 0x0A,
  kMemory = 0x0C,
  kDriveSlot = 0x0D,
  kBattery = 0x29,
};

struct Meaning {
  readings::Health health;
  std::string text;
};

// Unknown, with the numbers as its text, for a state that only its vendor can explain.
Meaning meaning_of(Byte sensor_type, Byte reading_type, unsigned state);
std::string sensor_type_name(Byte sensor_type);

}  // namespace rh::reader::ipmi
