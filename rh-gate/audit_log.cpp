#include "rh-gate/audit_log.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "common/base/crypto.hpp"

namespace rh::gate {
namespace {

constexpr off_t kFirstLook = 8192;
constexpr std::size_t kHeadFileBytes = 256;

struct Tail {
  std::optional<audit::Link> last;
  std::string torn;  // what follows the last record
  bool ends_in_newline = true;
};

off_t size_of(const Fd& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
    fail(ErrorKind::config, "it is not a regular file");
  return status.st_size;
}

// Reads backwards from the end, so the cost does not grow with the log.
Tail tail_of(const Fd& file) {
  const off_t size = size_of(file);
  for (off_t look = kFirstLook; look <= static_cast<off_t>(2 * audit::kLongestLine); look *= 2) {
    std::string bytes(static_cast<std::size_t>(std::min(look, size)), '\0');
    if (pread(file.get(), bytes.data(), bytes.size(), size - std::ssize(bytes)) != std::ssize(bytes))
      fail(ErrorKind::config, "{}", errno_text());
    const bool ends_in_newline = bytes.empty() || bytes.ends_with('\n');
    if (!ends_in_newline) bytes += '\n';
    for (std::size_t end = bytes.size(); end > 1;) {
      const std::size_t start = bytes.rfind('\n', end - 2) + 1;
      if (const auto record = audit::unseal(std::string_view(bytes).substr(start, end - 1 - start))) {
        return {json::decode<audit::Link>(*record), bytes.substr(end), ends_in_newline};
      }
      end = start;
    }
    if (look >= size) return {std::nullopt, bytes, ends_in_newline};
  }
  fail(ErrorKind::config, "it does not end in audit records");
}

// The later of the two: a log that was rotated or cut short must not start the chain anew.
audit::Link later(const std::optional<audit::Link>& in_log, const Fd& head_file) {
  const auto kept =
      json::parse_as<audit::Link>(text::split(read_all(head_file, kHeadFileBytes).or_throw(), '\n')[0]);
  const audit::Link head = kept ? *kept : audit::Link{};
  return in_log && in_log->seq >= head.seq ? *in_log : head;
}

}  // namespace

Fd AuditLog::open_log() const {
  return open_file(*path_, O_RDWR | O_CREAT | O_APPEND, mode_ == Mode::system ? 0640 : 0600).or_throw();
}

void AuditLog::create() const {
  if (!path_) return;
  make_folders(folder_of(*path_)).or_throw();
  size_of(open_log());
}

void AuditLog::write_record(json::Value record) const {
  create();  // before a state folder is made beside something that is no file
  make_folders(state_dir_).or_throw();
  const Fd head_file = lock_file(state_dir_ + "/head").or_throw();
  const Fd file = open_log();
  const off_t size = size_of(file);

  Tail tail = tail_of(file);
  const audit::Tie tie{.torn = tail.torn.empty() ? "" : sha256_hex(tail.torn), .opens_file = !tail.last};
  if (tie.opens_file) {
    sync_folder_of(*path_).or_throw();
    if (const Result<Fd> rotated = open_file(*path_ + ".1", O_RDONLY)) tail.last = tail_of(*rotated).last;
  }
  const audit::Sealed sealed = audit::seal(std::move(record), tie, later(tail.last, head_file));
  if (!write_all(file.get(), (tail.ends_in_newline ? "" : "\n") + sealed.line + "\n") ||
      fsync(file.get()) != 0) {
    const std::string cause = errno_text();
    std::ignore = ftruncate(file.get(), size);
    fail(ErrorKind::config, "{}", cause);
  }
  lseek(head_file.get(), 0, SEEK_SET);
  std::ignore = write_all(head_file.get(), json::encode(sealed.link).dump() + "\n");
  if (mode_ == Mode::system) report(fmt::format("audit head {} {}", sealed.link.seq, sealed.link.hash));
}

Status AuditLog::append(audit::Record record) const {
  if (!path_) return kOk;
  record.time = now();
  if (record.result) record.result->problem.reset();  // its message says the same
  const Status written = attempt([&] { write_record(json::encode(record)); });
  if (written) return kOk;
  const Error refusal =
      error(ErrorKind::refused, "cannot write the audit log {} ({}), and nothing is sent without a record",
            *path_, written.error().cause);
  if (mode_ == Mode::system) return refusal.advise("check its disk and its permissions");
  return refusal.advise(
      Remedy::restart_program,
      "check its disk and its permissions, and if it was moved or rotated, start this program again");
}

std::int64_t AuditLog::size() const {
  struct stat status {};
  return path_ && stat(path_->c_str(), &status) == 0 ? status.st_size : 0;
}

std::optional<audit::Phase> AuditLog::last_phase(const std::string& plan_id, std::int64_t size) const {
  std::optional<audit::Phase> phase;
  std::ifstream log(path_.value_or(""), std::ios::binary);
  log.seekg(size);
  for (std::string line; std::getline(log, line);) {
    if (line.find(plan_id) == std::string::npos || !audit::unseal(line)) continue;
    const auto record = json::parse_as<audit::Record>(line);
    if (record && record->plan_id.value_or(Text()) == plan_id && record->phase >= audit::Phase::dispatched)
      phase = record->phase;
  }
  return phase;
}

}  // namespace rh::gate
