// A BMC's sentence on what is wrong now: a condition of a resource, or an entry of a list of faults.
#pragma once

#include "rh-read/redfish/piece.hpp"

namespace rh::redfish {

struct Fault {
  std::string text;
  Health health = Health::warning;
  std::optional<Time> since;
  std::string key;        // what kind of fault it is, with no reading in it
  std::string origin;     // the path of the resource that it is about, if it says
  readings::Words names;  // what else it calls that part
  HealthPart about = HealthPart::faults;

  [[nodiscard]] bool repeats(const Fault& other) const {
    return text == other.text && (origin == other.origin || origin.empty() || other.origin.empty());
  }
};

Fault fault_from(const Value& entry);
std::vector<Fault> conditions_in(const Value& resource);  // but for those that are OK
std::string sentences_of(const std::vector<Fault>& faults);
HealthPart part_mentioned_in(std::string_view words);
// The index of the piece that a fault is about. Nothing unless exactly one fits. Ids and numbers recur
// from host to host, so they count only for a piece that `is_near`.
std::optional<std::size_t> piece_named_by(const Fault& fault, const std::vector<Piece>& pieces,
                                          const std::function<bool(const Piece&)>& is_near);

}  // namespace rh::redfish
