// The sensors, fans, supplies and leak detectors of one chassis, each once, from the old resources and the
// new.
#pragma once

#include "rh-read/redfish/findings.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/probe.hpp"

namespace rh::redfish {

struct Environment {
  struct Group {
    HealthPart part;
    std::string name;
    const Value* body;
    bool is_redundancy;
  };

  std::vector<Probe> probes;
  std::vector<Group> groups;  // redundancy groups and subsystems, which have a Status of their own
  std::vector<Resource> leak_detectors;
  std::vector<Gap> gaps;
};

// For `health` it adds leak detectors; for `readings`, numbers that cost a request and carry no health. For
// `parts` it leaves out the sensors.
enum class Purpose { health, readings, parts };
Environment environment_of(const Machine& machine, const Resource& chassis, Purpose purpose);

}  // namespace rh::redfish
