// A connected UDP socket to one BMC, and how long its answers take.
#pragma once

#include <optional>
#include <string>

#include "common/base/file.hpp"
#include "common/base/time.hpp"
#include "common/rmcp/bytes.hpp"

namespace rh::rmcp {

class Link {
 public:
  // `peer` names the BMC in messages. One request may take `timeout`, with all its resends.
  Link(Fd socket, std::string peer, Duration timeout)
      : socket_(std::move(socket)), peer_(std::move(peer)), timeout_(timeout) {}

  [[nodiscard]] bool is_open() const { return static_cast<bool>(socket_); }
  [[nodiscard]] const std::string& peer() const { return peer_; }
  [[nodiscard]] Duration timeout() const { return timeout_; }

  // False when the kernel did not take the datagram, so that it certainly did not leave.
  bool send(View datagram);
  // Nothing at the deadline, or once the link is broken.
  std::optional<Bytes> receive(const Deadline& deadline);
  // The network has said that nobody listens there.
  [[nodiscard]] bool broken() const { return !problem_.empty(); }
  // Why an answer did not come.
  [[nodiscard]] Error silence(const Deadline& deadline) const;

  void measured(Duration round_trip);
  // How long to wait for an answer before sending again, after this many sends in vain.
  [[nodiscard]] Duration patience(int misses = 0) const;

 private:
  void note_errno();

  Fd socket_;
  std::string peer_;
  Duration timeout_;
  std::optional<Duration> round_trip_;
  std::string problem_;
};

}  // namespace rh::rmcp
