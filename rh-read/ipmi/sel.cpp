#include "rh-read/ipmi/sel.hpp"

#include "rh-read/driver.hpp"
#include "rh-read/ipmi/states.hpp"

namespace rh::reader::ipmi {
namespace {

using rmcp::number_at;
using std::chrono::minutes;
using std::chrono::seconds;

constexpr Byte kFirstVendorType = 0xC0, kFirstUndatedType = 0xE0, kLinuxPanicType = 0xF0;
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

// A state as an event: one that began, or one that ended.
Meaning as_event(Meaning state, bool ended, bool threshold) {
  using readings::Health;
  if (state.role == (ended ? Meaning::Role::present : Meaning::Role::absent))
    return {Health::warning, "removed"};
  if (!ended) return state;
  if (state.role == Meaning::Role::sound) return {Health::warning, "lost: " + state.text};
  return {state.health == Health::unknown ? Health::unknown : Health::ok,
          (threshold ? "no longer " : "cleared: ") + state.text};
}

// Linux logs its panic message eleven characters at a time. Others use that type of entry for bytes.
std::optional<std::string> panic_text(View entry) {
  const Bytes bytes = rmcp::slice(entry, 5, kSelEntryBytes - 5);
  std::string piece(bytes.begin(), bytes.end());
  piece.erase(piece.find_last_not_of(std::string_view("\0\n", 2)) + 1);
  const bool is_text =
      std::ranges::all_of(piece, [](char one) { return (one >= ' ' && one <= '~') || one == '\n'; });
  if (entry[2] != kLinuxPanicType || piece.empty() || !is_text) return std::nullopt;
  return text::replace_all(piece, "\n", " ");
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
  const SensorClass sensor_class{sensor_type, reading_type,
                                 sensor != nullptr ? std::string_view(sensor->own_name) : ""};
  const bool threshold = reading_type == kThresholdType, ended = (entry[12] & 0x80) != 0;
  const Meaning meaning = as_event(meaning_of(sensor_class, entry[13] & 0x0FU), ended, threshold);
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
  if (type < kFirstUndatedType) stamp(number_at(entry, 3, 4), event);
  if (type < kFirstVendorType) {  // only 02 is defined, but some BMCs put the same layout under the others
    describe(entry, event);
  } else if (const std::optional<std::string> piece = panic_text(entry)) {
    event.severity = readings::Health::critical;
    event.message = fmt::format("kernel panic, part {}: {}", entry[4] + 1, *piece);
  } else if (type < kFirstUndatedType) {
    event.message = fmt::format("vendor entry 0x{:02X} of maker {}: {}", type, number_at(entry, 7, 3),
                                hex(entry.subspan(10, 6)));
  } else {
    event.message = fmt::format("vendor entry 0x{:02X}: {}", type, hex(entry.subspan(3, 13)));
  }
  return event;
}

}  // namespace rh::reader::ipmi
