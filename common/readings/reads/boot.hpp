#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

struct Boot {
  static constexpr std::string_view kName = "boot";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  using Filters = NoFilters;

  Words order;
  Sparse<Words> order_names;  // the same, in the words of the boot menu
  // In Redfish's words: None, Pxe, Cd, Hdd…; Disabled, Once or Continuous; UEFI or Legacy.
  Text override_target, override_enabled, boot_mode;
  Words allowed_targets;
  Notes notes;
};
RH_FIELDS(Boot, order, override_target, override_enabled, boot_mode, allowed_targets, order_names, notes)

inline std::string override_in_words(const Boot& boot) {
  if (boot.override_enabled == "Disabled" || boot.override_target == "None")
    return "there is no boot override";
  if (!boot.override_target) return "the boot override is unknown";
  return fmt::format("the boot override is {}, {}", *boot.override_target,
                     boot.override_enabled.value_or("for an unknown time"));
}

inline void add_metrics(Metrics& out, const Boot& boot) {
  out.add("boot_info", "The boot override.",
          labels<&Boot::override_target, &Boot::override_enabled, &Boot::boot_mode>(boot), 1);
}

inline void declare(Declaration<Boot>& read) {
  const auto order = [](const Boot& boot) {
    return plain_cell(boot.order_names.empty() ? boot.order : Words(boot.order_names));
  };
  read.place = 90;
  read.tool = {"get_boot_config", "Boot settings",
               "What a machine will boot from next: the order, the mode, any override, and the devices that "
               "one may name."};
  read.object_when_alone = true;
  read.rows<Boot>(std::identity(), {.block_when_alone = true},
                  {column<&Boot::override_target>("OVERRIDE"), column<&Boot::override_enabled>("ENABLED"),
                   column<&Boot::boot_mode>("MODE"), column<&Boot::order>("ORDER", order),
                   column<&Boot::allowed_targets>("ALLOWED").alone()});
}

}  // namespace rh::readings
