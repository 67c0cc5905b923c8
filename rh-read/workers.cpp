#include "rh-read/workers.hpp"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace rh::reader {

void side_by_side(std::size_t count, std::size_t width, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::jthread> threads;
  try {
    while (threads.size() + 1 < std::min(width, count) && next < count) threads.emplace_back(drain);
  } catch (const std::system_error&) {  // those that did start do all the work
  }
  drain();
}

Concurrency::Share::Share(Concurrency& concurrency, uid_t uid, std::size_t wanted)
    : concurrency_(concurrency), uid_(uid) {
  const std::scoped_lock lock(concurrency.mutex_);
  std::size_t& own = concurrency.by_uid_[uid];
  const std::size_t free =
      std::min(kPerUid - std::min(kPerUid, own), kInAll - std::min(kInAll, concurrency.in_all_));
  size_ = std::max<std::size_t>(1, std::min(wanted, free));
  own += size_;
  concurrency.in_all_ += size_;
}

Concurrency::Share::~Share() {
  const std::scoped_lock lock(concurrency_.mutex_);
  concurrency_.by_uid_[uid_] -= size_;
  concurrency_.in_all_ -= size_;
}

std::unique_lock<std::mutex> Deliveries::turn(uid_t uid, std::size_t bytes) {
  constexpr std::size_t kLarge = std::size_t{256} * 1024;
  if (bytes < kLarge) return {};
  std::unique_lock lock(mutex_);
  std::mutex& own = by_uid_[uid];
  lock.unlock();
  return std::unique_lock(own);
}

}  // namespace rh::reader
