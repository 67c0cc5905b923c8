#include "common/client/evidence.hpp"

#include <algorithm>
#include <map>

#include "common/base/time.hpp"
#include "common/plan/image_url.hpp"

namespace rh::client {
namespace {

using plan::Action;

// Redfish's BootProgressTypes, in the order of a boot.
constexpr auto kBootStages = name_list(
    "None", "PrimaryProcessorInitializationStarted", "BusInitializationStarted",
    "MemoryInitializationStarted", "SecondaryProcessorInitializationStarted", "PCIResourceConfigStarted",
    "SystemHardwareInitializationComplete", "SetupEntered", "OSBootStarted", "OSRunning");
// Firmware orders the stages before this one as it likes.
constexpr std::ptrdiff_t kHardwareReady = 6;
constexpr int kLooksThatMeanGone = 2;  // in a row

bool says(const json::Value& value, std::string_view word) {
  return text::iequals(value.text().value_or(""), word);
}

bool is_later(const json::Value& after, const json::Value& before) {
  const auto first = parse_time(before.text_or());
  const auto second = parse_time(after.text_or());
  return first && second && second->time > first->time;
}

std::optional<std::ptrdiff_t> boot_stage(const json::Value& seen) {
  const auto* found = std::ranges::find(kBootStages, seen["boot_progress"].text_or());
  return found == kBootStages.end() ? std::nullopt : std::optional(found - kBootStages.begin());
}

// A boot that merely goes on is no restart: it must fall back, or reach a late stage a second time.
bool boot_began_again(const json::Value& before, const json::Value& after) {
  const auto from = boot_stage(before);
  const auto to = boot_stage(after);
  if (!from || !to || *from < kHardwareReady) return false;
  return *to < *from || (*to == *from && is_later(after["boot_progress_time"], before["boot_progress_time"]));
}

// BMCs show an image with or without its server, login and query.
std::string file_name(std::string_view url) {
  url = url.substr(0, url.find('?'));
  return plan::unescaped(std::string(url.substr(url.rfind('/') + 1)));
}

bool boot_is_set(const plan::Operation& operation, const json::Value& seen) {
  if (!says(seen["override_target"], name_of(operation.action))) return false;
  // Over IPMI some BMCs read back the device alone.
  return operation.action == Action::none || seen["persistent"].is_null() ||
         (seen["persistent"].boolean() == operation.persistent &&
          (!operation.mode || seen["boot_mode"].as<BootMode>() == operation.mode));
}

std::string describe_boot(const json::Value& seen) {
  if (says(seen["override_target"], "none")) return "there is no boot override";
  std::string words = "the boot override is " + seen["override_target"].text_or("unknown");
  if (const auto persistent = seen["persistent"].boolean()) words += *persistent ? ", persistent" : ", once";
  if (const auto mode = seen["boot_mode"].text()) words += fmt::format(", in {} mode", *mode);
  return words;
}

std::string describe_slot(const json::Value& seen) {
  const auto inserted = seen["inserted"].boolean();
  if (!inserted) return "the slot's state is unknown";
  return *inserted ? "the slot holds " + text::mask_url_secrets(seen["image"].text_or("an image"))
                   : "the slot is empty";
}

bool means_gone(ErrorKind kind) {
  return kind == ErrorKind::unreachable || kind == ErrorKind::timeout || kind == ErrorKind::unavailable ||
         kind == ErrorKind::tls;
}

std::map<std::string, std::vector<std::string>> versions_by_name(const json::Value& data) {
  std::map<std::string, std::vector<std::string>> versions;
  for (const json::Value& item : data["firmware"].items()) {
    if (item["version"].text()) versions[item["name"].text_or()].push_back(item["version"].text_or());
  }
  for (auto& [name, list] : versions) std::ranges::sort(list);
  return versions;
}

}  // namespace

std::string describe_state(Action action, const json::Value& seen) {
  const auto write_class = plan::class_of(action);
  if (write_class == WriteClass::power) return "power is " + seen["power_state"].text_or("unknown");
  if (write_class == WriteClass::boot) return describe_boot(seen);
  if (write_class == WriteClass::virtual_media) return describe_slot(seen);
  return "the BMC answers";
}

bool is_goal(const plan::Operation& operation, const json::Value& seen) {
  if (plan::class_of(operation.action) == WriteClass::boot) return boot_is_set(operation, seen);
  switch (operation.action) {
    case Action::on:
      return says(seen["power_state"], "On");
    case Action::off:
    case Action::force_off:
      return says(seen["power_state"], "Off");
    case Action::eject:
      return seen["inserted"].boolean() == false;
    case Action::insert:
      return seen["inserted"].is_true() && seen["image"].text() &&
             file_name(seen["image"].text_or()) == file_name(operation.image);
    default:
      return false;
  }
}

bool contradicts(const plan::Operation& operation, const json::Value& seen) {
  if (is_goal(operation, seen)) return false;
  if (operation.action == Action::eject) return seen["inserted"].is_true();
  if (operation.action == Action::insert) return seen["inserted"].boolean() == false || seen["image"].text();
  if (plan::class_of(operation.action) != WriteClass::boot || seen["override_target"].is_null()) return false;
  plan::Operation as_far_as_shown = operation;
  if (seen["boot_mode"].is_null()) as_far_as_shown.mode.reset();
  return !boot_is_set(as_far_as_shown, seen);
}

Evidence::Evidence(plan::Operation operation, json::Value baseline)
    : operation_(std::move(operation)),
      baseline_(std::move(baseline)),
      progress_(baseline_),
      went_down_(says(baseline_["power_state"], "Off")) {}

std::optional<std::string> Evidence::take(const Result<json::Value>& observation) {
  const Action action = operation_.action;
  if (!observation) {
    // A BMC that was already out of reach proves nothing by staying so, nor does one that is busy once.
    failed_looks_ = means_gone(observation.error().kind) ? failed_looks_ + 1 : failed_looks_;
    if (action == Action::reset && !baseline_.is_null() && failed_looks_ >= kLooksThatMeanGone)
      went_down_ = true;
    return std::nullopt;
  }
  failed_looks_ = 0;
  const json::Value& seen = *observation;
  if (action == Action::reset) return bmc_restarted(seen);
  if (action == Action::restart || action == Action::force_restart || action == Action::cycle)
    return host_restarted(seen);
  const bool filled_with_unnamed_image = action == Action::insert &&
                                         baseline_["inserted"].boolean() == false &&
                                         seen["inserted"].is_true() && seen["image"].text_or().empty();
  if (filled_with_unnamed_image || is_goal(operation_, seen)) return describe_state(action, seen);
  return std::nullopt;
}

std::optional<std::string> Evidence::host_restarted(const json::Value& seen) {
  const json::Value& power = seen["power_state"];
  // PoweringOff is only an intention: a host may ignore it and read On again.
  went_down_ =
      went_down_ || says(power, "Off") || (says(power, "PoweringOn") && says(baseline_["power_state"], "On"));
  booted_again_ = booted_again_ || boot_began_again(progress_, seen);
  if (boot_stage(seen)) progress_ = seen;
  if (!says(power, "On")) return std::nullopt;
  if (went_down_) return "the host was off and is On again";
  if (is_later(seen["last_reset_time"], baseline_["last_reset_time"]))
    return "the host was reset at " + seen["last_reset_time"].text_or();
  if (booted_again_) return "the host began a new boot";
  return std::nullopt;
}

std::optional<std::string> Evidence::bmc_restarted(const json::Value& seen) const {
  const json::Value& before = baseline_["last_reset_time"];
  if (is_later(seen["last_reset_time"], before))
    return "the BMC was reset at " + seen["last_reset_time"].text_or();
  if (went_down_) return "the BMC was gone and is back";
  return std::nullopt;
}

std::vector<std::string> version_changes(const json::Value& before, const json::Value& after) {
  const auto old_versions = versions_by_name(before);
  std::vector<std::string> changes;
  for (const auto& [name, versions] : versions_by_name(after)) {
    const auto old = old_versions.find(name);
    // A component that one of the reads missed has not changed.
    if (old != old_versions.end() && old->second.size() == versions.size() && old->second != versions)
      changes.push_back(
          fmt::format("{} went from {} to {}", name, text::join(old->second), text::join(versions)));
  }
  return changes;
}

}  // namespace rh::client
