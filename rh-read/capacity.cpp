#include "rh-read/capacity.hpp"

#include <algorithm>

#include "common/base/result.hpp"
#include "rh-read/redfish/limits.hpp"

namespace rh::reader {
namespace {

constexpr std::size_t kOwnDescriptors = 24;
constexpr std::size_t kMany = 32;
constexpr std::size_t kGoOnWhenCramped = 16;
constexpr std::size_t kNeverDropped = std::size_t{16} * 1024;

}  // namespace

// An eighth is left for callers.
Descriptors::Descriptors(std::size_t limit)
    : resting(std::min(limit / 8, redfish::limits::kRestingConnections)) {
  const std::size_t spoken_for = std::min(limit, kOwnDescriptors + resting + limit / 8);
  reads = std::max<std::size_t>(1, (limit - spoken_for) / redfish::limits::kConnections);
}

// A job that has begun leaves an eighth of the places to those that have not.
bool Capacity::has_place_for(const Job& job) const {
  if (job.running == 0) return running_ < most_reads_;
  return running_ < most_reads_ - most_reads_ / 8 && promised_ + job.usual_bytes / 2 <= kPlannedBytes;
}

void Capacity::admit_those_who_fit() {
  while (!waiting_.empty()) {
    const auto next =
        std::ranges::min_element(waiting_, {}, [](const Claim* one) { return one->job_->running; });
    Claim& claim = **next;
    if (!has_place_for(*claim.job_)) return;
    waiting_.erase(next);
    ++running_;
    ++claim.job_->running;
    // A read grows from nothing to its peak.
    claim.expected_ = claim.job_->usual_bytes / 2;
    promised_ += claim.expected_;
    claim.admitted_ = true;
    claim.turn_.notify_one();
  }
}

Capacity::Parcel::Parcel(Capacity& capacity, std::size_t bytes) : capacity_(capacity), bytes_(bytes) {
  const std::scoped_lock lock(capacity.mutex_);
  capacity.held_ += bytes;
  capacity.promised_ += bytes;
}

Capacity::Parcel::~Parcel() {
  const std::scoped_lock lock(capacity_.mutex_);
  capacity_.held_ -= bytes_;
  capacity_.promised_ -= bytes_;
  capacity_.admit_those_who_fit();
}

Claim::Claim(Capacity& capacity, std::shared_ptr<Capacity::Job> job, const Call& caller)
    : capacity_(capacity), job_(std::move(job)) {
  std::unique_lock lock(capacity.mutex_);
  capacity.waiting_.push_back(this);
  capacity.admit_those_who_fit();
  const Status turn = attempt([&] { wait_until(turn_, lock, caller, [&] { return admitted_; }); });
  if (turn) return;
  capacity.waiting_.remove(this);
  turn.or_throw();
}

Claim::~Claim() {
  const std::scoped_lock lock(capacity_.mutex_);
  hold(0);
  capacity_.promised_ -= expected_;
  if (in_line_) capacity_.cramped_.remove(this);
  --capacity_.running_;
  --job_->running;
  job_->usual_bytes = (7 * job_->usual_bytes + peak_) / 8;
  capacity_.admit_those_who_fit();
  capacity_.freed_.notify_all();
}

void Claim::hold(std::size_t bytes) {
  capacity_.held_ = capacity_.held_ - held_ + bytes;
  capacity_.promised_ = capacity_.promised_ - std::max(held_, expected_) + std::max(bytes, expected_);
  held_ = bytes;
  peak_ = std::max(peak_, bytes);
}

bool Claim::is_among_first(std::size_t count) const {
  for (const Claim* one : capacity_.cramped_) {
    if (one == this) return true;
    if (--count == 0) break;
  }
  return false;
}

// The first keeps its place, as it alone may hold more than the limit.
void Claim::get_in_line() {
  std::list<Claim*>& line = capacity_.cramped_;
  if (!std::exchange(in_line_, true))
    line.insert(job_->single && !line.empty() ? ++line.begin() : line.end(), this);
}

void Claim::wait_for_room(const Call& call, const std::atomic<bool>& abandoned) {
  std::unique_lock lock(capacity_.mutex_);
  if (capacity_.held_ < Capacity::kUsualBytes && !has_dropped_) return;
  get_in_line();
  const Duration since = uptime();
  wait_until(capacity_.freed_, lock, call, [&] {
    call.excuse_since(since);
    if (is_among_first(1) || abandoned) return true;
    if (capacity_.held_ < Capacity::kUsualBytes) return !has_dropped_ || is_among_first(2);
    return !has_dropped_ && capacity_.held_ < Capacity::kMostBytes && is_among_first(kGoOnWhenCramped);
  });
  if (abandoned) fail(ErrorKind::cancelled, "interrupted");
}

bool Claim::take(std::size_t bytes, std::size_t so_far) {
  const std::scoped_lock lock(capacity_.mutex_);
  if (capacity_.held_ + bytes > Capacity::kMostBytes && so_far + bytes > kNeverDropped) {
    get_in_line();
    if (!is_among_first(1)) {
      has_dropped_ = true;
      return false;
    }
  }
  hold(held_ + bytes);
  return true;
}

bool Claim::is_one_of_many() const {
  const std::scoped_lock lock(capacity_.mutex_);
  return capacity_.running_ > kMany;
}

void Claim::give_back(std::size_t bytes) {
  const std::scoped_lock lock(capacity_.mutex_);
  hold(held_ - bytes);
}

}  // namespace rh::reader
