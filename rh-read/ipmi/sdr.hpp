// Sensor data records: what a BMC's sensors are, and how their raw bytes become numbers.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "rh-read/ipmi/entity.hpp"
#include "rh-read/ipmi/limits.hpp"

namespace rh::reader::ipmi {

using rmcp::Byte;
using rmcp::Bytes;
using rmcp::View;

inline constexpr Byte kThresholdType = 0x01, kSensorSpecificType = 0x6F;

// A number alone names no sensor: other controllers and LUNs use the same ones.
struct SensorKey {
  Byte owner = 0, channel = 0, lun = 0, number = 0;
  auto operator<=>(const SensorKey&) const = default;

  static SensorKey from(Byte owner, Byte channel_and_lun, Byte number);
  [[nodiscard]] bool is_bmcs_own() const;
};

struct Conversion {
  enum class Format { plain, ones_complement, twos_complement } format = Format::plain;
  Byte function = 0;
  Bytes factors;  // six bytes, laid out alike in a record and in Get Sensor Reading Factors

  [[nodiscard]] bool factors_vary() const { return function >= 0x70; }  // with each raw value
  [[nodiscard]] bool rises_linearly() const;
  // Nothing where the function has no finite value.
  [[nodiscard]] std::optional<double> apply(Byte raw) const;
};

struct SensorRecord {
  SensorKey key;
  Entity entity;
  std::string own_name;  // as in the record
  std::string name;      // with as much more as tells it from the BMC's other sensors
  std::string identity;  // for a problem's id: it lasts when sensors are added or numbered anew
  readings::Text location;
  Byte sensor_type = 0;
  Byte reading_type = 0;
  bool event_only = false;
  std::uint32_t readable_states = 0;
  std::optional<Conversion> conversion;  // only a full record can have one
  Byte unit_flags = 0, base_unit = 0, modifier_unit = 0;
  Limits limits;
  bool limits_may_differ = false;  // from the record's, so that the BMC must be asked

  [[nodiscard]] std::optional<std::string> unit() const;
  // In unit(), with the factors that the BMC gave for this raw value if they vary.
  [[nodiscard]] std::optional<double> value_of(std::optional<Byte> raw, View own_factors = {}) const;
};

// The sensors of one record: none for another kind of record, several for a shared one. Nothing if it is
// a sensor's record but too short to use.
std::optional<std::vector<SensorRecord>> decode_sdr(View record);
// Dell calls the sensors of both supplies "Status", for example.
void tell_namesakes_apart(std::vector<SensorRecord>& sensors);

inline constexpr Byte kFruLocatorType = 0x11;

// Where a FRU device is, and what it describes.
struct FruLocator {
  Byte device = 0, lun = 0;
  std::string name;
  Entity entity;
  bool is_bmcs_own = true;  // the BMC reads it for us; not so behind another controller, or on a bare bus
  bool is_spd = false;      // a memory module's own format

  static std::optional<FruLocator> from(View record);  // nothing if it is too short, or of another type
};

}  // namespace rh::reader::ipmi
