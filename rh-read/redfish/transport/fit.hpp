// How many connections are of use to one BMC, by what it has done with them lately.
#pragma once

#include "common/base/time.hpp"
#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {

// Times are those of the uptime() clock.
class Fit {
 public:
  [[nodiscard]] std::size_t connections(Duration now) const;
  [[nodiscard]] bool is_capped(Duration now) const { return now < capped_until_; }

  // It would not take one more than these.
  void take_refusal(std::size_t open, Duration now);
  // `crowd` counts the answers that came while this request was on its way, its own too.
  void take_answer(Duration took, std::size_t crowd, Duration now);

 private:
  // Answers in a row that show the same.
  struct Run {
    int count = 0;
    Duration sum{};
    bool is_long_with(Duration took);
  };

  std::size_t cap_ = limits::kConnections;
  Duration capped_until_{};
  Duration alone_{};  // what a request takes by itself; the slower ones weigh more
  Run queued_;
  Run checked_;
  Duration serial_until_{};
  Duration parallel_until_{};
};

}  // namespace rh::redfish
