#include <algorithm>

#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

using plan::Action;
constexpr std::string_view kTarget = "BootSourceOverrideTarget";
constexpr std::string_view kEnabled = "BootSourceOverrideEnabled";
constexpr std::string_view kMode = "BootSourceOverrideMode";
constexpr std::string_view kUefi = "Uefi";

// It has no body where there is none, or where the link leads nowhere.
Resource settings_of(ResourceTree& tree, const Resource& host) {
  Resource settings = tree.get(host["@Redfish.Settings"]["SettingsObject"]);
  if (settings.pending) not_yet();
  if (settings.error && settings.error->kind != ErrorKind::not_found) fail(*settings.error);
  return settings;
}

// AMI's firmware, which many makers ship, takes an override only in the Settings that it links to, and makes
// that resource at the first write. It calls it SD.
bool is_made_by_writing(ResourceTree& tree, const Resource& settings) {
  const Value& root = tree.root();
  return !settings && settings.error &&
         (last_step(settings.path) == "SD" || is_word(root["Vendor"], "AMI") || root["Oem"].has("Ami"));
}

bool offers_on_reset(const Resource& host, const Resource& settings) {
  const std::vector<std::string> times = host["@Redfish.Settings"]["SupportedApplyTimes"].texts();
  return times.empty() ? is_word(settings["@Redfish.SettingsApplyTime"]["ApplyTime"], "OnReset")
                       : std::ranges::count(times, "OnReset") > 0;
}

// Chooses what to patch: the system's Settings if they take an override. Returns what shows the override now.
Resource choose_override_holder(ResourceTree& tree, const Resource& host, plan::Prepared& prepared) {
  const Resource settings = settings_of(tree, host);
  const bool unborn = is_made_by_writing(tree, settings);
  if (!unborn && !settings["Boot"].has(kTarget)) return fetch_to_patch(tree, host.path, prepared);
  prepared.choices.apply_on_reset = offers_on_reset(host, settings);
  prepared.choices.path = settings.path;
  return unborn ? host : fetch_to_patch(tree, settings.path, prepared);
}

std::optional<std::vector<std::string>> allowed_values(const Resource& holder, const Resource& host,
                                                       std::string_view key) {
  const std::string list = fmt::format("{}@Redfish.AllowableValues", key);
  for (const Resource* resource : {&holder, &host}) {
    if (!(*resource)["Boot"][list].items().empty()) return (*resource)["Boot"][list].texts();
  }
  return std::nullopt;
}

bool overrides(const Value& boot) {
  return !is_word(boot[kEnabled], "Disabled") && text_of(boot[kTarget]).value_or("None") != "None";
}

// A target of null beside an override that is switched on says nothing.
bool hides_override(const Value& boot) {
  return text_of(boot[kEnabled]) && !is_word(boot[kEnabled], "Disabled") && !text_of(boot[kTarget]);
}

std::string state_in(const Value& boot) {
  if (hides_override(boot)) return "an unknown override";
  const Text mode = text_of(boot[kMode]);
  const std::string what =
      overrides(boot) ? fmt::format("override {} {}", boot[kTarget].text_or(), boot[kEnabled].text_or())
                      : "no override";
  return mode ? fmt::format("{}, mode {}", what, *mode) : what;
}

// The targets that have a twin for UEFI, such as UsbCd for UefiUsbCd.
std::vector<std::string> with_uefi_twin(const std::optional<std::vector<std::string>>& targets) {
  std::vector<std::string> found;
  for (const std::string& target : targets.value_or(std::vector<std::string>{})) {
    if (target.starts_with(kUefi)) found.push_back(target.substr(kUefi.size()));
  }
  return found;
}

std::optional<std::string> target_for(Action action, const std::optional<std::vector<std::string>>& targets,
                                      const Profile& profile, const Resource& host) {
  if (action == Action::none && profile.clears_without_target) return std::nullopt;
  if (action == Action::cd && profile.virtual_cd != nullptr && targets &&
      std::ranges::count(*targets, profile.virtual_cd(*host)) > 0)
    return std::string(profile.virtual_cd(*host));
  return variant_among(action, targets);
}

std::vector<std::string> names_in_order(ResourceTree& tree, const Value& boot) {
  const Listing options =
      boot["BootOrder"].items().empty() ? Listing{} : tree.members(boot["BootOptions"], {"DisplayName"});
  std::map<std::string, std::string> by_reference;
  for (const Resource& option : options.members) {
    if (const Text name = identity_of(option["DisplayName"]))
      by_reference[text_of(option["BootOptionReference"]).value_or(option.id())] = *name;
  }
  std::vector<std::string> names = boot["BootOrder"].texts();
  for (std::string& name : names) {
    if (const auto known = by_reference.find(name); known != by_reference.end()) name = known->second;
  }
  return names;
}

}  // namespace

readings::Boot read(ResourceTree& tree, const Query<readings::Boot>& /*query*/) {
  readings::Boot found;
  const Resource host = host_to_read(tree, found.notes);
  const Value& boot = host["Boot"];
  if (!boot.is_object()) fail(ErrorKind::unsupported, "this BMC shows no boot settings over Redfish");
  found.order = boot["BootOrder"].texts();
  found.order_names = names_in_order(tree, boot);
  found.override_target = text_of(boot[kTarget]);
  found.override_enabled = text_of(boot[kEnabled]);
  found.boot_mode = text_of(boot[kMode]);
  const Resource settings = tree.get(host["@Redfish.Settings"]["SettingsObject"]);
  if (settings.error && settings.error->kind != ErrorKind::not_found)
    found.notes.push_back("an override may be pending, as the settings could not be read: " +
                          settings.error->message());
  found.allowed_targets = allowed_values(settings, host, kTarget).value_or(std::vector<std::string>{});
  if (const Value& next = settings["Boot"];
      next.has(kTarget) && (next[kTarget] != boot[kTarget] || next[kEnabled] != boot[kEnabled]))
    found.notes.push_back("pending until the next restart: " + state_in(next));
  return found;
}

void prepare_boot(ResourceTree& tree, const Resource& host, const plan::StepRequest& request,
                  plan::Prepared& prepared) {
  const plan::Operation operation = request.step();
  const Profile& profile = profile_of(tree);
  const Resource holder = choose_override_holder(tree, host, prepared);
  const Value& boot = holder["Boot"];
  auto targets = allowed_values(holder, host, kTarget);
  if (!boot.has(kTarget) && !targets)
    fail(ErrorKind::unsupported, "this BMC offers no boot override over Redfish");
  if (!boot.has(kTarget) || !boot.has(kEnabled)) reader::refuse_unless_last(request, "its boot override");

  plan::RequestChoices& choices = prepared.choices;
  choices.mode_in_device =
      operation.mode && !boot.has(kMode) && variant_among(operation.action, with_uefi_twin(targets));
  if (choices.mode_in_device && operation.mode == BootMode::uefi) targets = with_uefi_twin(targets);
  const std::optional<std::string> variant = target_for(operation.action, targets, profile, host);
  if (!variant && operation.action != Action::none) not_offered(operation.action, targets.value());
  choices.variant = variant.value_or("");

  const auto lacks = [&](std::string_view key, std::string_view word) {
    const auto allowed = allowed_values(holder, host, key);
    return allowed && std::ranges::count(*allowed, word) == 0;
  };
  if (operation.action != Action::none && lacks(kEnabled, operation.persistent ? "Continuous" : "Once")) {
    fail(ErrorKind::unsupported, "this BMC offers no {} boot override over Redfish, only a {} one",
         operation.persistent ? "persistent" : "one-time", operation.persistent ? "one-time" : "persistent");
  }
  if (operation.mode && !choices.mode_in_device &&
      (!boot.has(kMode) || lacks(kMode, operation.mode == BootMode::uefi ? "UEFI" : "Legacy"))) {
    fail(error(ErrorKind::unsupported, "this BMC does not offer the boot mode {} over Redfish",
               name_of(*operation.mode))
             .advise("leave the mode out"));
  }
  choices.mode = operation.mode || !profile.resets_boot_mode ? operation.mode : boot[kMode].as<BootMode>();
  prepared.state = state_in(boot);
  if (!overrides(boot) && overrides(host["Boot"])) {
    prepared.state = state_in(host["Boot"]);
    // Settings that are clear already will read the same whether or not the BMC has taken the write.
    if (operation.action == Action::none) reader::refuse_unless_last(request, "that its override is cleared");
  }
}

// An override may show in the system or in its Settings, whichever of them was patched. One in the Settings
// wins at the next boot.
writes::Observation observe_boot(ResourceTree& tree, Action action, const std::string& patched) {
  const std::string systems = fmt::format("{}Systems/", kRootPath);
  const Resource host = tree.get(patched.substr(0, patched.find('/', systems.size()))).need(patched);
  const Resource settings = settings_of(tree, host);
  const bool clears_settings =
      action == Action::none && settings.path == key_of(patched) && settings["Boot"].is_object();
  const Value& boot = (clears_settings || overrides(settings["Boot"]) ? settings : host)["Boot"];

  writes::Observation seen{.boot_mode =
                               first_of(boot[kMode].as<BootMode>(), host["Boot"][kMode].as<BootMode>())};
  if (is_word(boot[kEnabled], "Disabled") || is_word(boot[kTarget], "None")) {
    seen.override_target = name_of(Action::none);
    seen.persistent = false;
    return seen;
  }
  seen.override_target = text_of(boot[kTarget]);
  if (!seen.override_target) return seen;
  if (text_of(boot[kEnabled])) seen.persistent = is_word(boot[kEnabled], "Continuous");
  const bool is_twin = seen.override_target->starts_with(kUefi);
  const std::vector device{seen.override_target->substr(is_twin ? kUefi.size() : 0)};
  for (const Action one : plan::actions_of(WriteClass::boot)) {
    if (!variant_among(one, device)) continue;
    seen.override_target = name_of(one);
    seen.override_variant = device.front();
    if (is_twin ||
        (!seen.boot_mode && variant_among(one, with_uefi_twin(allowed_values(settings, host, kTarget)))))
      seen.boot_mode = is_twin ? BootMode::uefi : BootMode::legacy;
  }
  return seen;
}

}  // namespace rh::redfish
