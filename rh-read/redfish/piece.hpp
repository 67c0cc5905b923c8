// One thing in a machine that has a health of its own, however many resources show it.
#pragma once

#include <unordered_map>

#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

using readings::PartKind;

struct Piece {
  readings::Part part;
  HealthPart area = HealthPart::system;
  std::string detail;                // why it is not OK
  std::vector<const Value*> bodies;  // of the resources that show it, its own first
  readings::Words paths;             // of those, and of the PCIe devices that they link to
  readings::Words within;            // the paths of the systems and chassis that hold it, the nearest first
  Text place;                        // its holder's id, unless that is where anyone would look for it
  bool absent = false;
  bool replaceable = true;  // a sensor or a volume is not

  // Takes in another resource's view of the same thing. The worse health stands.
  void absorb(const Piece& other);
};

// Reads what the standard's resources have in common: the status, the nameplate and the location.
Piece piece_from(const Resource& resource, PartKind kind, HealthPart area, std::string name);
// The words on the machine. location_of() also takes a bare slot number.
Text service_label_of(const Value& resource);
Text location_of(const Value& resource);
// "Drive 3" for "3", and for "Drive 3".
std::string label(std::string_view kind, const Text& name);
// With its fragment, which tells apart the items inside one resource.
std::string path_in(const Value& link);
readings::Count mebibytes(const Value& size);

// The pieces of a machine, each once.
class Pieces {
 public:
  // A view is one way in which the BMC lists things. A piece in it joins an earlier one that has one of its
  // paths or its serial. Those of one view are taken to differ, as are all that share a serial or a path
  // there.
  void add_view(std::vector<Piece> view);
  // Whether a resource has been read. If so, it is now known to be within `holder` too.
  bool place(const std::string& path, const std::string& holder);
  std::vector<Piece> take() && { return std::move(all_); }

 private:
  static constexpr std::size_t kShared = SIZE_MAX;  // in place of an index

  [[nodiscard]] std::optional<std::size_t> twin_of(const Piece& piece, bool by_path, bool by_serial) const;

  std::vector<Piece> all_;
  std::unordered_map<std::string, std::size_t> by_path_;
  std::unordered_multimap<std::string, std::size_t> by_serial_;
};

}  // namespace rh::redfish
