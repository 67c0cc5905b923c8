// One read of one target: how long it may take, and who hears of it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "common/base/time.hpp"

namespace rh::reader {

class Claim;

// The time for which the reader itself has kept a read waiting. It does not count against the BMC.
class Grace {
 public:
  static constexpr std::chrono::minutes kMost{10};

  // From that time on the uptime() clock until now. Waits that overlap count once.
  void add_since(Duration start);
  [[nodiscard]] Duration total() const;

 private:
  mutable std::mutex mutex_;
  Duration total_{};
  Duration counted_until_{};
};

// What a read has had of its BMC so far.
struct Served {
  std::atomic<std::size_t> requests = 0;
  std::atomic<Duration> last_at{};  // on the uptime() clock
};

// Any thread may use it.
struct Call {
  std::function<Deadline()> deadline;              // a function, as grace moves it
  std::function<void(const std::string&)> trace;   // one request and its time; empty unless asked for
  std::function<void(const std::string&)> notice;  // for a NOTE line; never empty
  bool for_write = false;                          // so it goes before other reads
  Grace* grace = nullptr;
  Claim* claim = nullptr;  // on the reader's memory
  std::shared_ptr<Served> served = std::make_shared<Served>();

  void excuse_since(Duration start) const {
    if (grace != nullptr) grace->add_since(start);
  }
  // For Redfish, where IPMI is still to be tried.
  [[nodiscard]] Call keeping_back_a_third() const;
};

inline std::function<Deadline()> fixed(Deadline deadline) {
  return [deadline] { return deadline; };
}

[[noreturn]] void out_of_time(const Deadline& deadline);
// Waits until `ready`, which it also asks now and then unprompted. Fails when the call's time is over first.
void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, const Call& call,
                const std::function<bool()>& ready);

}  // namespace rh::reader
