#include "rh-cli/review/audit_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <thread>

#include "common/base/file.hpp"
#include "rh-cli/review/audit_log.hpp"

namespace rh::audit {
namespace {

constexpr std::chrono::milliseconds kPauseForRotation{200};

// The inode and size under each name. The gate may add a record to a file that has just been renamed.
using Rotated = std::map<std::string, std::pair<ino_t, off_t>>;

bool is_rotation_suffix(std::string_view suffix) {
  if (suffix.ends_with(".gz")) suffix.remove_suffix(3);
  return suffix.size() > 1 && (suffix[0] == '.' || suffix[0] == '-') &&
         suffix.find_first_not_of("0123456789-", 1) == std::string_view::npos;
}

Rotated rotated_beside(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  Rotated rotated;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(path), unreadable)) {
    const std::string other = entry.path().filename();
    // A file that is being compressed is there twice.
    const bool is_copy =
        other.ends_with(".gz") && file_exists(std::filesystem::path(entry.path()).replace_extension());
    if (!other.starts_with(name) || !is_rotation_suffix(other.substr(name.size())) || is_copy) continue;
    struct stat facts {};
    if (lstat(entry.path().c_str(), &facts) != 0) facts = {};
    rotated[entry.path()] = {facts.st_ino, facts.st_size};
  }
  if (unreadable == std::errc::permission_denied)
    fail(error(ErrorKind::config, "you may not read {}", path)
             .advise("it is open to the group rackhands-audit"));
  if (unreadable && unreadable != std::errc::no_such_file_or_directory)
    fail(ErrorKind::config, "cannot list the rotated files beside {}: {}", path, unreadable.message());
  return rotated;
}

std::int64_t first_seq_of(const std::string& file) {
  std::int64_t seq = 0;
  for_each_line({file}, [&](const Line& line) {
    if (const auto record = unseal(line.text)) seq = json::decode<Link>(*record).seq;
    return seq == 0;
  });
  return seq;
}

Files in_order(const Rotated& rotated, const std::string& path) {
  std::multimap<std::int64_t, std::string> by_seq;
  for (const auto& [file, facts] : rotated) by_seq.emplace(first_seq_of(file), file);
  Files files;
  for (const auto& [seq, file] : by_seq) files.push_back(file);
  if (file_exists(path)) files.push_back(path);
  return files;
}

}  // namespace

bool has_files(const std::string& path) {
  const bool has_newest = file_exists(path);  // first, as a rotation moves it among the others
  return !rotated_beside(path).empty() || has_newest;
}

void read_files(const std::string& path, const std::function<void(const Files&)>& read, int tries) {
  for (;; std::this_thread::sleep_for(kPauseForRotation)) {
    const Rotated before = rotated_beside(path);
    const Status done = attempt([&] { read(in_order(before, path)); });
    if (rotated_beside(path) == before) {
      done.or_throw();
      return;
    }
    if (--tries == 0)
      fail(error(ErrorKind::config, "{} was rotated while it was read, so records may be missing", path)
               .advise("run this again"));
  }
}

}  // namespace rh::audit
