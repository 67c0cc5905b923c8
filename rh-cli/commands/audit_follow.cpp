#include <fcntl.h>
#include <unistd.h>

#include "common/base/file.hpp"
#include "common/writes/pace.hpp"
#include "rh-cli/commands/audit.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/review/follower.hpp"
#include "rh-cli/shell/console.hpp"
#include "rh-cli/shell/interrupt.hpp"
#include "rh-cli/shell/program.hpp"

namespace rh::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPauseBetweenLooks = 200ms;
constexpr int kFailuresThatLast = 25;
constexpr Duration kLongestDelivery = 1min;
constexpr Duration kFirstRetry = 1s, kLongestRetry = 1min;
constexpr std::size_t kCursorBytes = 4096;

// With no path it keeps nothing.
class CursorFile {
 public:
  explicit CursorFile(Text path) : path_(std::move(path)) {
    if (!path_) return;
    lock_ = open_file(*path_ + ".lock", O_RDWR | O_CREAT).or_throw();
    // Unlike flock(), this lock ends with its process, even while a child is being started.
    if (lockf(lock_.get(), F_TLOCK, 0) != 0)
      fail(error(ErrorKind::config, "another `audit follow` uses {}", *path_)
               .advise("give each its own cursor"));
  }

  [[nodiscard]] std::optional<audit::Cursor> load() const {
    const std::string bytes = path_ && file_exists(*path_) ? read_file(*path_, kCursorBytes).or_throw() : "";
    if (text::trim(bytes).empty()) return std::nullopt;
    const auto cursor = json::parse_as<audit::Cursor>(bytes);
    if (!cursor || (cursor->seq == 0 && cursor->time == Time{}))
      fail(error(ErrorKind::config, "{} is not a cursor", path_.value_or(""))
               .advise("name another file, or remove this one to start at the end of the log"));
    return *cursor;
  }

  void save(const audit::Cursor& cursor) {
    if (!path_ || cursor.hash == saved_) return;
    replace_file(*path_, json::encode(cursor).dump() + "\n").or_throw();
    saved_ = cursor.hash;
  }

 private:
  Text path_;
  Fd lock_;
  std::string saved_;
};

// False when this program is told to stop first.
bool deliver(const std::string& line, const Text& program) {
  if (!program) return print(line), !output_closed();
  for (writes::Pace pace(kLongestRetry, kFirstRetry);;) {
    const Status taken = run_program({*program}, line, until_interrupted(kLongestDelivery));
    if (taken || interrupted()) return static_cast<bool>(taken);
    say(Label::warn, taken.error().message() + "; it will get the same record again");
    if (!pace.pause(until_interrupted())) return false;
  }
}

// A file can be gone or half made while the log is rotated, so only a problem that lasts ends the command.
void despite_rotation(const std::function<void()>& look) {
  for (int failures = 1;; ++failures) {
    const Status looked = attempt(look);
    if (failures == kFailuresThatLast) looked.or_throw();
    if (looked || !until_interrupted().sleep(kPauseBetweenLooks)) return;
  }
}

}  // namespace

Exit run_audit_follow(Call& call) {
  const std::string path = audit_log_of(call);
  const std::set<audit::Phase> phases = phases_of(call);
  const Text program = filter_value(call, "exec");
  if (program && program->find('/') != std::string::npos && access(program->c_str(), X_OK) != 0)
    fail(error(ErrorKind::usage, "cannot run {}: {}", in_quotes(*program), errno_text())
             .advise("--exec takes one program, with no arguments"));
  CursorFile file(filter_value(call, "cursor"));
  if (!audit::has_files(path)) say(Label::note, fmt::format("there is no audit log at {} yet", path));
  std::optional<audit::Cursor> start = file.load();
  while (!start) despite_rotation([&] { start = audit::end_of(path); });
  file.save(*start);

  catch_interrupts();
  const auto take = [&](const json::Value& record, const audit::Cursor& place) {
    const auto phase = record[json::key<&audit::Record::phase>].as<audit::Phase>();
    if (interrupted()) return false;
    if (!phases.empty() && !(phase && phases.contains(*phase))) return true;
    if (!deliver(json::printable(record).dump() + "\n", program)) return false;
    std::ignore = attempt([&] { file.save(place); });  // else the save below ends this, with no record twice
    return true;
  };
  audit::Follower follower(path, *start, take, [](const std::string& problem) { say(Label::warn, problem); });
  do {
    despite_rotation([&] { follower.catch_up(); });
    file.save(follower.cursor());
  } while (!output_closed() && until_interrupted().sleep(kPauseBetweenLooks));
  return interrupted() ? Exit::interrupted : Exit::done;
}

}  // namespace rh::cli
