#include "rh-read/redfish/transport/offers.hpp"

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {

void Offers::check() const {
  const std::scoped_lock lock(mutex_);
  if (uptime() >= rests_until_) return;
  fail(last_failure_.advise(
      "{} tries in a row with the password of {} have failed, so check that too (to spare the "
      "account, a running reader waits another {} before it tries again)",
      failures_, account_,
      format_duration(std::chrono::ceil<std::chrono::seconds>(rests_until_ - uptime()))));
}

void Offers::take(const Reply& reply) {
  watch_for_outage(reply);
  const std::scoped_lock lock(mutex_);
  if (reply.proves_login) {
    has_worked_ = true;
    failures_ = 0;
    rejections_ = 0;
    gone_at_.reset();
    return;
  }
  const bool redirected = reply.status / 100 == 3;
  if (redirected || reply.error->kind == ErrorKind::cancelled) return;
  // Once the password has worked, a BMC that is merely sick must be read as soon as it recovers.
  if (has_worked_ && reply.status != 400 && reply.status != 403) return;
  last_failure_ = *reply.error;
  if (++failures_ < limits::kFailedOffers) return;
  constexpr int kMostDoublings = 8;
  const bool busy = last_failure_.kind == ErrorKind::unavailable || last_failure_.kind == ErrorKind::timeout;
  const Duration growing =
      limits::kFirstRest * (1 << std::min(failures_ - limits::kFailedOffers, kMostDoublings));
  rests_until_ =
      uptime() + (busy ? std::min<Duration>(growing, limits::kRejectedPassword) : limits::kRejectedPassword);
}

bool Offers::in_doubt() const {
  const std::scoped_lock lock(mutex_);
  return failures_ > 0;
}

void Offers::watch_for_outage(const Reply& reply) {
  if (!reply.error) return;
  const ErrorKind kind = reply.error->kind;
  const std::scoped_lock lock(mutex_);
  if (kind == ErrorKind::unreachable || kind == ErrorKind::timeout || kind == ErrorKind::tls ||
      kind == ErrorKind::unavailable)
    gone_at_ = uptime();
}

// The first rejection decides, so a BMC that keeps coming and going earns no further tries.
std::optional<Duration> Offers::take_rejection() {
  const std::scoped_lock lock(mutex_);
  const std::size_t earlier = rejections_++;
  if (earlier == 0)
    rejected_after_outage_ = has_worked_ && gone_at_ && uptime() - *gone_at_ < limits::kMayBeStarting;
  if (!rejected_after_outage_ || earlier >= limits::kPausesWhileStarting.size()) return std::nullopt;
  return limits::kPausesWhileStarting.at(earlier);
}

}  // namespace rh::redfish
