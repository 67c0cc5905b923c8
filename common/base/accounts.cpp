#include "common/base/accounts.hpp"

#include <grp.h>
#include <pwd.h>

#include <mutex>

#include "common/base/file.hpp"

namespace rh {
namespace {

std::mutex lookups;  // getpwnam and its kin answer in static memory

std::optional<id_t> as_number(const std::string& name) {
  const auto number = text::parse_integer(name);
  return number >= 0 && number < UINT32_MAX ? std::optional(static_cast<id_t>(*number)) : std::nullopt;
}

}  // namespace

std::optional<uid_t> uid_named(const std::string& name) {
  const std::scoped_lock lock(lookups);
  const passwd* entry = getpwnam(name.c_str());
  return entry != nullptr ? entry->pw_uid : as_number(name);
}

std::optional<gid_t> gid_named(const std::string& name) {
  const std::scoped_lock lock(lookups);
  const group* entry = getgrnam(name.c_str());
  return entry != nullptr ? entry->gr_gid : as_number(name);
}

std::string user_name(uid_t uid) {
  const std::scoped_lock lock(lookups);
  const passwd* entry = getpwuid(uid);
  return entry != nullptr ? entry->pw_name : std::to_string(uid);
}

bool is_subordinate(uid_t uid) {
  const Result<std::string> ranges = read_file("/etc/subuid", 16 * 1024 * 1024);
  for (const std::string& line : text::split(ranges ? *ranges : "", '\n')) {
    const std::vector<std::string> fields = text::split(text::trim(line), ':');
    const auto first = fields.size() == 3 ? as_number(fields[1]) : std::nullopt;
    if (first && uid >= *first && uid - *first < as_number(fields[2])) return true;
  }
  return false;
}

std::vector<gid_t> groups_of(uid_t uid) {
  const std::scoped_lock lock(lookups);
  const passwd* entry = getpwuid(uid);
  if (entry == nullptr) return {};
  std::vector<gid_t> groups;
  for (int count = 0; getgrouplist(entry->pw_name, entry->pw_gid, groups.data(), &count) < 0;) {
    groups.resize(static_cast<std::size_t>(count));
  }
  return groups;
}

}  // namespace rh
