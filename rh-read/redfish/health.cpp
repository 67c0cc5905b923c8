#include <algorithm>

#include "rh-read/redfish/hardware.hpp"
#include "rh-read/redfish/logs.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {
namespace {

HealthParts also_rolled_up_by(const Environment::Group& group) {
  if (group.is_redundancy) return {};
  if (group.part == HealthPart::power) return {HealthPart::voltages, HealthPart::batteries};
  return group.part == HealthPart::chassis
             ? HealthParts{HealthPart::fans, HealthPart::temperatures, HealthPart::leaks}
             : HealthParts{};
}

class Examination {
 public:
  explicit Examination(ResourceTree& tree) : tree_(tree), machine_(tree), findings_(tree) {}

  readings::HealthReport run() && {
    if (systems_.members.empty() && !chassis_.pending && chassis_.members.empty()) systems_.need();
    findings_.unread({HealthPart::system, HealthPart::storage, HealthPart::processors, HealthPart::memory,
                      HealthPart::faults},
                     "System", systems_);
    if (systems_.members.empty() && systems_.gaps.empty())
      findings_.unread({{HealthPart::system}, "System", "the BMC lists none"});
    findings_.unread({HealthPart::chassis, HealthPart::fans, HealthPart::temperatures, HealthPart::voltages,
                      HealthPart::power, HealthPart::leaks},
                     "Chassis", chassis_);
    if (chassis_.members.empty() && chassis_.gaps.empty())
      report_.notes.emplace_back("the BMC lists no chassis, and so no fans, temperatures or supplies");
    check_hardware();
    if (!hosts_.empty()) check_faults(hosts_.front());
    for (const Resource& system : systems_.members) check_system(system);
    for (const Resource& chassis : chassis_.members) check_chassis(chassis);
    if (tree_.is_waiting()) not_yet();
    for (Piece& piece : std::move(sensed_).take()) findings_.part(std::move(piece));
    if (!findings_.heard_any_health() && systems_.gaps.empty())
      findings_.unread({{HealthPart::system}, "Health", "the BMC gives none for any part"});
    if (hosts_.size() == 1) report_.power_state = power_state_of(*hosts_.front());
    report_.problems = std::move(findings_).conclude();
    return std::move(report_);
  }

 private:
  void check_hardware() {
    Hardware hardware = Hardware(machine_, Purpose::health).read();
    for (Piece& piece : hardware.pieces) findings_.part(std::move(piece));
    for (Piece& rollup : hardware.rollups)
      findings_.summary(rollup.area, std::move(rollup.part.name), rollup.part.health, rollup.detail,
                        {.holder = rollup.paths.empty() ? "" : rollup.paths.front()});
    for (Gap& gap : hardware.gaps) findings_.unread(std::move(gap));
    std::ranges::move(hardware.notes, std::back_inserter(report_.notes));
  }

  void check_system(const Resource& system) {
    findings_.whole(HealthPart::system, systems_.members.size() == 1 ? "System" : "System " + system.id(),
                    system, machine_.is_sole_host(system));
    const Text place = machine_.place_of(system);
    findings_.summary(HealthPart::processors, placed("Processors", place),
                      health_of(system["ProcessorSummary"]), "", {.holder = system.path});
    findings_.summary(HealthPart::memory, placed("Memory", place), health_of(system["MemorySummary"]), "",
                      {.holder = system.path});
    if (const auto summarise = profile_of(tree_).health) summarise(system, findings_);
  }

  void check_faults(const Resource& host) {
    const std::string_view id = profile_of(tree_).fault_log;
    if (id.empty()) return;
    // Every BMC of this vendor has the log, so one that leaves it out may only be starting.
    const std::string entries = tree_.recall("faults", IfNone::look_again, [&] {
      const Logs logs = find_log(tree_, host, id);
      findings_.unread({HealthPart::faults}, "Fault list", logs.unread());
      return logs.found.empty() ? "" : logs.found.front().entries;
    });
    const Listing faults = tree_.members(entries, {"Message"});
    findings_.unread({HealthPart::faults}, "Fault list", faults);
    for (const Resource& fault : faults.members) {
      if (flag_of(fault["Resolved"]) == true) continue;
      Text subject = text_of(fault["SensorType"]);
      for (const auto& [vendor, extra] : fault["Oem"].members())
        subject = first_of(text_of(extra["SubSystem"]), subject);
      Fault listed = fault_from(*fault);
      const HealthPart area = part_mentioned_in(subject.value_or(""));
      if (area != HealthPart::faults) listed.about = area;
      findings_.fault(std::move(listed), area, subject.value_or("Fault"));
    }
  }

  void check_chassis(const Resource& chassis) {
    if (is_absent(*chassis)) return;
    const Text place = machine_.place_of(chassis);
    const auto here = [&](Piece piece) {
      piece.within = {chassis.path};
      piece.place = place;
      return piece;
    };
    findings_.whole(HealthPart::chassis, chassis_.members.size() == 1 ? "Chassis" : "Chassis " + chassis.id(),
                    chassis, machine_.holds_sole_host(chassis));
    check_intrusion(chassis, here({.part = {.name = "Intrusion sensor", .health = health_of(*chassis)},
                                   .area = HealthPart::chassis,
                                   .detail = "the chassis is open, or has been opened"}));

    const Environment found = environment_of(machine_, chassis, Purpose::health);
    std::vector<Piece> view;
    for (const Probe& probe : found.probes) {
      const Piece& piece = view.emplace_back(here(piece_of(probe)));
      const bool is_missed = probe.sensor.kind == readings::SensorKind::psu ||
                             (probe.sensor.kind == readings::SensorKind::fan && is_alarm(probe.marked));
      if (piece.absent && is_missed) findings_.suspect(piece);
    }
    for (const Resource& detector : found.leak_detectors) {
      Piece piece = here(piece_from(detector, PartKind::board, HealthPart::leaks, detector.name()));
      if (const Health wet = health_word(detector["DetectorState"]); is_alarm(wet)) {
        piece.part.health = worst(wet, piece.part.health);
        piece.detail = "leak detected";
      }
      view.push_back(std::move(piece));
    }
    sensed_.add_view(std::move(view));
    for (const Environment::Group& group : found.groups) {
      if (is_absent(*group.body) || is_word((*group.body)["Status"]["State"], "Disabled")) continue;
      findings_.summary(
          group.part, placed(group.name, place), health_of(*group.body),
          conditions_of(*group.body).value_or(group.is_redundancy ? "redundancy is degraded or lost" : ""),
          {also_rolled_up_by(group), chassis.path});
    }
    for (const Gap& gap : found.gaps) findings_.unread({gap.parts, placed(gap.what, place), gap.why});
  }

  // The sensor stays set after every repair, and on boards with no switch, so by itself it is only a note.
  void check_intrusion(const Resource& chassis, const Piece& opened) {
    const std::string state = chassis["PhysicalSecurity"]["IntrusionSensor"].text_or();
    if (!is_any_of(state, {"HardwareIntrusion", "TamperingDetected"})) return;
    if (!is_alarm(opened.part.health))
      report_.notes.push_back(placed(opened.part.name, opened.place) + ": " + opened.detail);
    findings_.suspect(opened);
  }

  ResourceTree& tree_;
  Machine machine_;
  const Listing& chassis_ = machine_.chassis;
  const Listing& systems_ = machine_.systems;
  const std::vector<Resource>& hosts_ = machine_.hosts;
  Pieces sensed_;  // several chassis may link to one supply or sensor
  Findings findings_;
  readings::HealthReport report_;
};

}  // namespace

readings::HealthReport read(ResourceTree& tree, const Query<readings::HealthReport>& /*query*/) {
  return Examination(tree).run();
}

}  // namespace rh::redfish
