#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rh {

struct Endpoint {
  std::string host;  // lower case; an IPv6 address has no brackets
  std::uint16_t port = 0;

  // "host", "host:port", "[v6]", "[v6]:port" or a bare IPv6 address.
  static std::optional<Endpoint> parse(std::string_view text, std::uint16_t default_port);
  // host:port, without the port when it is `default_port`.
  [[nodiscard]] std::string text(std::uint16_t default_port = 0) const;
  // One spelling for each host: no final dot, and an IPv6 address in its shortest form.
  [[nodiscard]] Endpoint canonical() const;
  bool operator==(const Endpoint&) const = default;
};

// Where a web service lives.
struct Origin {
  Endpoint endpoint;
  bool tls = true;

  // A URL with no path, or with /redfish/v1 as its path. https:// when it has no scheme.
  static std::optional<Origin> parse(std::string_view url);
  [[nodiscard]] std::string authority() const { return endpoint.text(tls ? 443 : 80); }
  [[nodiscard]] std::string url() const { return (tls ? "https://" : "http://") + authority(); }
  bool operator==(const Origin&) const = default;
};

// The SHA-256 of a certificate.
class Fingerprint {
 public:
  // Hex in either case, with or without colons, perhaps after "sha256:".
  static std::optional<Fingerprint> parse(std::string_view text);
  [[nodiscard]] std::string text() const { return "sha256:" + hex_; }
  bool operator==(const Fingerprint&) const = default;

 private:
  explicit Fingerprint(std::string hex) : hex_(std::move(hex)) {}
  std::string hex_;
};

}  // namespace rh
