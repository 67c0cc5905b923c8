#include "rh-read/redfish/transport/connection_pool.hpp"

#include <algorithm>

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {

void out_of_time(const Deadline& deadline) {
  if (deadline.aborted()) fail(ErrorKind::cancelled, "interrupted");
  fail(error(ErrorKind::timeout, "the time for this BMC ran out")
           .advise("if it is only slow, raise its `timeout`"));
}

void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                const Deadline& deadline, const std::function<bool()>& ready) {
  constexpr Duration kUntilHangUpIsSeen{200};
  while (!changed.wait_for(lock, std::min(deadline.remaining(), kUntilHangUpIsSeen), ready)) {
    if (deadline.over()) out_of_time(deadline);
  }
}

ConnectionPool::Lease::Lease(ConnectionPool& pool, const void* owner, const Deadline& deadline)
    : pool_(pool), owner_(owner) {
  std::unique_lock lock(pool.mutex_);
  const auto place = pool.waiting_.insert(pool.waiting_.end(), this);
  const Status turn = attempt([&] {
    wait_until(pool.changed_, lock, deadline,
               [&] { return pool.waiting_.front() == this && pool.leased_ < limits::kConnections; });
    return kOk;
  });
  pool.waiting_.erase(place);
  pool.changed_.notify_all();
  turn.or_throw();

  ++pool.leased_;
  auto kept = std::ranges::find(pool.kept_, owner, &Kept::owner);
  if (kept == pool.kept_.end()) {
    if (pool.leased_ + pool.kept_.size() <= limits::kConnections) return;
    --kept;  // makes room
  } else if (kept->connection.reusable()) {
    connection = std::move(kept->connection);
  }
  pool.kept_.erase(kept);
  --kept_everywhere_;
}

ConnectionPool::Lease::~Lease() {
  if (connection && (owner_ == nullptr || !connection->reusable())) connection.reset();
  const std::scoped_lock lock(pool_.mutex_);
  if (connection) {
    pool_.kept_.push_front({std::move(*connection), owner_, uptime()});
    ++kept_everywhere_;
  }
  --pool_.leased_;
  pool_.changed_.notify_all();
}

void ConnectionPool::close_idle(Duration idle_for) {
  const std::scoped_lock lock(mutex_);
  kept_everywhere_ -= kept_.remove_if(
      [&](const Kept& kept) { return uptime() - kept.since >= idle_for || !kept.connection.reusable(); });
}

void ConnectionPool::rest() {
  if (kept_everywhere_ > limits::kRestingConnections) close_idle(Duration::zero());
}

}  // namespace rh::redfish
