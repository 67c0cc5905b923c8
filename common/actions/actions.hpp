// The table of actions: every write that rackhands can make, and every path and body that it can have.
#pragma once

#include <algorithm>

#include "common/actions/request.hpp"

namespace rh {

BOOST_DEFINE_ENUM_CLASS(WriteClass, power, boot, bmc_reset, firmware, virtual_media, identify)
using ClassSet = std::set<WriteClass>;

namespace plan {

// `check_login` changes nothing: the worker only logs in with the control account.
BOOST_DEFINE_ENUM_CLASS(Action, on, off, force_off, restart, force_restart, cycle, nmi, pxe, cd, hdd, usb,
                        bios, none, reset, update, insert, eject, light_on, light_off, check_login)

struct ClassSpec {
  WriteClass write_class;
  std::string_view name;
  bool endangers_update = false;  // a firmware update that is running forbids it
  bool whole_bmc = false;         // it concerns every system behind the BMC
};

inline constexpr std::array kClasses{
    ClassSpec{.write_class = WriteClass::power, .name = "power", .endangers_update = true},
    ClassSpec{.write_class = WriteClass::boot, .name = "boot"},
    ClassSpec{.write_class = WriteClass::bmc_reset,
              .name = "bmc-reset",
              .endangers_update = true,
              .whole_bmc = true},
    ClassSpec{
        .write_class = WriteClass::firmware, .name = "firmware", .endangers_update = true, .whole_bmc = true},
    ClassSpec{.write_class = WriteClass::virtual_media, .name = "virtual-media"},
    ClassSpec{.write_class = WriteClass::identify, .name = "identify"}};

// The grammar and the body of a Redfish request. Paths are below /redfish/v1/, with spaces between them. A
// step is a choice of words (a|b), or the id that the target's `system:` or `manager:` or
// the operation's slot sets, and any id when that sets none.
struct RedfishForm {
  std::string_view post_to;
  std::string_view or_patch;                  // where there is no POST, or the reader chose `by_patch`
  json::Value (*body)(const RequestInputs&);  // null for a GET of `post_to`
};

inline json::Value reset_body(const RequestInputs& in) {
  return in.choices.variant.empty() ? json::Object{} : json::Object{{"ResetType", in.choices.variant}};
}

// The only apply time is OnReset: Immediate lets a BMC restart the host, which a boot write must not do.
inline json::Value boot_body(const RequestInputs& in, std::string_view enabled) {
  const RequestChoices& choices = in.choices;
  const bool uefi = choices.mode == BootMode::uefi;
  json::Value boot = json::Object{};
  if (!choices.variant.empty())
    boot.set("BootSourceOverrideTarget", (uefi && choices.mode_in_device ? "Uefi" : "") + choices.variant);
  boot.set("BootSourceOverrideEnabled", enabled);
  if (choices.mode && !choices.mode_in_device) boot.set("BootSourceOverrideMode", uefi ? "UEFI" : "Legacy");
  json::Value body = json::Object{{"Boot", boot}};
  if (choices.apply_on_reset) body.set("@Redfish.SettingsApplyTime", json::Object{{"ApplyTime", "OnReset"}});
  return body;
}

inline json::Value update_body(const RequestInputs& in) {
  json::Value body = json::Object{{"ImageURI", in.image}};
  if (in.choices.send_protocol) body.set("TransferProtocol", in.image_protocol);
  return body;
}

inline json::Value insert_body(const RequestInputs& in) {
  json::Value body = json::Object{{"Image", in.image}};
  if (in.choices.send_inserted) body.set("Inserted", true);
  if (in.choices.send_write_protected) body.set("WriteProtected", true);
  if (in.choices.send_protocol) body.set("TransferProtocolType", in.image_protocol);
  if (in.choices.transfer_method) body.set("TransferMethod", in.choices.transfer_method);
  return body;
}

inline json::Value eject_body(const RequestInputs& in) {
  json::Value body = json::Object{};
  if (in.choices.by_patch) body.set("Image", nullptr);
  if (in.choices.send_inserted) body.set("Inserted", false);
  return body;
}

template <bool Lit>
json::Value light_body(const RequestInputs& in) {
  if (in.choices.variant.empty()) return json::Object{{"LocationIndicatorActive", Lit}};
  return json::Object{{"IndicatorLED", in.choices.variant}};
}

inline constexpr std::string_view kBootSettings = "Systems/{system} Systems/{system}/Settings|Pending|SD";
inline constexpr std::string_view kSlots =
    "Systems/{system}/VirtualMedia|VM1/{slot} Managers/{manager}/VirtualMedia|VM1/{slot}";
inline constexpr std::string_view kLights = "Systems/{system} Chassis/{system}";

inline constexpr RedfishForm kResetHost{"Systems/{system}/Actions/ComputerSystem.Reset|Reset", "",
                                        reset_body};
inline constexpr RedfishForm kResetBmc{"Managers/{manager}/Actions/Manager.Reset|Reset", "", reset_body};
inline constexpr RedfishForm kSetBoot{"", kBootSettings, [](const RequestInputs& in) {
                                        return boot_body(in, in.persistent ? "Continuous" : "Once");
                                      }};
inline constexpr RedfishForm kClearBoot{"", kBootSettings,
                                        [](const RequestInputs& in) { return boot_body(in, "Disabled"); }};
inline constexpr RedfishForm kUpdate{"UpdateService/Actions/UpdateService.SimpleUpdate|SimpleUpdate", "",
                                     update_body};
inline constexpr RedfishForm kInsert{
    "Systems/{system}/VirtualMedia|VM1/{slot}/Actions/VirtualMedia.InsertMedia|InsertMedia "
    "Managers/{manager}/VirtualMedia|VM1/{slot}/Actions/VirtualMedia.InsertMedia|InsertMedia",
    kSlots, insert_body};
inline constexpr RedfishForm kEject{
    "Systems/{system}/VirtualMedia|VM1/{slot}/Actions/VirtualMedia.EjectMedia|EjectMedia "
    "Managers/{manager}/VirtualMedia|VM1/{slot}/Actions/VirtualMedia.EjectMedia|EjectMedia",
    kSlots, eject_body};
inline constexpr RedfishForm kLightOn{"", kLights, light_body<true>};
inline constexpr RedfishForm kLightOff{"", kLights, light_body<false>};
inline constexpr RedfishForm kListSystems{"Systems", "", nullptr};

template <std::uint8_t Control>
IpmiRequest chassis_control(const RequestInputs& /*in*/) {
  return {{"Chassis Control", 0x00, 0x02, {Control}}};
}

// Device 0 clears the override. Parameter 3 keeps the BMC from dropping one after 60 seconds.
template <std::uint8_t Device, std::uint8_t OwnForUefi = Device>
IpmiRequest boot_device(const RequestInputs& in) {
  constexpr std::uint8_t kValid = 0x80, kPersistent = 0x40, kUefi = 0x20;
  const auto set_option = [](std::vector<std::uint8_t> data) {
    return IpmiCommand{"Set System Boot Options", 0x00, 0x08, std::move(data)};
  };
  if (Device == 0) return {set_option({0x05, 0, 0, 0, 0, 0})};
  const bool uefi = in.choices.mode == BootMode::uefi;
  const auto flags =
      static_cast<std::uint8_t>(kValid | (in.persistent ? kPersistent : 0) | (uefi ? kUefi : 0));
  std::uint8_t device = Device;
  if (uefi && in.choices.mode_in_device) device = OwnForUefi;
  return {.write = set_option({0x05, flags, device, 0, 0, 0}), .prelude = set_option({0x03, 0x08})};
}

// The first byte is for how many seconds; a second one of 1 means until it is switched off.
template <std::uint8_t... Data>
IpmiRequest chassis_identify(const RequestInputs& /*in*/) {
  return {{"Chassis Identify", 0x00, 0x04, {Data...}}};
}

inline IpmiRequest cold_reset(const RequestInputs& /*in*/) {
  return {.write = {"Cold Reset", 0x06, 0x02, {}}, .needs_administrator = true};
}

inline IpmiRequest device_id(const RequestInputs& /*in*/) {
  return {{"Get Device ID", 0x06, 0x01, {}}};
}

enum class Takes { nothing, boot_options, image };  // the boot options are `persistent` and `mode`
// What it does to a running host. The last two are disruptive, and only `graceful` asks the operating system.
enum class Impact { none, graceful, forced };
// What shows that it took effect; common/client/evidence.cpp judges each.
enum class Proof {
  none,
  state_on,
  state_off,
  new_boot,
  boot_override,
  full_slot,
  empty_slot,
  bmc_restart,
  task
};

struct ActionSpec {
  Action action;
  std::optional<WriteClass> write_class;
  std::string_view name;  // unique. Where two classes share a word, the later one is named CLASS.WORD
  Takes takes;
  Impact impact;
  Proof proof;
  RedfishForm redfish;
  // The Redfish words that mean exactly this action, best first, with | between. An empty one sends no word.
  std::string_view variants;
  IpmiRequest (*ipmi)(const RequestInputs&);  // null where IPMI has no such command
};

// clang-format off
inline constexpr auto kActions = std::to_array<ActionSpec>({
  {Action::on, WriteClass::power, "on", Takes::nothing, Impact::none, Proof::state_on,
   kResetHost, "On|ForceOn", chassis_control<1>},
  {Action::off, WriteClass::power, "off", Takes::nothing, Impact::graceful, Proof::state_off,
   kResetHost, "GracefulShutdown", chassis_control<5>},
  {Action::force_off, WriteClass::power, "force-off", Takes::nothing, Impact::forced, Proof::state_off,
   kResetHost, "ForceOff", chassis_control<0>},
  {Action::restart, WriteClass::power, "restart", Takes::nothing, Impact::graceful, Proof::new_boot,
   kResetHost, "GracefulRestart", nullptr},
  {Action::force_restart, WriteClass::power, "force-restart", Takes::nothing, Impact::forced, Proof::new_boot,
   kResetHost, "ForceRestart", chassis_control<3>},
  {Action::cycle, WriteClass::power, "cycle", Takes::nothing, Impact::forced, Proof::new_boot,
   kResetHost, "PowerCycle", chassis_control<2>},
  {Action::nmi, WriteClass::power, "nmi", Takes::nothing, Impact::forced, Proof::none,
   kResetHost, "Nmi", chassis_control<4>},
  {Action::pxe, WriteClass::boot, "pxe", Takes::boot_options, Impact::none, Proof::boot_override,
   kSetBoot, "Pxe", boot_device<0x04>},
  {Action::cd, WriteClass::boot, "cd", Takes::boot_options, Impact::none, Proof::boot_override,
   kSetBoot, "Cd|UsbCd|CD/DVD", boot_device<0x14>},
  {Action::hdd, WriteClass::boot, "hdd", Takes::boot_options, Impact::none, Proof::boot_override,
   kSetBoot, "Hdd", boot_device<0x08, 0x24>},
  {Action::usb, WriteClass::boot, "usb", Takes::boot_options, Impact::none, Proof::boot_override,
   kSetBoot, "Usb|UsbKey|UsbHdd", boot_device<0x3C>},
  {Action::bios, WriteClass::boot, "bios", Takes::boot_options, Impact::none, Proof::boot_override,
   kSetBoot, "BiosSetup", boot_device<0x18>},
  {Action::none, WriteClass::boot, "none", Takes::nothing, Impact::none, Proof::boot_override,
   kClearBoot, "None|", boot_device<0>},
  {Action::reset, WriteClass::bmc_reset, "reset", Takes::nothing, Impact::none, Proof::bmc_restart,
   kResetBmc, "GracefulRestart|ForceRestart|", cold_reset},
  {Action::update, WriteClass::firmware, "update", Takes::image, Impact::forced, Proof::task,
   kUpdate, "", nullptr},
  {Action::insert, WriteClass::virtual_media, "insert", Takes::image, Impact::none, Proof::full_slot,
   kInsert, "", nullptr},
  {Action::eject, WriteClass::virtual_media, "eject", Takes::nothing, Impact::none, Proof::empty_slot,
   kEject, "", nullptr},
  {Action::light_on, WriteClass::identify, "identify.on", Takes::nothing, Impact::none, Proof::state_on,
   kLightOn, "Lit|Blinking|", chassis_identify<0, 1>},
  {Action::light_off, WriteClass::identify, "identify.off", Takes::nothing, Impact::none, Proof::state_off,
   kLightOff, "Off|", chassis_identify<0>},
  {Action::check_login, std::nullopt, "check-login", Takes::nothing, Impact::none, Proof::none,
   kListSystems, "", device_id},
});
// clang-format on

static_assert(has_row_for_each(kClasses, &ClassSpec::write_class),
              "each class needs its row, in the enum's order");
static_assert(has_row_for_each(kActions, &ActionSpec::action),
              "each action needs its row, in the enum's order");
static_assert(std::ranges::none_of(kActions,
                                   [](const ActionSpec& row) {
                                     return row.impact == Impact::graceful &&
                                            row.variants.find("Force") != std::string_view::npos;
                                   }),
              "a graceful action must never become a forced one");

template <const auto& Table>
inline constexpr auto kNamesIn = std::apply([](const auto&... row) { return name_list(row.name...); }, Table);

constexpr auto names_of(Action /*tag*/) {
  return kNamesIn<kActions>;
}

const ActionSpec& spec_of(Action action);
std::optional<WriteClass> class_of(Action action);  // nothing for check_login
std::string_view word_of(Action action);            // within its class, as users write it
std::vector<std::string> variants_of(Action action);
bool takes_image(Action action);
bool sets_boot_device(Action action);
bool boots_host(Action action);
bool is_disruptive(Action action);
bool endangers_update(Action action);
bool concerns_whole_bmc(Action action);

std::vector<Action> actions_of(WriteClass write_class);
std::vector<std::string> action_names(WriteClass write_class);
// The error lists the class's actions.
Result<Action> parse_action(WriteClass write_class, std::string_view word);

}  // namespace plan

constexpr auto names_of(WriteClass /*tag*/) {
  return plan::kNamesIn<plan::kClasses>;
}

// Each word is a class, "all", or several with commas between them. Fails on any other word.
ClassSet parse_classes(const std::vector<std::string>& words);
std::vector<std::string> class_names(const ClassSet& classes);

}  // namespace rh
