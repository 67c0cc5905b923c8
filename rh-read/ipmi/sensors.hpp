#pragma once

#include <map>

#include "rh-read/ipmi/catalogue.hpp"

namespace rh::reader::ipmi {

// What the BMC said of one sensor.
struct Sample {
  Answer reading;
  CriticalLimits limits;
  std::map<Byte, Bytes> factors;  // by raw value, where they vary
  std::optional<Error> lapse;     // why its limits or factors could not be read
};

struct Measured {
  readings::Sensor sensor;
  HealthPart part;
  bool unread = false;  // it should have had a reading; `detail` says why not
  std::optional<Error> lapse;
};

Measured interpret(const SensorRecord& record, const Sample& sample);

// Each sensor that is in alarm or unread, and each gap in the catalogue.
std::vector<readings::Problem> sensor_problems(Client& client, Catalogue& catalogue);

}  // namespace rh::reader::ipmi
