// Entries of the system event log as sentences.
#pragma once

#include <map>

#include "common/readings/readings.hpp"
#include "rh-read/ipmi/sdr.hpp"

namespace rh::reader::ipmi {

inline constexpr std::size_t kSelEntryBytes = 16;
inline constexpr const char* kSelName = "SEL";

struct SelClock {
  std::optional<std::chrono::minutes> ahead_of_utc;  // nothing when the BMC names no zone
  std::optional<std::string> fault;                  // when it is wrong

  // From the replies to Get SEL Time and Get SEL Time UTC Offset. Each may be empty.
  static SelClock from(View time, View offset, Time true_time);
};

class SelDecoder {
 public:
  // `sensors` must outlive it.
  SelDecoder(const std::vector<SensorRecord>& sensors, SelClock clock);
  [[nodiscard]] readings::Event decode(std::uint16_t id, View entry) const;

 private:
  void describe(View entry, readings::Event& event) const;
  void stamp(std::uint32_t count, readings::Event& event) const;

  std::map<SensorKey, const SensorRecord*> sensors_;
  SelClock clock_;
};

}  // namespace rh::reader::ipmi
