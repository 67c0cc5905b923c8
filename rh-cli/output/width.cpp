#include "rh-cli/output/width.hpp"

#include <cwchar>

#include "common/base/text.hpp"

namespace rh::cli {
namespace {

struct Character {
  std::size_t bytes;
  std::size_t columns;
};

Character first_of(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return {1, 1};
  std::mbstate_t state{};
  wchar_t wide = 0;
  const std::size_t bytes = std::mbrtowc(&wide, text.data(), text.size(), &state);
  if (bytes > text.size()) return {1, 1};
  const int columns = wcwidth(wide);
  return {bytes, columns < 0 ? 1 : static_cast<std::size_t>(columns)};
}

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character next = first_of(text);
    width += next.columns;
    text.remove_prefix(next.bytes);
  }
  return width;
}

std::string_view prefix_within(std::string_view text, std::size_t columns) {
  std::size_t end = 0;
  for (std::size_t width = 0; end < text.size();) {
    const Character next = first_of(text.substr(end));
    width += next.columns;
    if (width > columns && end > 0) break;
    end += next.bytes;
  }
  return text.substr(0, end);
}

std::vector<std::string_view> wrap(std::string_view text, std::size_t columns) {
  std::vector<std::string_view> lines;
  do {
    std::size_t end = prefix_within(text, columns).size();
    const std::size_t space = text.rfind(' ', end);
    if (end < text.size() && space != std::string_view::npos && space > 0) end = space;
    lines.push_back(text.substr(0, end));
    text = text::trim(text.substr(end));
  } while (!text.empty());
  return lines;
}

}  // namespace rh::cli
