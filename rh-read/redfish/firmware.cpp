#include <algorithm>

#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

// Which kind of spare copy it is, or nothing for the one that runs.
Text standby_kind(const Resource& image) {
  const std::string words = image.id() + " " + image.name();
  for (const char* kind : {"pending", "staging", "backup", "golden", "recovery", "redundant", "previous"}) {
    if (text::icontains(words, kind)) return kind;
  }
  return is_word(image["Status"]["State"], "StandbySpare") ? Text("backup") : std::nullopt;
}

readings::FirmwareItem item_from(const Resource& image) {
  const bool nameless = is_any_of(image.name(), {"Software Inventory", "Firmware Inventory"});
  const Text version = text_of(image["Version"]);
  const bool numeric = version && version->find_first_not_of("0123456789.") == std::string::npos;
  return {.name = nameless ? image.id() : image.name(),
          .version = numeric ? version : identity_of(image["Version"]),
          .id = image.id(),
          .updateable = flag_of(image["Updateable"]),
          .standby = standby_kind(image)};
}

// What the system and its manager say of themselves.
void add_basics(ResourceTree& tree, readings::Firmware& found) {
  const Resource host = host_to_read(tree, found.notes);
  if (const Text bios = identity_of(host["BiosVersion"])) found.firmware.push_back({"BIOS", bios, "BIOS"});
  const Listing managers = managers_of(tree, host);
  managers.note_gap("managers", found.notes);
  for (const Resource& manager : managers.members) {
    if (const Text version = identity_of(manager["FirmwareVersion"]))
      found.firmware.push_back({"BMC", version, "BMC"});
  }
}

}  // namespace

readings::Firmware read(ResourceTree& tree, const Query<readings::Firmware>& /*query*/) {
  const Resource service = tree.get(tree.root()["UpdateService"]);
  const std::string_view prefix = profile_of(tree).running_firmware;
  Listing images = tree.members(service["FirmwareInventory"], {"Version"});
  if (service.pending || images.pending) not_yet();
  readings::Firmware found;
  if (images.members.empty()) {
    const Text why = service.error ? service.error->message() : images.gap();
    found.notes.push_back("only the BIOS and the BMC are shown: " +
                          why.value_or("the BMC has no firmware inventory"));
    add_basics(tree, found);
    return found;
  }
  images.note_gap("firmware", found.notes);
  found.incomplete = !images.gaps.empty();
  const auto runs = [&](const Resource& image) { return image.id().starts_with(prefix); };
  if (std::ranges::any_of(images.members, runs)) std::erase_if(images.members, std::not_fn(runs));
  for (const Resource& image : images.members) {
    readings::FirmwareItem item = item_from(image);
    if (is_absent(*image) || (item.standby && !item.version)) continue;
    if (item.standby && !text::icontains(item.name.value_or(""), *item.standby))
      item.name = fmt::format("{} ({})", image.name(), *item.standby);
    found.firmware.push_back(std::move(item));
  }
  return found;
}

}  // namespace rh::redfish
