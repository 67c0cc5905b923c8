// Listens on loopback, and gives each connection a thread.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "common/base/file.hpp"

namespace rh::mock {

struct Listener {
  explicit Listener(std::uint16_t wanted_port);  // 0 for any
  Fd socket;
  std::uint16_t port = 0;
};

class Server {
 public:
  // Runs on the accepting thread, so in the order of arrival, and returns the connection's work.
  using Accept = std::function<std::function<void()>(Fd)>;

  Server();
  void add(Listener listener, Accept accept);
  // Until the parent process has ended. The threads of open connections outlive it.
  void run();

 private:
  Fd epoll_;
  int parent_;
  std::deque<std::pair<Listener, Accept>> listeners_;
};

}  // namespace rh::mock
