#include "rh-mcp/stdio.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <deque>

namespace rh::mcp {
namespace {

constexpr std::chrono::years kForever{100};

// Writes stdout from a thread of its own, so that a client may send many requests before it reads.
class Outbox {
 public:
  ~Outbox() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, limits::kLastOutputWait, [&] { return closed_ || unsent_bytes_ == 0; });
    close();
  }

  void send(const json::Value& message) {
    std::string line = message.dump() + "\n";
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, limits::kFullOutputWait,
                           [&] { return closed_ || unsent_bytes_ < limits::kUnsentBytes; })) {
      report("rh-mcp: the client has stopped reading its answers, so this server ends");
      close();
    }
    if (closed_) return;
    unsent_bytes_ += line.size();
    lines_.push_back(std::move(line));
    changed_.notify_all();
  }

  [[nodiscard]] Deadline while_open() const { return Deadline(kForever, alarm_.fd()); }

 private:
  void close() {
    closed_ = true;
    alarm_.raise();
    changed_.notify_all();
  }

  // No more than PIPE_BUF at a time, which poll(2) promises not to block.
  [[nodiscard]] bool write_out(std::string_view rest) const {
    while (!rest.empty() && while_open().wait_for(STDOUT_FILENO, POLLOUT)) {
      const ssize_t count = write(STDOUT_FILENO, rest.data(), std::min<std::size_t>(rest.size(), PIPE_BUF));
      if (count < 0 && errno != EAGAIN && errno != EINTR) break;
      if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
    }
    return rest.empty();
  }

  void write_lines() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return closed_ || !lines_.empty(); });
      if (closed_) return;
      const std::string line = std::move(lines_.front());
      lines_.pop_front();
      lock.unlock();
      const bool written = write_out(line);
      lock.lock();
      unsent_bytes_ -= line.size();
      written ? changed_.notify_all() : close();
    }
  }

  Alarm alarm_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> lines_;
  std::size_t unsent_bytes_ = 0;
  bool closed_ = false;
  std::jthread writer_{[this] { write_lines(); }};
};

}  // namespace

void serve_stdio(std::vector<Tool> tools, Settings settings) {
  Outbox outbox;
  Server server(std::move(tools), std::move(settings),
                [&](const json::Value& message) { outbox.send(message); });
  std::array<char, 65536> block{};
  while (outbox.while_open().wait_for(STDIN_FILENO, POLLIN)) {
    const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return server.end_of_input();
    server.receive({block.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace rh::mcp
