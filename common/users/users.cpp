#include "common/users/users.hpp"

namespace rh {

std::optional<id_t> id_number(const std::string& digits) {
  const auto number = text::parse_integer(digits);
  return number >= 0 && number < UINT32_MAX ? std::optional(static_cast<id_t>(*number)) : std::nullopt;
}

std::optional<uid_t> uid_named(const std::string& name) {
  const Lookup user(getpwnam_r, name.c_str());
  return user.found() != nullptr ? user.found()->pw_uid : id_number(name);
}

std::optional<gid_t> gid_named(const std::string& name) {
  const Lookup group(getgrnam_r, name.c_str());
  return group.found() != nullptr ? group.found()->gr_gid : id_number(name);
}

std::string user_name(uid_t uid) {
  const Lookup user(getpwuid_r, uid);
  return user.found() != nullptr ? user.found()->pw_name : std::to_string(uid);
}

}  // namespace rh
