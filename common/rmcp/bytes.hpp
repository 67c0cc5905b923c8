#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

namespace rh::rmcp {

using Byte = std::uint8_t;
using Bytes = std::vector<Byte>;
using View = std::span<const Byte>;

template <typename Number>
constexpr Byte low_byte(Number number) {
  return static_cast<Byte>(number & 0xFF);
}

// Little-endian, as all of IPMI is. Bytes past the end count as zero.
constexpr std::uint32_t number_at(View bytes, std::size_t offset, std::size_t size = 1) {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < size && offset + i < bytes.size(); ++i)
    number |= std::uint32_t{bytes[offset + i]} << (8 * i);
  return number;
}

inline Bytes bytes_of(std::uint32_t number) {
  return {low_byte(number), low_byte(number >> 8), low_byte(number >> 16), low_byte(number >> 24)};
}

inline Bytes join(std::initializer_list<Bytes> pieces) {
  Bytes joined;
  for (const Bytes& piece : pieces) joined.insert(joined.end(), piece.begin(), piece.end());
  return joined;
}

// As much of the range as there is.
inline Bytes slice(View bytes, std::size_t offset, std::size_t size = SIZE_MAX) {
  const View rest = bytes.subspan(std::min(offset, bytes.size()));
  const View part = rest.first(std::min(size, rest.size()));
  return {part.begin(), part.end()};
}

// The byte that brings the sum to zero.
constexpr Byte checksum(View bytes) {
  int sum = 0;
  for (const Byte byte : bytes) sum -= byte;
  return low_byte(sum);
}

}  // namespace rh::rmcp
