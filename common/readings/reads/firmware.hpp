#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct FirmwareItem {
  Text name, version, id;
  MaybeBool updateable;
  Sparse<Text> standby;  // backup, golden, pending…, for a copy that does not run
};
RH_FIELDS(FirmwareItem, name, version, id, updateable, standby)

struct Firmware {
  static constexpr std::string_view kName = "firmware";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  struct Filters {
    bool drift = false;  // it compares machines, so the front ends apply it
  };

  std::vector<FirmwareItem> firmware;
  Notes notes;
  Sparse<bool> incomplete;  // some components could not be read
};
RH_FIELDS(Firmware, firmware, notes, incomplete)
RH_FIELDS(Firmware::Filters, drift)

inline void add_metrics(Metrics& out, const Firmware& found) {
  for (const FirmwareItem& one : found.firmware)
    out.add("firmware_info", "An installed version.",
            out.part(labels<&FirmwareItem::name, &FirmwareItem::version>(one)), 1);
}

inline void declare(Declaration<Firmware>& read) {
  using Item = FirmwareItem;
  read.place = 80;
  read.summary = "Show the installed firmware versions";
  read.examples = {"firmware db-01", "firmware tag:prod --drift", "firmware --baseline baseline.yaml"};
  read.tool = {"get_firmware_inventory", "Firmware",
               "The installed firmware version of each component. Use it before and after an update, or with "
               "drift to find machines that differ from others of their model."};
  read.filters = {filter<&Firmware::Filters::drift>(
      "show where machines of one model differ",
      "Only components whose version differs among machines of one model; the odd ones first.")};
  read.object_when_alone = true;
  read.rows<Item>(&Firmware::firmware, {.when_empty = "no firmware is listed"},
                  {column<&Item::name>("COMPONENT"), column<&Item::version>("VERSION"), column<&Item::id>(),
                   column<&Item::updateable>("UPDATEABLE")});
}

}  // namespace rh::readings
