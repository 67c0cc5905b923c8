#pragma once

#include <algorithm>
#include <utility>

#include "common/base/time.hpp"

namespace rh::writes {

// The pauses between looks at a BMC: quick at first, then gentle on it.
class Pace {
 public:
  // A power cycle is off for only a few seconds.
  explicit Pace(Duration longest = std::chrono::seconds(1), Duration first = Duration(200))
      : next_(first), longest_(longest) {}
  bool pause(const Deadline& deadline) {
    return deadline.sleep(std::exchange(next_, std::min(next_ * 3 / 2, longest_)));
  }

 private:
  Duration next_;
  Duration longest_;
};

}  // namespace rh::writes
