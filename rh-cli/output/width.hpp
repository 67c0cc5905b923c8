// The room that printable text takes on a terminal, where a character fills none, one or two columns.
#pragma once

#include <string_view>
#include <vector>

namespace rh::cli {

std::size_t width_of(std::string_view text);
// The longest start that fits, and at least one character.
std::string_view prefix_within(std::string_view text, std::size_t columns);
// Lines that fit, broken at spaces where there are any. Empty text gives one empty line.
std::vector<std::string_view> wrap(std::string_view text, std::size_t columns);

}  // namespace rh::cli
