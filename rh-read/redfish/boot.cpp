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

// The resource that takes a boot override: the system's Settings, if they hold one.
Resource override_holder(ResourceTree& tree, const Resource& host) {
  Resource settings = tree.get(host["@Redfish.Settings"]["SettingsObject"]);
  if (settings.pending) not_yet();
  if (settings.error && settings.error->kind != ErrorKind::not_found) fail(*settings.error);
  return settings["Boot"].has(kTarget) ? settings : host;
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

void prepare_boot(ResourceTree& tree, const Resource& host, const plan::Operation& operation,
                  plan::Prepared& prepared) {
  const Profile& profile = profile_of(tree);
  const Resource holder = fetch_to_patch(tree, override_holder(tree, host).path, prepared);
  const Value& boot = holder["Boot"];
  const auto targets = allowed_values(holder, host, kTarget);
  if (!boot.has(kTarget) && !targets)
    fail(ErrorKind::unsupported, "this BMC offers no boot override over Redfish");

  std::optional<std::string> variant = variant_among(operation.action, targets);
  if (operation.action == Action::cd && targets && std::ranges::count(*targets, profile.virtual_cd) > 0 &&
      !profile.virtual_cd.empty()) {
    variant = profile.virtual_cd;
  }
  if (!variant && operation.action != Action::none) not_offered(operation.action, targets.value());
  prepared.choices.variant = variant.value_or("");

  const auto lacks = [&](std::string_view key, std::string_view word) {
    const auto allowed = allowed_values(holder, host, key);
    return allowed && std::ranges::count(*allowed, word) == 0;
  };
  if (operation.action != Action::none && lacks(kEnabled, operation.persistent ? "Continuous" : "Once")) {
    fail(ErrorKind::unsupported, "this BMC offers no {} boot override over Redfish, only a {} one",
         operation.persistent ? "persistent" : "one-time", operation.persistent ? "one-time" : "persistent");
  }
  if (operation.mode &&
      (!boot.has(kMode) || lacks(kMode, operation.mode == BootMode::uefi ? "UEFI" : "Legacy"))) {
    fail(error(ErrorKind::unsupported, "this BMC does not offer the boot mode {} over Redfish",
               name_of(*operation.mode))
             .advise("leave the mode out"));
  }
  prepared.choices.mode =
      operation.mode || !profile.resets_boot_mode ? operation.mode : boot[kMode].as<BootMode>();
  prepared.state = state_in(boot);
}

void observe_boot(const Resource& resource, writes::Observation& seen) {
  const Value& boot = resource["Boot"];
  seen.boot_mode = boot[kMode].as<BootMode>();
  if (!boot.has(kTarget) || hides_override(boot)) return;
  seen.persistent = overrides(boot) && is_word(boot[kEnabled], "Continuous");
  seen.override_target = overrides(boot) ? text_of(boot[kTarget]) : "None";
  for (const Action action : plan::actions_of(WriteClass::boot)) {
    if (variant_among(action, std::vector{seen.override_target.value_or("None")})) {
      seen.override_target = name_of(action);
      return;
    }
  }
}

}  // namespace rh::redfish
