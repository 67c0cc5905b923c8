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

#include "common/base/accounts.hpp"
#include "common/base/digest.hpp"
#include "common/targets/permissions.hpp"
#include "common/targets/places.hpp"
#include "common/wire/server.hpp"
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
    Flag{"door-fd", "FD", ""},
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

std::string targets_path(const Options& options) {
  return options.get("config").value_or(places::kSystemTargets);
}

void load_targets(Service& service) {
  const std::string path = targets_path(service.options);
  const auto passed = service.options.descriptor("config-fd");
  service.targets_text =
      (passed ? read_all(Fd(*passed), SIZE_MAX) : read_file(path, yaml::kFileBytes)).or_throw();
  service.check_trusted(path);
  service.fleet = targets::Fleet::parse(service.targets_text, path, service.mode);
}

// With no filter, but it reads nothing: each caller is answered and dropped.
void tell_every_caller(const Service& service, const Error& problem) {
  const std::string frame = json::Value().set("error", wire::to_json(problem)).dump();
  while (Deadline(std::chrono::years(1), service.stop.get()).wait_for(service.door->fd(), POLLIN)) {
    const std::optional<Fd> connection = service.door->accept();
    if (!connection) return;
    std::ignore = wire::send_frame(*connection, frame, Deadline(wire::kRequestWait));
  }
}

}  // namespace

json::Value describe_file(const std::string& path, const std::optional<std::string>& text) {
  return json::Object{{"path", resolve_path(path)}, {"digest", text ? sha256_hex(*text) : json::Value()}};
}

void Service::check_trusted(const std::string& path) const {
  if (mode == Mode::system) targets::check_not_writable_by_others(path, geteuid()).or_throw();
}

std::string Service::known_bmcs_path() const {
  std::string path = options.get("known-bmcs").value_or(folder_of(targets_path(options)) + "/known_bmcs");
  if (file_exists(path)) check_trusted(path);
  return path;
}

json::Value Service::files_in_force() const {
  if (mode == Mode::local) return json::Object{};  // each command reads them anew
  const std::string pins = known_bmcs_path();
  const auto pins_text =
      file_exists(pins) ? std::optional(read_file(pins, yaml::kFileBytes).or_throw()) : std::nullopt;
  return json::Object{{"targets", describe_file(targets_path(options), targets_text)},
                      {"pins", describe_file(pins, pins_text)}};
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
  if (door) return *door;
  const auto group = options.get("socket-group");
  const auto gid = group ? gid_named(*group) : std::nullopt;
  if (group && !gid)
    fail(error(ErrorKind::config, "there is no group '{}'", *group)
             .advise("create it, or correct --socket-group"));
  door = wire::Listener::system(wire::socket_path(socket_dir, daemon), gid);
  wire::tell_systemd_ready();
  return *door;
}

int run(wire::Daemon daemon, std::span<char*> argv, std::string_view about, std::span<const Flag> own_flags,
        const std::function<void(Service&)>& body) {
  Service service{.daemon = daemon, .mode = Mode::system, .stop = harden_process()};
  const Status ended = attempt([&] {
    std::vector<Flag> flags(kFlags.begin(), kFlags.end());
    flags.insert(flags.end(), own_flags.begin(), own_flags.end());
    service.options = Options::parse(argv, about, flags);
    service.socket_dir = service.options.get("socket-dir").value_or(places::kSystemSockets);
    if (const auto door = service.options.descriptor("door-fd")) {
      service.mode = Mode::local;
      service.door = wire::Listener::local(Fd(*door));
    }
    load_targets(service);
    body(service);
    return kOk;
  });
  if (ended) return 0;
  service.mode == Mode::local ? tell_every_caller(service, ended.error())
                              : report(fmt::format("{}: {}", name_of(daemon), ended.error().message()));
  return kExitCannotStart;
}

}  // namespace rh::service
