#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace rh {

// A file may be a pipe: how long to wait for something to open its other end, and then for each write.
inline constexpr std::chrono::seconds kWaitForWriter{3};
inline constexpr std::chrono::minutes kWaitForBytes{2};

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Fd() { reset(); }

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1);

 private:
  int fd_ = -1;
};

std::string errno_text();

Result<Fd> open_file(const std::string& path, int flags, mode_t mode = 0600);
// Opens or creates the file and waits for an exclusive flock(2), which lasts as long as the descriptor.
Result<Fd> lock_file(const std::string& path, mode_t mode = 0600);
// A pipe that has no writer by the deadline then reads as empty.
Result<Fd> open_to_read(const std::string& path, const Deadline& for_writer = Deadline(kWaitForWriter));
Result<std::size_t> read_some(const Fd& file, std::span<char> into);  // 0 at the end
Result<std::string> read_all(const Fd& file, std::size_t max_bytes);
Result<std::string> read_file(const std::string& path, std::size_t max_bytes);
Status write_all(int fd, std::string_view bytes);
// Replaces the file in one step that survives a crash. Callers that can race hold a lock.
Status replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0600);
Status sync_folder_of(const std::string& path);
Status make_folders(const std::string& path);  // those that it creates are private
// False only when there certainly is none. So what cannot be looked at fails when it is opened.
bool file_exists(const std::string& path);
// A closed standard stream would lend its number to the next socket or file, which would then get our output.
void occupy_closed_streams();

std::string folder_of(const std::string& path);
// Expands a leading ~/ and takes a relative path from `base_folder`.
std::string resolve_path(std::string_view path, const std::string& base_folder = ".");
std::optional<std::string> environment(const char* name);  // nothing when unset or empty

// Writes one line to stderr, made printable.
void report(std::string_view line);

}  // namespace rh
