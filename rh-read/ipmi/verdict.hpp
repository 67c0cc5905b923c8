// From what a BMC said of one sensor to its reading and its health.
#pragma once

#include <map>

#include "rh-read/ipmi/client.hpp"

namespace rh::reader::ipmi {

// What the BMC said of one sensor.
struct Sample {
  Answer reading;
  Limits limits;
  std::map<Byte, Bytes> factors;  // by raw value, where they vary
  std::optional<Error> lapse;     // why its limits or factors could not be read
  bool at_rest = false;           // the host is off or the part is absent, so nothing need turn or have power

  [[nodiscard]] bool is_valid() const;
};

struct Measured {
  enum class Sight {
    read,
    none,       // the BMC says that the sensor is absent or off, or has no reading now
    elsewhere,  // another controller has it
    failed,     // it should have had a reading; `detail` says why not
  };

  const SensorRecord* record = nullptr;
  readings::Sensor sensor;
  HealthPart part = HealthPart::system;
  Sight sight = Sight::none;
  std::string fault;         // which alarm it is, in words that hold no reading and no severity
  bool part_absent = false;  // it says that its entity is not there
  std::optional<Error> lapse;
};

// Whether the verdict would rest on the limits, because the BMC's own status bits are missing or disagree.
bool rests_on_limits(const SensorRecord& record, const Sample& sample);
// The record must outlive the result.
Measured interpret(const SensorRecord& record, const Sample& sample);

}  // namespace rh::reader::ipmi
