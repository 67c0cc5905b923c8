#include "rh-read/summary.hpp"

#include <algorithm>
#include <set>

namespace rh::reader {
namespace {

using readings::Sensor;
using readings::SensorKind;
using Some = std::vector<Sensor*>;

// IPMI has nothing but names, and some BMCs call every Redfish temperature an Intake.
class SensorName {
 public:
  explicit SensorName(const Sensor& sensor) : name_(text::lower(sensor.name)) {
    std::string letters = text::replace_all(name_, "p/s", "ps");
    std::ranges::replace_if(
        letters, [](char one) { return one < 'a' || one > 'z'; }, ' ');
    for (std::string& word : text::split(letters, ' ')) words_.insert(std::move(word));
  }

  [[nodiscard]] bool holds(std::initializer_list<std::string_view> parts) const {
    return std::ranges::any_of(parts,
                               [&](std::string_view part) { return name_.find(part) != std::string::npos; });
  }
  [[nodiscard]] bool has(std::initializer_list<const char*> words) const {
    return std::ranges::any_of(words, [&](const char* word) { return words_.contains(word); });
  }
  [[nodiscard]] bool is_of_supply() const { return has({"ps"}) || holds({"psu", "supply"}); }
  [[nodiscard]] bool is_of_a_part() const {
    return is_of_supply() || has({"vr", "nic", "ocp", "pdb", "pch"}) ||
           holds({"cpu", "gpu", "proc", "mem", "dimm", "fan", "pci", "hdd", "ssd", "nvme", "disk", "drive",
                  "storage", "riser", "module", "hgx", "fpga", "card"});
  }
  [[nodiscard]] bool is_present_value() const {
    return !has({"cap", "max", "min", "avg"}) && !holds({"limit", "peak", "average", "maximum", "minimum",
                                                         "capacity", "budget", "margin", "headroom"});
  }

 private:
  std::string name_;
  std::set<std::string> words_;
};

// A BMC that runs draws something, so 0 W is a sensor that does not measure.
bool has_watts(const Sensor& sensor) {
  return sensor.unit == "W" && sensor.reading > 0;
}

// How surely a sensor is what is sought; 0 for not at all.
int as_whole_draw(const Sensor& sensor) {
  if (sensor.kind != SensorKind::power || !has_watts(sensor)) return 0;
  const SensorName name(sensor);
  if (name.is_of_a_part() || !name.is_present_value()) return 0;
  if (sensor.is_whole_draw) return 3;
  if (!name.holds({"total", "consum"}) &&
      !name.has({"system", "sys", "server", "chassis", "node", "platform", "dcmi"}))
    return 0;
  return name.has({"out", "output"}) ? 1 : 2;
}

int as_inlet(const Sensor& sensor) {
  if (sensor.kind != SensorKind::temperature || sensor.unit != "C" || sensor.reading.value_or(0) == 0)
    return 0;
  const SensorName name(sensor);
  const bool is_inside = name.has({"board"}) && !name.has({"system"});
  if (name.is_of_a_part() || is_inside || !name.is_present_value() ||
      name.holds({"liquid", "coolant", "water", "exhaust", "outlet", "rear"}))
    return 0;
  if (name.holds({"inlet", "intake"})) return 3;
  if (name.holds({"ambient"})) return 2;
  return name.has({"front", "fp"}) ? 1 : 0;
}

// Of equally sure ones the highest: the chassis that holds the others, or the warmest air.
Sensor* surest(const Some& sensors, int (*rank)(const Sensor&)) {
  const auto best = std::ranges::max_element(
      sensors, {}, [&](const Sensor* one) { return std::pair(rank(*one), one->reading); });
  return best != sensors.end() && rank(**best) > 0 ? *best : nullptr;
}

// One reading for each supply, all of one kind, or none.
Some supplies_in(const Some& sensors) {
  Some supplies;
  Some inputs;
  for (Sensor* sensor : sensors) {
    if (sensor->state == "Absent") continue;
    const SensorName name(*sensor);
    if (sensor->kind == SensorKind::psu && sensor->unit == "W") supplies.push_back(sensor);
    if (sensor->kind == SensorKind::power && name.is_of_supply() && name.is_present_value() &&
        name.has({"in", "input", "pin"}))
      inputs.push_back(sensor);
  }
  for (const Some& some : {supplies, inputs}) {
    const bool is_whole =
        std::ranges::all_of(some, [](const Sensor* one) { return one->reading.has_value(); });
    // Several chassis may list the same supplies.
    const bool is_one_list =
        std::ranges::all_of(some, [&](const Sensor* one) { return one->chassis == some.front()->chassis; });
    if (is_whole && is_one_list &&
        std::ranges::any_of(some, [](const Sensor* one) { return has_watts(*one); }))
      return some;
  }
  return {};
}

Some draw_in(const Some& sensors, bool is_all_read) {
  if (Sensor* whole = surest(sensors, as_whole_draw)) return {whole};
  const auto is_supply = [](const Sensor* one) {
    return one->kind == SensorKind::psu || SensorName(*one).is_of_supply();
  };
  Some of_supplies;
  std::ranges::copy_if(sensors, std::back_inserter(of_supplies), is_supply);
  return is_all_read ? supplies_in(of_supplies) : Some();
}

// A sum that lacks one of the chassis would pass for the whole.
Some draw_of_peers(const Some& sensors, const readings::Words& peers, bool is_all_read) {
  Some all;
  for (const std::string& chassis : peers) {
    Some own;
    std::ranges::copy_if(sensors, std::back_inserter(own),
                         [&](const Sensor* one) { return one->chassis == chassis; });
    const Some draw = draw_in(own, is_all_read);
    if (draw.empty()) return {};
    all.insert(all.end(), draw.begin(), draw.end());
  }
  return all;
}

}  // namespace

void summarise(readings::Sensors& found) {
  Some all;
  for (Sensor& sensor : found.sensors) all.push_back(&sensor);
  Some draw;
  if (found.peer_chassis.empty()) {
    draw = draw_in(all, found.notes.empty());
  } else if (!found.may_lack_a_peer) {
    draw = draw_of_peers(all, found.peer_chassis, found.notes.empty());
  }
  for (Sensor* sensor : draw) {
    found.watts = found.watts.value_or(0) + sensor->reading.value_or(0);
    sensor->in_summary = true;
  }
  if (Sensor* inlet = surest(all, as_inlet)) {
    found.inlet_celsius = inlet->reading;
    inlet->in_summary = true;
  }
}

}  // namespace rh::reader
