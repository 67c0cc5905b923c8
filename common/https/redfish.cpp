#include "common/https/redfish.hpp"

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
    const bool same = named == bmc || rule == SameBmc::assumed;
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

bool says_sessions_are_full(const Response& response) {
  const auto says = [&](std::string_view word) { return text::icontains(response.body, word); };
  const bool is_json = text::trim(response.body).starts_with('{');
  return response.status >= 300 && is_json &&
         (says("RAC0218") || says("CreateLimitReached") ||
          (says("session") && (says("maximum") || says("limit"))));
}

bool offers_no_session(const Response& response) {
  return response.status == 404 || response.status == 405 || response.status == 501 ||
         says_sessions_are_full(response);
}

}  // namespace rh::https
