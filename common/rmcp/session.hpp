// An IPMI 2.0 session. It needs no thread, no file and no socket but the one that it is given.
#pragma once

#include "common/rmcp/handshake.hpp"
#include "common/rmcp/packet.hpp"

namespace rh::rmcp {

class Session {
 public:
  // Logs in and raises the session to the level granted.
  static Result<Session> open(Link link, const Login& login, const Deadline& deadline);
  Session(Session&&) = default;
  Session& operator=(Session&&) = delete;
  ~Session();  // closes it, even past the deadline

  [[nodiscard]] Privilege privilege() const { return privilege_; }
  // Why that is less than was wanted, unless the BMC plainly refused the account more.
  [[nodiscard]] const std::optional<Error>& doubt() const { return doubt_; }
  [[nodiscard]] int suite() const { return keys_.suite.id; }

  // For a command that may run twice: it is sent again until the BMC answers.
  Result<Reply> ask(const Request& request, const Deadline& deadline);

  // For a write: one datagram, never sent again. An error proves that it did not leave. With no reply it
  // left, and may have run.
  Result<std::optional<Reply>> send_once(const Request& request, const Deadline& deadline);

 private:
  friend class Pipeline;
  Session(Link link, Keys keys) : link_(std::move(link)), keys_(std::move(keys)) {}

  Byte next_tag() { return tag_ = (tag_ + 1) % kTags; }
  bool send(const Request& request, Byte tag);
  // The next reply that is authentic and new. All else is dropped.
  std::optional<Reply> receive(const Deadline& deadline);
  std::optional<Reply> await(const Request& request, Byte tag, const Deadline& deadline);

  Link link_;
  Keys keys_;
  Privilege privilege_ = Privilege::user;
  std::optional<Error> doubt_;
  std::uint32_t sequence_ = 0;
  Byte tag_ = 0;
  ReplayWindow received_;
};

}  // namespace rh::rmcp
