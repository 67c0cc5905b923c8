// Whether a member of a budget is up, by the reader's word.
#pragma once

#include "common/json/fields.hpp"

namespace rh::plan {

struct Standing {
  enum class State { down, off, booting, up };  // what cannot be read is down
  State state = State::down;
  std::string cause = "the reader said nothing of it";  // unless it is up

  void vet() { cause = text::printable(cause, 160); }
};
constexpr auto names_of(Standing::State /*tag*/) {
  return name_list("down", "off", "booting", "up");
}
RH_FIELDS(Standing, state, cause)

// The reader sends one entry for each, which has its `target`, and a Standing or an error.
struct StandingsRequest {
  std::string call = "standings";
  std::vector<std::string> targets;
  std::int64_t budget_ms = 0;
};
RH_FIELDS(StandingsRequest, call, targets, budget_ms)

}  // namespace rh::plan
