#include "common/service/service.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <filesystem>

#include "common/targets/places.hpp"
#include "common/users/permissions.hpp"
#include "common/users/users.hpp"
#include "common/yaml/yaml.hpp"

namespace rh::service {
namespace {

constexpr int kExitCannotStart = 2;
constexpr std::array kFlags{
    Flag{"config", "FILE", "targets.yaml (default /etc/rackhands/targets.yaml)"},
    Flag{"socket-dir", "DIR", "where the daemons' sockets are (default /run/rackhands)"},
    Flag{"socket-group", "GROUP",
         "the group that may use this daemon's socket (default: the folder's or its own)"},
    Flag{"known-bmcs", "FILE", "pinned certificates (default: known_bmcs beside targets.yaml)"},
    Flag{"control-fd", "FD", ""},
    Flag{"config-fd", "FD", ""}};

Fd harden_process() {
  occupy_closed_streams();
  prctl(PR_SET_DUMPABLE, 0);  // no core dump, and no ptrace or /proc/PID/mem for the same uid
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  tzset();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC));
}

void load_targets(Service& service) {
  const std::string path = service.targets_path =
      service.options.get("config").value_or(places::kSystemTargets);
  const auto passed = service.options.descriptor("config-fd");
  service.targets_text =
      (passed ? read_all(Fd(*passed), SIZE_MAX) : read_file(path, yaml::kFileBytes)).or_throw();
  service.check_trusted(path);
  service.fleet = targets::Fleet::parse(service.targets_text, path, service.mode);
}

// With no filter, but it reads nothing: each caller is answered and dropped.
void refuse_every_call(const Service& service, const Error& problem) {
  const std::string frame = json::encode(wire::Reply{.error = problem}).dump();
  while (Deadline(std::chrono::years(1), service.stop.get()).wait_for(service.listener->fd(), POLLIN)) {
    const std::optional<Fd> connection = service.listener->accept();
    if (!connection) return;
    std::ignore = wire::send_frame(*connection, frame, Deadline(wire::kRequestWait));
  }
}

}  // namespace

void Service::check_trusted(const std::string& path) const {
  if (mode == Mode::system) check_not_writable_by_others(path, geteuid()).or_throw();
}

std::string Service::known_bmcs_path() const {
  std::string path = options.get("known-bmcs").value_or(folder_of(targets_path) + "/known_bmcs");
  if (file_exists(path)) check_trusted(path);
  return path;
}

// In system mode each secret is closed to the other daemons' users. A bastion's secrets are open to root.
bool Service::shares_secrets_in_etc() const {
  if (mode == Mode::system) return false;
  if (geteuid() == 0 && file_exists(places::kSystemPlanKey)) return true;
  return std::ranges::any_of(fleet.all(), [](const targets::Target& target) {
    std::error_code missing;
    return target.control && target.control->from == targets::PasswordFrom::file &&
           std::filesystem::canonical(target.control->source, missing).string().starts_with("/etc/");
  });
}

const wire::Listener& Service::listen() {
  if (listener) return *listener;
  const auto group = options.get("socket-group");
  const auto gid = group ? gid_named(*group) : std::nullopt;
  if (group && !gid)
    fail(error(ErrorKind::config, "there is no group '{}'", *group)
             .advise("create it, or correct --socket-group"));
  listener = wire::Listener::system(wire::socket_path(socket_dir, daemon), gid);
  wire::tell_systemd_ready();
  return *listener;
}

int run(wire::Daemon daemon, std::span<char*> argv, std::string_view about, std::span<const Flag> own_flags,
        const std::function<void(Service&)>& body) {
  Service service{.daemon = daemon, .mode = Mode::system, .stop = harden_process()};
  const Status ended = attempt([&] {
    std::vector<Flag> flags(kFlags.begin(), kFlags.end());
    flags.insert(flags.end(), own_flags.begin(), own_flags.end());
    service.options = Options::parse(argv, about, flags);
    service.socket_dir = service.options.get("socket-dir").value_or(places::kSystemSockets);
    if (const auto control = service.options.descriptor("control-fd")) {
      service.mode = Mode::local;
      service.listener = wire::Listener::local(Fd(*control));
    }
    load_targets(service);
    body(service);
    return kOk;
  });
  if (ended) return 0;
  service.mode == Mode::local ? refuse_every_call(service, ended.error())
                              : report(fmt::format("{}: {}", name_of(daemon), ended.error().message()));
  return kExitCannotStart;
}

}  // namespace rh::service
