// For each class of write: how the front ends offer it, and how its state reads in words. What is sent is in
// common/actions/actions.hpp.
#pragma once

#include "common/actions/actions.hpp"
#include "common/readings/boot_progress.hpp"
#include "common/readings/values.hpp"

namespace rh::writes {

// What shows whether a write took effect. The reader fills in only the fields that its class needs.
struct Observation {
  Text power_state;
  std::optional<Time> last_reset;
  bool has_boot_progress = false;  // the BMC has a field for it, whatever that holds now
  std::optional<readings::BootProgress> boot_progress;
  std::optional<Time> boot_progress_time;
  Text override_target;   // pxe, cd, hdd, usb, bios, none, or the BMC's own word
  Text override_variant;  // over Redfish: its word for that device, of which a BMC may have several
  readings::MaybeBool persistent;
  std::optional<BootMode> boot_mode;
  readings::MaybeBool inserted;
  Text image;
  Text light;  // On or Off
};
RH_FIELDS(Observation, power_state, last_reset, has_boot_progress, boot_progress, boot_progress_time,
          override_target, override_variant, persistent, boot_mode, inserted, image, light)

// The power actions that may follow a boot override.
inline std::vector<std::string> then_choices() {
  std::vector<std::string> words;
  for (const plan::Action action : plan::actions_of(WriteClass::power)) {
    if (boots_host(action)) words.emplace_back(word_of(action));
  }
  return words;
}

inline Text on_or_off(readings::MaybeBool on) {
  return on ? Text(*on ? "On" : "Off") : std::nullopt;
}

struct Offer {
  struct Argument {
    std::string_view name, help;
  };
  // The command. Where a read has its name, it does that read unless it is given an action.
  std::string_view command, summary;
  std::vector<std::string_view> examples;
  Argument action_flag;  // without one, the action follows the target's name
  // The MCP tool. A class with one action needs no argument for it.
  std::string_view tool, title, description;
  Argument action, image;
  std::string_view check_with;
  // Its effect.
  std::string (*describe)(const Observation&) = [](const Observation& /*seen*/) {
    return std::string("the BMC answers");
  };
  Text Observation::*on_or_off = nullptr;  // what Proof::state_on and state_off look at
  bool takes_time = false;                 // so only --wait judges it: an outcome must not hang on a race
};

inline std::string describe_boot(const Observation& seen) {
  if (text::iequals(seen.override_target.value_or(""), "none")) return "there is no boot override";
  std::string words = "the boot override is " + seen.override_target.value_or("unknown");
  if (seen.persistent) words += *seen.persistent ? ", persistent" : ", once";
  if (seen.boot_mode) words += fmt::format(", in {} mode", name_of(*seen.boot_mode));
  return words;
}

inline std::string describe_slot(const Observation& seen) {
  if (!seen.inserted) return "the slot's state is unknown";
  return *seen.inserted ? "the slot holds " + text::mask_url_secrets(seen.image.value_or("an image"))
                        : "the slot is empty";
}

inline Offer offer_of(WriteClass write_class) {
  switch (write_class) {
    case WriteClass::power:
      return {.command = "power",
              .summary = "Show the power state and boot stage, or change it; off and restart are graceful",
              .examples = {"power tag:db", "--allow power power db-01 restart --dry-run",
                           "--allow power power db-01 off --yes db-01 --wait"},
              .tool = "power_action",
              .title = "Power a machine",
              .description =
                  "Power one machine on or off, or restart it. Use it only when the human asks for that: it "
                  "interrupts whatever runs there.",
              .action = {"action",
                         "off and restart ask the operating system to shut down. force-off, force-restart "
                         "and cycle do not, and can lose data. nmi usually crashes it, for a dump."},
              .check_with = "get_power_state and get_event_log",
              .describe =
                  [](const Observation& seen) { return "power is " + seen.power_state.value_or("unknown"); },
              .on_or_off = &Observation::power_state,
              .takes_time = true};
    case WriteClass::boot:
      return {
          .command = "boot",
          .summary = "Show the boot order, or override the boot device",
          .examples = {"boot db-01", "--allow boot boot db-01 --override pxe",
                       "--allow boot,power boot db-01 --override pxe --then restart --wait --until booted"},
          .action_flag = {"override", "boot from this device; only --then restarts the host"},
          .tool = "set_boot_override",
          .title = "Set the boot device",
          .description =
              "Choose what one machine boots from next, as for a reinstall. It restarts the machine only if "
              "`then` says so.",
          .action = {"boot_target", "The device; bios is the set-up screen, and none clears the override."},
          .image = {"image", "An image to insert first, at a URL that the BMC can reach."},
          .check_with = "get_boot_config",
          .describe = describe_boot};
    case WriteClass::bmc_reset:
      return {.command = "bmc-reset",
              .summary = "Restart the BMC; the host keeps running",
              .examples = {"--allow bmc-reset bmc-reset db-01 --wait"},
              .tool = "reset_bmc",
              .title = "Restart a BMC",
              .description =
                  "Restart the BMC of one machine, when it is stuck or gives stale readings. The host keeps "
                  "running; the BMC cannot be read for some minutes.",
              .check_with = "get_health in a few minutes"};
    case WriteClass::firmware:
      return {
          .command = "firmware-update",
          .summary = "Have the BMC fetch and install a firmware image",
          .examples = {"--allow firmware firmware-update db-01 https://images.example.net/bios.bin --wait"},
          .tool = "update_firmware",
          .title = "Update firmware",
          .description =
              "Have the BMC of one machine fetch a firmware image and install it. A wrong image can leave "
              "the machine unusable.",
          .image = {"image_uri", "The image's URL, which the BMC must be able to reach."},
          .check_with = "list_tasks and get_firmware_inventory"};
    case WriteClass::virtual_media:
      return {.command = "vmedia",
              .summary = "Show, insert or eject virtual media",
              .examples = {"vmedia db-01",
                           "--allow virtual-media vmedia db-01 insert https://images.example.net/rescue.iso"},
              .tool = "virtual_media",
              .title = "Insert or eject an image",
              .description =
                  "Mount an image in the virtual CD drive of one machine, as for an install or a rescue, or "
                  "eject it.",
              .action = {"action", "insert needs an image."},
              .image = {"image", "For insert: the image's URL, which the BMC must be able to reach."},
              .check_with = "get_virtual_media",
              .describe = describe_slot};
    case WriteClass::identify:
      return {
          .command = "identify",
          .summary = "Switch the locator light on or off",
          .examples = {"--allow identify identify db-01 on"},
          .tool = "set_identify_light",
          .title = "Switch the locator light",
          .description =
              "Switch the locator light of one machine on or off, so that a person can find it in its rack.",
          .action = {"action", "on lasts until it is switched off."},
          .check_with = "get_inventory",
          .describe =
              [](const Observation& seen) {
                return "the light is " + text::lower(seen.light.value_or("in an unknown state"));
              },
          .on_or_off = &Observation::light};
  }
  fail(ErrorKind::internal, "no such class of write");
}

}  // namespace rh::writes
