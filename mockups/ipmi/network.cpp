#include "mockups/ipmi/network.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>

namespace rh::mock::ipmi {

Network::Network() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {}

std::uint16_t Network::listen(Bmc& bmc, std::uint16_t wanted_port) {
  Port& port = ports_.emplace_back(
      Port{Fd(::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)), bmc, Responder(bmc)});
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(wanted_port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  epoll_event event{.events = EPOLLIN, .data = {.ptr = &port}};
  if (!port.socket || ::bind(port.socket.get(), generic, size) != 0 ||
      ::getsockname(port.socket.get(), generic, &size) != 0 ||
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, port.socket.get(), &event) != 0) {
    fail(ErrorKind::config, "cannot listen on UDP 127.0.0.1:{}: {}", wanted_port, errno_text());
  }
  return ntohs(address.sin_port);
}

void Network::carry(const Datagram& datagram, Duration delay, const Options& options) {
  Port& port = *datagram.port;
  if (std::exchange(port.seed, options.seed) != options.seed) port.dice.seed(options.seed);
  const auto happens = [&](std::size_t percent) { return port.dice() % 100 < percent; };
  if (happens(options.lose_percent)) return;
  for (int copies = happens(options.duplicate_percent) ? 2 : 1; copies > 0; --copies) {
    under_way_.emplace(Clock::now() + delay + (happens(options.late_percent) ? options.late : Duration(0)),
                       datagram);
    if (!datagram.inbound) ++port.in_flight;
  }
}

void Network::receive(Port& port) {
  std::array<char, 1024> buffer{};
  sockaddr_in peer{};
  socklen_t size = sizeof peer;
  const ssize_t count = ::recvfrom(port.socket.get(), buffer.data(), buffer.size(), 0,
                                   reinterpret_cast<sockaddr*>(&peer), &size);
  if (count > 0)
    carry({&port, peer, {buffer.data(), static_cast<std::size_t>(count)}, true, port.last_trip + 1}, {},
          *port.bmc.settings().ipmi);
}

void Network::deliver(const Datagram& datagram) {
  Port& port = *datagram.port;
  if (!datagram.inbound) {
    --port.in_flight;
    port.last_trip = std::max(port.last_trip, datagram.trip);
    ::sendto(port.socket.get(), datagram.bytes.data(), datagram.bytes.size(), 0,
             reinterpret_cast<const sockaddr*>(&datagram.peer), sizeof datagram.peer);
    return;
  }
  const Settings settings = port.bmc.settings();
  const Responder::Answers answers = port.responder.answer(
      {datagram.bytes, datagram.trip, port.in_flight >= settings.ipmi->in_flight}, settings);
  for (const std::string& bytes : answers.datagrams)
    carry({&port, datagram.peer, bytes, false, datagram.trip}, settings.latency + answers.delay,
          *settings.ipmi);
}

void Network::run() {
  std::array<epoll_event, 64> events{};
  for (;;) {
    // ppoll, because epoll_wait's whole milliseconds would lengthen a short latency.
    const auto wait =
        under_way_.empty() ? std::chrono::hours(1) : std::max(under_way_.begin()->first - Clock::now(), {});
    const timespec timeout{wait / std::chrono::seconds(1), (wait % std::chrono::seconds(1)).count()};
    pollfd any{epoll_.get(), POLLIN, 0};
    ::ppoll(&any, 1, &timeout, nullptr);
    const int count = ::epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), 0);
    for (int i = 0; i < count; ++i)
      receive(*static_cast<Port*>(events.at(static_cast<std::size_t>(i)).data.ptr));
    while (!under_way_.empty() && under_way_.begin()->first <= Clock::now())
      deliver(under_way_.extract(under_way_.begin()).mapped());
  }
}

}  // namespace rh::mock::ipmi
