#pragma once

#include <sys/types.h>

#include <boost/core/noncopyable.hpp>
#include <functional>
#include <map>
#include <mutex>

namespace rh::reader {

// Calls `work` for each index below `count`, on this thread and up to `width` - 1 more. `work` must not
// throw.
void side_by_side(std::size_t count, std::size_t width, const std::function<void(std::size_t)>& work);

// Bounds how many targets are read at once, so that one user cannot take every thread and descriptor.
class Concurrency {
 public:
  // As many as are free, up to `wanted`, and always one.
  class Share : boost::noncopyable {
   public:
    Share(Concurrency& concurrency, uid_t uid, std::size_t wanted);
    ~Share();
    [[nodiscard]] std::size_t size() const { return size_; }

   private:
    Concurrency& concurrency_;
    uid_t uid_;
    std::size_t size_;
  };

  static constexpr std::size_t kPerUid = 1024;
  static constexpr std::size_t kInAll = 2048;

 private:
  std::mutex mutex_;
  std::map<uid_t, std::size_t> by_uid_;
  std::size_t in_all_ = 0;
};

// Sending a reading takes several copies of it. So one user gets large ones one at a time, and a caller who
// is slow to take them holds up nobody else's.
class Deliveries {
 public:
  [[nodiscard]] std::unique_lock<std::mutex> turn(uid_t uid, std::size_t bytes);

 private:
  std::mutex mutex_;
  std::map<uid_t, std::mutex> by_uid_;
};

}  // namespace rh::reader
