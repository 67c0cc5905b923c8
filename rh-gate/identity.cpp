#include "rh-gate/identity.hpp"

#include <unistd.h>

#include "common/groups/groups.hpp"

namespace rh::gate {
namespace {

constexpr std::size_t kSwitchFileBytes = 1024 * 1024;

// The lines of nsswitch.conf that say where users and groups come from.
std::string sources_of_users() {
  const std::string path = "/etc/nsswitch.conf";
  std::vector<std::string> lines =
      text::split(file_exists(path) ? read_file(path, kSwitchFileBytes).or_throw() : "", '\n');
  std::erase_if(lines, [](const std::string& line) {
    const std::string_view database = text::trim(std::string_view(line).substr(0, line.find(':')));
    return database != "passwd" && database != "group" && database != "initgroups";
  });
  return text::join(lines);
}

}  // namespace

Identities::Identities(const policy::Policy& policy, Mode mode) {
  if (mode == Mode::local) {
    if (geteuid() != 0) local_user_ = {{geteuid(), {}, groups_of(geteuid())}, user_name(geteuid())};
    return;
  }
  const auto watch = [&](const std::vector<policy::Principal>& principals) {
    for (const policy::Principal& one : principals) {
      if (one.id && one.kind == policy::Principal::Kind::group) restricting_groups_[one.name] = *one.id;
    }
  };
  watch(policy.agents);
  for (const policy::Rule* rule : policy.restrictions()) watch(rule->who);
  sources_ = sources_of_users();
  std::ignore = groups_of(static_cast<uid_t>(-3));  // nobody has this uid, so every source is asked
  std::ignore = groups_of(geteuid());
}

// The C library hides some failures: it skips a source whose code it cannot load, and reports only the last
// source's error.
std::vector<gid_t> Identities::listed_groups(uid_t uid) const {
  std::vector<gid_t> groups = groups_of(uid).or_throw();
  if (sources_of_users() != sources_)
    fail(ErrorKind::config, "/etc/nsswitch.conf has changed, so rackhands needs a restart");
  for (const auto& [name, gid] : restricting_groups_) {
    const std::optional<gid_t> current = gid_named(name);
    if (!current) fail(ErrorKind::unavailable, "the group {} is gone, or its directory is down", name);
    if (current != gid)
      fail(ErrorKind::config, "the group {} has another number now, so rackhands needs a restart", name);
  }
  return groups;
}

Identity Identities::identify(const wire::Peer& peer) const {
  if (peer.uid == 0) return {{peer.uid, peer.groups}, "root"};
  if (local_user_) return {{peer.uid, peer.groups, local_user_->caller.listed_groups}, local_user_->user};
  // Or a requester could approve their own plan from a rootless container.
  if (is_subordinate(peer.uid))
    fail(error(ErrorKind::refused, "uid {} is a subordinate uid of another user", peer.uid)
             .advise("call under your own"));
  return {{peer.uid, peer.groups, attempt([&] { return listed_groups(peer.uid); })}, user_name(peer.uid)};
}

}  // namespace rh::gate
