#include "rh-read/redfish/transport/fit.hpp"

#include <algorithm>
#include <utility>

namespace rh::redfish {
namespace {

constexpr int kLongRun = 4;
constexpr Duration kTooQuickToTell{20};

}  // namespace

bool Fit::Run::is_long_with(Duration took) {
  sum += took;
  return ++count == kLongRun;
}

std::size_t Fit::connections(Duration now) const {
  if (now < serial_until_) return 1;
  return is_capped(now) ? cap_ : limits::kConnections;
}

void Fit::take_refusal(std::size_t open, Duration now) {
  cap_ = std::clamp<std::size_t>(open, 1, is_capped(now) ? cap_ : limits::kConnections);
  capped_until_ = now + limits::kFitLasts;
}

// A BMC that serves one request at a time takes n times as long over each of n. So does one whose later
// resources are merely slow, which shows when they are no quicker by themselves.
void Fit::take_answer(Duration took, std::size_t crowd, Duration now) {
  if (crowd == 1) alone_ = std::max(took, (3 * alone_ + took) / 4);
  if (now < serial_until_) {
    if (crowd == 1 && checked_.count < kLongRun && checked_.is_long_with(took) &&
        5 * checked_.sum > 3 * queued_.sum)
      parallel_until_ = std::exchange(serial_until_, {});
    return;
  }
  if (crowd == 1 || now < parallel_until_) return;
  if (queued_.count == kLongRun) queued_ = {};
  if (alone_ < kTooQuickToTell || 4 * took < 3 * static_cast<int>(crowd) * alone_) {
    queued_ = {};
  } else if (queued_.is_long_with(took)) {
    serial_until_ = now + limits::kFitLasts;
    checked_ = {};
  }
}

}  // namespace rh::redfish
