#include "rh-read/ipmi/verdict.hpp"

#include "rh-read/ipmi/states.hpp"

namespace rh::reader::ipmi {
namespace {

using readings::Health;
using readings::SensorKind;
using rmcp::number_at;
using Sight = Measured::Sight;

constexpr Byte kUnavailable = 0x20, kScanning = 0x40;

// One SDR often serves several boards, and BMCs have many ways to say that this board lacks a sensor.
bool says_no_such_sensor(const Answer& reading) {
  return reading.says_no_such_thing() || reading.code == kNoResponse || reading.code == kNoDestination;
}

// A vendor's own states raise no alarm, so none is lost with them.
bool lacks_states(const SensorRecord& record, const Answer& reading) {
  return !reading.has(3) && record.readable_states != 0 && record.reading_type != kThresholdType &&
         record.reading_type <= kSensorSpecificType;
}

SensorKind kind_of(const SensorRecord& record) {
  if (record.unit() == "W") return SensorKind::power;
  if (record.unit() == "C" || record.sensor_type == kTemperature) return SensorKind::temperature;
  if (record.unit() == "V" || record.sensor_type == kVoltage) return SensorKind::voltage;
  if (record.unit() == "A" || record.sensor_type == kCurrent) return SensorKind::current;
  if (record.sensor_type == kFan) return SensorKind::fan;
  const bool supply = record.sensor_type == kPowerSupply || record.sensor_type == kPowerUnit;
  return supply ? SensorKind::psu : SensorKind::other;
}

HealthPart part_of(Byte sensor_type, SensorKind kind) {
  if (kind == SensorKind::temperature) return HealthPart::temperatures;
  if (kind == SensorKind::voltage) return HealthPart::voltages;
  if (kind == SensorKind::fan || sensor_type == kCooling) return HealthPart::fans;
  if (kind != SensorKind::other) return HealthPart::power;
  if (sensor_type == kProcessor) return HealthPart::processors;
  if (sensor_type == kMemory) return HealthPart::memory;
  if (sensor_type == kDriveSlot) return HealthPart::storage;
  return sensor_type == kIntrusion ? HealthPart::chassis : HealthPart::system;
}

// The limits that the reading is past, as status bits. Some BMCs never set their own. Since this overrules
// the BMC, it leaves out each limit that looks as if nobody had filled it in.
unsigned limits_passed(const SensorRecord& record, const Sample& sample) {
  if (!record.conversion || !record.conversion->rises_linearly()) return 0;
  const std::optional<double> reading = record.value_of(sample.reading.data[0]);
  std::optional<double> highest_lower;
  unsigned passed = 0;
  for (unsigned which = 0; which < Limits::kCount; ++which) {
    const std::optional<Byte> raw = sample.limits.raw.at(which);
    if (!raw || raw == 0x00 || raw == 0xFF) continue;
    const std::optional<double> limit = record.value_of(raw);
    const bool upper = which >= Limits::kUpperWarning;
    if (upper && limit <= highest_lower) return 0;  // they contradict each other
    if (!upper) highest_lower = std::max(highest_lower, limit);
    if (upper ? reading > limit : reading < limit && !sample.at_rest) passed |= 1U << which;
  }
  return passed;
}

// For a BMC that sends no status at all.
unsigned critical_limits_reached(const readings::Sensor& sensor) {
  unsigned reached = 0;
  if (sensor.reading && sensor.lower_critical && sensor.reading <= sensor.lower_critical)
    reached |= 1U << Limits::kLowerCritical;
  if (sensor.reading && sensor.upper_critical && sensor.reading >= sensor.upper_critical)
    reached |= 1U << Limits::kUpperCritical;
  return reached;
}

void judge_thresholds(const SensorRecord& record, const Sample& sample, Measured& out) {
  readings::Sensor& sensor = out.sensor;
  const bool has_status = sample.reading.has(3);
  unsigned crossed = has_status ? sample.reading.data[2] & (Limits::kLowerBits | Limits::kUpperBits)
                                : critical_limits_reached(sensor);
  const unsigned passed = limits_passed(record, sample);
  if (!sample.lapse) {
    crossed |= passed;
  } else if (crossed == 0 && passed != 0) {  // someone may have moved that limit
    out.sight = Sight::failed;
    sensor.detail =
        "past a limit in its record, and its present limits are unknown: " + sample.lapse->message();
    return;
  }
  if (has_status) sensor.health = Health::ok;
  for (const unsigned limit : {0U, 3U, 1U, 4U, 2U, 5U}) {  // the gravest last
    if ((crossed >> limit & 1) == 0) continue;
    const bool upper = limit >= Limits::kUpperWarning;
    const Meaning meaning = meaning_of({.reading_type = kThresholdType}, 2 * limit + (upper ? 1 : 0));
    sensor.health = meaning.health;
    sensor.detail = meaning.text;
    out.fault = upper ? "high" : "low";
  }
}

void judge_states(const SensorRecord& record, const Sample& sample, Measured& out) {
  if (!sample.reading.has(3) || record.readable_states == 0) return;
  readings::Sensor& sensor = out.sensor;
  const std::uint32_t states = number_at(sample.reading.data, 2, 2) & record.readable_states;
  const bool vendors_own = record.reading_type > kSensorSpecificType || record.sensor_type >= 0xC0;
  sensor.health = vendors_own && states == 0 ? Health::unknown : Health::ok;
  std::vector<std::string> all, alarms;
  bool could_say_present = false, says_absent = false;
  for (unsigned state = 0; state < 15; ++state) {
    if ((record.readable_states >> state & 1) == 0) continue;
    Meaning meaning = meaning_of({record.sensor_type, record.reading_type, record.own_name}, state);
    could_say_present = could_say_present || meaning.role == Meaning::Role::present;
    if ((states >> state & 1) == 0) continue;
    says_absent = says_absent || meaning.role == Meaning::Role::absent;
    if (meaning.role == Meaning::Role::stopped && sample.at_rest) meaning.health = Health::ok;
    sensor.health = worst(sensor.health, meaning.health);
    all.push_back(meaning.text);
    if (!is_alarm(meaning.health)) continue;
    alarms.push_back(meaning.text);
    out.fault += states_are_degrees(record.reading_type) ? "" : fmt::format("state {};", state);
  }
  sensor.detail = all.empty() ? "no state is set" : text::join(alarms.empty() ? all : alarms);
  // Drive and memory sensors often leave "present" clear for a part that is there. A supply's does not.
  out.part_absent =
      all.empty() ? could_say_present && record.sensor_type == kPowerSupply : says_absent && all.size() == 1;
  if (says_absent && all.size() == 1) {
    sensor.state = "Absent";
    sensor.health = Health::unknown;
  }
}

}  // namespace

bool Sample::is_valid() const {
  return reading.has(2) && (reading.data[1] & (kUnavailable | kScanning)) == kScanning;
}

bool rests_on_limits(const SensorRecord& record, const Sample& sample) {
  if (record.reading_type != kThresholdType || !sample.is_valid()) return false;
  return !sample.reading.has(3) || (limits_passed(record, sample) & ~unsigned{sample.reading.data[2]}) != 0;
}

Measured interpret(const SensorRecord& record, const Sample& sample) {
  const auto value_of = [&](std::optional<Byte> raw) {
    const auto own = sample.factors.find(raw.value_or(0));
    return record.value_of(raw, own == sample.factors.end() ? View() : View(own->second));
  };
  const SensorKind kind = kind_of(record);
  Measured out{&record,
               {.name = record.name,
                .kind = kind,
                .unit = record.unit(),
                .upper_critical = value_of(sample.limits.raw[Limits::kUpperCritical]),
                .lower_critical = value_of(sample.limits.raw[Limits::kLowerCritical])},
               part_of(record.sensor_type, kind)};
  readings::Sensor& sensor = out.sensor;
  const Answer& reading = sample.reading;
  if (!record.key.is_bmcs_own()) {
    out.sight = Sight::elsewhere;
    sensor.detail = fmt::format("not read: it belongs to the controller at 0x{:02X}", record.key.owner);
  } else if (sample.is_valid()) {
    sensor.state = "Enabled";
    out.lapse = sample.lapse;
    out.sight = lacks_states(record, reading) ? Sight::failed : Sight::read;
    if (out.sight == Sight::failed) sensor.detail = "not read: " + reading.error().message();
    // A discrete sensor's raw byte means nothing unless its record gives it a unit.
    if (record.reading_type == kThresholdType || sensor.unit) sensor.reading = value_of(reading.data[0]);
    if (record.reading_type == kThresholdType) {
      judge_thresholds(record, sample, out);
    } else {
      judge_states(record, sample, out);
    }
  } else if (says_no_such_sensor(reading)) {
    sensor.state = "Absent";
  } else if (reading.has(2) || reading.code == kWrongSensorType || reading.code == kNotInThisState) {
    sensor.state = reading.has(2) && (reading.data[1] & kScanning) == 0 ? "Disabled" : "UnavailableOffline";
  } else {
    out.sight = Sight::failed;
    sensor.detail = "not read: " + reading.error().message();
  }
  return out;
}

}  // namespace rh::reader::ipmi
