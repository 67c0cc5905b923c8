// Random bytes and digests.
#pragma once

#include <string>
#include <string_view>

namespace rh {

// From the kernel; at most 256.
std::string random_bytes(std::size_t count);
// 128 random bits in hex, for whatever must not be guessed.
std::string random_handle();

std::string sha256_hex(std::string_view bytes);

}  // namespace rh
