// Identifiers that are known by their look, at one place in a text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rh::capture {

inline constexpr std::string_view kDigits = "0123456789";
inline constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";

// Of ASCII. Past either end of the text there is neither.
bool digit_at(std::string_view text, std::size_t at);
bool alnum_at(std::string_view text, std::size_t at);
bool only(std::string_view text, std::string_view letters);

struct IpAddress {
  std::size_t length = 0;
  std::string canonical;
  bool v6 = false;
  bool padded = false;  // with leading zeros, as versions often are
};
// Nothing for one that is alike everywhere: unset, loopback, multicast or a netmask.
std::optional<IpAddress> ip_address_at(std::string_view text, std::size_t at);

// The length of a UUID, or of a MAC address or WWN with its separators; or 0.
std::size_t hex_identifier_at(std::string_view text, std::size_t at);
// In lower case and without separators; "" when the text holds anything else.
std::string hex_digits_of(std::string_view text);

bool is_dns_name(std::string_view text);  // with a dot

}  // namespace rh::capture
