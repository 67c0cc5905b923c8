// One sensor, fan or supply, from any of the forms in which Redfish gives it.
#pragma once

#include "rh-read/redfish/piece.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {

struct Probe {
  readings::Sensor sensor;
  std::string label;  // its name in a problem, which tells it from others of that name
  bool absent = false;
  Health marked = Health::unknown;  // what the BMC says of it even when absent
  Piece plate;                      // the nameplate of a fan or a supply, which piece_of() completes
};

Piece piece_of(const Probe& probe);

struct Surroundings {
  const Profile& profile;
  std::string chassis;
  bool powered = true;
};

// An item of Thermal or Power, or a Fan or PowerSupply resource. `number` counts from 1.
Probe temperature_from(const Value& item, std::size_t number, const Surroundings& around);
Probe voltage_from(const Value& item, std::size_t number, const Surroundings& around);
Probe fan_from(const Value& item, std::size_t number, const Surroundings& around);
Probe supply_from(const Value& item, std::size_t number, const Surroundings& around);
Probe consumption_from(const Value& item, std::size_t number, const Surroundings& around);
Probe sensor_from(const Resource& sensor, const Surroundings& around);

}  // namespace rh::redfish
