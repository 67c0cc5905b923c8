#include "rh-read/redfish/environment.hpp"

#include <algorithm>
#include <unordered_map>

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {
namespace {

using MakeProbe = Probe (*)(const Value&, std::size_t, const Surroundings&);

class Survey {
 public:
  Survey(ResourceTree& tree, const Resource& chassis, bool powered, Purpose purpose)
      : tree_(tree), chassis_(chassis), around_{profile_of(tree), chassis.id(), powered}, purpose_(purpose) {}

  Environment take() && {
    const Resource thermal =
        open(chassis_["Thermal"], {HealthPart::temperatures, HealthPart::fans}, "Temperatures and fans");
    const Resource power = open(chassis_["Power"], {HealthPart::power, HealthPart::voltages}, "Power");
    const Listing sensors =
        tree_.members(chassis_["Sensors"], {purpose_ == Purpose::health ? "Reading|Status" : "Reading"});
    add_thermal(thermal);
    add_power(power);
    if (!thermal.pending)
      add_thermal_subsystem(!thermal["Fans"].items().empty(), !thermal && !sensors.linked);
    if (!power.pending && power["PowerSupplies"].items().empty()) add_power_subsystem();
    const HealthParts sensed{HealthPart::temperatures, HealthPart::fans, HealthPart::voltages,
                             HealthPart::power, HealthPart::chassis};
    if (!sensors.pending) add_sensors(listed(sensors, sensed, "Sensors"));
    tell_apart();
    return std::move(found_);
  }

 private:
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
    if (!items.is_array() && !items.is_null())
      found_.gaps.push_back(
          {{part}, std::string(key), fmt::format("{} does not give them as a list", resource.path)});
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

  void add_thermal_subsystem(bool have_fans, bool only_source) {
    const Value& link = chassis_["ThermalSubsystem"];
    if (have_fans) {
      if (purpose_ != Purpose::health) return;
      add_leaks(tree_.recall("leaks of " + chassis_.path, [&] {
        return open(link, {HealthPart::leaks}, "Leak detectors")["LeakDetection"]["@odata.id"].text_or();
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

  void add_power_subsystem() {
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
        readings::Sensor& kept = found_.probes[*twin].sensor;
        if (alarm && probe.sensor.health > kept.health && !found_.probes[*twin].absent) {
          kept.health = probe.sensor.health;
          kept.detail = probe.sensor.detail;
        }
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

}  // namespace

Environment environment_of(ResourceTree& tree, const Resource& chassis, bool powered, Purpose purpose) {
  return Survey(tree, chassis, powered, purpose).take();
}

bool is_powered(const Resource& chassis, const Listing& systems, const std::vector<Resource>& hosts) {
  if (hosts.empty() && !systems.gaps.empty()) return power_state_of(*chassis) == "On";
  const auto is_off = [](const Resource& one) { return power_state_of(*one).value_or("On") != "On"; };
  return !is_off(chassis) && std::ranges::none_of(hosts, is_off);
}

}  // namespace rh::redfish
