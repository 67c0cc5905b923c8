#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {

std::string own_path(std::string_view link, const Origin& bmc) {
  const Result<std::string> path = path_for(link, bmc, https::SameBmc::assumed);
  return path ? *path : "";
}

std::string key_of(std::string_view path) {
  std::string key(path);
  const std::size_t end = std::min(key.find('?'), key.size());
  if (end > 1 && key[end - 1] == '/') key.erase(end - 1, 1);
  return key;
}

std::string without_query(std::string_view path) {
  return std::string(path.substr(0, path.find('?')));
}

std::string last_step(std::string_view path) {
  const std::string key = key_of(without_query(path));
  return key.substr(key.rfind('/') + 1);
}

std::string with_query(std::string_view path, std::string_view parameter) {
  return fmt::format("{}{}{}", path, path.find('?') == std::string_view::npos ? '?' : '&', parameter);
}

}  // namespace rh::redfish
