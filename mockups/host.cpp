#include "mockups/host.hpp"

#include <algorithm>
#include <array>

#include "mockups/writes.hpp"

namespace rh::mock {
namespace {

struct BootProperty {
  const char* name;
  std::string BootOverride::*field;
  std::array<const char*, 3> standard;  // allowed where the tree has no list; none for any
};
constexpr std::array kBootProperties{
    BootProperty{"BootSourceOverrideTarget", &BootOverride::target, {}},
    BootProperty{"BootSourceOverrideEnabled", &BootOverride::enabled, {"Disabled", "Once", "Continuous"}},
    BootProperty{"BootSourceOverrideMode", &BootOverride::mode, {"Legacy", "UEFI"}}};

BootOverride boot_in(const json::Value& resource) {
  BootOverride boot;
  for (const BootProperty& property : kBootProperties)
    boot.*property.field = resource["Boot"][property.name].text_or();
  return boot;
}

void show_boot(Tree& tree, const std::string& path, const BootOverride& boot) {
  json::Value change;
  for (const BootProperty& property : kBootProperties) {
    const std::string& value = boot.*property.field;
    if (tree[path]["Boot"].has(property.name) && !value.empty()) change.set(property.name, value);
  }
  if (!change.is_null()) tree.patch(path + "#/Boot", change);
}

json::Value allowed_values(const BootProperty& property, const json::Value& patched,
                           const json::Value& system) {
  const std::string list = std::string(property.name) + "@Redfish.AllowableValues";
  if (patched["Boot"].has(list)) return patched["Boot"][list];
  if (system["Boot"].has(list)) return system["Boot"][list];
  json::Value allowed;
  for (const char* value : property.standard) {
    if (value != nullptr) allowed.push(value);
  }
  return allowed;
}

std::string settings_path(const json::Value& system) {
  return key_of(link_in(system["@Redfish.Settings"]["SettingsObject"]));
}

constexpr std::string_view kApplyTime = "@Redfish.SettingsApplyTime";

void check_apply_time(const json::Value& system, const std::string& path, const json::Value& patched,
                      const json::Value& given) {
  json::Value offered = system["@Redfish.Settings"]["SupportedApplyTimes"];
  if (offered.items().empty() && patched.has(kApplyTime)) offered.push(patched[kApplyTime]["ApplyTime"]);
  if (path != settings_path(system) || offered.items().empty() || !given.text())
    reject(400, "PropertyUnknown", "This resource takes no apply time.");
  check_value("ApplyTime", given, offered);
}

}  // namespace

void stamp_reset(json::Value& resource) {
  if (!resource.has("LastResetTime")) return;
  const Time last = parse_time(resource["LastResetTime"].text_or()).value_or(ParsedTime{}).time;
  resource.set("LastResetTime", format_time(std::max(now(), last + std::chrono::seconds(1))));
}

std::string Host::boot_path(const Tree& tree) const {
  const std::string settings = settings_path(tree[path_]);
  return tree[settings]["Boot"].has("BootSourceOverrideTarget") ? settings : path_;
}

bool Host::owns(const Tree& tree, const std::string& path) const {
  return path == path_ || path == settings_path(tree[path_]);
}

void Host::adopt(const Setup& setup) {
  const json::Value& system = setup.tree[path_];
  machine_.set_manner(setup.settings.host);
  if (const Power power = system["PowerState"].as<Power>().value_or(shown_.power); power != shown_.power) {
    machine_.set_power(power);
    shown_.power = power;
    shown_.booting = false;
  }
  if (const BootOverride boot = boot_in(system); boot != on_system_) {
    machine_.set_boot(boot);
    shown_.boot = on_system_ = boot;
  }
}

void Host::show_power(Tree& tree, const Machine::State& state) const {
  json::Value system = tree[path_];
  system.set("PowerState", state.power);
  if (state.restarts != shown_.restarts) stamp_reset(system);
  const auto by_stage = [&](const char* off, const char* booting, const char* running) {
    if (state.power == Power::off || state.power == Power::powering_on) return off;
    return state.booting ? booting : running;
  };
  tree.update(path_, system);
  if (system["BootProgress"].is_object()) {
    tree.patch(path_ + "#/BootProgress",
               json::Object{{"LastState", by_stage("None", "MemoryInitializationStarted", "OSRunning")}});
  }
  if (system["Oem"]["Hpe"].has("PostState")) {
    tree.patch(path_ + "#/Oem/Hpe/PostState", by_stage("PowerOff", "InPost", "FinishedPost"));
  }
  if (system["Oem"]["Lenovo"].has("SystemStatus")) {
    tree.patch(path_ + "#/Oem/Lenovo/SystemStatus",
               by_stage("SystemPowerOff_StateUnknown", "SystemRunningInUEFI", "OSBooted"));
  }
  for (const json::Value& chassis : system["Links"]["Chassis"].items()) {
    if (tree.follow(chassis).has("PowerState")) tree.patch(link_in(chassis) + "#/PowerState", state.power);
  }
}

void Host::show(Setup& setup) {
  const Machine::State state = machine_.state();
  Tree& tree = setup.tree;
  if (state == shown_ || !tree[path_].is_object()) return;
  const bool restarted = state.restarts != shown_.restarts;
  if (restarted || state.power != shown_.power || state.booting != shown_.booting) show_power(tree, state);
  if (state.boot != shown_.boot) show_boot(tree, boot_path(tree), state.boot);
  if (restarted || !setup.settings.boot_pending) show_boot(tree, path_, state.boot);
  on_system_ = boot_in(tree[path_]);
  shown_ = state;
}

Response Host::reset(const Settings& settings, const json::Value& body) {
  const std::string word = required_text(body, "ResetType");
  std::optional<Reset> type = parse_enum<Reset>(word);
  if (word == "ForceOn") type = Reset::on;
  if (word == "Off") type = Reset::shutdown;
  if (!type) reject(400, "ActionParameterValueNotInList", fmt::format("{} is no known ResetType.", word));
  if (machine_.reset(*type)) return {};
  const std::string message =
      fmt::format("The server is already powered {}.", *type == Reset::on ? "on" : "off");
  const bool at_goal = *type == Reset::on || *type == Reset::force_off || *type == Reset::shutdown;
  if (!at_goal && settings.no_op == NoOp::accept) reject(409, "ResourceInStandby", message);
  return no_op_response(settings, message);
}

Response Host::patch(const Setup& setup, const std::string& path, const json::Value& body) {
  const Tree& tree = setup.tree;
  const bool has_apply_time = body.has(kApplyTime);
  if (body.members().size() != (has_apply_time ? 2 : 1) || body["Boot"].members().empty()) {
    reject(400, "PropertyNotWritable", "Only Boot can be changed.");
  }
  if (has_apply_time) check_apply_time(tree[path_], path, tree[path], body[kApplyTime]["ApplyTime"]);
  if (path != boot_path(tree)) reject(400, "PropertyNotWritable", "The boot override is read-only here.");
  BootOverride boot = machine_.state().boot;
  if (setup.settings.boot_mode_resets) boot.mode = "Legacy";
  for (const json::Member& given : body["Boot"].members()) {
    const auto* property = std::find_if(kBootProperties.begin(), kBootProperties.end(),
                                        [&](const BootProperty& known) { return given.first == known.name; });
    if (property == kBootProperties.end() || !tree[path]["Boot"].has(given.first)) {
      reject(400, "PropertyUnknown", fmt::format("Boot has no writable property {}.", given.first));
    }
    if (!given.second.text())
      reject(400, "PropertyValueTypeError", fmt::format("{} is a string.", given.first));
    check_value(given.first, given.second, allowed_values(*property, tree[path], tree[path_]));
    boot.*property->field = given.second.text_or();
  }
  machine_.set_boot(std::move(boot));
  return {};
}

}  // namespace rh::mock
