// Controllers, drives and volumes, for `storage` and for `health`.
#pragma once

#include <set>

#include "rh-read/redfish/findings.hpp"

namespace rh::redfish {

struct Disks {
  // Each leaves out an empty bay.
  void add(const readings::Controller& controller, const Value& body);
  void add(readings::Drive drive, const Value& body);
  void add(const readings::Volume& volume, const Value& body);
  // The members. It notes the gaps, and whether more are to come.
  std::vector<Resource> take(Listing listing);

  readings::Storage storage;
  std::vector<readings::Problem> parts;    // each with its health, for Findings
  std::vector<readings::Problem> rollups;  // of whole subsystems
  std::set<std::string> controller_serials;
  std::vector<Error> gaps;
  bool offered = false;
  bool pending = false;
};

Disks disks_of(ResourceTree& tree, const Listing& systems, const Listing& chassis);

readings::Controller controller_from(const Value& body, Text id);
readings::Drive drive_from(const Value& body, Text id, Text controller);
readings::Volume volume_from(const Resource& volume, Text controller);

}  // namespace rh::redfish
