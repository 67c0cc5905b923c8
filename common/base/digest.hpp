#pragma once

#include <string>
#include <string_view>

namespace rh {

std::string sha256_hex(std::string_view bytes);

}  // namespace rh
