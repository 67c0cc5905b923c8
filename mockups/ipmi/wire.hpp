// The BMC's half of RMCP+. It shares no code with common/rmcp, so that the two cannot share a mistake.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rh::mock::ipmi {

// Bytes are held in strings. Past its end a string reads as zeros.
unsigned peek(std::string_view bytes, std::size_t at, std::size_t width = 1);
std::string part(std::string_view bytes, std::size_t at, std::size_t count = std::string::npos);
std::string little(std::uint64_t value, std::size_t width);
template <typename... Numbers>
std::string octets(Numbers... numbers) {
  return {static_cast<char>(numbers)...};
}
std::string with_checksum(std::string bytes);
std::string random_octets(std::size_t count);

std::string keyed_hash(bool sha256, std::string_view key, std::string_view bytes);

struct SessionKeys {
  bool sha256 = false;
  std::string k1, k2;
};

std::string plain_packet(unsigned payload_type, const std::string& payload, unsigned session = 0,
                         unsigned sequence = 0);
std::string secure_packet(const SessionKeys& keys, unsigned session, unsigned sequence, std::string message);
// Strict about the padding and the trailer too.
std::optional<std::string> open_packet(const SessionKeys& keys, std::string_view packet);

struct Message {
  unsigned netfn = 0, lun = 0, command = 0;
  unsigned requester = 0, tag_and_lun = 0;
  std::string data;

  static std::optional<Message> parse(std::string_view bytes);
  [[nodiscard]] std::string response(const std::string& code_and_data) const;
};

}  // namespace rh::mock::ipmi
