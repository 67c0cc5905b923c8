#include "rh-read/redfish/environment.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {
namespace {

using readings::SensorKind;
using MakeProbe = Probe (*)(const Value&, std::size_t, const Surroundings&);

class Survey {
 public:
  Survey(ResourceTree& tree, const Resource& chassis, bool powered, Purpose purpose)
      : tree_(tree), chassis_(chassis), around_{profile_of(tree), chassis.id(), powered}, purpose_(purpose) {}

  Environment take() && {
    const Resource thermal = tree_.get(chassis_["Thermal"]);
    const Resource power = tree_.get(chassis_["Power"]);
    const Listing sensors = purpose_ == Purpose::parts
                                ? Listing{}
                                : tree_.members(chassis_["Sensors"],
                                                {purpose_ == Purpose::health ? "Reading|Status" : "Reading"});
    add_thermal(thermal);
    add_power(power);
    const std::size_t old_gaps = found_.gaps.size();
    if (!thermal.pending)
      add_thermal_subsystem(!thermal["Fans"].items().empty(), !thermal && !sensors.linked);
    if (!power.pending) add_power_subsystem(!power["PowerSupplies"].items().empty());
    const HealthParts sensed{HealthPart::temperatures, HealthPart::fans, HealthPart::voltages,
                             HealthPart::power, HealthPart::chassis};
    if (!sensors.pending) add_sensors(listed(sensors, sensed, "Sensors"));

    // The newer resources can stand in for an older one that fails, if all of them were read.
    const bool stands_in = found_.gaps.size() == old_gaps && (sensors.linked || purpose_ == Purpose::parts);
    const bool has_temperatures = has(SensorKind::temperature) || purpose_ == Purpose::parts;
    if (thermal || !stands_in || !has_part(PartKind::fan) || !has_temperatures)
      noted(thermal, {HealthPart::temperatures, HealthPart::fans}, "Temperatures and fans");
    if (power || !stands_in || !has_part(PartKind::psu))
      noted(power, {HealthPart::power, HealthPart::voltages}, "Power");
    tell_apart();
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool has(SensorKind kind) const {
    return std::ranges::any_of(found_.probes, [&](const Probe& probe) { return probe.sensor.kind == kind; });
  }

  [[nodiscard]] bool has_part(PartKind kind) const {
    return std::ranges::any_of(found_.probes,
                               [&](const Probe& probe) { return probe.plate.part.kind == kind; });
  }

  Resource noted(Resource resource, const HealthParts& parts, std::string_view what) {
    if (resource.error) found_.gaps.push_back({parts, std::string(what), resource.error->message()});
    return resource;
  }

  Resource open(const Value& link, const HealthParts& parts, std::string_view what,
                Expand expand = Expand::no) {
    return noted(tree_.get(link, expand), parts, what);
  }

  std::vector<Resource> listed(Listing listing, const HealthParts& parts, std::string_view what) {
    if (const Text gap = listing.gap()) found_.gaps.push_back({parts, std::string(what), *gap});
    return std::move(listing.members);
  }

  void add_items(const Resource& resource, std::string_view key, HealthPart part, MakeProbe make) {
    const Value& items = resource[key];
    if (items.is_object() && make == consumption_from) {  // Cisco gives the one item without its list
      found_.probes.push_back(make(items, 1, around_));
    } else if (!items.is_array() && !items.is_null()) {
      found_.gaps.push_back(
          {{part}, std::string(key), fmt::format("{} does not give them as a list", resource.path)});
    } else if (const auto counted = count_of(resource[fmt::format("{}@odata.count", key)]);
               around_.powered && counted > std::ssize(items.items())) {
      found_.gaps.push_back(
          {{part},
           std::string(key),
           fmt::format("{} lists {} of its {}", resource.path, items.items().size(), *counted)});
    }
    std::size_t number = 0;
    for (const Value& item : items.items()) {
      if (++number > limits::kMembers) {
        found_.gaps.push_back({{part}, std::string(key), fmt::format("there are over {}", limits::kMembers)});
        return;
      }
      if (item.is_object()) found_.probes.push_back(make(item, number, around_));
    }
  }

  void add_groups(const Resource& resource, std::string_view key, HealthPart part, std::string_view name) {
    for (const Value& group : resource[key].items())
      found_.groups.push_back({part, identity_of(group["Name"]).value_or(std::string(name)), &group, true});
  }

  void add_status(const Resource& resource, HealthPart part, std::string_view name) {
    if (resource) found_.groups.push_back({part, std::string(name), resource.body, false});
  }

  void add_thermal(const Resource& thermal) {
    add_items(thermal, "Temperatures", HealthPart::temperatures, temperature_from);
    add_items(thermal, "Fans", HealthPart::fans, fan_from);
    add_groups(thermal, "Redundancy", HealthPart::fans, "Fan redundancy");
    add_status(thermal, HealthPart::chassis, "Cooling");
  }

  void add_power(const Resource& power) {
    add_items(power, "Voltages", HealthPart::voltages, voltage_from);
    add_items(power, "PowerSupplies", HealthPart::power, supply_from);
    add_items(power, "PowerControl", HealthPart::power, consumption_from);
    add_groups(power, "Redundancy", HealthPart::power, "Power redundancy");
    add_status(power, HealthPart::power, "Power");
  }

  // Where the older resource lists the parts, the newer shows the same ones, but may know their serials.
  [[nodiscard]] bool wants_nameplates(SensorKind kind) const {
    return purpose_ == Purpose::parts ||
           (purpose_ == Purpose::health && std::ranges::any_of(found_.probes, [&](const Probe& probe) {
              return probe.sensor.kind == kind && is_alarm(probe.sensor.health);
            }));
  }

  void add_again(const Listing& listing, MakeProbe make) {
    const std::size_t older = found_.probes.size();
    std::size_t number = 0;
    std::unordered_multimap<std::string, std::size_t> by_word;
    for (std::size_t i = 0; i < older && !listing.members.empty(); ++i) {
      const Probe& old = found_.probes[i];
      if (!old.plate.replaceable) continue;
      by_word.emplace(old.label, i);
      if (old.plate.part.serial) by_word.emplace(*old.plate.part.serial, i);
    }
    for (const Resource& resource : listing.members) {
      Probe probe = make(*resource, ++number, around_);
      Probe* twin = nullptr;
      for (const Text& word : {probe.plate.part.serial, Text(probe.label), probe.plate.part.location}) {
        if (twin == nullptr && word && by_word.count(*word) == 1)
          twin = &found_.probes[by_word.find(*word)->second];
      }
      const Health health = piece_of(probe).part.health;
      if (twin != nullptr && twin->sensor.kind == probe.sensor.kind && !twin->absent && !probe.absent) {
        twin->plate.absorb(probe.plate);
        raise(*twin, probe);
      } else if (is_alarm(health) &&
                 std::ranges::none_of(std::span(found_.probes).first(older), [&](const Probe& old) {
                   return old.sensor.kind == probe.sensor.kind && piece_of(old).part.health >= health;
                 })) {
        found_.probes.push_back(std::move(probe));
      }
    }
  }

  static void raise(Probe& kept, const Probe& twin) {
    if (!is_alarm(twin.sensor.health) || twin.sensor.health <= kept.sensor.health || kept.absent) return;
    kept.sensor.health = twin.sensor.health;
    kept.sensor.detail = twin.sensor.detail;
  }

  void add_thermal_subsystem(bool have_fans, bool only_source) {
    const Value& link = chassis_["ThermalSubsystem"];
    if (have_fans) {
      if (wants_nameplates(SensorKind::fan))
        add_again(tree_.members(tree_.get(link, Expand::yes)["Fans"], {"Status"}), fan_from);
      if (purpose_ != Purpose::health) return;
      add_leaks(tree_.recall("leaks of " + chassis_.path, IfNone::remember, [&] {
        return open(link, {HealthPart::leaks}, "Leak detectors", Expand::yes)["LeakDetection"]["@odata.id"]
            .text_or();
      }));
      return;
    }
    const Resource subsystem = open(link, {HealthPart::fans, HealthPart::leaks}, "Cooling", Expand::yes);
    add_status(subsystem, HealthPart::chassis, "Cooling");
    add_groups(subsystem, "FanRedundancy", HealthPart::fans, "Fan redundancy");
    std::size_t number = 0;
    for (const Resource& fan :
         listed(tree_.members(subsystem["Fans"], {"Status"}), {HealthPart::fans}, "Fans")) {
      const Probe& probe = found_.probes.emplace_back(fan_from(*fan, ++number, around_));
      if (probe.sensor.reading)
        sources_[tree_.key(fan["SpeedPercent"]["DataSourceUri"])] = found_.probes.size() - 1;
    }
    if (purpose_ == Purpose::health) add_leaks(subsystem["LeakDetection"]);
    if (purpose_ == Purpose::readings && only_source) {
      add_items(open(subsystem["ThermalMetrics"], {HealthPart::temperatures}, "Temperatures"),
                "TemperatureReadingsCelsius", HealthPart::temperatures, temperature_from);
    }
  }

  void add_leaks(const Value& link) {
    const Resource detection =
        noted(tree_.follow(link, {"LeakDetectors"}), {HealthPart::leaks}, "Leak detectors");
    add_status(detection, HealthPart::leaks, "Leak detection");
    const Value& detectors =
        detection["LeakDetectors"].is_null() ? chassis_["LeakDetectors"] : detection["LeakDetectors"];
    found_.leak_detectors =
        listed(tree_.members(detectors, {"DetectorState"}), {HealthPart::leaks}, "Leak detectors");
  }

  void add_power_subsystem(bool have_supplies) {
    if (have_supplies) {
      if (!wants_nameplates(SensorKind::psu)) return;
      const Resource subsystem = tree_.get(chassis_["PowerSubsystem"], Expand::yes);
      add_again(tree_.members(subsystem["PowerSupplies"], {"Status"}), supply_from);
      return;
    }
    const Resource subsystem =
        open(chassis_["PowerSubsystem"], {HealthPart::power}, "Power supplies", Expand::yes);
    add_status(subsystem, HealthPart::power, "Power");
    add_groups(subsystem, "PowerSupplyRedundancy", HealthPart::power, "Power redundancy");
    std::size_t number = 0;
    for (const Resource& supply : listed(tree_.members(subsystem["PowerSupplies"], {"Status"}),
                                         {HealthPart::power}, "Power supplies")) {
      Probe probe = supply_from(*supply, ++number, around_);
      if (purpose_ == Purpose::readings && !probe.absent) {
        const Resource metrics = open(supply["Metrics"], {HealthPart::power}, "Power supplies");
        probe.sensor.reading =
            first_of(number_of(metrics["InputPowerWatts"]["Reading"]),
                     number_of(metrics["OutputPowerWatts"]["Reading"]), probe.sensor.reading);
      }
      found_.probes.push_back(std::move(probe));
    }
  }

  // Which earlier probe this sensor repeats. Some BMCs add the type to the name in the old resources.
  std::optional<std::size_t> twin_of(const Resource& resource, const readings::Sensor& sensor,
                                     const std::unordered_map<std::string, std::size_t>& by_name) const {
    if (const auto source = sources_.find(resource.path); source != sources_.end()) return source->second;
    const std::string typed = sensor.name + " " + resource["ReadingType"].text_or();
    for (const std::string& name :
         {sensor.name, typed, typed + " " + resource["PhysicalSubContext"].text_or()}) {
      const auto named = by_name.find(text::lower(name));
      if (named == by_name.end()) continue;
      const readings::Sensor& other = found_.probes[named->second].sensor;
      if (!sensor.unit || sensor.unit == other.unit || sensor.kind == other.kind) return named->second;
    }
    return std::nullopt;
  }

  void add_sensors(const std::vector<Resource>& sensors) {
    std::unordered_map<std::string, std::size_t> by_name;
    for (std::size_t i = 0; i < found_.probes.size(); ++i)
      by_name.emplace(text::lower(found_.probes[i].sensor.name), i);
    for (const Resource& resource : sensors) {
      Probe probe = sensor_from(resource, around_);
      const bool alarm = is_alarm(probe.sensor.health);
      if (const auto twin = twin_of(resource, probe.sensor, by_name)) {
        raise(found_.probes[*twin], probe);
        found_.probes[*twin].plate.paths.push_back(resource.path);
        continue;
      }
      // An empty unit marks a state flag, whose 0 is no measurement.
      const bool flag = resource["ReadingUnits"].text() == "" && probe.sensor.reading.value_or(0) == 0;
      if (flag) probe.sensor.reading.reset();
      if (!flag || alarm) found_.probes.push_back(std::move(probe));
    }
  }

  void tell_apart() {
    std::unordered_map<std::string, std::size_t> uses;
    const auto key = [](const Probe& probe) {
      return fmt::format("{} {}", name_of(probe.sensor.kind), probe.label);
    };
    for (const Probe& probe : found_.probes) ++uses[key(probe)];
    std::unordered_map<std::string, std::size_t> seen;
    for (Probe& probe : found_.probes) {
      if (const std::string name = key(probe); uses[name] > 1)
        probe.label += fmt::format(" #{}", ++seen[name]);
    }
  }

  ResourceTree& tree_;
  const Resource& chassis_;
  Surroundings around_;
  Purpose purpose_;
  Environment found_;
  std::unordered_map<std::string, std::size_t> sources_;  // a sensor's path, to the fan that quotes it
};

// False when the chassis or a host says that it is not on, or when the hosts are unread and the chassis does
// not say.
bool is_powered(const Machine& machine, const Resource& chassis) {
  if (machine.hosts.empty() && !machine.systems.gaps.empty()) return power_state_of(*chassis) == "On";
  const auto is_off = [](const Resource& one) { return power_state_of(*one).value_or("On") != "On"; };
  return !is_off(chassis) && std::ranges::none_of(machine.hosts, is_off);
}

}  // namespace

Environment environment_of(const Machine& machine, const Resource& chassis, Purpose purpose) {
  return Survey(machine.tree, chassis, is_powered(machine, chassis), purpose).take();
}

}  // namespace rh::redfish
