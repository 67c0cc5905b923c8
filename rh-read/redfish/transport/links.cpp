#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {

Result<std::string> path_for(std::string_view link, const Origin& bmc) {
  constexpr std::size_t kLongestLink = 2048;
  const auto astray = [whole = link] {
    return error(ErrorKind::protocol, "the BMC points to '{}', which is not on this BMC and is not followed",
                 text::printable(whole, 120));
  };
  link = text::trim(link.substr(0, link.find('#')));
  if (link.size() > kLongestLink) return astray();
  if (!link.starts_with('/') || link.starts_with("//")) {
    const std::size_t slashes = link.find("//");
    if (slashes == std::string_view::npos) return astray();
    const std::size_t path = std::min(link.find('/', slashes + 2), link.size());
    const std::string_view scheme = slashes > 0 ? "" : (bmc.tls ? "https:" : "http:");
    if (path == link.size() || Origin::parse(fmt::format("{}{}", scheme, link.substr(0, path))) != bmc)
      return astray();
    link.remove_prefix(path);
  }
  std::string path;
  for (const char letter : link) {
    if (letter > ' ' && letter <= '~') {
      path += letter;
    } else {
      path += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
  }
  return path;
}

std::string key_of(std::string_view path) {
  std::string key(path);
  const std::size_t end = std::min(key.find('?'), key.size());
  if (end > 1 && key[end - 1] == '/') key.erase(end - 1, 1);
  return key;
}

std::string last_step(std::string_view path) {
  const std::string key = key_of(path.substr(0, path.find('?')));
  return key.substr(key.rfind('/') + 1);
}

std::string with_query(std::string_view path, std::string_view parameter) {
  return fmt::format("{}{}{}", path, path.find('?') == std::string_view::npos ? '?' : '&', parameter);
}

}  // namespace rh::redfish
