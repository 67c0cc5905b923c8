#include "common/base/text.hpp"

#include <Poco/UTF8Encoding.h>
#include <Poco/Unicode.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace rh::text {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
constexpr std::string_view kMask = "***";
constexpr std::size_t kLongestSuggestedWord = 128;
constexpr std::size_t kSuggestions = 3;

char lower_letter(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

struct Character {
  int code;  // negative for a byte that starts no valid sequence
  std::size_t bytes;
};

// Poco::TextConverter would swallow the bytes after a stray lead byte, a closing quote among them.
Character first_character(std::string_view text) {
  static const Poco::UTF8Encoding utf8;
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  if (bytes[0] < 0x80) return {bytes[0], 1};
  const int length = utf8.sequenceLength(bytes, 1);
  if (length < 2 || static_cast<std::size_t>(length) > text.size()) return {-1, 1};
  const int code = utf8.queryConvert(bytes, length);
  return {code, code < 0 ? 1 : static_cast<std::size_t>(length)};
}

bool is_inert(int code) {
  if (code < 0x80) return code >= ' ' && code != 0x7F;
  if (code >= 0xE0000) return false;  // tag characters and variation selectors can hide a whole sentence
  Poco::Unicode::CharacterProperties properties{};
  Poco::Unicode::properties(code, properties);
  return properties.type != Poco::Unicode::UCP_CONTROL && properties.type != Poco::Unicode::UCP_FORMAT &&
         properties.type != Poco::Unicode::UCP_LINE_SEPARATOR &&
         properties.type != Poco::Unicode::UCP_PARAGRAPH_SEPARATOR;
}

std::string mask_after_scheme(std::string_view rest) {
  std::string out;
  // The last '@' anywhere: an unescaped '/' or '?' in a password must not expose the rest of it.
  const std::size_t at = rest.rfind('@');
  const std::size_t path = rest.find_first_of("/?");
  if (at != std::string_view::npos && (at < path || rest.find(':') < path)) {
    out = kMask;
    if (rest.find('?') < at) return out;
    rest.remove_prefix(at);
  }
  const std::size_t query = rest.find('?');
  if (query == std::string_view::npos) return out.append(rest);
  std::vector<std::string> fields = split(rest.substr(query + 1), '&');
  for (std::string& field : fields) {
    const std::size_t equals = field.find('=');
    const bool has_key =
        equals != std::string::npos && field.find_first_not_of('=', equals) != std::string::npos;
    field = (has_key ? field.substr(0, equals + 1) : "").append(kMask);
  }
  return out.append(rest.substr(0, query + 1)).append(join(fields, "&"));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower_letter(letter) == lower_letter(b[j]) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string lower(std::string_view text) {
  std::string out(text);
  std::transform(out.begin(), out.end(), out.begin(), lower_letter);
  return out;
}

bool iequals(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower_letter(x) == lower_letter(y); });
}

bool icontains(std::string_view text, std::string_view part) {
  const auto is_same = [](char x, char y) { return lower_letter(x) == lower_letter(y); };
  return part.empty() ||
         std::search(text.begin(), text.end(), part.begin(), part.end(), is_same) != text.end();
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string out;
  for (const std::string& piece : pieces) out.append(&piece == pieces.data() ? "" : separator).append(piece);
  return out;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    out.append({kDigits[byte / 16], kDigits[byte % 16]});
  }
  return out;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  return problem == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

bool is_utf8(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return (c & 0x80) == 0; }) || repair_utf8(bytes) == bytes;
}

std::string repair_utf8(std::string_view bytes) {
  std::string out;
  out.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto* high = std::find_if(bytes.begin(), bytes.end(), [](char c) { return (c & 0x80) != 0; });
    out.append(bytes.begin(), high);
    bytes = {high, bytes.end()};
    if (bytes.empty()) break;
    const Character character = first_character(bytes);
    out += character.code < 0 ? kReplacement : bytes.substr(0, character.bytes);
    bytes.remove_prefix(character.bytes);
  }
  return out;
}

std::string printable(std::string_view text, std::size_t max_characters) {
  std::string out;
  for (std::size_t count = 1; !text.empty(); ++count) {
    const Character character = first_character(text);
    if (count >= max_characters && character.bytes < text.size()) return out + "…";
    if (character.code == '\t' || character.code == '\n' || character.code == '\r') {
      out += ' ';
    } else {
      out += is_inert(character.code) ? text.substr(0, character.bytes) : kReplacement;
    }
    text.remove_prefix(character.bytes);
  }
  return out;
}

bool is_visible_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return c > ' ' && c < 0x7F; });
}

std::string mask_url_secrets(std::string_view text) {
  std::string out;
  for (std::size_t scheme = 0; (scheme = text.find("://")) != std::string_view::npos;) {
    out += text.substr(0, scheme + 3);
    text.remove_prefix(scheme + 3);
    const std::string_view rest = text.substr(0, text.find_first_of(" \"\n"));
    out += mask_after_scheme(rest);
    text.remove_prefix(rest.size());
  }
  return out.append(text);
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  if (word.size() > kLongestSuggestedWord) return "";
  std::size_t best = std::max<std::size_t>(2, word.size() / 3);
  std::vector<std::string> nearest;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance > best || distance >= std::max(word.size(), candidate.size())) continue;
    if (distance < best) nearest.clear();
    best = distance;
    if (nearest.size() < kSuggestions) nearest.push_back("'" + printable(candidate) + "'");
  }
  return nearest.empty() ? "" : fmt::format("did you mean {}?", join(nearest, " or "));
}

}  // namespace rh::text
