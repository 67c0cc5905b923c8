#include "rh-cli/review/follower.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "common/base/file.hpp"

namespace rh::audit {
namespace {

constexpr std::chrono::seconds kLongestRotation{2};

// It changes when a record is added, even to a file just renamed, and when a file comes or goes.
std::string look_of(const std::string& path) {
  std::string look;
  for (const std::string& one : {path, path + ".1", folder_of(path)}) {
    struct stat facts {};
    if (stat(one.c_str(), &facts) != 0) facts = {};
    look +=
        fmt::format("{} {} {}.{};", facts.st_ino, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
  }
  return look;
}

}  // namespace

std::optional<Follower::Found> Follower::record_in(const Line& line) {
  const std::optional<json::Value> record = unseal(line.text);
  if (!record) return std::nullopt;
  auto found = attempt([&] {
    return Found{*record, json::decode<Cursor>(*record), json::decode<Tie>(*record).prev};
  });
  return found ? std::optional(std::move(*found)) : std::nullopt;
}

Cursor end_of(const std::string& path) {
  Cursor end{.time = now()};
  read_files(path, [&](const Files& files) {
    for (auto file = files.rbegin(); file != files.rend() && end.seq == 0; ++file) {
      for_each_line({*file}, [&](const Line& line) {
        if (const auto found = Follower::record_in(line)) end = found->place;
        return true;
      });
    }
  });
  return end;
}

void Follower::catch_up() {
  const std::string look = look_of(path_);
  if (look == files_seen_) return;
  bool is_whole = read_on();
  if (!is_whole) read_files(path_, [&](const Files& files) { is_whole = search(files); });
  if (is_whole) files_seen_ = look;
}

// The usual case. False unless the newest file goes on at the cursor, and was read to its end.
bool Follower::read_on() {
  if (!file_exists(path_)) return false;
  bool is_whole = false;
  for_each_line(
      {path_},
      [&](const Line& line) {
        const auto found = record_in(line);
        is_whole = found && line.ended && found->prev == cursor_.hash && offer(*found);
        if (is_whole) offset_ += line.text.size() + 1;
        return is_whole;
      },
      offset_);
  return is_whole;
}

bool Follower::holds_cursor(const std::string& file) const {
  bool holds = false;
  for_each_line({file}, [&](const Line& line) {
    const auto found =
        line.text.find(cursor_.hash) == std::string_view::npos ? std::nullopt : record_in(line);
    holds = found && (found->place.hash == cursor_.hash || found->prev == cursor_.hash);
    return !holds;
  });
  return holds;
}

bool Follower::search(Files files) {
  const auto start =
      std::find_if(files.rbegin(), files.rend(), [&](const std::string& file) { return holds_cursor(file); });
  const bool is_lost = start == files.rend();
  if (!is_lost) files.erase(files.begin(), start.base() - 1);
  bool reached = false;
  bool is_whole = true;
  offset_ = 0;
  for_each_line(files, [&](const Line& line) {
    if (line.file == path_ && line.ended) offset_ += line.text.size() + 1;
    const auto found = record_in(line);
    if (!found) return true;
    // Without the cursor's own record, as after the loss of old files, all that may be newer counts.
    reached = reached || found->prev == cursor_.hash ||
              (is_lost && (found->place.seq >= cursor_.seq || found->place.time >= cursor_.time));
    if (found->place.hash == cursor_.hash) return reached = true;
    if (!reached) return true;
    is_whole = (found->prev == cursor_.hash ||
                is_lasting(fmt::format("record {} does not follow record {}, so some may be lost",
                                       found->place.seq, cursor_.seq))) &&
               offer(*found);
    return is_whole;
  });
  if (!is_whole) offset_ = 0;
  return is_whole;
}

bool Follower::offer(const Found& found) {
  if (!take_(found.record, found.place)) return false;
  cursor_ = found.place;
  return true;
}

// A rotation under way looks like a break too, but only for a moment.
bool Follower::is_lasting(const std::string& problem) {
  if (std::exchange(problem_, problem) != problem) problem_since_ = uptime();
  if (uptime() - problem_since_ < kLongestRotation) return false;
  warn_(problem);
  return true;
}

}  // namespace rh::audit
