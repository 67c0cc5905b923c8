#include "common/json_repair/repair.hpp"

#include <charconv>

namespace rh::json {
namespace {

enum class Repair { escapes, everything };

// The code unit of a \uXXXX escape at the start of `text`.
std::optional<unsigned> escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (!text.starts_with("\\u") || text.size() < 6) return std::nullopt;
  return std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4 ? std::optional(unit)
                                                                               : std::nullopt;
}

// Copies the escape at the start of `text` in a form that POCO takes, and returns its length. POCO
// would cut a key short at \u0000, and refuse the document for half a surrogate pair.
std::size_t copy_escape(std::string_view text, Repair repair, std::string& out) {
  const auto unit = escaped_unit(text);
  if (!unit) {
    const bool known =
        text.size() > 1 && std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos;
    out += known || repair == Repair::escapes ? text.substr(0, 2) : "\\\\";
    return known || repair == Repair::escapes ? 2 : 1;
  }
  const bool pair =
      (*unit & 0xFC00) == 0xD800 && (escaped_unit(text.substr(6)).value_or(0) & 0xFC00) == 0xDC00;
  const bool broken = *unit == 0 || (!pair && (*unit & 0xF800) == 0xD800);
  out += broken ? "\\ufffd" : text.substr(0, pair ? 12 : 6);
  return pair ? 12 : 6;
}

std::string repair_strings(std::string_view text, Repair repair) {
  std::string out;
  out.reserve(text.size());
  bool in_string = false;
  for (std::size_t i = 0; i < text.size();) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (in_string && byte == '\\') {
      i += copy_escape(text.substr(i), repair, out);
      continue;
    }
    if (byte == '"') in_string = !in_string;
    if (byte >= ' ' || repair == Repair::escapes) {
      out += text[i];
    } else {
      out += in_string && byte != 0 ? fmt::format("\\u{:04x}", byte) : " ";
    }
    ++i;
  }
  return out;
}

}  // namespace

Result<Value> parse_with_any_escapes(std::string_view text, Limits limits) {
  return parse(repair_strings(text, Repair::escapes), limits);
}

Result<Value> parse_lenient(std::string_view bytes, Limits limits) {
  bytes = text::without_bom(bytes);
  return parse(repair_strings(text::repair_utf8(bytes), Repair::everything), limits, Duplicates::last_counts);
}

}  // namespace rh::json
