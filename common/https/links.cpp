#include "common/https/links.hpp"

namespace rh::https {

Result<std::string> path_for(std::string_view link, const Origin& bmc, SameBmc rule) {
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
    const auto named = Origin::parse(fmt::format("{}{}", scheme, link.substr(0, path)));
    const bool same =
        named == bmc || (rule == SameBmc::by_host && named && named->endpoint.host == bmc.endpoint.host);
    if (path == link.size() || !same) return astray();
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

}  // namespace rh::https
