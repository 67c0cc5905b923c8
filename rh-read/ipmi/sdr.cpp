#include "rh-read/ipmi/sdr.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "common/rmcp/packet.hpp"
#include "rh-read/ipmi/fru.hpp"

namespace rh::reader::ipmi {
namespace {

using rmcp::low_byte;
using rmcp::number_at;

enum RecordType : Byte { kFull = 1, kCompact = 2, kEventOnly = 3 };
enum Unit : Byte { kFahrenheit = 2, kKelvin = 3 };

int sign_extend(std::uint32_t value, int bits) {
  const int number = static_cast<int>(value & ((1U << bits) - 1));
  return number >= 1 << (bits - 1) ? number - (1 << bits) : number;
}

double linearise(Byte function, double x) {
  switch (function) {
    case 0x00:
      return x;
    case 0x01:
      return std::log(x);
    case 0x02:
      return std::log10(x);
    case 0x03:
      return std::log2(x);
    case 0x04:
      return std::exp(x);
    case 0x05:
      return std::pow(10, x);
    case 0x06:
      return std::exp2(x);
    case 0x07:
      return 1 / x;
    case 0x08:
      return x * x;
    case 0x09:
      return x * x * x;
    case 0x0A:
      return std::sqrt(x);
    case 0x0B:
      return std::cbrt(x);
    default:
      return function >= 0x70 ? x : NAN;
  }
}

// 12.06, where the arithmetic gives 12.059999999999999.
double without_noise(double value) {
  const std::string digits = fmt::format("{:.10g}", value);
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value + 0.0;  // never -0
}

std::string unit_name(Byte unit) {
  static constexpr std::array kNames{"",    "C",   "C",  "C",  "V",  "A",   "W",   "J", "coulomb",
                                     "VA",  "nit", "lm", "lx", "cd", "kPa", "psi", "N", "CFM",
                                     "RPM", "Hz",  "us", "ms", "s",  "min", "h",   "d"};
  return unit < kNames.size() ? kNames.at(unit) : fmt::format("unit {}", unit);
}

std::string name_at(View record, std::size_t offset) {
  // The spec leaves the form of encoding 0 open for a name. Latin-1 keeps the ASCII that BMCs put there.
  const auto encoding = static_cast<Encoding>(record[offset] >> 6);
  return decode_text(encoding == Encoding::binary ? Encoding::latin1 : encoding,
                     rmcp::slice(record, offset + 1, record[offset] & 0x1FU));
}

void read_full(View record, SensorRecord& sensor) {
  const int format = record[20] >> 6;
  if (format == 3) return;  // no number
  sensor.conversion = {static_cast<Conversion::Format>(format), low_byte(record[23] & 0x7F),
                       rmcp::slice(record, 24, 6)};
  const int access = record[11] >> 2 & 3;
  if (sensor.reading_type != kThresholdType || access == 0) return;
  sensor.limits = Limits::from_record(record);
  const bool set_from_record = (record[10] & 0x10) != 0;
  sensor.limits_may_differ = access == 2 || (access == 1 && !set_from_record);
}

std::string letters(unsigned number) {
  const auto last = static_cast<char>('A' + number % 26);
  return number < 26 ? std::string{last} : letters(number / 26 - 1) + last;
}

SensorRecord named(SensorRecord sensor) {
  sensor.name = sensor.own_name;
  sensor.identity = fmt::format("{} of {}.{}", sensor.own_name, sensor.entity.id, sensor.entity.instance);
  sensor.location = sensor.entity.location_of(sensor.own_name);
  return sensor;
}

std::vector<SensorRecord> share(const SensorRecord& first, Byte sharing, Byte first_suffix) {
  const unsigned count = sharing & 0x0FU;
  if (count < 2) return {named(first)};
  const bool entity_each = (first_suffix & 0x80) != 0;
  std::vector<SensorRecord> sensors;
  for (unsigned i = 0; i < count && first.key.number + i <= 0xFF; ++i) {
    SensorRecord sensor = first;
    const unsigned suffix = (first_suffix & 0x7FU) + i;
    sensor.key.number = low_byte(first.key.number + i);
    if (entity_each) sensor.entity.instance = low_byte(first.entity.instance + i);
    sensor.own_name += " ";
    sensor.own_name += (sharing & 0x30) == 0x10 ? letters(suffix) : std::to_string(suffix);
    sensors.push_back(named(std::move(sensor)));
  }
  return sensors;
}

std::string number_label(const SensorKey& key) {
  std::string label = fmt::format("sensor 0x{:02X}", key.number);
  if (key.lun != 0) label += fmt::format(" on LUN {}", key.lun);
  if (!key.is_bmcs_own()) label += fmt::format(" of 0x{:02X} on channel {}", key.owner, key.channel);
  return label;
}

}  // namespace

SensorKey SensorKey::from(Byte owner, Byte channel_and_lun, Byte number) {
  return {owner, low_byte(channel_and_lun >> 4), low_byte(channel_and_lun & 3), number};
}

bool SensorKey::is_bmcs_own() const {
  return owner == rmcp::kBmcAddress && channel == 0;
}

bool Conversion::rises_linearly() const {
  return function == 0 && apply(1) > apply(0);
}

std::optional<double> Conversion::apply(Byte raw) const {
  if (factors.size() < 6) return std::nullopt;
  int x = format == Format::plain ? raw : sign_extend(raw, 8);
  if (format == Format::ones_complement && x < 0) ++x;
  const int m = sign_extend(factors[0] | (factors[1] & 0xC0U) << 2, 10);
  const int b = sign_extend(factors[2] | (factors[3] & 0xC0U) << 2, 10);
  const double offset = b * std::pow(10, sign_extend(factors[5], 4));
  const double value = linearise(function, (m * x + offset) * std::pow(10, sign_extend(factors[5] >> 4U, 4)));
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<std::string> SensorRecord::unit() const {
  if (!conversion) return std::nullopt;
  if ((unit_flags & 1) != 0) return "%";
  if (base_unit == 0) return std::nullopt;
  static constexpr std::array kRates{"", "/us", "/ms", "/s", "/min", "/h", "/d", ""};
  const int modifier = modifier_unit == 0 ? 0 : unit_flags >> 1 & 3;
  std::string words = unit_name(base_unit);
  if (modifier == 1 || modifier == 2) words += (modifier == 1 ? "/" : "*") + unit_name(modifier_unit);
  return words == "RPM" ? words : words + kRates.at(unit_flags >> 3 & 7U);
}

std::optional<double> SensorRecord::value_of(std::optional<Byte> raw, View own_factors) const {
  if (!raw || !conversion) return std::nullopt;
  Conversion used = *conversion;
  if (used.factors_vary()) used.factors.assign(own_factors.begin(), own_factors.end());
  std::optional<double> value = used.apply(*raw);
  if (value && base_unit == kFahrenheit) value = (*value - 32) / 1.8;
  if (value && base_unit == kKelvin) value = *value - 273.15;
  return value ? std::optional(without_noise(*value)) : std::nullopt;
}

std::optional<std::vector<SensorRecord>> decode_sdr(View record) {
  if (record.size() < 5) return std::nullopt;
  const Byte type = record[3];
  if (type != kFull && type != kCompact && type != kEventOnly) return std::vector<SensorRecord>{};
  const std::size_t name_offset = std::array<std::size_t, 3>{47, 31, 16}.at(type - 1U);
  if (record.size() <= name_offset) return std::nullopt;

  SensorRecord sensor{.key = SensorKey::from(record[5], record[6], record[7]),
                      .entity = Entity::from(record[8], record[9]),
                      .own_name = name_at(record, name_offset)};
  if (sensor.own_name.empty()) sensor.own_name = fmt::format("Sensor 0x{:02X}", sensor.key.number);
  sensor.event_only = type == kEventOnly || (sensor.key.owner & 1) != 0;  // software's sensors cannot be read
  sensor.sensor_type = record[type == kEventOnly ? 10 : 12];
  sensor.reading_type = record[type == kEventOnly ? 11 : 13];
  if (type == kEventOnly) return share(sensor, record[12], record[13]);

  // Where no state is marked readable, those that raise an event stand in.
  sensor.readable_states = number_at(record, 18, 2) & 0x7FFF;
  if (sensor.readable_states == 0) sensor.readable_states = number_at(record, 14, 2) & 0x7FFF;
  sensor.unit_flags = record[20];
  sensor.base_unit = record[21];
  sensor.modifier_unit = record[22];
  if (type == kCompact) return share(sensor, record[23], record[24]);
  read_full(record, sensor);
  return std::vector{named(sensor)};
}

void tell_namesakes_apart(std::vector<SensorRecord>& sensors) {
  std::map<std::string, std::map<std::string, std::size_t>> uses;  // by name, then by entity
  for (const SensorRecord& sensor : sensors) ++uses[sensor.own_name][sensor.entity.label()];
  for (SensorRecord& sensor : sensors) {
    const auto& entities = uses.at(sensor.own_name);
    std::vector<std::string> marks;
    if (entities.size() > 1) {
      marks.push_back(sensor.entity.label());
      if (sensor.entity.is_place()) sensor.location = sensor.entity.label();
    }
    if (entities.at(sensor.entity.label()) > 1) {
      marks.push_back(number_label(sensor.key));
      sensor.identity += ", " + marks.back();
    }
    if (!marks.empty()) sensor.name = fmt::format("{} ({})", sensor.own_name, text::join(marks));
  }
}

std::optional<FruLocator> FruLocator::from(View record) {
  constexpr std::size_t kName = 15;
  constexpr Byte kLogical = 0x80, kSpdModifier = 0x01;
  if (record.size() <= kName || record[3] != kFruLocatorType) return std::nullopt;
  return FruLocator{
      .device = record[6],
      .lun = low_byte(record[7] >> 3 & 3),
      .name = name_at(record, kName),
      .entity = Entity::from(record[12], record[13]),
      .is_bmcs_own = (record[7] & kLogical) != 0 && record[5] == rmcp::kBmcAddress && record[8] >> 4 == 0,
      .is_spd = record[11] == kSpdModifier};
}

}  // namespace rh::reader::ipmi
