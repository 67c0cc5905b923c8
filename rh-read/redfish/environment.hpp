// The sensors, fans, supplies and leak detectors of one chassis, each once, from the old resources and the
// new.
#pragma once

#include "rh-read/redfish/findings.hpp"
#include "rh-read/redfish/probe.hpp"

namespace rh::redfish {

struct Environment {
  struct Gap {
    HealthParts parts;
    std::string what;
    std::string why;
  };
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

// For `health` it adds leak detectors; for `readings`, numbers that cost a request and carry no health.
enum class Purpose { health, readings };
Environment environment_of(ResourceTree& tree, const Resource& chassis, bool powered, Purpose purpose);

// False when the chassis or a host says that it is not on, or when the hosts are unread and the chassis does
// not say.
bool is_powered(const Resource& chassis, const Listing& systems, const std::vector<Resource>& hosts);

}  // namespace rh::redfish
