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
  kSystemEvent = 0x12,
  kButton = 0x14,
  kBoardOrModule = 0x15,
  kBattery = 0x29,
};

struct Meaning {
  enum class Role {
    plain,
    present,  // its end is a removal
    absent,   // an empty bay as a reading, and a removal as an event
    sound,    // its end is a fault
    stopped,  // a fault only in a part that should be at work
  };

  readings::Health health;
  std::string text;
  Role role = Role::plain;
};

// What decides the meaning of a sensor's states.
struct SensorClass {
  Byte sensor_type = 0, reading_type = 0;
  std::string_view name;  // empty where it is not known
};

// Unknown, with the numbers as its text, for a state that only its vendor can explain.
Meaning meaning_of(const SensorClass& sensor, unsigned state);
// Whether the states of this reading type are degrees of one fault, and not several faults.
bool states_are_degrees(Byte reading_type);
std::string sensor_type_name(Byte sensor_type);

}  // namespace rh::reader::ipmi
