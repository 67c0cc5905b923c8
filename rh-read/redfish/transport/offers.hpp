// Not every BMC answers a wrong password with 401, and each failure may count towards locking the account.
#pragma once

#include <mutex>

#include "rh-read/redfish/transport/reply.hpp"

namespace rh::redfish {

// The offers of one password that have failed in a row. Any thread may use it.
class Offers {
 public:
  explicit Offers(std::string account) : account_(std::move(account)) {}

  // Fails, with the kind of the last failure, while the password must rest.
  void check() const;
  // Takes the answer to one request that carried the password, or the lack of one.
  void take(const Reply& reply);
  [[nodiscard]] bool in_doubt() const;
  // Takes a reply that may show the whole BMC to be gone or starting.
  void watch_for_outage(const Reply& reply);
  // Counts a rejection. Gives a short pause if the BMC may only be starting, and has not loaded its accounts.
  std::optional<Duration> take_rejection();

 private:
  std::string account_;  // "'NAME' at HOST"
  mutable std::mutex mutex_;
  bool has_worked_ = false;
  int failures_ = 0;
  Error last_failure_;
  Duration rests_until_{};
  std::optional<Duration> gone_at_;  // since the password last worked, like the next two
  std::size_t rejections_ = 0;
  bool rejected_after_outage_ = false;
};

}  // namespace rh::redfish
