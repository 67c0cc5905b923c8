#include "rh-read/ipmi/sensors.hpp"

#include "rh-read/ipmi/reads.hpp"
#include "rh-read/ipmi/states.hpp"

namespace rh::reader::ipmi {
namespace {

using readings::Health;
using readings::SensorKind;
using rmcp::number_at;

constexpr Byte kUnavailable = 0x20, kScanning = 0x40;
constexpr Byte kWrongSensorType = 0xCD, kNotInThisState = 0xD5;

bool is_bmcs_own(const SensorKey& key) {
  return key.owner == rmcp::kBmcAddress && key.channel == 0;
}

bool is_valid(const Answer& reading) {
  return reading.has(2) && (reading.data[1] & (kUnavailable | kScanning)) == kScanning;
}

// As opposed to an answer that is whole, or says that there is no such thing.
bool has_failed(const Answer& answer, std::size_t bytes) {
  return !answer.has(bytes) && answer.code != kWrongSensorType &&
         answer.error().kind != ErrorKind::unsupported;
}

// A vendor's own states raise no alarm, so none is lost with them.
bool lacks_states(const SensorRecord& record, const Answer& reading) {
  return is_valid(reading) && !reading.has(3) && record.readable_states != 0 &&
         record.reading_type != kThresholdType && record.reading_type <= kSensorSpecificType;
}

// Without its record, a sensor may be of any part that part_of() gives.
readings::Problem unlisted_sensors(const std::string& why) {
  return {
      .part = HealthPart::system,
      .component = "Sensors",
      .detail = why,
      .also_hides = {HealthPart::chassis, HealthPart::fans, HealthPart::temperatures, HealthPart::voltages,
                     HealthPart::power, HealthPart::storage, HealthPart::processors, HealthPart::memory}};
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

void judge_thresholds(View reading, readings::Sensor& sensor) {
  unsigned crossed = number_at(reading, 2);
  if (reading.size() < 3) {  // no status, so the critical limits are all there is to go by
    if (sensor.reading && sensor.lower_critical && sensor.reading <= sensor.lower_critical) crossed |= 0x02;
    if (sensor.reading && sensor.upper_critical && sensor.reading >= sensor.upper_critical) crossed |= 0x10;
  } else {
    sensor.health = Health::ok;
  }
  for (const unsigned limit : {0U, 3U, 1U, 4U, 2U, 5U}) {  // the gravest last
    if ((crossed >> limit & 1) == 0) continue;
    const Meaning meaning = meaning_of(0, kThresholdType, 2 * limit + (limit >= 3 ? 1 : 0));
    sensor.health = meaning.health;
    sensor.detail = meaning.text;
  }
}

void judge_states(const SensorRecord& record, View reading, readings::Sensor& sensor) {
  if (reading.size() < 3 || record.readable_states == 0) return;
  const std::uint32_t states = number_at(reading, 2, 2) & record.readable_states;
  const bool vendors_own = record.reading_type > kSensorSpecificType || record.sensor_type >= 0xC0;
  sensor.health = vendors_own && states == 0 ? Health::unknown : Health::ok;
  std::vector<std::string> all, alarms;
  for (unsigned state = 0; state < 15; ++state) {
    if ((states >> state & 1) == 0) continue;
    const Meaning meaning = meaning_of(record.sensor_type, record.reading_type, state);
    sensor.health = worst(sensor.health, meaning.health);
    all.push_back(meaning.text);
    if (is_alarm(meaning.health)) alarms.push_back(meaning.text);
  }
  sensor.detail = all.empty() ? "no state is set" : text::join(alarms.empty() ? all : alarms);
  if (sensor.detail == "absent") {
    sensor.state = "Absent";
    sensor.health = Health::unknown;
  }
}

// Readings first; then factors, for the few sensors that need them.
std::vector<Measured> measure(Client& client, const std::vector<SensorRecord>& records, bool live_limits) {
  std::vector<Sample> samples(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const SensorKey& key = records[i].key;
    Sample& sample = samples[i] = {{kSensorReading.name}, records[i].limits};
    if (records[i].event_only || !is_bmcs_own(key)) continue;
    const bool ask_limits = live_limits && records[i].limits_may_differ;
    client.ask(
        kSensorReading, {key.number}, [&sample](const Answer& answer) { sample.reading = answer; }, key.lun);
    if (!ask_limits) continue;
    const auto take_limits = [&sample](const Answer& answer) {
      if (answer.has(7)) sample.limits = CriticalLimits::from_reply(answer.data);
      if (has_failed(answer, 7)) sample.lapse = answer.error();
    };
    client.ask(kSensorThresholds, {key.number}, take_limits, key.lun);
  }
  client.run();

  for (std::size_t i = 0; i < records.size(); ++i) {
    Sample& sample = samples[i];
    if (!records[i].conversion || !records[i].conversion->factors_vary() || !is_valid(sample.reading))
      continue;
    for (const auto raw : {std::optional(sample.reading.data[0]), sample.limits.lower, sample.limits.upper}) {
      if (!raw) continue;
      Bytes& factors = sample.factors[*raw];
      const auto take = [&factors, &sample](const Answer& answer) {
        factors = rmcp::slice(answer.data, 1, 6);
        if (has_failed(answer, 7)) sample.lapse = answer.error();
      };
      client.ask(kReadingFactors, {records[i].key.number, *raw}, take, records[i].key.lun);
    }
  }
  client.run();

  std::vector<Measured> measured;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!records[i].event_only) measured.push_back(interpret(records[i], samples[i]));
  }
  return measured;
}

void add_watts(const Answer& power, readings::Sensors& report) {
  constexpr Byte kMeasuring = 0x40;
  if (power.code == rmcp::kPrivilegeTooLow) {
    report.notes.emplace_back("DCMI power: the BMC refused the request at the User level");
  } else if (power.code && has_failed(power, 18)) {  // silence is how some say that they have no DCMI
    report.notes.push_back("DCMI power: " + power.error().message());
  }
  if (!power.has(18)) return;
  readings::Sensor sensor{.name = "DCMI Power", .kind = SensorKind::power, .unit = "W", .state = "Disabled"};
  if ((power.data[17] & kMeasuring) != 0) {
    sensor.reading = number_at(power.data, 1, 2);
    sensor.state = "Enabled";
  }
  report.sensors.push_back(std::move(sensor));
}

}  // namespace

Measured interpret(const SensorRecord& record, const Sample& sample) {
  const auto value_of = [&](std::optional<Byte> raw) {
    const auto own = sample.factors.find(raw.value_or(0));
    return record.value_of(raw, own == sample.factors.end() ? View() : View(own->second));
  };
  const SensorKind kind = kind_of(record);
  Measured out{{.name = record.name,
                .kind = kind,
                .unit = record.unit(),
                .upper_critical = value_of(sample.limits.upper),
                .lower_critical = value_of(sample.limits.lower)},
               part_of(record.sensor_type, kind)};
  readings::Sensor& sensor = out.sensor;
  const Answer& reading = sample.reading;
  if (!is_bmcs_own(record.key)) {
    out.unread = true;
    sensor.detail = fmt::format("not read: it belongs to the controller at 0x{:02X}", record.key.owner);
  } else if (is_valid(reading)) {
    sensor.state = "Enabled";
    out.lapse = sample.lapse;
    out.unread = lacks_states(record, reading);
    if (out.unread) sensor.detail = "not read: " + reading.error().message();
    // A discrete sensor's raw byte means nothing unless its record gives it a unit.
    if (record.reading_type == kThresholdType || sensor.unit) sensor.reading = value_of(reading.data[0]);
    if (record.reading_type == kThresholdType) {
      judge_thresholds(reading.data, sensor);
    } else {
      judge_states(record, reading.data, sensor);
    }
  } else if (reading.code == rmcp::kNotPresent) {
    sensor.state = "Absent";
  } else if (reading.has(2) || reading.code == kWrongSensorType || reading.code == kNotInThisState) {
    sensor.state = reading.has(2) && (reading.data[1] & kScanning) == 0 ? "Disabled" : "UnavailableOffline";
  } else {
    out.unread = true;
    sensor.detail = "not read: " + reading.error().message();
  }
  return out;
}

readings::Sensors read(Bmc& bmc, const Query<readings::Sensors>& /*query*/) {
  Client client = bmc.log_in(rmcp::Privilege::user);
  Catalogue& catalogue = bmc.catalogue;
  Answer power;
  client.ask(kPowerReading, {0xDC, 0x01, 0x00, 0x00}, power);
  catalogue.refresh(client);
  if (catalogue.failure() && !power.has(18)) fail(*catalogue.failure());
  readings::Sensors report{.notes = catalogue.defects()};
  if (catalogue.failure()) report.notes = {"sensor records: " + catalogue.failure()->message()};
  std::size_t unread = 0;
  std::vector<Error> lapses;
  for (Measured& measured : measure(client, catalogue.sensors(), true)) {
    unread += measured.unread ? 1 : 0;
    if (measured.lapse) lapses.push_back(*measured.lapse);
    report.sensors.push_back(std::move(measured.sensor));
  }
  if (unread > 0) {
    report.notes.push_back(fmt::format("{} of {} sensors could not be read{}", unread, report.sensors.size(),
                                       client.cut_short() ? ": " + client.cut_short()->message() : ""));
  }
  if (!lapses.empty()) {
    report.notes.push_back(
        fmt::format("the present limits or factors of {} of {} sensors could not be read: {}", lapses.size(),
                    report.sensors.size(), lapses.front().message()));
  }
  add_watts(power, report);
  return report;
}

std::vector<readings::Problem> sensor_problems(Client& client, Catalogue& catalogue) {
  catalogue.refresh(client);
  if (catalogue.failure()) return {unlisted_sensors(catalogue.failure()->message())};
  std::vector<readings::Problem> problems;
  for (const std::string& defect : catalogue.defects()) problems.push_back(unlisted_sensors(defect));
  for (const Measured& measured : measure(client, catalogue.sensors(), false)) {
    const readings::Sensor& sensor = measured.sensor;
    if (!measured.unread && !is_alarm(sensor.health)) continue;
    std::string detail = sensor.detail.value_or("");
    if (sensor.reading)
      detail = fmt::format("{:g}{}, {}", *sensor.reading, sensor.unit ? " " + *sensor.unit : "", detail);
    problems.push_back({measured.part, sensor.name, sensor.health, detail});
  }
  return problems;
}

}  // namespace rh::reader::ipmi
