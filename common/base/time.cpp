#include "common/base/time.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <ctime>

#include "common/base/text.hpp"

namespace rh {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view suffix;
  Duration length;
};
constexpr std::array kUnits{Unit{"d", 24h}, Unit{"h", 1h}, Unit{"m", 1min}, Unit{"s", 1s}, Unit{"ms", 1ms}};
constexpr Duration kLongestDuration = 100 * 366 * 24h;
constexpr Duration kLongestPoll = 24h;

}  // namespace

Time now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

std::string format_time(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::optional<ParsedTime> parse_time(std::string_view text) {
  const std::string terminated(text::trim(text));
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), "%Y-%m-%d", &parts);
  if (rest != nullptr && (*rest == 'T' || *rest == 't' || *rest == ' ')) {
    rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest != nullptr && *rest == ':') rest = strptime(rest, ":%S", &parts);
    if (rest != nullptr && *rest == '.') rest += 1 + std::strspn(rest + 1, "0123456789");
  }
  const bool zone_assumed = rest != nullptr && *rest == '\0';
  if (rest != nullptr && !zone_assumed) rest = strptime(rest, "%z", &parts);
  const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (rest == nullptr || *rest != '\0' || !date.ok()) return std::nullopt;
  const auto clock = parts.tm_hour * 1h + parts.tm_min * 1min + (parts.tm_sec - parts.tm_gmtoff) * 1s;
  const Time time = std::chrono::sys_days(date) + clock;
  // A zone can push it out of the four-digit years, and what format_time() writes must read back.
  const int year =
      static_cast<int>(std::chrono::year_month_day(std::chrono::floor<std::chrono::days>(time)).year());
  return year >= 0 && year <= 9999 ? std::optional(ParsedTime{time, zone_assumed}) : std::nullopt;
}

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string compact = text::replace_all(text::lower(text::trim(text)), " ", "");
  std::string_view rest = compact;
  double total = 0;
  do {
    double count = 0;
    const auto [end, problem] = std::from_chars(rest.begin(), rest.end(), count, std::chars_format::fixed);
    rest = {end, rest.end()};
    const std::string_view suffix = rest.substr(0, rest.find_first_of("0123456789"));
    const auto* unit = std::find_if(kUnits.begin(), kUnits.end(), [&](Unit u) { return u.suffix == suffix; });
    if (problem != std::errc{} || unit == kUnits.end() || !(count >= 0)) return std::nullopt;
    total += count * static_cast<double>(unit->length.count());
    rest.remove_prefix(suffix.size());
  } while (!rest.empty());
  if (total > static_cast<double>(kLongestDuration.count())) return std::nullopt;
  return Duration(static_cast<Duration::rep>(total));
}

std::string format_duration(Duration duration) {
  std::string out;
  for (const Unit& unit : kUnits) {
    if (duration >= unit.length) out += fmt::format("{}{}", duration / unit.length, unit.suffix);
    duration %= unit.length;
  }
  return out.empty() ? "0s" : out;
}

Duration uptime() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * 1s + std::chrono::duration_cast<Duration>(time.tv_nsec * 1ns);
}

Deadline Deadline::at_most(Duration from_now) const {
  return Deadline(std::min(from_now, remaining()), abort_fd_);
}

Duration Deadline::remaining() const {
  return std::max(end_ - uptime(), Duration::zero());
}

bool Deadline::aborted() const {
  pollfd abort{abort_fd_, POLLIN, 0};
  return abort_fd_ >= 0 && poll(&abort, 1, 0) > 0;
}

bool Deadline::wait_for(int fd, short events) const {
  for (Duration left; (left = remaining()) > Duration::zero();) {
    std::array fds{pollfd{fd, events, 0}, pollfd{abort_fd_, POLLIN, 0}};
    const int ready = poll(fds.data(), fds.size(), static_cast<int>(std::min(left, kLongestPoll).count()));
    if (ready > 0) return fds[1].revents == 0;
    if (ready < 0 && errno != EINTR) return false;
  }
  return false;
}

bool Deadline::sleep(Duration pause) const {
  return !at_most(pause).wait_for(-1, 0) && !over();
}

}  // namespace rh
