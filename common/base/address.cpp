#include "common/base/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"

namespace rh {
namespace {

constexpr std::size_t kLongestHostName = 253;

bool is_host_name(std::string_view host) {
  return !host.empty() && host.size() <= kLongestHostName &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string_view::npos;
}

// The resolver would read 010.0.0.1 as octal and 10.1 as 10.0.0.1: another machine than was meant.
bool is_odd_ipv4(const std::string& host) {
  in_addr address{};
  const bool numeric =
      host.find_first_not_of("0123456789.") == std::string::npos || inet_aton(host.c_str(), &address) != 0;
  return numeric && inet_pton(AF_INET, host.c_str(), &address) != 1;
}

bool is_ipv6(const std::string& host) {
  const std::size_t zone = host.find('%');
  in6_addr address{};
  return text::is_visible_ascii(host) && inet_pton(AF_INET6, host.substr(0, zone).c_str(), &address) == 1 &&
         (zone == std::string::npos || is_host_name(host.substr(zone + 1)));
}

}  // namespace

std::optional<Endpoint> Endpoint::parse(std::string_view text, std::uint16_t default_port) {
  std::string host = text::lower(text::trim(text));
  std::optional<std::int64_t> port = default_port;
  if (const std::size_t colon = host.rfind(':');
      colon != std::string::npos && colon > 0 && (host.find(':') == colon || host[colon - 1] == ']')) {
    port = text::parse_integer(host.substr(colon + 1));
    host.resize(colon);
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = text::replace_all(host.substr(1, host.size() - 2), "%25", "%");
  const bool valid = is_ipv6(host) || (!bracketed && is_host_name(host) && !is_odd_ipv4(host));
  if (!valid || !port || *port < 1 || *port > UINT16_MAX) return std::nullopt;
  return Endpoint{host, static_cast<std::uint16_t>(*port)};
}

Endpoint Endpoint::canonical() const {
  const std::size_t zone = std::min(host.find('%'), host.size());
  in6_addr address{};
  std::array<char, INET6_ADDRSTRLEN> shortest{};
  if (inet_pton(AF_INET6, host.substr(0, zone).c_str(), &address) == 1)
    return {inet_ntop(AF_INET6, &address, shortest.data(), shortest.size()) + host.substr(zone), port};
  return {host.ends_with('.') ? host.substr(0, host.size() - 1) : host, port};
}

std::string Endpoint::text(std::uint16_t default_port) const {
  const std::string shown = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return port == default_port ? shown : shown + ":" + std::to_string(port);
}

std::optional<Origin> Origin::parse(std::string_view url) {
  std::string rest = text::lower(text::trim(url));
  const bool tls = !rest.starts_with("http://");
  if (!tls || rest.starts_with("https://")) rest.erase(0, rest.find("://") + 3);
  for (const std::string_view tail : {"/", "/v1", "/redfish"}) {
    if (rest.ends_with(tail)) rest.resize(rest.size() - tail.size());
  }
  const auto endpoint = Endpoint::parse(rest, tls ? 443 : 80);
  return endpoint ? std::optional(Origin{*endpoint, tls}) : std::nullopt;
}

std::optional<Fingerprint> Fingerprint::parse(std::string_view text) {
  std::string hex = text::lower(text::trim(text));
  if (hex.starts_with("sha256:")) hex.erase(0, hex.find(':'));
  std::erase_if(hex, [](char c) { return c == ':' || c == ' '; });
  if (hex.size() != 64 || hex.find_first_not_of("0123456789abcdef") != std::string::npos) return std::nullopt;
  return Fingerprint(hex);
}

}  // namespace rh
