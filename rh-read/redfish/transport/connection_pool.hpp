// The few connections that one BMC gets, shared by every caller and every target that names it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "common/https/connection.hpp"

namespace rh::redfish {

// Waits until `ready`, and fails when the deadline is over first.
void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                const Deadline& deadline, const std::function<bool()>& ready);
[[noreturn]] void out_of_time(const Deadline& deadline);

class ConnectionPool {
 public:
  // The right to one connection. One that can be used again is kept for its owner.
  class Lease : boost::noncopyable {
   public:
    // First come, first served. `owner` stands for the trust under which a connection was opened; with null
    // it gets none that was kept, and keeps none.
    Lease(ConnectionPool& pool, const void* owner, const Deadline& deadline);
    ~Lease();

    std::optional<https::Connection> connection;  // empty when the holder must open it

   private:
    ConnectionPool& pool_;
    const void* owner_;
  };

  void close_idle(Duration idle_for);
  // After a read: closes the kept connections when the reader holds too many.
  void rest();

 private:
  struct Kept {
    https::Connection connection;
    const void* owner;
    Duration since;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<const Lease*> waiting_;
  std::list<Kept> kept_;
  std::size_t leased_ = 0;
  static inline std::atomic<std::size_t> kept_everywhere_ = 0;
};

}  // namespace rh::redfish
