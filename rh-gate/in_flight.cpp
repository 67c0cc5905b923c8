#include "rh-gate/in_flight.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "common/audit/chain.hpp"
#include "common/base/crypto.hpp"
#include "rh-gate/machines.hpp"
#include "rh-gate/tracked_plan.hpp"

namespace rh::gate {
namespace {

constexpr std::string_view kPrefix = "target-";

struct Note {
  std::int64_t log_size = 0;
  audit::Record record;
};
RH_FIELDS(Note, log_size, record)

void empty_note(const Fd& file) {
  if (ftruncate(file.get(), 0) != 0)
    fail(error(ErrorKind::refused, "cannot write beside the audit log ({})", errno_text())
             .advise("check its disk"));
}

// When the log no longer says how far the write came, as after a rotation, it may have been sent. So too when
// the note is damaged, and no longer says which write it was.
void close_orphan(const Log& log, const Fd& file) {
  const Result<std::string> bytes = read_all(file, audit::kLongestLine);
  if (bytes && bytes->empty()) return;
  const Result<Note> note = json::parse_as<Note>(bytes ? *bytes : "");
  const Text id = note ? note->record.plan_id.value_or(Text()) : Text();
  const auto phase = id ? log.last_phase(*id, note->log_size) : std::nullopt;
  if (phase.value_or(audit::Phase::dispatched) == audit::Phase::dispatched) {
    audit::Record record = id ? note->record : record_of(audit::Phase::unknown, the_gate());
    record.phase = audit::Phase::unknown;
    if (id && !record.body) record.body.emplace();  // it was null, which reads back as missing
    record.cause = "the gate ended before it recorded the outcome";
    log.append(record).or_throw();
  }
  empty_note(file);
}

}  // namespace

InFlight::InFlight(const Context& context, const std::string& target) : log_(context.log) {
  make_folders(context.state_dir).or_throw();
  file_ = lock_against_writes(
      fmt::format("{}/{}{}", context.state_dir, kPrefix, sha256_hex(text::lower(target))), LOCK_EX, target);
  close_orphan(log_, file_);
}

void InFlight::begin(const audit::Record& dispatched) {
  if (outcome_due_) fail(ErrorKind::refused, "so it is not tried again");
  empty_note(file_);
  const json::Value note = json::encode(Note{log_.size(), dispatched});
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

Status InFlight::end(const audit::Record& outcome) {
  Status recorded = log_.append(outcome);
  outcome_due_ = !recorded;
  if (recorded)
    std::ignore = ftruncate(file_.get(), 0);  // a note that stays is harmless: the log has the end
  return recorded;
}

void InFlight::close_orphans(const Context& context) {
  if (!file_exists(context.state_dir)) return;
  for (const auto& entry : std::filesystem::directory_iterator(context.state_dir)) {
    if (!entry.path().filename().string().starts_with(kPrefix) || entry.file_size() == 0) continue;
    const Fd file = open_file(entry.path(), O_RDWR).or_throw();
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) close_orphan(context.log, file);
  }
}

}  // namespace rh::gate
