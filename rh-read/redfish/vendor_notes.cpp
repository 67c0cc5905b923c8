#include "rh-read/redfish/vendor_notes.hpp"

#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

std::vector<std::string> copied(const std::vector<std::string_view>& words) {
  return {words.begin(), words.end()};
}

std::string chosen_by(const Profile& profile) {
  if (profile.marks.empty()) return "any other BMC; it is read as plain Redfish";
  return fmt::format("{} in the root's Vendor or Oem{}", text::join(copied(profile.marks), " or "),
                     profile.manufacturer.empty()
                         ? ""
                         : fmt::format(", or else {} as the manufacturer", profile.manufacturer));
}

std::vector<calls::VendorHabit> differences(const Profile& profile) {
  std::vector<calls::VendorHabit> found;
  const auto add = [&](bool applies, const char* topic, const std::string& detail) {
    if (applies) found.push_back({topic, detail});
  };
  add(profile.account != nullptr, "inventory",
      "takes the account's privileges from the vendor's flags, not its role");
  add(profile.sku_is_service_tag, "inventory", "gives the system's SKU as its service tag");
  add(profile.health != nullptr, "health", "adds the vendor's own roll-ups of each subsystem");
  add(!profile.fault_log.empty(), "health", fmt::format("adds the faults in the log {}", profile.fault_log));
  add(profile.part != nullptr, "health", "takes a module's or a battery's health from the vendor's fields");
  add(profile.hardware != nullptr, "parts", "also reads the parts that only the vendor's own tree shows");
  add(profile.supply != nullptr, "sensors", "takes a power supply's name and fault from the vendor's fields");
  add(profile.drive != nullptr, "storage", "takes 0% life on a boot card's healthy drive for unknown");
  add(profile.storage != nullptr, "storage", "also reads controllers that only the vendor's own tree shows");
  add(!profile.hardware_logs.empty(), "events",
      "reads the log " + text::join(copied(profile.hardware_logs), ", or else "));
  add(profile.event != nullptr, "events", "takes an entry's severity and repair from the vendor's fields");
  add(!profile.running_firmware.empty(), "firmware",
      fmt::format("takes the entries whose ids begin with {} for what runs", profile.running_firmware));
  add(profile.task != nullptr, "task",
      "tells a running job from a staged or failed one by the vendor's fields");
  add(profile.update_under_way != nullptr, "power",
      "also sees a firmware update that is no task, and does not interrupt it");
  add(profile.boot_progress != nullptr, "power", "takes the boot stage from the vendor's own field");
  add(profile.check_write != nullptr, "power", "refuses restart on firmware that makes it a hard reset");
  add(profile.check_write != nullptr, "boot", "refuses to boot an image by cd, which is the physical drive");
  add(profile.virtual_cd != nullptr, "boot", "sends UsbCd for cd where it is offered, but on an Arm server");
  add(profile.clears_without_target, "boot", "clears an override without naming the target None");
  add(profile.lit_is_at_rest, "identify", "makes the light blink, as Lit is how it rests");
  add(profile.takes_image_alone != nullptr, "vmedia", "sends only the image to the oldest firmware");
  add(profile.resets_boot_mode, "boot",
      "sends the current boot mode with an override, as the BMC would reset it");
  add(!profile.network_slots.empty(), "vmedia",
      fmt::format("prefers the slots whose ids begin with {}", profile.network_slots));
  return found;
}

}  // namespace

std::vector<calls::VendorNotes> describe_vendors() {
  std::vector<calls::VendorNotes> vendors;
  for (const Profile& profile : all_profiles())
    vendors.push_back({profile.vendor,
                       chosen_by(profile),
                       differences(profile),
                       {copied(profile.captures), copied(profile.mockups)}});
  return vendors;
}

}  // namespace rh::redfish
