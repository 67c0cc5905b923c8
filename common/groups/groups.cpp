#include "common/groups/groups.hpp"

#include <system_error>

#include "common/base/file.hpp"

namespace rh {
namespace {

constexpr id_t kNobodysId = UINT32_MAX - 2;  // the one above it can be nfsnobody
constexpr std::size_t kSubuidBytes = 16 * 1024 * 1024;

Error lookup_failed(int problem) {
  return error(ErrorKind::unavailable, "a source of users in /etc/nsswitch.conf does not answer ({})",
               std::generic_category().message(problem));
}

}  // namespace

bool is_subordinate(uid_t uid) {
  const std::string path = "/etc/subuid";
  if (!file_exists(path)) return false;
  for (const std::string& line : text::split(read_file(path, kSubuidBytes).or_throw(), '\n')) {
    const std::vector<std::string> fields = text::split(text::trim(line), ':');
    const auto first = fields.size() == 3 ? id_number(fields[1]) : std::nullopt;
    if (first && uid >= *first && uid - *first < id_number(fields[2])) return true;
  }
  return false;
}

Result<std::vector<gid_t>> groups_of(uid_t uid) {
  const Lookup user(getpwuid_r, uid);
  if (user.problem() != 0) return lookup_failed(user.problem());
  std::vector<gid_t> groups;
  if (const passwd* account = user.found()) {
    int count = 0;
    while (getgrouplist(account->pw_name, account->pw_gid, groups.data(), &count) < 0)
      groups.resize(static_cast<std::size_t>(count));
    groups.resize(static_cast<std::size_t>(count));  // it may have shrunk between two calls
  }
  // getgrouplist silently skips a source that is down. A search for a group that nobody has does not.
  const Lookup probe(getgrgid_r, kNobodysId);
  if (probe.problem() != 0) return lookup_failed(probe.problem());
  return groups;
}

}  // namespace rh
