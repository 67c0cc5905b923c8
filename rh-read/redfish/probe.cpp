#include "rh-read/redfish/probe.hpp"

namespace rh::redfish {
namespace {

using readings::Number;
using readings::Sensor;
using readings::SensorKind;

struct Measure {
  SensorKind kind;
  Number reading;
  Text unit;
};

Text unit_of(const Value& word) {
  Text unit = text_of(word);
  if (!unit) return unit;
  if (is_any_of(*unit, {"Cel", "C", "Celsius", "degC", "degrees C"})) return "C";
  if (is_any_of(*unit, {"Percent", "%"})) return "%";
  if (is_any_of(*unit, {"RPM", "{rev}/min"})) return "RPM";
  if (is_any_of(*unit, {"V", "Volts"})) return "V";
  if (is_any_of(*unit, {"A", "Amps"})) return "A";
  return is_any_of(*unit, {"W", "Watts"}) ? "W" : unit;
}

// The unit decides: some BMCs call watts Current, and fans AirFlow.
Measure measure_of(const Resource& sensor) {
  struct Type {
    std::string_view word;
    const char* unit;
    SensorKind kind;
  };
  constexpr std::array kTypes{
      Type{"Temperature", "C", SensorKind::temperature}, Type{"Rotational", "RPM", SensorKind::fan},
      Type{"Voltage", "V", SensorKind::voltage}, Type{"Power", "W", SensorKind::power},
      Type{"Current", "A", SensorKind::current}};
  Measure measure{SensorKind::other, number_of(sensor["Reading"]), unit_of(sensor["ReadingUnits"])};
  for (const Type& type : kTypes) {
    if (measure.unit ? measure.unit != type.unit : !is_word(sensor["ReadingType"], type.word)) continue;
    measure.kind = type.kind;
    if (sensor["ReadingUnits"].is_null()) measure.unit = type.unit;  // the schema fixes it for each type
  }
  if (measure.unit == "%" &&
      (is_word(sensor["PhysicalContext"], "Fan") || mentions_any(sensor.name(), {"fan"})))
    measure.kind = SensorKind::fan;
  return measure;
}

Number threshold(const Value& item, std::string_view side, std::string_view new_level,
                 std::string_view old_level) {
  const Value& listed = item["Thresholds"];
  const Number limit = listed.is_object() ? number_of(listed[fmt::format("{}{}", side, new_level)]["Reading"])
                                          : number_of(item[fmt::format("{}Threshold{}", side, old_level)]);
  return limit == 0 && side == "Upper" ? std::nullopt : limit;  // 0 is how some BMCs write "none"
}

std::string amount(double number, const Text& unit) {
  return fmt::format("{:g}{}", number, unit ? " " + *unit : "");
}

Text crossed(const Sensor& sensor, Number upper, Number lower, std::string_view level) {
  if (!sensor.reading) return std::nullopt;
  const bool high = upper && *sensor.reading > *upper;
  const bool low = lower && *sensor.reading < *lower;
  if ((!high && !low) || (upper && lower && *lower >= *upper)) return std::nullopt;
  return fmt::format("{} is {} the {} limit of {}", amount(*sensor.reading, sensor.unit),
                     high ? "above" : "below", level, amount(high ? *upper : *lower, sensor.unit));
}

Text past_a_limit(const Value& item, const Sensor& sensor) {
  return first_of(crossed(sensor, sensor.upper_critical, sensor.lower_critical, "critical"),
                  crossed(sensor, threshold(item, "Upper", "Caution", "NonCritical"),
                          threshold(item, "Lower", "Caution", "NonCritical"), "warning"));
}

Text explain(const Value& item, const Sensor& sensor) {
  if (Text cause = first_of(conditions_of(item), past_a_limit(item, sensor))) return cause;
  if (sensor.state && !text::iequals(*sensor.state, "Enabled")) return "its state is " + *sensor.state;
  return sensor.reading
             ? fmt::format("reads {}; the BMC gives no cause", amount(*sensor.reading, sensor.unit))
             : "the BMC gives no cause";
}

Probe probe_from(const Value& item, const std::string& name, Measure measure, const Surroundings& around) {
  Probe probe{.sensor = {.name = name,
                         .kind = measure.kind,
                         .unit = std::move(measure.unit),
                         .state = state_of(item),
                         .chassis = around.chassis},
              .label = name,
              .absent = is_absent(item),
              .marked = health_of(item),
              .plate = {.bodies = {&item}, .replaceable = false}};
  if (probe.absent) return probe;
  Sensor& sensor = probe.sensor;
  sensor.health = probe.marked;
  sensor.upper_critical =
      first_of(threshold(item, "Upper", "Critical", "Critical"), threshold(item, "Upper", "Fatal", "Fatal"));
  sensor.lower_critical =
      first_of(threshold(item, "Lower", "Critical", "Critical"), threshold(item, "Lower", "Fatal", "Fatal"));
  const bool made_up = measure.kind == SensorKind::fan && measure.reading && *measure.reading < 0;
  // An offline sensor holds 0 as a filler, but a failed fan or supply really is at 0.
  const bool filler = measure.reading == 0 && text::icontains(sensor.state.value_or(""), "Offline") &&
                      (measure.kind == SensorKind::temperature || !is_alarm(sensor.health));
  if (!made_up && !filler && !is_word(item["Status"]["State"], "Disabled")) sensor.reading = measure.reading;
  if (made_up && !(around.powered && is_alarm(sensor.health))) sensor.health = Health::unknown;
  // Where the BMC passes no judgement its own limits do, but fans and rails rest while the host is off.
  if (sensor.health == Health::unknown && around.powered &&
      crossed(sensor, sensor.upper_critical, sensor.lower_critical, "critical")) {
    sensor.health = Health::critical;
  }
  if (is_alarm(sensor.health)) sensor.detail = explain(item, sensor);
  return probe;
}

std::string name_in(const Value& item, std::string_view kind, std::size_t number) {
  return first_of(identity_of(item["Name"]), identity_of(item["FanName"]), identity_of(item["DeviceName"]))
      .value_or(fmt::format("{} {}", kind, number));
}

Probe with_plate(Probe probe, const Value& item, PartKind kind) {
  probe.plate = piece_from({.path = path_in(item), .body = &item}, kind, {}, "");
  return probe;
}

HealthPart area_of(SensorKind kind) {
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

}  // namespace

Piece piece_of(const Probe& probe) {
  Piece piece = probe.plate;
  piece.area = area_of(probe.sensor.kind);
  // Unused ports and empty bays are often Absent and Critical. Only of a supply does that mean a loss.
  piece.absent = probe.absent && (probe.sensor.kind != SensorKind::psu || !is_alarm(probe.marked));
  piece.part.name = probe.label;
  piece.part.health = probe.absent ? probe.marked : probe.sensor.health;
  piece.detail = probe.absent ? "absent" : probe.sensor.detail.value_or("");
  return piece;
}

Probe temperature_from(const Value& item, std::size_t number, const Surroundings& around) {
  const Number reading = first_of(number_of(item["ReadingCelsius"]), number_of(item["CurrentReading"]),
                                  number_of(item["Reading"]));
  return probe_from(item, name_in(item, "Temperature", number), {SensorKind::temperature, reading, "C"},
                    around);
}

Probe voltage_from(const Value& item, std::size_t number, const Surroundings& around) {
  constexpr double kHighestRail = 1000;
  Probe probe = probe_from(item, name_in(item, "Voltage", number),
                           {SensorKind::voltage, number_of(item["ReadingVolts"]), "V"}, around);
  Sensor& sensor = probe.sensor;
  if (identity_of(item["Name"]) || !(sensor.reading > kHighestRail)) return probe;
  // iLO 6 adds nameless rows of raw counts, which say Warning well within their own limits.
  const bool warns_for_nothing =
      sensor.health == Health::warning && !conditions_of(item) && !past_a_limit(item, sensor);
  sensor.reading = sensor.upper_critical = sensor.lower_critical = std::nullopt;
  if (warns_for_nothing) sensor.health = Health::unknown;
  sensor.detail = is_alarm(sensor.health) ? Text(cause_in(item)) : Text();
  return probe;
}

Probe fan_from(const Value& item, std::size_t number, const Surroundings& around) {
  Measure measure{SensorKind::fan, first_of(number_of(item["Reading"]), number_of(item["CurrentReading"])),
                  first_of(unit_of(item["ReadingUnits"]), unit_of(item["Units"]))};
  const Number rpm = first_of(number_of(item["SpeedPercent"]["SpeedRPM"]), number_of(item["ReadingRPM"]));
  const Number percent = number_of(item["SpeedPercent"]["Reading"]);
  if (!measure.reading && (rpm || percent))
    measure = {SensorKind::fan, first_of(rpm, percent), rpm ? "RPM" : "%"};
  return with_plate(probe_from(item, name_in(item, "Fan", number), measure, around), item, PartKind::fan);
}

Probe supply_from(const Value& item, std::size_t number, const Surroundings& around) {
  const Number watts = first_of(number_of(item["PowerInputWatts"]), number_of(item["LastPowerOutputWatts"]),
                                number_of(item["PowerOutputWatts"]));
  Probe probe =
      with_plate(probe_from(item, name_in(item, "PSU", number), {SensorKind::psu, watts, "W"}, around), item,
                 PartKind::psu);
  const bool no_input = is_word(item["LineInputStatus"], "LossOfInput");
  if (no_input && !probe.absent) probe.sensor.health = worst(probe.sensor.health, Health::warning);
  if (is_alarm(probe.sensor.health) && !conditions_of(item)) {
    if (no_input || number_of(item["LineInputVoltage"]) == 0) probe.sensor.detail = "input lost";
    if (is_word(item["LineInputStatus"], "OutOfRange")) probe.sensor.detail = "input out of range";
  }
  if (around.profile.supply != nullptr) around.profile.supply(item, probe);
  return probe;
}

// Its Status is that of power capping, which some BMCs call Critical when it is merely off.
Probe consumption_from(const Value& item, std::size_t number, const Surroundings& around) {
  const std::string name =
      identity_of(item["Name"])
          .value_or(number == 1 ? "Power consumption" : fmt::format("Power consumption {}", number));
  Probe probe =
      probe_from(item, name, {SensorKind::power, number_of(item["PowerConsumedWatts"]), "W"}, around);
  probe.sensor.is_whole_draw =
      number == 1 && !mentions_any(item["PhysicalContext"].text_or(), {"CPU", "GPU", "Memory", "Subsystem"});
  if (is_word(item["Status"]["State"], "Disabled")) {
    probe.sensor.health = Health::unknown;
    probe.sensor.detail.reset();
  }
  return probe;
}

Probe sensor_from(const Resource& sensor, const Surroundings& around) {
  Probe probe = probe_from(*sensor, sensor.name(), measure_of(sensor), around);
  probe.plate.paths = {sensor.path};
  return probe;
}

}  // namespace rh::redfish
