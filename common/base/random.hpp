#pragma once

#include <string>

namespace rh {

// From the kernel; at most 256.
std::string random_bytes(std::size_t count);
// 128 random bits in hex, for whatever must not be guessed.
std::string random_handle();

}  // namespace rh
