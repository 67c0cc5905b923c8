#include "mockups/ipmi/contents.hpp"

#include <openssl/crypto.h>

#include <array>

#include "mockups/ipmi/wire.hpp"

namespace rh::mock::ipmi {
namespace {

constexpr unsigned kLogStart = 1'735'689'600;  // 2025-01-01
constexpr std::size_t kMostExtraSensors = 900;

constexpr std::string_view kHealthySensors = R"([
  {"name": "Inlet Temp", "number": 1, "type": 1, "unit": 1, "raw": 23, "unc": 38, "ucr": 42},
  {"name": "CPU1 Temp", "number": 2, "type": 1, "unit": 1, "raw": 51, "unc": 85, "ucr": 95},
  {"name": "FAN1", "number": 3, "type": 4, "unit": 18, "m": 100, "raw": 54, "lnc": 10, "lcr": 5},
  {"name": "FAN2", "number": 4, "type": 4, "unit": 18, "m": 100, "raw": 52, "lnc": 10, "lcr": 5},
  {"name": "12V", "number": 5, "type": 2, "unit": 4, "m": 6, "r_exp": -2, "raw": 201, "lcr": 180, "ucr": 220},
  {"name": "System Power", "number": 6, "type": 11, "unit": 6, "m": 4, "raw": 45, "ucr": 225},
  {"name": "PS1 Status", "number": 7, "type": 8, "states": 1},
  {"name": "PS2 Status", "number": 8, "type": 8, "states": 1}])";

std::string from_hex(const std::string& digits) {
  const std::string compact = text::replace_all(digits, " ", "");
  std::string bytes(compact.size() / 2, '\0');
  std::size_t size = 0;
  if (!compact.empty() && OPENSSL_hexstr2buf_ex(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(),
                                                &size, compact.c_str(), '\0') != 1) {
    fail(ErrorKind::usage, "'{}' is not hex", digits);
  }
  return bytes;
}

std::string text_field(const std::string& text, std::size_t longest) {
  const std::string kept = text.size() == 1 ? text + " " : text.substr(0, longest);  // C1 ends an area
  return octets(0xC0 + kept.size()) + kept;
}

class SensorSpec {
 public:
  explicit SensorSpec(const json::Value& object) : object_(object) {
    Fields fields(object, "an IPMI sensor");
    json::Value unused;
    for (const char* key :
         {"name", "number", "lun",      "owner",  "type",     "reading_type", "unit",   "format",  "function",
          "m",    "b",      "r_exp",    "b_exp",  "raw",      "lnc",          "lcr",    "lnr",     "unc",
          "ucr",  "unr",    "live_ucr", "states", "readable", "share",        "entity", "instance"}) {
      fields.take(key, unused);
    }
    fields.finish();
  }

  void add_to(Contents& contents, std::vector<std::string>& records) const {
    records.push_back(discrete() ? compact_record() : full_record());
    if (get("owner", 0x20) != 0x20) return;
    for (int i = 0; i < get("share", 1); ++i) {
      // Of sensors that share a record only the last has the states; the others are just present.
      const int states = i + 1 == get("share", 1) ? get("states") : 1;
      contents.sensors[{get("lun"), get("number") + i}] =
          discrete() ? SensorReplies{octets(0, 0xC0, states, 0x80 | states >> 8)} : threshold_replies();
    }
  }

 private:
  static constexpr std::array kLimits{"lnc", "lcr", "lnr", "unc", "ucr", "unr"};

  [[nodiscard]] int get(const char* key, int otherwise = 0) const {
    return static_cast<int>(object_[key].integer().value_or(otherwise));
  }
  [[nodiscard]] bool discrete() const { return object_.has("states"); }

  [[nodiscard]] int limit_mask() const {
    int mask = 0;
    for (std::size_t i = 0; i < kLimits.size(); ++i) mask |= object_.has(kLimits.at(i)) ? 1 << i : 0;
    return mask;
  }

  [[nodiscard]] std::string factors() const {
    const int m = get("m", 1), b = get("b");
    return octets(m, m >> 8 << 6, b, b >> 8 << 6, 0, get("r_exp") * 16 | (get("b_exp") & 15));
  }

  [[nodiscard]] std::string record(int type, const std::string& middle) const {
    const std::string body =
        octets(get("owner", 0x20), get("lun"), get("number"), get("entity", 7), get("instance", 1), 0x7F) +
        middle + text_field(object_["name"].text_or(), 16);
    return octets(0, 0, 0x51, type, body.size()) + body;
  }

  [[nodiscard]] std::string full_record() const {
    const int mask = limit_mask();
    const bool varying = get("function") >= 0x70;  // the record's factors are then of no use
    return record(
        1, octets(object_.has("live_ucr") ? 0x48 : 0x44, get("type"), 1, 0, (mask & 7) << 4, 0,
                  mask >> 3 << 4, mask, 0, get("format") << 6, get("unit"), 0, get("function")) +
               (varying ? octets(1, 0, 0, 0, 0, 0) : factors()) + octets(0, 0, 0, 0, 0xFF, 0) +
               octets(get("unr"), get("ucr"), get("unc"), get("lnr"), get("lcr"), get("lnc"), 0, 0, 0, 0, 0));
  }

  [[nodiscard]] std::string compact_record() const {
    const std::string mask = little(static_cast<unsigned>(get("readable", 0x7F)), 2);
    return record(2, octets(0x40, get("type"), get("reading_type", 0x6F)) + mask + mask + mask +
                         octets(0xC0, 0, 0, get("share", 1), 1, 0, 0, 0, 0, 0, 0));
  }

  [[nodiscard]] SensorReplies threshold_replies() const {
    int crossed = 0;
    std::string thresholds = octets(limit_mask());
    for (std::size_t i = 0; i < kLimits.size(); ++i) {
      const int limit = i == 4 ? get("live_ucr", get("ucr")) : get(kLimits.at(i));
      if (i < 3 ? get("raw") <= limit : get("raw") >= limit) crossed |= 1 << i;
      thresholds += octets(limit);
    }
    return {octets(get("raw"), 0xC0, 0xC0 | (crossed & limit_mask())), thresholds,
            octets(get("raw") + 1) + factors()};
  }

  const json::Value& object_;
};

// A temperature crosses its warning limit and comes back, once a minute.
std::string made_up_event(std::size_t number) {
  const bool rising = number % 2 == 1;
  return octets(0, 0, 2) + little(kLogStart + 60 * number, 4) +
         octets(0x20, 0, 4, 1, 1, rising ? 0x01 : 0x81, 0x57, rising ? 39 : 30, 38);
}

// A record that starts with an id of zero gets its true one. Any other keeps the wrong one.
Chain chain_of(const std::vector<std::string>& records, std::size_t stride, const json::Value& links) {
  Chain chain;
  std::size_t id = 1;
  if (stride == 0 || records.size() * stride >= 0xFFFF)
    fail(ErrorKind::usage, "the IPMI record ids do not fit in 16 bits");
  for (const std::string& record : records) {
    const std::size_t next = &record == &records.back() ? 0xFFFF : id + stride;
    chain.records[static_cast<unsigned>(id)] = {
        static_cast<unsigned>(links[std::to_string(id)].integer().value_or(next)),
        peek(record, 0, 2) == 0 ? little(id, 2) + part(record, 2) : record};
    chain.stamp = chain.stamp * 31 + static_cast<unsigned>(std::hash<std::string>()(record));
    id = next;
  }
  chain.stamp = kLogStart + chain.stamp % 10'000'000;
  return chain;
}

void take_raw(Fields& fields, const char* key, std::vector<std::string>& records) {
  std::vector<std::string> listed;
  fields.take(key, listed);
  for (const std::string& digits : listed) records.push_back(from_hex(digits));
}

std::string fru_area(const std::string& head, const std::vector<std::string>& texts) {
  std::string body = head;
  for (const std::string& text : texts) body += text_field(text, 63);
  body += '\xC1';
  while ((body.size() + 3) % 8 != 0) body += '\0';
  return with_checksum(octets(1, (body.size() + 3) / 8) + body);
}

}  // namespace

const Chain::Link* Chain::find(unsigned id) const {
  if (records.empty()) return nullptr;
  if (id == 0) return &records.begin()->second;
  if (id == 0xFFFF) return &records.rbegin()->second;
  return records.contains(id) ? &records.at(id) : nullptr;
}

std::string take_hex(Fields& fields, const char* key) {
  std::string digits;
  fields.take(key, digits);
  return from_hex(digits);
}

Contents Contents::take(Fields& fields) {
  json::Value sensors = json::parse(kHealthySensors).or_throw(), sdr_links, sel_links, frus;
  std::size_t extra_sensors = 0, events = 2, stride = 1;
  fields.take("sensors", sensors);
  fields.take("extra_sensors", extra_sensors);
  fields.take("events", events);
  fields.take("id_stride", stride);
  fields.take("sdr_links", sdr_links);
  fields.take("sel_links", sel_links);
  if (extra_sensors > kMostExtraSensors || events >= 0xFFFF)
    fail(ErrorKind::limit, "IPMI takes at most {} extra sensors and 65534 events", kMostExtraSensors);
  for (std::size_t i = 0; i < extra_sensors; ++i) {
    sensors.push(json::Object{{"name", fmt::format("DIMM{} Temp", i)},
                              {"number", 16 + i % 230},
                              {"lun", i / 230},
                              {"type", 1},
                              {"unit", 1},
                              {"raw", 20 + i % 53},
                              {"ucr", 85}});
  }

  Contents contents;
  std::vector<std::string> sdr, sel;
  take_raw(fields, "sdr", sdr);
  for (const json::Value& sensor : sensors.items()) SensorSpec(sensor).add_to(contents, sdr);
  for (std::size_t i = 1; i <= events; ++i) sel.push_back(made_up_event(i));
  take_raw(fields, "sel", sel);
  contents.sdr = chain_of(sdr, stride, sdr_links);
  contents.sel = chain_of(sel, stride, sel_links);
  contents.fru = take_hex(fields, "fru");
  fields.take("frus", frus);
  for (unsigned id = 1; id < 0xFF; ++id) {
    if (frus.has(std::to_string(id))) contents.other_frus[id] = from_hex(frus[std::to_string(id)].text_or());
  }
  return contents;
}

std::string make_fru(const json::Value& system) {
  const std::string maker = system["Manufacturer"].text_or(), serial = system["SerialNumber"].text_or();
  const std::string board = fru_area(octets(25, 0, 0, 0xE0), {maker, "Mainboard", "B" + serial, "", ""});
  const std::string product =
      fru_area(octets(25), {maker, system["Model"].text_or(), system["SKU"].text_or(), "", serial, "", ""});
  return with_checksum(octets(1, 0, 0, 1, 1 + board.size() / 8, 0, 0)) + board + product;
}

}  // namespace rh::mock::ipmi
