#include <algorithm>

#include "rh-read/redfish/environment.hpp"
#include "rh-read/redfish/findings.hpp"
#include "rh-read/redfish/logs.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/storage.hpp"

namespace rh::redfish {
namespace {

using readings::SensorKind;

HealthPart part_of(SensorKind kind) {
  switch (kind) {
    case SensorKind::temperature:
      return HealthPart::temperatures;
    case SensorKind::fan:
      return HealthPart::fans;
    case SensorKind::voltage:
      return HealthPart::voltages;
    case SensorKind::other:
      return HealthPart::chassis;
    default:
      return HealthPart::power;
  }
}

HealthPart part_of_fault(const std::string& subject) {
  if (mentions_any(subject, {"storage", "disk", "drive", "raid"})) return HealthPart::storage;
  if (mentions_any(subject, {"intrusion", "chassis"})) return HealthPart::chassis;
  if (mentions_any(subject, {"power", "psu"})) return HealthPart::power;
  if (mentions_any(subject, {"fan", "cooling"})) return HealthPart::fans;
  if (mentions_any(subject, {"temp"})) return HealthPart::temperatures;
  if (mentions_any(subject, {"volt"})) return HealthPart::voltages;
  if (mentions_any(subject, {"memory", "dimm"})) return HealthPart::memory;
  return mentions_any(subject, {"cpu", "processor"}) ? HealthPart::processors : HealthPart::faults;
}

class Examination {
 public:
  explicit Examination(ResourceTree& tree)
      : tree_(tree),
        chassis_(chassis_of(tree)),
        systems_(systems_of(tree)),
        hosts_(hosts_in(systems_, tree.target())),
        findings_(tree.target()) {}

  readings::HealthReport run() && {
    if (systems_.members.empty() && !chassis_.pending && chassis_.members.empty()) systems_.need();
    findings_.unread({HealthPart::system, HealthPart::storage, HealthPart::processors, HealthPart::memory,
                      HealthPart::faults},
                     "System", systems_);
    if (systems_.members.empty() && systems_.gaps.empty())
      findings_.unread({HealthPart::system}, "System", "the BMC lists none");
    findings_.unread({HealthPart::chassis, HealthPart::fans, HealthPart::temperatures, HealthPart::voltages,
                      HealthPart::power, HealthPart::leaks},
                     "Chassis", chassis_);
    if (chassis_.members.empty() && chassis_.gaps.empty())
      report_.notes.emplace_back("the BMC lists no chassis, and so no fans, temperatures or supplies");
    check_storage();
    if (!hosts_.empty()) check_faults(hosts_.front());
    for (const Resource& system : systems_.members) check_system(system);
    for (const Resource& chassis : chassis_.members) check_chassis(chassis);
    if (!findings_.heard_any_health() && systems_.gaps.empty())
      findings_.unread({HealthPart::system}, "Health", "the BMC gives none for any part");
    if (hosts_.size() == 1) report_.power_state = power_state_of(*hosts_.front());
    report_.problems = std::move(findings_).conclude();
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool is_sole_host(const Resource& system) const {
    return hosts_.size() == 1 && hosts_.front().path == system.path;
  }

  [[nodiscard]] bool holds_sole_host(const Resource& chassis) const {
    return hosts_.size() == 1 && (chassis_.members.size() == 1 || belongs_to(tree_, chassis, hosts_.front()));
  }

  // Says where a part is, unless it is in the one place where the reader would look for it.
  static std::string placed(const std::string& name, const Resource& holder, bool is_obvious) {
    return is_obvious ? name : fmt::format("{} ({})", name, holder.id());
  }

  void check_system(const Resource& system) {
    findings_.whole(HealthPart::system, systems_.members.size() == 1 ? "System" : "System " + system.id(),
                    system, is_sole_host(system));
    const Value& processors = system["ProcessorSummary"];
    const Value& memory = system["MemorySummary"];
    check_modules(system, HealthPart::processors, "Processors", processors,
                  number_of(processors["Count"]) == 0);
    check_modules(system, HealthPart::memory, "Memory", memory,
                  number_of(memory["TotalSystemMemoryGiB"]) == 0);
    if (const auto summarise = profile_of(tree_).health) summarise(system, findings_);
  }

  // Each module is read unless the roll-up vouches for them, or the BMC counts none.
  void check_modules(const Resource& system, HealthPart part, const std::string& key, const Value& summary,
                     bool none) {
    const Health rollup = health_of(summary);
    const std::string name = placed(key, system, is_sole_host(system));
    findings_.summary(part, name, rollup);
    if (rollup == Health::ok || (rollup == Health::unknown && none && !is_alarm(health_of(*system)))) return;
    const Listing modules = tree_.members(system[key], {"Status"});
    findings_.unread({part}, name, modules);
    for (const Resource& module : modules.members) {
      const std::string id = module.id();
      const std::string own =
          first_of(identity_of(module["DeviceLocator"]), identity_of(module["Socket"])).value_or(id);
      const bool named = mentions_any(own, {"cpu", "gpu", "proc", "dimm", "mem"});
      const std::string label =
          named ? own : fmt::format("{} {}", part == HealthPart::memory ? "Memory" : "Processor", own);
      findings_.part(part, placed(label, system, is_sole_host(system)), module, system.path);
    }
  }

  void check_storage() {
    Disks disks = disks_of(tree_, systems_, chassis_);
    for (readings::Problem& part : disks.parts) findings_.part({std::move(part), ""});
    for (readings::Problem& rollup : disks.rollups)
      findings_.summary(rollup.part, std::move(rollup.component), rollup.health, rollup.detail);
    findings_.unread({HealthPart::storage}, "Storage", Listing{.gaps = disks.gaps});
  }

  void check_faults(const Resource& host) {
    const std::string_view id = profile_of(tree_).fault_log;
    if (id.empty()) return;
    const std::string entries = tree_.recall("faults", [&] {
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
      const Health severity = health_word(fault["Severity"]);
      findings_.part({{part_of_fault(subject.value_or("")), subject.value_or("Fault"),
                       severity == Health::unknown ? Health::warning : severity,
                       message_text(*fault).value_or("listed as a fault")},
                      ""});
    }
  }

  void check_chassis(const Resource& chassis) {
    if (is_absent(*chassis)) return;
    const bool main = holds_sole_host(chassis);
    const bool obvious = main || chassis_.members.size() == 1;
    findings_.whole(HealthPart::chassis, chassis_.members.size() == 1 ? "Chassis" : "Chassis " + chassis.id(),
                    chassis, main);
    check_intrusion(chassis, obvious);

    const Environment found =
        environment_of(tree_, chassis, is_powered(chassis, systems_, hosts_), Purpose::health);
    for (const Probe& probe : found.probes) check_probe(probe, chassis, obvious);
    for (const Resource& detector : found.leak_detectors) {
      if (is_absent(*detector)) continue;
      const Health wet = health_word(detector["DetectorState"]);
      const Health health = is_alarm(wet) ? worst(wet, health_of(*detector)) : health_of(*detector);
      findings_.part({{HealthPart::leaks, detector.name(), health,
                       is_alarm(wet) ? "leak detected" : cause_in(*detector)},
                      chassis.path});
    }
    for (const Environment::Group& group : found.groups) {
      if (is_absent(*group.body) || is_word((*group.body)["Status"]["State"], "Disabled")) continue;
      findings_.summary(
          group.part, placed(group.name, chassis, obvious), health_of(*group.body),
          conditions_of(*group.body).value_or(group.is_redundancy ? "redundancy is degraded or lost" : ""));
    }
    for (const Environment::Gap& gap : found.gaps)
      findings_.unread(gap.parts, placed(gap.what, chassis, obvious), gap.why);
  }

  // The sensor stays set after every repair, and on boards with no switch, so by itself it is only a note.
  void check_intrusion(const Resource& chassis, bool obvious) {
    const std::string state = chassis["PhysicalSecurity"]["IntrusionSensor"].text_or();
    if (!is_any_of(state, {"HardwareIntrusion", "TamperingDetected"})) return;
    const readings::Problem opened{HealthPart::chassis, placed("Intrusion sensor", chassis, obvious),
                                   health_of(*chassis), "the chassis is open, or has been opened"};
    if (!is_alarm(opened.health)) report_.notes.push_back(opened.component + ": " + opened.detail);
    findings_.suspect({opened, chassis.path});
  }

  void check_probe(const Probe& probe, const Resource& chassis, bool obvious) {
    const readings::Sensor& sensor = probe.sensor;
    const bool removable =
        sensor.kind == SensorKind::psu || (sensor.kind == SensorKind::fan && is_alarm(probe.marked));
    if (probe.absent && !removable) return;
    Findings::Finding finding{
        {part_of(sensor.kind), placed(probe.label, chassis, obvious),
         probe.absent ? probe.marked : sensor.health, probe.absent ? "absent" : sensor.detail.value_or("")},
        chassis.path};
    probe.absent ? findings_.suspect(std::move(finding)) : findings_.part(std::move(finding));
  }

  ResourceTree& tree_;
  Listing chassis_;
  Listing systems_;
  std::vector<Resource> hosts_;
  Findings findings_;
  readings::HealthReport report_;
};

}  // namespace

readings::HealthReport read(ResourceTree& tree, const Query<readings::HealthReport>& /*query*/) {
  return Examination(tree).run();
}

}  // namespace rh::redfish
