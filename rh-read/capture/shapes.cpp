#include "rh-read/capture/shapes.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "common/base/text.hpp"

namespace rh::capture {
namespace {

// The longest run of these letters, cut at `most`.
std::string_view run_at(std::string_view text, std::size_t at, std::string_view letters, std::size_t most) {
  const std::string_view ahead = text.substr(at, most);
  return ahead.substr(0, ahead.find_first_not_of(letters));
}

std::optional<IpAddress> ipv4_at(std::string_view text, std::size_t at) {
  if (!digit_at(text, at) || digit_at(text, at - 1) || (digit_at(text, at - 2) && text[at - 1] == '.'))
    return std::nullopt;
  std::string_view run = run_at(text, at, "0123456789.", INET_ADDRSTRLEN + 1);
  run = run.substr(0, run.find_last_not_of('.') + 1);
  if (std::ranges::count(run, '.') != 3) return std::nullopt;
  std::vector<std::string> parts = text::split(run, '.');
  for (std::string& part : parts) {
    const auto number = text::parse_integer(part);
    if (!number || *number > UINT8_MAX) return std::nullopt;
    part = std::to_string(*number);
  }
  constexpr int kFirstMulticast = 224;
  if (parts[0] == "0" || parts[0] == "127" || text::parse_integer(parts[0]) >= kFirstMulticast)
    return std::nullopt;
  const std::string canonical = text::join(parts, ".");
  return IpAddress{run.size(), canonical, false, canonical != run};
}

std::optional<IpAddress> ipv6_at(std::string_view text, std::size_t at) {
  constexpr std::size_t kShortest = 6;  // "1::2" is more often part of a component's id
  if (alnum_at(text, at - 1) || !alnum_at(text, at)) return std::nullopt;
  std::string run(run_at(text, at, "0123456789abcdefABCDEF:", INET6_ADDRSTRLEN));
  if (run.ends_with(':') && !run.ends_with("::")) run.pop_back();
  in6_addr bytes{};
  if (run.size() < kShortest || (alnum_at(text, at + run.size())) ||
      inet_pton(AF_INET6, run.c_str(), &bytes) != 1)
    return std::nullopt;
  if (bytes.s6_addr[0] == 0 || bytes.s6_addr[0] == UINT8_MAX) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> canonical{};
  inet_ntop(AF_INET6, &bytes, canonical.data(), canonical.size());
  return IpAddress{run.size(), canonical.data(), true};
}

// In a shape, h stands for a hex digit.
bool fits(std::string_view text, std::size_t at, std::string_view shape) {
  return at <= text.size() &&
         std::ranges::equal(shape, text.substr(at, shape.size()), [](char wanted, unsigned char found) {
           return wanted == 'h' ? std::isxdigit(found) != 0 : wanted == static_cast<char>(found);
         });
}

}  // namespace

bool digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at])) != 0;
}

bool alnum_at(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

bool only(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

std::optional<IpAddress> ip_address_at(std::string_view text, std::size_t at) {
  const auto v4 = ipv4_at(text, at);
  return v4 ? v4 : ipv6_at(text, at);
}

std::size_t hex_identifier_at(std::string_view text, std::size_t at) {
  constexpr std::string_view kUuid = "hhhhhhhh-hhhh-hhhh-hhhh-hhhhhhhhhhhh";
  constexpr std::string_view kDottedMac = "hhhh.hhhh.hhhh";
  constexpr std::size_t kMac = 17;
  if (alnum_at(text, at - 1) || !fits(text, at, "hh")) return 0;
  if (fits(text, at, kUuid)) return kUuid.size();
  std::size_t length = 2;
  const std::string_view next = fits(text, at + length, ":") ? ":hh" : "-hh";
  while (fits(text, at + length, next)) length += next.size();
  if (fits(text, at, kDottedMac)) {
    length = kDottedMac.size();
  } else if (length < kMac) {
    return 0;
  }
  const bool may_be_a_date = only(text.substr(at, length), "0123456789-.");
  return may_be_a_date || alnum_at(text, at + length) ? 0 : length;
}

std::string hex_digits_of(std::string_view text) {
  std::string digits = text::lower(text.substr(text.starts_with("0x") ? 2 : 0));
  std::erase_if(digits, [](char letter) { return letter == ':' || letter == '-' || letter == '.'; });
  return only(digits, kHexDigits) ? digits : "";
}

bool is_dns_name(std::string_view text) {
  const std::string name = text::lower(text);
  const std::size_t dot = name.rfind('.');
  return dot != std::string::npos && alnum_at(name, 0) && alnum_at(name, dot + 1) &&
         !digit_at(name, dot + 1) && only(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.");
}

}  // namespace rh::capture
