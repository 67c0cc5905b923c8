// The server side of TLS, straight on OpenSSL.
#pragma once

#include <memory>
#include <mutex>
#include <string>

struct ssl_ctx_st;

namespace rh::mock {

class Tls {
 public:
  struct Options {
    std::string certificate_file;  // a self-signed one is made when there is none
    std::string key_file;
    bool old = false;  // only TLS 1.0 with RSA key exchange
  };

  explicit Tls(const Options& options);
  // New connections get a new self-signed certificate.
  void renew();
  [[nodiscard]] std::shared_ptr<ssl_ctx_st> context() const;
  [[nodiscard]] std::string fingerprint() const;  // SHA-256, in hex

 private:
  bool old_;
  mutable std::mutex mutex_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace rh::mock
