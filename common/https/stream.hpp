// The bytes under POCO's HTTP session. POCO's own timeout restarts at every read and nothing caps what it
// reads, so this socket adds one deadline and one byte budget. Private to common/https.
#pragma once

#include <Poco/Net/Session.h>
#include <Poco/Net/StreamSocket.h>
#include <Poco/Net/StreamSocketImpl.h>

#include "common/https/connection.hpp"

namespace rh::https {

struct TlsSession {
  Poco::Net::Session::Ptr secret;
  Chain chain;
  Duration shown_at{};  // by the full handshake, on the uptime() clock
};

class BoundedStream final : public Poco::Net::StreamSocketImpl {
 public:
  BoundedStream(Fd socket, Endpoint peer);

  // Returns the certificates that the peer proved to own, with no verdict on them.
  Chain start_tls(TlsVersions versions, const Resumption& earlier);
  [[nodiscard]] Resumption resumption() const;
  void bound(Deadline deadline, Extension extend, std::size_t budget);

  // POCO's streams swallow exceptions, so the first failure is also kept here.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool idle() const;

  using StreamSocketImpl::receiveBytes;
  using StreamSocketImpl::sendBytes;
  int sendBytes(const void* buffer, int length, int flags) override;
  int receiveBytes(void* buffer, int length, int flags) override;

 private:
  template <typename Step>
  int until_done(short plain_event, const Step& step);
  bool has_time();
  [[noreturn]] void give_up(Error problem);

  Poco::Net::StreamSocket socket_;
  Endpoint peer_;
  Deadline deadline_{Duration::zero()};
  Extension extend_;
  TlsSession tls_;                   // without its secret
  Poco::Net::Session::Ptr offered_;  // POCO 1.13 calls it current even if the peer has declined it
  std::size_t budget_ = 0;
  std::optional<Error> failure_;
  bool ended_ = false;
};

}  // namespace rh::https
