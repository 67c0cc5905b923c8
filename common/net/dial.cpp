#include "common/net/dial.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

namespace rh::net {
namespace {

// Leaves the cause in errno.
Fd connect_to(const addrinfo& address, const Deadline& deadline) {
  Fd socket(::socket(address.ai_family, address.ai_socktype | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) return {};
  int problem = connect(socket.get(), address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
  socklen_t size = sizeof problem;
  if (problem == EINPROGRESS) {
    problem = ETIMEDOUT;
    if (deadline.wait_for(socket.get(), POLLOUT))
      getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &problem, &size);
  }
  const int on = 1;
  if (address.ai_socktype == SOCK_STREAM) setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (problem != 0) socket.reset();
  errno = problem;
  return socket;
}

}  // namespace

Result<Fd> dial(const Endpoint& endpoint, Transport transport, Deadline deadline) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV,
                       .ai_socktype = transport == Transport::tcp ? SOCK_STREAM : SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (const int code =
          getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found)) {
    return error(ErrorKind::unreachable, "cannot look up the name {} ({})", endpoint.host, gai_strerror(code))
        .advise("check its spelling and DNS");
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  // UDP cannot tell which address answers, and BMCs that speak IPMI nearly always do so on IPv4.
  for (addrinfo* address = found; transport == Transport::udp && address != nullptr;
       address = address->ai_next) {
    if (address->ai_family == AF_INET && found->ai_family != AF_INET) found = address;
  }
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    const Duration share = deadline.remaining() / (address->ai_next != nullptr ? 2 : 1);
    if (Fd socket = connect_to(*address, deadline.at_most(share))) return socket;
  }
  const int problem = errno;
  const std::string cause = errno_text();
  if (deadline.aborted()) return Error{ErrorKind::cancelled, "interrupted"};
  if (problem == ETIMEDOUT) {
    return error(ErrorKind::timeout, "{} did not answer in time", endpoint.text())
        .advise("check the address and the way to the management network");
  }
  return error(ErrorKind::unreachable, "cannot connect to {} ({})", endpoint.text(), text::lower(cause))
      .advise("check the address, the port and that the BMC is up");
}

}  // namespace rh::net
