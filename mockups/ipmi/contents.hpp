// A BMC's sensors, records, log and FRU, as bytes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mockups/fields.hpp"

namespace rh::mock::ipmi {

// Records by id. Each knows the id after it, which a scenario can bend.
struct Chain {
  struct Link {
    unsigned next = 0xFFFF;
    std::string bytes;
  };
  std::map<unsigned, Link> records;
  unsigned stamp = 0;  // differs when the records do

  [[nodiscard]] const Link* find(unsigned id) const;  // 0 is the first, and FFFF the last
};

// The data of the replies about one sensor.
struct SensorReplies {
  std::string reading, thresholds, factors;
};

struct Contents {
  Chain sdr, sel;
  std::map<std::pair<unsigned, unsigned>, SensorReplies> sensors;  // the BMC's own, by LUN and number
  std::string fru;                                                 // empty for one made from the tree
  std::map<unsigned, std::string> other_frus;                      // by device id

  static Contents take(Fields& fields);
};

std::string make_fru(const json::Value& system);
std::string take_hex(Fields& fields, const char* key);

}  // namespace rh::mock::ipmi
