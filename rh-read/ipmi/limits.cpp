#include "rh-read/ipmi/limits.hpp"

namespace rh::reader::ipmi {

Limits Limits::from_record(rmcp::View full_record) {
  constexpr std::size_t kReadable = 18, kLastLimit = 41;  // a record holds them backwards
  Limits limits;
  for (unsigned which = 0; which < kCount; ++which) {
    if ((full_record[kReadable] >> which & 1) != 0) limits.raw.at(which) = full_record[kLastLimit - which];
  }
  return limits;
}

Limits Limits::from_reply(rmcp::View thresholds) {
  Limits limits;
  if (thresholds.size() <= kCount) return limits;
  for (unsigned which = 0; which < kCount; ++which) {
    if ((thresholds[0] >> which & 1) != 0) limits.raw.at(which) = thresholds[1 + which];
  }
  return limits;
}

}  // namespace rh::reader::ipmi
