#include "rh-read/redfish/transport/connection_pool.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace rh::redfish {
namespace {

constexpr Duration kForAFarewell{250};
constexpr std::chrono::seconds kForOthersToOpen{5};
constexpr std::chrono::seconds kForOthersToEnd{1};
constexpr std::chrono::seconds kUsualOpening{1};
constexpr std::chrono::seconds kBetweenTriesDuringAWrite{1};

}  // namespace

void Line::hang_up() && {
  const https::Connection closing = std::move(connection);
  if (closing.reusable() && shutdown(socket, SHUT_WR) == 0)
    std::ignore = Deadline(kForAFarewell).wait_for(socket, POLLRDHUP);
}

bool ConnectionPool::must_give_way(const Lease& lease) const {
  if (lease.call_.for_write) return false;
  if (preparing_ == 0) return is_quiet();
  // Whoever may make plans must not be able to stop all reads with them.
  return lease.errand_ != Errand::login && (writing_ > 0 || !lease.is_overdue());
}

bool ConnectionPool::is_next(const Lease& lease) const {
  if (leased_.size() >= fit_.connections(uptime())) return false;
  // The read that has had the fewest requests, so that a short one is soon done. None waits long for that.
  const auto rank = [&](const Lease* one) {
    const bool is_due = one->call_.for_write || one->is_overdue();
    return std::pair(must_give_way(*one), is_due ? 0 : 1 + one->call_.served->requests);
  };
  return *std::ranges::min_element(waiting_, {}, rank) == &lease && !must_give_way(lease);
}

std::size_t ConnectionPool::count(Lease::State state) const {
  return static_cast<std::size_t>(std::ranges::count(leased_, state, &Lease::state_));
}

std::list<ConnectionPool::Kept> ConnectionPool::take_all_but(std::size_t newest) {
  std::list<Kept> taken;
  while (kept_.size() > newest) taken.splice(taken.end(), kept_, std::prev(kept_.end()));
  kept_everywhere_ -= taken.size();
  return taken;
}

ConnectionPool::Lease::Lease(ConnectionPool& pool, const void* owner, const reader::Call& call, Errand errand)
    : pool_(pool), owner_(owner), call_(call), errand_(errand) {
  std::unique_lock lock(pool.mutex_);
  const auto place = pool.waiting_.insert(pool.waiting_.end(), this);
  const Status turn = attempt([&] {
    Duration last_look = uptime();
    wait_until(pool.changed_, lock, call, [&] {
      const Duration since = std::exchange(last_look, uptime());
      if (pool.must_give_way(*this)) call.excuse_since(since);
      return pool.is_next(*this);
    });
  });
  pool.waiting_.erase(place);
  pool.changed_.notify_all();
  turn.or_throw();

  pool.leased_.push_back(this);
  ++call.served->requests;
  call.served->last_at = uptime();
  const auto own = std::ranges::find(pool.kept_, owner, &Kept::owner);
  if (own != pool.kept_.end()) {
    if (own->line.connection.reusable()) {
      line_ = std::move(own->line);
      state_ = State::open;
    }
    pool.kept_.erase(own);
    --kept_everywhere_;
  }
  const std::size_t most = pool.fit_.connections(uptime());
  std::list<Kept> surplus = pool.take_all_but(most - std::min(most, pool.leased_.size()));
  lock.unlock();
  if (line_) return;
  for (Kept& kept : surplus) std::move(kept.line).hang_up();
}

ConnectionPool::Lease::~Lease() {
  std::unique_lock lock(pool_.mutex_);
  if (line_ && owner_ != nullptr && !pool_.is_quiet() && line_->connection.reusable()) {
    pool_.kept_.push_front({std::move(*line_), owner_, uptime()});
    ++kept_everywhere_;
  } else if (line_) {
    lock.unlock();
    hang_up();
    lock.lock();
  }
  pool_.leased_.remove(this);
  pool_.changed_.notify_all();
}

bool ConnectionPool::Lease::is_overdue() const {
  return uptime() - std::max(asked_at_, call_.served->last_at.load()) >= limits::kOvertakenFor;
}

void ConnectionPool::Lease::take(Line line, Duration opening_took) {
  line_ = std::move(line);
  const std::scoped_lock lock(pool_.mutex_);
  state_ = State::open;
  pool_.slowest_opening_ = std::max(pool_.slowest_opening_, opening_took);
  pool_.changed_.notify_all();
}

void ConnectionPool::Lease::hang_up() {
  if (std::optional<Line> line = std::exchange(line_, std::nullopt)) std::move(*line).hang_up();
  const std::scoped_lock lock(pool_.mutex_);
  state_ = State::opening;
}

bool ConnectionPool::Lease::was_one_too_many(ErrorKind how) {
  hang_up();
  std::unique_lock lock(pool_.mutex_);
  state_ = State::refused;
  pool_.changed_.notify_all();
  const auto open = [&] { return pool_.count(State::open) + pool_.kept_.size(); };
  if (how != ErrorKind::timeout) {
    pool_.changed_.wait_for(lock, call_.deadline().at_most(kForOthersToOpen).remaining(),
                            [&] { return open() > 0 || pool_.count(State::opening) == 0; });
  }
  if (open() > 0) {
    pool_.fit_.take_refusal(open() + pool_.count(State::opening), uptime());
    return true;
  }
  if (pool_.writing_ > 0 && !call_.for_write &&
      how != ErrorKind::timeout) {  // the actor may have the only place
    pool_.quiet_until_ = std::max(pool_.quiet_until_, uptime() + kBetweenTriesDuringAWrite);
    return true;
  }
  pool_.fit_ = {};  // it is gone, and may come back with other habits
  return false;
}

void ConnectionPool::Lease::begin_step() {
  const std::scoped_lock lock(pool_.mutex_);
  step_began_ = clock_began_ = uptime();
  overtaken_ = 0;
}

Duration ConnectionPool::Lease::waited() const {
  const std::scoped_lock lock(pool_.mutex_);
  return uptime() - clock_began_;
}

void ConnectionPool::Lease::note_answer() {
  const std::scoped_lock lock(pool_.mutex_);
  const Duration now = uptime();
  const Duration served_since = std::max(step_began_, std::exchange(pool_.last_answer_, now));
  pool_.fit_.take_answer(now - step_began_, overtaken_ + 1, now);
  for (Lease* other : pool_.leased_) {
    if (other != this && ++other->overtaken_ < limits::kConnections) other->clock_began_ = now;
  }
  for (const std::list<Lease*>* others : {&pool_.leased_, &pool_.waiting_}) {
    for (const Lease* other : *others) {
      if (other->call_.grace != call_.grace) other->call_.excuse_since(served_since);
    }
  }
}

bool ConnectionPool::Lease::has_company() const {
  const std::scoped_lock lock(pool_.mutex_);
  return pool_.count(State::open) + pool_.kept_.size() > (state_ == State::open ? 1 : 0);
}

bool ConnectionPool::Lease::opens_in_vain() const {
  const std::scoped_lock lock(pool_.mutex_);
  return !pool_.kept_.empty() &&
         uptime() - clock_began_ > std::max<Duration>(kUsualOpening, 3 * pool_.slowest_opening_);
}

ConnectionPool::Way::Way(ConnectionPool& pool, For purpose) : pool_(pool), purpose_(purpose) {
  const std::scoped_lock lock(pool.mutex_);
  ++(purpose == For::writing ? pool.writing_ : pool.preparing_);
  pool.quiet_until_ = uptime() + limits::kQuietForActor;
  pool.changed_.notify_all();
}

ConnectionPool::Way::~Way() {
  std::unique_lock lock(pool_.mutex_);
  --(purpose_ == For::writing ? pool_.writing_ : pool_.preparing_);
  pool_.changed_.notify_all();
  if (purpose_ == For::writing || pool_.writing_ == 0) return;
  pool_.quiet_until_ = uptime() + kForOthersToEnd + limits::kQuietForActor;
  pool_.changed_.wait_for(lock, kForOthersToEnd,
                          [&] { return pool_.leased_.empty() && pool_.preparing_ == 0; });
  pool_.quiet_until_ = uptime() + limits::kQuietForActor;
  std::list<Kept> idle = pool_.take_all_but(0);
  lock.unlock();
  for (Kept& kept : idle) std::move(kept.line).hang_up();
}

void ConnectionPool::close_idle(Duration idle_for) {
  kept_everywhere_ -= kept_.remove_if([&](const Kept& kept) {
    return uptime() - kept.since >= idle_for || !kept.line.connection.reusable();
  });
}

void ConnectionPool::tidy() {
  const std::scoped_lock lock(mutex_);
  close_idle(fit_.is_capped(uptime()) ? limits::kIdleWhenCapped : limits::kIdle);
}

void ConnectionPool::rest() {
  const std::scoped_lock lock(mutex_);
  if (kept_everywhere_ > most_resting_) close_idle(Duration::zero());
}

}  // namespace rh::redfish
