#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace rh {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_seconds;

Time now();
std::string format_time(Time time);  // 2026-10-12T08:14:03Z

struct ParsedTime {
  Time time;
  bool zone_assumed = false;  // the text named no zone, and UTC was taken
};
// A date, or a date and time in RFC 3339 form with an optional zone (Z, +01:00, -0500).
std::optional<ParsedTime> parse_time(std::string_view text);

// "500ms", "20s", "1.5h", "1h30m", "7d". A bare number is ambiguous and gives nothing.
std::optional<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);

// Time since boot, suspend included: no change of the wall clock extends an expiry measured on it.
Duration uptime();

// When a wait must end: at a time, or as soon as `abort_fd` is readable or hung up.
class Deadline {
 public:
  explicit Deadline(Duration from_now, int abort_fd = -1) : end_(uptime() + from_now), abort_fd_(abort_fd) {}

  // This deadline, or `from_now` if that comes first.
  [[nodiscard]] Deadline at_most(Duration from_now) const;
  [[nodiscard]] Duration remaining() const;
  [[nodiscard]] bool aborted() const;
  [[nodiscard]] bool over() const { return remaining() == Duration::zero() || aborted(); }

  // Waits for poll(2) `events` on `fd`. False when the deadline is over first.
  [[nodiscard]] bool wait_for(int fd, short events) const;
  // False when the deadline is over before the pause is.
  [[nodiscard]] bool sleep(Duration pause) const;

 private:
  Duration end_;
  int abort_fd_;
};

}  // namespace rh
