#include "mockups/server.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

namespace rh::mock {
namespace {

constexpr std::size_t kStackBytes = 512 * 1024;
// PR_SET_PDEATHSIG would fire when the parent's thread ends, not its process.
constexpr int kParentCheckMs = 250;
constexpr int kYes = 1;

void make_room_for_a_fleet() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackBytes);
  ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
}

}  // namespace

Listener::Listener(std::uint16_t wanted_port)
    : socket(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(wanted_port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (socket && wanted_port != 0) ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &kYes, sizeof kYes);
  if (!socket || ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &kYes, sizeof kYes) != 0 ||
      ::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    fail(ErrorKind::config, "cannot listen on 127.0.0.1:{}: {}", wanted_port, errno_text());
  }
  port = ntohs(address.sin_port);
}

Server::Server() : epoll_(::epoll_create1(EPOLL_CLOEXEC)), parent_(::getppid()) {
  make_room_for_a_fleet();
}

void Server::add(Listener listener, Accept accept) {
  epoll_event event{.events = EPOLLIN, .data = {.u64 = listeners_.size()}};
  if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, listener.socket.get(), &event) != 0) {
    fail(ErrorKind::internal, "cannot watch port {}: {}", listener.port, errno_text());
  }
  listeners_.emplace_back(std::move(listener), std::move(accept));
}

void Server::run() {
  std::array<epoll_event, 64> events{};
  while (::getppid() == parent_) {
    const int count =
        ::epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), kParentCheckMs);
    for (int i = 0; i < count; ++i) {
      auto& entry = listeners_.at(events.at(static_cast<std::size_t>(i)).data.u64);
      Fd client(::accept4(entry.first.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (client) {
        std::thread(entry.second(std::move(client))).detach();
      } else if (errno == EMFILE || errno == ENFILE) {
        fail(error(ErrorKind::limit, "out of file descriptors")
                 .advise("raise the hard limit (ulimit -Hn) or lower --count"));
      }
    }
  }
}

}  // namespace rh::mock
