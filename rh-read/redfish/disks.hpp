// Controllers, drives and volumes as they are gathered, each once.
#pragma once

#include "rh-read/redfish/piece.hpp"

namespace rh::redfish {

struct Disks {
  template <typename Reading>
  using Seen = std::pair<Reading, Resource>;
  struct Array {
    Seen<readings::Controller> controller;
    std::vector<Seen<readings::Drive>> drives;
    std::vector<Seen<readings::Volume>> volumes;
  };

  // Each leaves out an empty bay.
  void add(const readings::Controller& controller, const Resource& resource);
  void add(readings::Drive drive, const Resource& resource);
  void add(const readings::Volume& volume, const Resource& resource);
  // For what may have been listed elsewhere. Each counts once, with the worse health.
  void add_again(const std::vector<Seen<readings::Drive>>& seen);
  void add_again(Array array);
  // The members. It notes the gaps, and whether more are to come.
  std::vector<Resource> take(Listing listing);

  ResourceTree& tree;
  std::string holder;     // the path of the system or chassis that is being read
  std::string subsystem;  // and of the storage subsystem, if any
  readings::Storage storage;
  std::vector<Piece> controllers, drives, volumes;  // `drives` in the order of `storage`
  std::vector<Piece> rollups;                       // of whole subsystems
  std::vector<Error> gaps;
  bool offered = false;
  bool pending = false;
};

readings::Controller controller_from(const Value& body, Text id);
readings::Drive drive_from(const Value& body, Text id, Text controller);
readings::Volume volume_from(const Resource& volume, Text controller);

}  // namespace rh::redfish
