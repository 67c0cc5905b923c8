#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct Slot {
  Text id, name;
  Words media_types;
  MaybeBool inserted;
  Text image;
  MaybeBool write_protected;
  Text connected_via;
};
RH_FIELDS(Slot, id, name, media_types, inserted, image, write_protected, connected_via)

struct VirtualMedia {
  static constexpr std::string_view kName = "vmedia";
  static constexpr Source kSource = Source::redfish;
  using Filters = NoFilters;

  std::vector<Slot> slots;
  Notes notes;
};
RH_FIELDS(VirtualMedia, slots, notes)

inline void add_metrics(Metrics& out, const VirtualMedia& media) {
  for (const Slot& slot : media.slots)
    out.add("vmedia_inserted", "Whether the slot holds an image.", out.part(labels<&Slot::id>(slot)),
            slot.inserted);
}

inline void declare(Declaration<VirtualMedia>& read) {
  read.place = 100;
  read.tool = {"get_virtual_media", "Virtual media",
               "The BMC's virtual drives, and the image that is mounted in each."};
  read.object_when_alone = true;
  read.rows<Slot>(&VirtualMedia::slots, {.when_empty = "no virtual media slots"},
                  {column<&Slot::id>("SLOT"), column<&Slot::name>(), column<&Slot::media_types>("MEDIA"),
                   column<&Slot::inserted>("INSERTED"), column<&Slot::image>("IMAGE"),
                   column<&Slot::write_protected>(), column<&Slot::connected_via>()});
}

}  // namespace rh::readings
