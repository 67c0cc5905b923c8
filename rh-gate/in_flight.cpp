#include "rh-gate/in_flight.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "common/base/digest.hpp"
#include "common/base/time.hpp"

namespace rh::gate {
namespace {

constexpr std::string_view kPrefix = "target-";

Fd try_lock(const std::string& path) {
  Fd file = open_file(path, O_RDWR | O_CREAT | O_APPEND).value();
  return flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : Fd();
}

// When the log no longer says how far the write came, as after a rotation, it may have been sent.
void close_orphan(const AuditLog& log, const Fd& file) {
  if (const Result<json::Value> note = json::parse(read_all(file, audit::kLongestLine).value())) {
    json::Value record = (*note)["record"];
    const auto phase = log.last_phase(record["plan_id"].text_or(), (*note)["log_size"].integer().value_or(0));
    if (phase.value_or(audit::Phase::dispatched) == audit::Phase::dispatched) {
      record.set("time", format_time(now()))
          .set("phase", audit::Phase::unknown)
          .set("cause", "the gate ended before it recorded the outcome");
      log.append(record).value();
    }
  }
  std::ignore = ftruncate(file.get(), 0);
}

}  // namespace

InFlight::InFlight(const AuditLog& log, const std::string& state_dir, const std::string& target) : log_(log) {
  make_folders(state_dir).value();
  file_ = try_lock(fmt::format("{}/{}{}", state_dir, kPrefix, sha256_hex(text::lower(target))));
  if (!file_)
    fail(ErrorKind::refused, "another write to {} is in flight; look at the machine once it has ended",
         target);
  close_orphan(log_, file_);
}

void InFlight::begin(const json::Value& dispatched) {
  const json::Value note = json::Object{{"log_size", log_.size()}, {"record", dispatched}};
  const bool noted = write_all(file_.get(), note.dump()) && fsync(file_.get()) == 0;
  const Status recorded = noted ? log_.append(dispatched)
                                : error(ErrorKind::refused,
                                        "cannot write beside the audit log ({}), and nothing is sent without "
                                        "a record; check its disk",
                                        errno_text());
  if (!recorded) std::ignore = ftruncate(file_.get(), 0);
  recorded.value();
}

Status InFlight::end(const json::Value& outcome) {
  Status recorded = log_.append(outcome);
  if (recorded) std::ignore = ftruncate(file_.get(), 0);
  return recorded;
}

void InFlight::close_orphans(const AuditLog& log, const std::string& state_dir) {
  if (!file_exists(state_dir)) return;
  for (const auto& entry : std::filesystem::directory_iterator(state_dir)) {
    if (!entry.path().filename().string().starts_with(kPrefix) || entry.file_size() == 0) continue;
    if (const Fd file = try_lock(entry.path())) close_orphan(log, file);
  }
}

}  // namespace rh::gate
