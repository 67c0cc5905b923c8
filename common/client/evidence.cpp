#include "common/client/evidence.hpp"

#include <algorithm>
#include <map>

#include "common/base/time.hpp"
#include "common/plan/image_url.hpp"

namespace rh::client {
namespace {

using plan::Proof;

// Redfish's BootProgressTypes, in the order of a boot.
constexpr auto kBootStages = name_list(
    "None", "PrimaryProcessorInitializationStarted", "BusInitializationStarted",
    "MemoryInitializationStarted", "SecondaryProcessorInitializationStarted", "PCIResourceConfigStarted",
    "SystemHardwareInitializationComplete", "SetupEntered", "OSBootStarted", "OSRunning");
// Firmware orders the stages before this one as it likes.
constexpr std::ptrdiff_t kHardwareReady = 6;
constexpr int kLooksThatMeanGone = 2;  // in a row

bool says(const Text& value, std::string_view word) {
  return text::iequals(value.value_or(""), word);
}

bool is_later(const Text& after, const Text& before) {
  const auto first = parse_time(before.value_or(""));
  const auto second = parse_time(after.value_or(""));
  return first && second && second->time > first->time;
}

std::optional<std::ptrdiff_t> boot_stage(const Observation& seen) {
  const auto* found = std::ranges::find(kBootStages, seen.boot_progress.value_or(""));
  return found == kBootStages.end() ? std::nullopt : std::optional(found - kBootStages.begin());
}

// A boot that merely goes on is no restart: it must fall back, or reach a late stage a second time.
bool boot_began_again(const Observation& before, const Observation& after) {
  const auto from = boot_stage(before);
  const auto to = boot_stage(after);
  if (!from || !to || *from < kHardwareReady) return false;
  return *to < *from || (*to == *from && is_later(after.boot_progress_time, before.boot_progress_time));
}

// BMCs show an image with or without its server, login and query.
std::string file_name(std::string_view url) {
  url = url.substr(0, url.find('?'));
  return plan::unescaped(std::string(url.substr(url.rfind('/') + 1)));
}

bool boot_is_set(const plan::Operation& operation, const Observation& seen) {
  if (!says(seen.override_target, word_of(operation.action))) return false;
  // Over IPMI some BMCs read back the device alone.
  return !sets_boot_device(operation.action) || !seen.persistent ||
         (seen.persistent == operation.persistent && (!operation.mode || seen.boot_mode == operation.mode));
}

writes::Offer offer_for(const plan::Operation& operation) {
  return writes::offer_of(class_of(operation.action).value());
}

bool means_gone(ErrorKind kind) {
  return kind == ErrorKind::unreachable || kind == ErrorKind::timeout || kind == ErrorKind::unavailable ||
         kind == ErrorKind::tls;
}

std::map<std::string, std::vector<std::string>> versions_by_name(const readings::Firmware& found) {
  std::map<std::string, std::vector<std::string>> versions;
  for (const readings::FirmwareItem& item : found.firmware) {
    if (item.version) versions[item.name.value_or("")].push_back(*item.version);
  }
  for (auto& [name, list] : versions) std::ranges::sort(list);
  return versions;
}

}  // namespace

bool is_goal(const plan::Operation& operation, const Observation& seen) {
  switch (const Proof proof = spec_of(operation.action).proof) {
    case Proof::state_on:
    case Proof::state_off:
      return says(seen.*offer_for(operation).on_or_off, proof == Proof::state_on ? "On" : "Off");
    case Proof::boot_override:
      return boot_is_set(operation, seen);
    case Proof::empty_slot:
      return seen.inserted == false;
    case Proof::full_slot:
      return seen.inserted == true && seen.image && file_name(*seen.image) == file_name(operation.image);
    case Proof::none:
    case Proof::new_boot:
    case Proof::bmc_restart:
    case Proof::task:
      break;
  }
  return false;
}

bool contradicts(const plan::Operation& operation, const Observation& seen) {
  const Proof proof = spec_of(operation.action).proof;
  if (is_goal(operation, seen) || offer_for(operation).takes_time) return false;
  if (proof == Proof::state_on || proof == Proof::state_off)
    return (seen.*offer_for(operation).on_or_off).has_value();
  if (proof == Proof::empty_slot) return seen.inserted == true;
  if (proof == Proof::full_slot) return seen.inserted == false || seen.image;
  if (proof != Proof::boot_override || !seen.override_target) return false;
  plan::Operation as_far_as_shown = operation;
  if (!seen.boot_mode) as_far_as_shown.mode.reset();
  return !boot_is_set(as_far_as_shown, seen);
}

Evidence::Evidence(plan::Operation operation, const std::optional<Observation>& baseline)
    : operation_(std::move(operation)),
      has_baseline_(baseline),
      baseline_(baseline.value_or(Observation{})),
      progress_(baseline_),
      went_down_(says(baseline_.power_state, "Off")) {}

std::optional<std::string> Evidence::take(const Result<Observation>& observation) {
  const Proof proof = spec_of(operation_.action).proof;
  if (!observation) {
    // A BMC that was already out of reach proves nothing by staying so, nor does one that is busy once.
    failed_looks_ = means_gone(observation.error().kind) ? failed_looks_ + 1 : failed_looks_;
    if (proof == Proof::bmc_restart && has_baseline_ && failed_looks_ >= kLooksThatMeanGone)
      went_down_ = true;
    return std::nullopt;
  }
  failed_looks_ = 0;
  const Observation& seen = *observation;
  if (proof == Proof::bmc_restart) return bmc_restarted(seen);
  if (proof == Proof::new_boot) return host_restarted(seen);
  const bool filled_with_unnamed_image = proof == Proof::full_slot && baseline_.inserted == false &&
                                         seen.inserted == true && seen.image.value_or("").empty();
  if (filled_with_unnamed_image || is_goal(operation_, seen)) return offer_for(operation_).describe(seen);
  return std::nullopt;
}

std::optional<std::string> Evidence::host_restarted(const Observation& seen) {
  const Text& power = seen.power_state;
  // PoweringOff is only an intention: a host may ignore it and read On again.
  went_down_ =
      went_down_ || says(power, "Off") || (says(power, "PoweringOn") && says(baseline_.power_state, "On"));
  booted_again_ = booted_again_ || boot_began_again(progress_, seen);
  if (boot_stage(seen)) progress_ = seen;
  if (!says(power, "On")) return std::nullopt;
  if (went_down_) return "the host was off and is On again";
  if (is_later(seen.last_reset_time, baseline_.last_reset_time))
    return "the host was reset at " + seen.last_reset_time.value_or("");
  if (booted_again_) return "the host began a new boot";
  return std::nullopt;
}

std::optional<std::string> Evidence::bmc_restarted(const Observation& seen) const {
  const Text& before = baseline_.last_reset_time;
  if (is_later(seen.last_reset_time, before))
    return "the BMC was reset at " + seen.last_reset_time.value_or("");
  if (went_down_) return "the BMC was gone and is back";
  return std::nullopt;
}

std::vector<std::string> version_changes(const readings::Firmware& before, const readings::Firmware& after) {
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
