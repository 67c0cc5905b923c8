#include "common/users/permissions.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/base/file.hpp"
#include "common/users/users.hpp"

namespace rh {
namespace {

// Root's group, as systemd's credentials have, or the group that is named after the user and has nobody else.
bool is_private_group(gid_t gid, uid_t user) {
  if (gid == 0) return true;
  const passwd* account = getpwuid(user);
  const group* entry = getgrgid(gid);
  return account != nullptr && entry != nullptr && account->pw_gid == gid && entry->gr_mem[0] == nullptr &&
         std::string_view(account->pw_name) == entry->gr_name;
}

Result<struct stat> owned_status(const std::string& path, uid_t user) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0)
    return error(ErrorKind::config, "cannot check {}: {}", path, errno_text());
  if (status.st_uid != 0 && status.st_uid != user) {
    return error(ErrorKind::config, "{} belongs to uid {}, who can read and change it", path, status.st_uid)
        .advise("run: chown root {}", path);
  }
  return status;
}

}  // namespace

Status check_not_writable_by_others(const std::string& path, uid_t user) {
  // Both ways to the file count: through its links, and where they lead.
  std::error_code missing;
  for (std::string step : {std::filesystem::absolute(path), std::filesystem::canonical(path, missing)}) {
    for (; !step.empty(); step = step == "/" ? "" : folder_of(step)) {
      const Result<struct stat> status = owned_status(step, user);
      if (!status) return status.error();
      const bool sticky_folder = S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX) != 0;
      if ((status->st_mode & (S_IWGRP | S_IWOTH)) != 0 && !sticky_folder) {
        return error(ErrorKind::config, "other users can change {}", path).advise("run: chmod go-w {}", step);
      }
    }
  }
  return kOk;
}

Status check_private(const std::string& path, uid_t user) {
  const Result<struct stat> status = owned_status(path, user);
  if (!status) return status.error();
  if ((status->st_mode & S_IROTH) != 0 ||
      ((status->st_mode & S_IRGRP) != 0 && !is_private_group(status->st_gid, user))) {
    return error(ErrorKind::config, "other users can read {}", path)
        .advise("run: chmod 600 {}{}", path,
                status->st_uid == user ? "" : fmt::format(" && chown {} {}", user_name(user), path));
  }
  return kOk;
}

}  // namespace rh
