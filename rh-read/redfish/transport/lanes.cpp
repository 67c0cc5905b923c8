#include "rh-read/redfish/transport/lanes.hpp"

#include <algorithm>

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {

void out_of_time(const Deadline& deadline) {
  if (deadline.aborted()) fail(ErrorKind::cancelled, "interrupted");
  fail(ErrorKind::timeout, "the time for this BMC ran out; if it is only slow, raise its `timeout`");
}

void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                const Deadline& deadline, const std::function<bool()>& ready) {
  constexpr Duration kUntilHangUpIsSeen{200};
  while (!changed.wait_for(lock, std::min(deadline.remaining(), kUntilHangUpIsSeen), ready)) {
    if (deadline.over()) out_of_time(deadline);
  }
}

Lanes::Lease::Lease(Lanes& lanes, const void* owner, const Deadline& deadline)
    : lanes_(lanes), owner_(owner) {
  std::unique_lock lock(lanes.mutex_);
  const auto place = lanes.waiting_.insert(lanes.waiting_.end(), this);
  const Status turn = attempt([&] {
    wait_until(lanes.changed_, lock, deadline,
               [&] { return lanes.waiting_.front() == this && lanes.leased_ < limits::kConnections; });
    return kOk;
  });
  lanes.waiting_.erase(place);
  lanes.changed_.notify_all();
  turn.value();

  ++lanes.leased_;
  auto kept = std::ranges::find(lanes.kept_, owner, &Kept::owner);
  if (kept == lanes.kept_.end()) {
    if (lanes.leased_ + lanes.kept_.size() <= limits::kConnections) return;
    --kept;  // makes room
  } else if (kept->connection.reusable()) {
    connection = std::move(kept->connection);
  }
  lanes.kept_.erase(kept);
  --kept_everywhere_;
}

Lanes::Lease::~Lease() {
  if (connection && (owner_ == nullptr || !connection->reusable())) connection.reset();
  const std::scoped_lock lock(lanes_.mutex_);
  if (connection) {
    lanes_.kept_.push_front({std::move(*connection), owner_, uptime()});
    ++kept_everywhere_;
  }
  --lanes_.leased_;
  lanes_.changed_.notify_all();
}

void Lanes::close_idle(Duration idle_for) {
  const std::scoped_lock lock(mutex_);
  kept_everywhere_ -= kept_.remove_if(
      [&](const Kept& kept) { return uptime() - kept.since >= idle_for || !kept.connection.reusable(); });
}

void Lanes::rest() {
  if (kept_everywhere_ > limits::kRestingConnections) close_idle(Duration::zero());
}

}  // namespace rh::redfish
