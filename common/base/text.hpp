#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rh::text {

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);  // the byte order mark that some editors put first
std::string lower(std::string_view text);             // ASCII letters only, like iequals and icontains
bool iequals(std::string_view a, std::string_view b);
bool icontains(std::string_view text, std::string_view part);
std::vector<std::string> split(std::string_view text, char separator);  // keeps empty pieces
std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string hex(std::string_view bytes);
std::optional<std::int64_t> parse_integer(std::string_view text);  // decimal, and nothing else

bool is_utf8(std::string_view bytes);
// Each byte that is not part of valid UTF-8 becomes U+FFFD.
std::string repair_utf8(std::string_view bytes);

// One line that is inert in a terminal, a log or a tool result: line breaks and tabs become spaces; other
// controls, bidi and invisible format marks, and bad UTF-8 become U+FFFD. A longer text ends in "…".
std::string printable(std::string_view text, std::size_t max_characters = std::string::npos);

// True when the text is printable ASCII with no space, as a URL or a token must be.
bool is_visible_ascii(std::string_view text);

// Hides the user info and the query values of every URL inside `text`.
std::string mask_url_secrets(std::string_view text);

// "did you mean 'x'?" for up to three candidates close to `word`, or "".
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace rh::text
