#include "common/sandbox/sandbox.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <memory>

#include "common/base/file.hpp"

namespace rh::sandbox {
namespace {

constexpr auto kLists = name_list(
#include "syscall_lists.inc"
);

// The words that may follow a call's name in a list. policy/syscalls/README.md explains them.
scmp_arg_cmp condition(const std::string& word) {
  constexpr scmp_datum_t kNamespaces = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
                                       CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
  const std::map<std::string, scmp_arg_cmp> conditions{
      {"no-exec", {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
      {"thread", {0, SCMP_CMP_MASKED_EQ, CLONE_THREAD | kNamespaces, CLONE_THREAD}},
      {"fork", {0, SCMP_CMP_EQ, CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD, 0}},
      {"own-peer", {4, SCMP_CMP_EQ, 0, 0}},
      {"quick-ack", {2, SCMP_CMP_EQ, TCP_QUICKACK, 0}},
      {"unix", {0, SCMP_CMP_EQ, AF_UNIX, 0}},
      {"ipv4", {0, SCMP_CMP_EQ, AF_INET, 0}},
      {"ipv6", {0, SCMP_CMP_EQ, AF_INET6, 0}},
      {"no-new-privs", {0, SCMP_CMP_EQ, PR_SET_NO_NEW_PRIVS, 0}},
      {"parent-death", {0, SCMP_CMP_EQ, PR_SET_PDEATHSIG, 0}},
      {"blocking-mode", {1, SCMP_CMP_EQ, F_SETFL, 0}},
      {"close-on-exec", {1, SCMP_CMP_EQ, F_SETFD, 0}},
      {"get-close-on-exec", {1, SCMP_CMP_EQ, F_GETFD, 0}},
      {"get-flags", {1, SCMP_CMP_EQ, F_GETFL, 0}},
      {"bytes-waiting", {1, SCMP_CMP_EQ, FIONREAD, 0}},
      {"interface-index", {1, SCMP_CMP_EQ, SIOCGIFINDEX, 0}}};
  return conditions.at(word);
}

void load_filter(Role role, Mode mode) {
  // A daemon must outlive a rare call that a library can do without. A worker that strays has been taken
  // over.
  const std::uint32_t otherwise = role == Role::worker ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(ENOSYS);
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(otherwise), seccomp_release);
  const auto must = [&](int result, std::string_view step) {
    errno = -result;
    if (result != 0)
      fail(error(ErrorKind::config,
                 "cannot load the {}'s seccomp filter ({}: {}), and will not run without it", name_of(role),
                 step, errno_text())
               .advise("use a kernel that allows seccomp filters"));
  };
  must(seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS), "setting up");
  for (const std::string& line : text::split(kLists.at(static_cast<std::size_t>(role)), '\n')) {
    std::vector<std::string> words = text::split(line.substr(0, line.find('#')), ' ');
    std::erase(words, "");
    if (words.empty() || (std::erase(words, "system-mode") > 0 && mode != Mode::system)) continue;
    const bool fails = words.back() == "fails";
    const bool conditional = words.size() > 1 && !fails;
    const scmp_arg_cmp argument = conditional ? condition(words[1]) : scmp_arg_cmp{};
    must(seccomp_rule_add_array(filter.get(), fails ? SCMP_ACT_ERRNO(EACCES) : SCMP_ACT_ALLOW,
                                seccomp_syscall_resolve_name(words[0].c_str()), conditional ? 1 : 0,
                                &argument),
         words[0]);
  }
  must(seccomp_load(filter.get()), "loading");
}

bool limit_files(const Files& files) {
  constexpr __u64 kEveryFirstRight = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
  constexpr __u64 kOnFiles = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;
  constexpr __u64 kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
  constexpr __u64 kWrite = kRead | kOnFiles | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR |
                           LANDLOCK_ACCESS_FS_REMOVE_FILE;
  const landlock_ruleset_attr handled{.handled_access_fs = kEveryFirstRight};
  const Fd rules(static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!rules) return false;
  const auto allow = [&](const std::string& path, __u64 rights) {
    const Result<Fd> file = open_file(path, O_PATH);
    struct stat status {};
    if (!file || fstat(file->get(), &status) != 0) return;
    const landlock_path_beneath_attr rule{S_ISDIR(status.st_mode) ? rights : rights & kOnFiles, file->get()};
    syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  };
  for (const std::string& path : files.read) allow(path, kRead);
  for (const std::string& path : files.write) allow(path, kWrite);
  for (const std::string& path : files.list) allow(path, LANDLOCK_ACCESS_FS_READ_DIR);
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0;
}

}  // namespace

Files& Files::for_host_names(bool secrets_in_etc) {
  if (!secrets_in_etc) read.emplace_back("/etc");
  read.insert(read.end(),
              {"/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf",
               "/run/systemd/resolve", "/run/resolvconf", "/run/NetworkManager"});
  return *this;
}

// Each source of users has files and sockets of its own, and may make them after we have started.
Files& Files::for_user_names() {
  read.insert(read.end(), {"/etc", "/run", "/usr", "/var/lib"});
  return *this;
}

Files& Files::for_system_authorities() {
  read.insert(read.end(), {"/etc/ssl/certs", "/etc/pki", "/usr/share/ca-certificates",
                           "/usr/local/share/ca-certificates"});
  for (const char* variable : {"SSL_CERT_FILE", "SSL_CERT_DIR"})
    read.push_back(environment(variable).value_or(""));
  return *this;
}

void confine(Role role, const Files& files, Mode mode) {
  // These two cannot open a file at all.
  if (role != Role::worker && role != Role::mcp && !limit_files(files)) {
    report(
        fmt::format("NOTE  this kernel has no Landlock, so only file permissions limit what the {} can open",
                    name_of(role)));
  }
  load_filter(role, mode);
}

}  // namespace rh::sandbox
