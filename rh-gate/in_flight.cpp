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

// The files that hold a note.
std::vector<Fd> notes_in(const std::string& state_dir) {
  std::vector<Fd> files;
  if (!file_exists(state_dir)) return files;
  for (const auto& entry : std::filesystem::directory_iterator(state_dir)) {
    if (entry.path().filename().string().starts_with(kPrefix) && entry.file_size() > 0)
      files.push_back(open_file(entry.path(), O_RDWR).or_throw());
  }
  return files;
}

// Whether nothing more will be recorded of its plan.
bool is_last_word(const audit::Record& record) {
  return !record.step || record.phase == audit::Phase::stopped ||
         (record.phase == audit::Phase::executed && record.steps == *record.step);
}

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
  audit::Record record = id ? note->record : record_of(audit::Phase::unknown, the_gate());
  if (id && !record.body) record.body.emplace();  // it was null, which reads back as missing
  record.phase = phase.value_or(audit::Phase::dispatched);
  if (record.phase == audit::Phase::dispatched) {
    record.phase = audit::Phase::unknown;
    record.cause = "the gate ended before it recorded the outcome";
    log.append(record).or_throw();
  }
  if (!is_last_word(record)) {
    record.phase = audit::Phase::stopped;
    record.cause = "the gate ended; " + note->armed;
    log.append(record).or_throw();
  }
  empty_note(file);
}

}  // namespace

std::string Note::text() const {
  return fmt::format("plan {} of {}: {}", record.plan_id.value_or(Text()).value_or(""), record.user,
                     record.summary);
}

InFlight::InFlight(const Context& context, const std::string& target) : log_(context.log) {
  make_folders(context.state_dir).or_throw();
  file_ = lock_against_writes(
      fmt::format("{}/{}{}", context.state_dir, kPrefix, sha256_hex(text::lower(target))), LOCK_EX, target);
  close_orphan(log_, file_);
}

void InFlight::begin(Note note) {
  if (outcome_due_)
    fail(ErrorKind::refused, "the last outcome is not in the audit log, so nothing more is sent");
  empty_note(file_);
  note.log_size = log_.size();
  const bool noted = write_all(file_.get(), json::encode(note).dump()) && fsync(file_.get()) == 0;
  const Status recorded =
      noted ? log_.append(note.record)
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
  // A note that stays is harmless: the log has the end.
  if (recorded && is_last_word(outcome)) std::ignore = ftruncate(file_.get(), 0);
  return recorded;
}

Status InFlight::stop(const audit::Record& stopped) {
  return outcome_due_ ? Status(kOk) : end(stopped);  // the next gate records both, in their order
}

void InFlight::close_orphans(const Context& context) {
  for (const Fd& file : notes_in(context.state_dir)) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) close_orphan(context.log, file);
  }
}

std::vector<Note> InFlight::all(const Context& context) {
  std::vector<Note> notes;
  for (const Fd& file : notes_in(context.state_dir)) {
    if (flock(file.get(), LOCK_SH | LOCK_NB) == 0) continue;  // its gate has died
    const std::string bytes = read_all(file, audit::kLongestLine).or_throw();
    if (!bytes.empty()) notes.push_back(json::parse_as<Note>(bytes).or_throw());
  }
  return notes;
}

}  // namespace rh::gate
