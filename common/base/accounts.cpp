#include "common/base/accounts.hpp"

#include <grp.h>
#include <pwd.h>

#include <cerrno>
#include <system_error>

#include "common/base/file.hpp"

namespace rh {
namespace {

constexpr id_t kNobodysId = UINT32_MAX - 2;  // the one above it can be nfsnobody
constexpr std::size_t kUsualEntryBytes = 4096;
constexpr std::size_t kMostEntryBytes = 16 * 1024 * 1024;  // a group's entry lists all its members
constexpr std::size_t kSubuidBytes = 16 * 1024 * 1024;

// One call of getpwuid_r or its kin, which alone tell "not found" from "failed".
template <typename Entry>
class Lookup {
 public:
  template <typename Key>
  Lookup(int (*function)(Key, Entry*, char*, std::size_t, Entry**), std::type_identity_t<Key> key) {
    for (std::size_t size = kUsualEntryBytes; problem_ == ERANGE && size <= kMostEntryBytes; size *= 4) {
      texts_.resize(size);
      problem_ = function(key, &entry_, texts_.data(), texts_.size(), &found_);
    }
  }
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;

  [[nodiscard]] const Entry* found() const { return found_; }
  [[nodiscard]] int problem() const { return problem_; }

 private:
  Entry entry_{};
  std::vector<char> texts_;
  Entry* found_ = nullptr;
  int problem_ = ERANGE;
};

std::optional<id_t> as_number(const std::string& name) {
  const auto number = text::parse_integer(name);
  return number >= 0 && number < UINT32_MAX ? std::optional(static_cast<id_t>(*number)) : std::nullopt;
}

Error lookup_failed(int problem) {
  return error(ErrorKind::unavailable, "a source of users in /etc/nsswitch.conf does not answer ({})",
               std::generic_category().message(problem));
}

}  // namespace

std::optional<uid_t> uid_named(const std::string& name) {
  const Lookup user(getpwnam_r, name.c_str());
  return user.found() != nullptr ? user.found()->pw_uid : as_number(name);
}

std::optional<gid_t> gid_named(const std::string& name) {
  const Lookup group(getgrnam_r, name.c_str());
  return group.found() != nullptr ? group.found()->gr_gid : as_number(name);
}

std::string user_name(uid_t uid) {
  const Lookup user(getpwuid_r, uid);
  return user.found() != nullptr ? user.found()->pw_name : std::to_string(uid);
}

bool is_subordinate(uid_t uid) {
  const std::string path = "/etc/subuid";
  if (!file_exists(path)) return false;
  for (const std::string& line : text::split(read_file(path, kSubuidBytes).or_throw(), '\n')) {
    const std::vector<std::string> fields = text::split(text::trim(line), ':');
    const auto first = fields.size() == 3 ? as_number(fields[1]) : std::nullopt;
    if (first && uid >= *first && uid - *first < as_number(fields[2])) return true;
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
