#include "common/rmcp/link.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace rh::rmcp {
namespace {

constexpr Duration kFirstPatience{1000}, kLeastPatience{250};
constexpr std::size_t kLongestDatagram = 1024;

}  // namespace

void Link::note_errno() {
  if (errno != EAGAIN && errno != EINTR && errno != ENOBUFS) problem_ = text::lower(errno_text());
}

bool Link::send(View datagram) {
  if (::send(socket_.get(), datagram.data(), datagram.size(), MSG_DONTWAIT) >= 0) return true;
  note_errno();
  return false;
}

std::optional<Bytes> Link::receive(const Deadline& deadline) {
  Bytes datagram(kLongestDatagram);
  while (!broken() && deadline.wait_for(socket_.get(), POLLIN)) {
    const ssize_t size = ::recv(socket_.get(), datagram.data(), datagram.size(), MSG_DONTWAIT);
    if (size >= 0) return slice(datagram, 0, static_cast<std::size_t>(size));
    note_errno();
  }
  return std::nullopt;
}

Error Link::silence(const Deadline& deadline) const {
  if (deadline.aborted()) return {ErrorKind::cancelled, "interrupted"};
  if (broken()) {
    return error(ErrorKind::unreachable, "cannot reach IPMI at {} ({})", peer_, problem_)
        .advise("check the address, the port and that IPMI over LAN is enabled");
  }
  if (round_trip_)
    return error(ErrorKind::timeout, "{} stopped answering over IPMI, or is too slow for `timeout`", peer_);
  return error(ErrorKind::timeout, "{} did not answer over IPMI", peer_)
      .advise("check the address, that IPMI 2.0 over LAN is enabled, and that UDP gets through");
}

void Link::measured(Duration round_trip) {
  round_trip_ = (3 * round_trip_.value_or(round_trip) + round_trip) / 4;
}

Duration Link::patience(int misses) const {
  const Duration usual = round_trip_ ? 3 * *round_trip_ : std::min(kFirstPatience, timeout_ / 8);
  return std::max(usual, kLeastPatience) + std::min(misses, 3) * kLeastPatience;
}

}  // namespace rh::rmcp
