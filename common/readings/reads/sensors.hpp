#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

BOOST_DEFINE_ENUM_CLASS(SensorKind, temperature, fan, voltage, psu, power, current, other)

struct Sensor {
  std::string name;
  SensorKind kind = SensorKind::other;
  Number reading;
  Text unit;  // C, %, RPM, V, A or W where one of them fits
  Health health = Health::unknown;
  Text state;  // Enabled, Absent, Disabled…
  Number upper_critical, lower_critical;
  Text chassis;         // tells apart sensors of one name
  Sparse<Text> detail;  // why it is not OK, or what a sensor with no number says
  Sparse<Text> label;   // tells apart sensors of one name in one chassis
  Sparse<bool> in_summary;
  bool is_whole_draw = false;  // by the BMC's word, the power of all its chassis. Not in the JSON
};
BOOST_DESCRIBE_STRUCT(Sensor, (),
                      (name, kind, reading, unit, health, state, upper_critical, lower_critical, chassis,
                       detail, label, in_summary))

struct Sensors {
  static constexpr std::string_view kName = "sensors";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  struct Filters {
    static constexpr bool kOnlyHide = true;  // so callers with different ones share a read
    std::optional<SensorKind> kind;
    bool problems = false;
    bool summary = false;
  };

  std::vector<Sensor> sensors;
  Notes notes;
  Number watts, inlet_celsius;  // of the whole machine
  // On a BMC of several hosts, the chassis whose watts add up to this target's. Not in the JSON.
  Words peer_chassis;
  bool may_lack_a_peer = false;

  void keep(const Filters& filters) {
    std::erase_if(sensors, [&](const Sensor& one) {
      return (filters.kind && one.kind != filters.kind) || (filters.problems && !is_alarm(one.health)) ||
             (filters.summary && !one.in_summary);
    });
  }
};
BOOST_DESCRIBE_STRUCT(Sensors, (), (sensors, watts, inlet_celsius, notes))
RH_FIELDS(Sensors::Filters, kind, problems, summary)

struct SummaryRow {
  Number watts, inlet_celsius;
  std::string from;  // the sensors' names
};
RH_FIELDS(SummaryRow, watts, inlet_celsius, from)

inline SummaryRow summary_row(const Sensors& found) {
  Words names;
  for (const Sensor& one : found.sensors) names.push_back(one.name);
  return {found.watts, found.inlet_celsius, text::join(names)};
}

inline std::string total_watts(const std::vector<Outcome>& outcomes) {
  double sum = 0;
  std::size_t known = 0;
  for (const Outcome& outcome : outcomes) {
    const Number watts = (*outcome.data)[json::key<&Sensors::watts>].number();
    sum += watts.value_or(0);
    known += watts ? 1U : 0U;
  }
  if (known == 0) return "no total, as no machine gives its watts";
  const std::string total =
      fmt::format("{:.0f} W in all, from {} of {} machines", sum, known, outcomes.size());
  return known == outcomes.size() ? total : fmt::format("{}; it lacks {}", total, outcomes.size() - known);
}

template <Number Sensor::*Field>
ColumnOf<Sensor> with_unit(std::string title) {
  return column<Field>(std::move(title),
                       [](const Sensor& one) { return measure(one.*Field, one.unit.value_or("")); });
}

inline void add_metrics(Metrics& out, const Sensors& found) {
  static const std::map<Text, std::string> kUnits{{"C", "celsius"}, {"%", "ratio"},   {"RPM", "rpm"},
                                                  {"V", "volts"},   {"A", "amperes"}, {"W", "watts"}};
  out.add("machine_watts", "What the whole machine draws.", {}, found.watts);
  out.add("machine_inlet_celsius", "The temperature of the air that enters the machine.", {},
          found.inlet_celsius);
  for (const Sensor& one : found.sensors) {
    const Labels own = out.part(labels<&Sensor::chassis, &Sensor::kind, &Sensor::name>(one));
    out.add_health("sensor", own, one.health);
    if (!kUnits.contains(one.unit)) continue;
    const std::string& unit = kUnits.at(one.unit);
    const double divisor = one.unit == "%" ? 100 : 1;
    out.add("sensor_" + unit, "A sensor's reading.", own, one.reading, divisor);
    for (const auto& [side, limit] : {std::pair("lower", one.lower_critical), {"upper", one.upper_critical}})
      out.add(fmt::format("sensor_{}_critical_{}", side, unit), "A sensor's critical threshold.", own, limit,
              divisor);
  }
}

inline void declare(Declaration<Sensors>& read) {
  const auto state = [](const Sensor& one) {
    return Cell{one.detail.value_or(one.state == "Enabled" ? "" : one.state.value_or(""))};
  };
  const auto name = [](const Sensor& one) {
    if (!one.label) return Cell{one.name};
    return Cell{one.label->starts_with(one.name) ? *one.label : fmt::format("{} ({})", one.name, *one.label)};
  };
  read.place = 60;
  read.summary = "Show temperatures, fans, voltages and power";
  read.examples = {"sensors db-01 --kind fan", "sensors tag:rack7 --summary", "sensors --format prometheus"};
  read.tool = {"get_sensors", "Sensors",
               "Temperatures, fans, voltages, supplies and power draw, with critical thresholds. A machine "
               "can have hundreds, so narrow it."};
  read.filters = {filter<&Sensors::Filters::kind>("show only this kind", "Only sensors of this kind."),
                  only_problems<&Sensors::Filters::problems>(),
                  filter<&Sensors::Filters::summary>("show only each machine's watts and inlet temperature",
                                                     "Only watts and inlet temperature, with a total.")};
  read.object_when_alone = true;
  using R = SummaryRow;
  read.rows<R>(
      summary_row, {.dropped_if_narrow = {"FROM"}},
      {column<&R::watts>("POWER", [](const R& row) { return measure(row.watts, "W"); }),
       column<&R::inlet_celsius>("INLET", [](const R& row) { return measure(row.inlet_celsius, "C"); }),
       column<&R::from>("FROM")});
  read.layout.total = total_watts;
  read.summary_layout = read.layout;
  // clang-format off
  const std::vector columns{
      column<&Sensor::name>("SENSOR", name), column<&Sensor::kind>("KIND"), with_unit<&Sensor::reading>("READING"),
      column<&Sensor::unit>(), column<&Sensor::health>("HEALTH"), with_unit<&Sensor::lower_critical>("LOW"),
      with_unit<&Sensor::upper_critical>("HIGH"), column<&Sensor::state>("STATE", state),
      column<&Sensor::chassis>(), column<&Sensor::detail>(), column<&Sensor::label>().added()};
  // clang-format on
  read.rows<Sensor>(&Sensors::sensors,
                    {.when_empty = "no sensors to show", .dropped_if_narrow = {"KIND", "LOW"}}, columns,
                    [](const Sensor& one) { return one.health; });
}

}  // namespace rh::readings
