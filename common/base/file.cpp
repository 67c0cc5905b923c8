#include "common/base/file.hpp"

#include <Poco/Path.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace rh {
namespace {

Error cannot(std::string_view verb, const std::string& path) {
  return error(ErrorKind::config, "cannot {} {}: {}", verb, path, errno_text());
}

}  // namespace

void Fd::reset(int fd) {
  if (fd_ >= 0) close(fd_);
  fd_ = fd;
}

std::string errno_text() {
  return std::generic_category().message(errno);
}

Result<Fd> open_file(const std::string& path, int flags, mode_t mode) {
  Fd file(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (!file) return cannot("open", path);
  return file;
}

Result<Fd> lock_file(const std::string& path, mode_t mode) {
  Result<Fd> file = open_file(path, O_RDWR | O_CREAT, mode);
  if (file && TEMP_FAILURE_RETRY(flock(file->get(), LOCK_EX)) != 0) return cannot("lock", path);
  return file;
}

Result<Fd> open_to_read(const std::string& path, const Deadline& for_writer) {
  Result<Fd> file = open_file(path, O_RDONLY | O_NONBLOCK);
  if (file) std::ignore = for_writer.wait_for(file->get(), POLLIN);
  return file;
}

Result<std::size_t> read_some(const Fd& file, std::span<char> into) {
  for (;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), into.data(), into.size()));
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EAGAIN) return Error{ErrorKind::config, errno_text()};
    if (!Deadline(kWaitForBytes).wait_for(file.get(), POLLIN))
      return error(ErrorKind::config, "nothing was written to it for {}", format_duration(kWaitForBytes));
  }
}

Result<std::string> read_all(const Fd& file, std::size_t max_bytes) {
  std::string bytes;
  std::array<char, 16384> block{};
  for (;;) {
    const Result<std::size_t> count = read_some(file, block);
    if (!count) return count.error();
    if (*count == 0) return bytes;
    bytes.append(block.data(), *count);
    if (bytes.size() > max_bytes)
      return error(ErrorKind::config, "it is over the limit of {} bytes", max_bytes);
  }
}

Result<std::string> read_file(const std::string& path, std::size_t max_bytes) {
  const Result<Fd> file = open_to_read(path);
  if (!file) return file.error();
  Result<std::string> bytes = read_all(*file, max_bytes);
  if (!bytes) return bytes.error().within("cannot read " + path);
  return bytes;
}

Status write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) return Error{ErrorKind::config, errno_text()};
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return kOk;
}

Status replace_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const std::string draft = path + ".new";
  const Result<Fd> file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode);
  if (!file) return file.error();
  if (!write_all(file->get(), bytes) || fchmod(file->get(), mode) != 0 || fsync(file->get()) != 0 ||
      rename(draft.c_str(), path.c_str()) != 0) {
    return cannot("write", path);
  }
  return sync_folder_of(path);
}

Status sync_folder_of(const std::string& path) {
  const Result<Fd> folder = open_file(folder_of(path), O_RDONLY | O_DIRECTORY);
  if (!folder || fsync(folder->get()) != 0) return cannot("sync the folder of", path);
  return kOk;
}

Status make_folders(const std::string& path) {
  if (file_exists(path)) return kOk;
  if (folder_of(path) != path) {
    if (Status parent = make_folders(folder_of(path)); !parent) return parent;
  }
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return cannot("create", path);
  return kOk;
}

bool file_exists(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

void occupy_closed_streams() {
  // Read-only, so that output to a stream that was closed still fails.
  Fd lowest(open("/dev/null", O_RDONLY));
  while (lowest && lowest.get() <= STDERR_FILENO) {
    lowest.release();
    lowest.reset(open("/dev/null", O_RDONLY));
  }
}

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

std::string resolve_path(std::string_view path, const std::string& base_folder) {
  const std::string expanded =
      path.starts_with("~/") ? Poco::Path::home().append(path.substr(2)) : std::string(path);
  return std::filesystem::absolute(
      base_folder == "." ? expanded : (base_folder / std::filesystem::path(expanded)).string());
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

void report(std::string_view line) {
  std::ignore = write_all(STDERR_FILENO, text::printable(line) + "\n");
}

}  // namespace rh
