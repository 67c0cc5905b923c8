#include "rh-mcp/wording.hpp"

#include <algorithm>

namespace rh::mcp {
namespace {

using Words = std::pair<std::string_view, std::string_view>;
constexpr std::array kInPlaceOf{Words{"`rackhands targets`", "list_targets"},
                                Words{"start this program again", "ask the human to restart this MCP server"},
                                Words{"--mode", "the argument mode"},
                                Words{"--via ipmi", "via=ipmi (reads only)"}};
// Messages put a key or a command in backticks; these keys also stand bare.
constexpr auto kSettings = name_list("`", " --", "tls_fingerprint", "ca_file");

bool is_guard(ErrorKind kind) {
  return kind == ErrorKind::refused || kind == ErrorKind::certificate || kind == ErrorKind::tls;
}

// A message is its cause and then further clauses. This ends it before the first that names a setting.
std::string before_settings(const std::string& message) {
  std::size_t setting = std::string::npos;
  for (const std::string_view mark : kSettings) setting = std::min(setting, message.find(mark));
  if (setting == std::string::npos) return message;
  for (std::size_t at = setting; at-- > 0;) {
    if ((message[at] == ';' || message[at] == ':') && message[at + 1] == ' ')
      return message.substr(0, at) + "; that is for an administrator to look at";
  }
  return message;
}

}  // namespace

Error for_model(const Error& error) {
  std::string words = error.message();
  for (const auto& [theirs, ours] : kInPlaceOf) words = text::replace_all(words, theirs, ours);
  return {error.kind, is_guard(error.kind) ? before_settings(words) : words};
}

}  // namespace rh::mcp
