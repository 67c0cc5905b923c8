#include "rh-read/call.hpp"

#include <algorithm>

#include "common/base/result.hpp"

namespace rh::reader {

void Grace::add_since(Duration start) {
  const std::scoped_lock lock(mutex_);
  const Duration from = std::max(start, counted_until_);
  counted_until_ = uptime();
  total_ += counted_until_ - from;
}

Duration Grace::total() const {
  const std::scoped_lock lock(mutex_);
  return std::min<Duration>(total_, kMost);
}

Call Call::keeping_back_a_third() const {
  Call shorter = *this;
  shorter.deadline = [whole = deadline, third = deadline().remaining() / 3] {
    const Deadline current = whole();
    return current.at_most(current.remaining() - third);
  };
  return shorter;
}

void out_of_time(const Deadline& deadline) {
  if (deadline.aborted()) fail(ErrorKind::cancelled, "interrupted");
  fail(error(ErrorKind::timeout, "the time for this BMC ran out")
           .advise("if it is only slow, raise its `timeout`"));
}

void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, const Call& call,
                const std::function<bool()>& ready) {
  constexpr Duration kUntilHangUpIsSeen{200};
  while (!changed.wait_for(lock, std::min(call.deadline().remaining(), kUntilHangUpIsSeen), ready)) {
    if (const Deadline deadline = call.deadline(); deadline.over()) out_of_time(deadline);
  }
}

}  // namespace rh::reader
