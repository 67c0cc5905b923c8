// One client's socket, plain or under TLS.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <streambuf>

#include "common/base/file.hpp"
#include "common/base/time.hpp"
#include "mockups/message.hpp"
#include "mockups/tls.hpp"

struct ssl_st;

namespace rh::mock {

class Connection : private std::streambuf {
 public:
  explicit Connection(Fd socket);
  [[nodiscard]] int socket() const { return socket_.get(); }

  bool start_tls(const Tls& tls, bool may_resume);
  [[nodiscard]] bool was_resumed() const;
  // Nothing once the client has gone, or has sent what is not HTTP.
  std::optional<Request> read_request();
  bool send(std::string_view bytes);
  // False as soon as the client has gone.
  [[nodiscard]] bool pause(Duration length) const;
  void wait_for_hang_up() const;
  // Ends TLS properly. A connection that is merely destroyed looks like a crash.
  void say_goodbye();

 private:
  int_type underflow() override;

  Fd socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  std::array<char, 4096> input_{};
};

}  // namespace rh::mock
