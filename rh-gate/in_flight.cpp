#include "rh-gate/in_flight.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "common/base/digest.hpp"
#include "common/base/time.hpp"
#include "rh-gate/machines.hpp"
#include "rh-gate/ticket.hpp"

namespace rh::gate {
namespace {

constexpr std::string_view kPrefix = "target-";

void empty_note(const Fd& file) {
  if (ftruncate(file.get(), 0) != 0)
    fail(error(ErrorKind::refused, "cannot write beside the audit log ({})", errno_text())
             .advise("check its disk"));
}

// When the log no longer says how far the write came, as after a rotation, it may have been sent. So too when
// the note is damaged, and no longer says which write it was.
void close_orphan(const AuditLog& log, const Fd& file) {
  const Result<std::string> bytes = read_all(file, audit::kLongestLine);
  if (bytes && bytes->empty()) return;
  const Result<json::Value> note = json::parse(bytes ? *bytes : "");
  const bool whole = note && (*note)["record"]["plan_id"].text();
  json::Value record = whole ? (*note)["record"] : record_of(audit::Phase::unknown, the_gate());
  const auto phase =
      whole ? log.last_phase(record["plan_id"].text_or(), (*note)["log_size"].integer().value_or(0))
            : std::nullopt;
  if (phase.value_or(audit::Phase::dispatched) == audit::Phase::dispatched) {
    record.set("time", format_time(now()))
        .set("phase", audit::Phase::unknown)
        .set("cause", "the gate ended before it recorded the outcome");
    log.append(record).or_throw();
  }
  empty_note(file);
}

}  // namespace

InFlight::InFlight(const AuditLog& log, const std::string& state_dir, const std::string& target) : log_(log) {
  make_folders(state_dir).or_throw();
  file_ = lock_against_writes(fmt::format("{}/{}{}", state_dir, kPrefix, sha256_hex(text::lower(target))),
                              LOCK_EX, target);
  close_orphan(log_, file_);
}

void InFlight::begin(const json::Value& dispatched) {
  if (outcome_due_) fail(ErrorKind::refused, "so it is not tried again");
  empty_note(file_);
  const json::Value note = json::Object{{"log_size", log_.size()}, {"record", dispatched}};
  const bool noted = write_all(file_.get(), note.dump()) && fsync(file_.get()) == 0;
  const Status recorded =
      noted ? log_.append(dispatched)
            : error(ErrorKind::refused,
                    "cannot write beside the audit log ({}), and nothing is sent without a record",
                    errno_text())
                  .advise("check its disk");
  if (!recorded) std::ignore = ftruncate(file_.get(), 0);
  recorded.or_throw();
  outcome_due_ = true;
}

Status InFlight::end(const json::Value& outcome) {
  Status recorded = log_.append(outcome);
  outcome_due_ = !recorded;
  if (recorded)
    std::ignore = ftruncate(file_.get(), 0);  // a note that stays is harmless: the log has the end
  return recorded;
}

void InFlight::close_orphans(const AuditLog& log, const std::string& state_dir) {
  if (!file_exists(state_dir)) return;
  for (const auto& entry : std::filesystem::directory_iterator(state_dir)) {
    if (!entry.path().filename().string().starts_with(kPrefix) || entry.file_size() == 0) continue;
    const Fd file = open_file(entry.path(), O_RDWR).or_throw();
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) close_orphan(log, file);
  }
}

}  // namespace rh::gate
