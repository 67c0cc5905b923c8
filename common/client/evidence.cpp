#include "common/client/evidence.hpp"

#include <algorithm>
#include <map>

namespace rh::client {
namespace {

using plan::Proof;
using readings::BootProgress;
using readings::BootStage;

constexpr int kLooksThatMeanGone = 2;  // in a row

bool is_later(std::optional<Time> after, std::optional<Time> before) {
  return before && after > before;
}

// A boot that merely goes on is no restart: it must fall back, or reach a late stage a second time.
bool boot_began_again(const Observation& before, const Observation& after) {
  if (!after.boot_progress || before.boot_progress < BootProgress::SystemHardwareInitializationComplete)
    return false;
  // Leaving the set-up screen can lead back to the end of the POST, in the same boot.
  if (before.boot_progress == BootProgress::SetupEntered &&
      stage_of(after.boot_progress) == BootStage::post_done)
    return false;
  return after.boot_progress < before.boot_progress ||
         (after.boot_progress == before.boot_progress &&
          is_later(after.boot_progress_time, before.boot_progress_time));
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

Evidence::Evidence(plan::Operation operation, const std::optional<Observation>& baseline, Until until)
    : operation_(std::move(operation)),
      until_(until),
      has_baseline_(baseline),
      baseline_(baseline.value_or(Observation{})),
      progress_(baseline_),
      went_down_(baseline_.power_state == "Off") {}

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
  Observation seen = *observation;
  // A BMC that has lost track of a running host for a moment shows no progress, too.
  const bool is_blank = seen.power_state == "On" && seen.boot_progress == BootProgress::None;
  blank_looks_ = is_blank ? blank_looks_ + 1 : 0;
  if (is_blank && blank_looks_ < kLooksThatMeanGone) seen.boot_progress.reset();
  if (proof == Proof::bmc_restart) return bmc_restarted(seen);
  if (until_ == Until::booted) return host_booted(seen);
  if (proof == Proof::new_boot) return host_restarted(seen);
  if (is_goal(operation_, seen) || (baseline_.inserted == false && holds_unnamed_image(operation_, seen)))
    return writes::offer_for(operation_).describe(seen);
  return std::nullopt;
}

std::optional<std::string> Evidence::host_restarted(const Observation& seen) {
  const Text& power = seen.power_state;
  // PoweringOff is only an intention: a host may ignore it and read On again.
  went_down_ = went_down_ || power == "Off" || (power == "PoweringOn" && baseline_.power_state == "On");
  booted_again_ = booted_again_ || boot_began_again(progress_, seen);
  if (seen.boot_progress) progress_ = seen;
  if (power != "On") return std::nullopt;
  if (went_down_) return "the host was off and is On again";
  if (is_later(seen.last_reset, baseline_.last_reset))
    return "the host was reset at " + format_time(seen.last_reset.value());
  if (booted_again_) return "the host began a new boot";
  return std::nullopt;
}

// A BMC can go on showing the last boot's stage for a while, so the stage counts only once it has moved.
std::optional<std::string> Evidence::host_booted(const Observation& seen) {
  const bool was_on = baseline_.power_state == "On";
  const Observation before = progress_;
  // `on` starts a new boot only in a host that is off. One that is on already is in the boot that is meant.
  const bool same_boot = operation_.action == plan::Action::on && was_on;
  const bool is_on =
      host_restarted(seen) || (seen.power_state == "On" && operation_.action == plan::Action::on);
  const bool moved = seen.boot_progress && (seen.boot_progress != before.boot_progress ||
                                            is_later(seen.boot_progress_time, before.boot_progress_time));
  stage_is_new_ = stage_is_new_ || same_boot || (is_on && moved);
  const bool shows_os = was_on && stage_of(baseline_.boot_progress) == BootStage::os_running;
  const std::optional<BootStage> stage = stage_of(seen.boot_progress);
  if (!is_on || !stage_is_new_ || stage < (shows_os ? BootStage::os_running : BootStage::post_done))
    return std::nullopt;
  return fmt::format("{}, and its boot stage is {}",
                     same_boot ? "the host was on already" : "the host has booted", name_of(stage.value()));
}

std::optional<std::string> Evidence::bmc_restarted(const Observation& seen) const {
  if (is_later(seen.last_reset, baseline_.last_reset))
    return "the BMC was reset at " + format_time(seen.last_reset.value());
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
