#include "rh-read/ipmi/sel.hpp"

#include "rh-read/driver.hpp"
#include "rh-read/ipmi/states.hpp"

namespace rh::reader::ipmi {
namespace {

using rmcp::number_at;
using std::chrono::minutes;
using std::chrono::seconds;

constexpr Byte kStandard = 0x02, kFirstVendorType = 0xC0, kFirstUndatedType = 0xE0;
constexpr std::uint32_t kLastUptime = 0x2000'0000, kNoTime = 0xFFFF'FFFF;
constexpr minutes kLargestOffset{1440};

std::string hex(View bytes) {
  std::vector<std::string> words;
  for (const Byte byte : bytes) words.push_back(fmt::format("{:02X}", byte));
  return text::join(words, " ");
}

// " (88 C, limit 85 C)", as far as the event holds them.
std::string crossing(View entry, const SensorRecord& sensor) {
  std::vector<std::string> parts;
  const auto add = [&](const char* label, Byte raw) {
    const std::string unit = sensor.unit() ? " " + *sensor.unit() : "";
    if (const auto value = sensor.value_of(raw))
      parts.push_back(fmt::format("{}{:g}{}", label, *value, unit));
  };
  if (entry[13] >> 6 == 1) add("", entry[14]);
  if ((entry[13] >> 4 & 3) == 1) add("limit ", entry[15]);
  return parts.empty() ? "" : " (" + text::join(parts) + ")";
}

}  // namespace

SelClock SelClock::from(View time, View offset, Time true_time) {
  SelClock clock;
  const minutes claimed(static_cast<std::int16_t>(number_at(offset, 0, 2)));
  if (offset.size() >= 2 && abs(claimed) <= kLargestOffset) clock.ahead_of_utc = claimed;
  if (time.size() < 4) return clock;
  const std::uint32_t stamp = number_at(time, 0, 4);
  if (stamp <= kLastUptime || stamp == kNoTime) {
    clock.fault = "the BMC's clock is not set, so new entries get no date";
    return clock;
  }
  seconds skew = Time(seconds(stamp)) - true_time;
  // Some BMCs name a zone and still keep UTC.
  if (clock.ahead_of_utc && abs(skew) < abs(skew - claimed)) clock.ahead_of_utc = minutes(0);
  skew -= clock.ahead_of_utc.value_or(minutes(0));
  if (abs(skew) > kLargestSkew) {
    clock.fault = fmt::format("the BMC's clock is {} {} this machine's, or keeps local time",
                              format_duration(std::chrono::round<minutes>(abs(skew))),
                              skew > seconds(0) ? "ahead of" : "behind");
  }
  return clock;
}

SelDecoder::SelDecoder(const std::vector<SensorRecord>& sensors, SelClock clock) : clock_(std::move(clock)) {
  for (const SensorRecord& sensor : sensors) sensors_.emplace(sensor.key, &sensor);
}

void SelDecoder::stamp(std::uint32_t count, readings::Event& event) const {
  if (count == kNoTime) return;
  if (count <= kLastUptime) {
    event.raw_time = fmt::format("{} s after the BMC started", count);
    return;
  }
  event.time = Time(seconds(count)) - clock_.ahead_of_utc.value_or(minutes(0));
  event.zone_assumed = !clock_.ahead_of_utc;
}

void SelDecoder::describe(View entry, readings::Event& event) const {
  const Byte sensor_type = entry[10], reading_type = entry[12] & 0x7F;
  const auto found = sensors_.find(SensorKey::from(entry[7], entry[8], entry[11]));
  const SensorRecord* sensor =
      found != sensors_.end() && found->second->sensor_type == sensor_type ? found->second : nullptr;
  const std::string name = sensor != nullptr
                               ? sensor->name
                               : fmt::format("{} sensor 0x{:02X}", sensor_type_name(sensor_type), entry[11]);
  Meaning meaning = meaning_of(sensor_type, reading_type, entry[13] & 0x0FU);
  const bool threshold = reading_type == kThresholdType;

  if ((entry[12] & 0x80) != 0) {  // the state ended
    const bool removed = meaning.text == "present";
    meaning.text = removed ? "removed" : (threshold ? "no longer " : "cleared: ") + meaning.text;
    if (removed) meaning.health = readings::Health::warning;
    if (!removed && meaning.health != readings::Health::unknown) meaning.health = readings::Health::ok;
  }
  event.severity = meaning.health;
  event.message = name + ": " + meaning.text;
  if (threshold && sensor != nullptr) event.message += crossing(entry, *sensor);
  // Which DIMM or slot is meant is in these bytes, in the vendor's own code.
  if (!threshold && (entry[13] & 0xF0) != 0) event.message += " (data " + hex(entry.subspan(13, 3)) + ")";
}

readings::Event SelDecoder::decode(std::uint16_t id, View entry) const {
  readings::Event event{.id = std::to_string(id), .source = kSelName};
  if (entry.size() < kSelEntryBytes) {
    event.message = "an entry that is cut short: " + hex(entry);
    return event;
  }
  const Byte type = entry[2];
  if (type == kStandard || (type >= kFirstVendorType && type < kFirstUndatedType))
    stamp(number_at(entry, 3, 4), event);
  if (type == kStandard) {
    describe(entry, event);
  } else if (type >= kFirstVendorType && type < kFirstUndatedType) {
    event.message = fmt::format("vendor entry 0x{:02X} of maker {}: {}", type, number_at(entry, 7, 3),
                                hex(entry.subspan(10, 6)));
  } else {
    event.message = fmt::format("vendor entry 0x{:02X}: {}", type, hex(entry.subspan(3, 13)));
  }
  return event;
}

}  // namespace rh::reader::ipmi
