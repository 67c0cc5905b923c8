#include "common/launch/daemons.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>

namespace rh::launch {
namespace {

using targets::PasswordFrom;
using wire::Daemon;
using Variables = std::set<std::string, std::less<>>;

// Not the environment as a whole: it may hold the passwords of another fleet.
constexpr auto kPassedOn = name_list("HOME", "LD_LIBRARY_PATH");

struct Child {
  Daemon daemon;
  Options options;
  Variables variables;
  std::vector<std::pair<std::string, int>> descriptors;  // each with the flag that names it
};

bool is_one_of(const char* entry, const Variables& variables) {
  return variables.contains(std::string_view(entry, std::strcspn(entry, "=")));
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Fd file_holding(const std::string& text) {
  Fd file(memfd_create("targets.yaml", MFD_CLOEXEC));
  if (!write_all(file.get(), text) || lseek(file.get(), 0, SEEK_SET) != 0)
    fail(ErrorKind::daemon, "cannot pass targets.yaml on: {}", errno_text());
  return file;
}

// The environment's own strings are passed, so that no copy of a password is ever made here.
void spawn(Child child, const Setup& setup, const std::string& targets_text) {
  const Fd config = file_holding(targets_text);
  child.descriptors.emplace_back("config-fd", config.get());
  child.options.add("config", setup.config_path);
  child.options.add("known-bmcs", setup.known_bmcs_path());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  for (const auto& [flag, fd] : child.descriptors) {
    posix_spawn_file_actions_adddup2(&actions, fd, fd);  // keeps it open across exec
    child.options.add(flag, std::to_string(fd));
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);  // Ctrl-C must not cut a write short

  std::vector<std::string> arguments = child.options.arguments();
  arguments.insert(arguments.begin(), program_path(name_of(child.daemon)));
  child.variables.insert(kPassedOn.begin(), kPassedOn.end());
  child.variables.insert(kOpenSslVariables.begin(), kOpenSslVariables.end());
  std::vector<char*> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (is_one_of(*entry, child.variables)) variables.push_back(*entry);
  }
  variables.push_back(nullptr);
  const int problem = posix_spawn(nullptr, arguments[0].c_str(), &actions, &attributes,
                                  pointers_to(arguments).data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  errno = problem;
  if (problem != 0)
    fail(error(ErrorKind::daemon, "cannot start {}: {}", arguments[0], errno_text())
             .advise("install all of rackhands' programs in one folder"));
}

void wipe(const Variables& variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    char* value = *entry + std::strcspn(*entry, "=");
    // A byte at a time: strlen would leave the password in a vector register.
    for (volatile char* byte = value + 1; *value == '=' && is_one_of(*entry, variables) && *byte != '\0';
         ++byte)
      *byte = '\0';
  }
}

Options gate_options(const Setup& setup, const targets::Fleet& fleet) {
  Options options;
  options.add("audit-log", setup.audit_log_path(fleet));
  if (!setup.allow.empty()) options.add("allow", text::join(class_names(setup.allow), ","));
  if (setup.policy_path) options.add("policy", *setup.policy_path);
  if (setup.token_lifetime) options.add("token-lifetime", *setup.token_lifetime);
  return options;
}

}  // namespace

Daemons::WaitsForChildren::~WaitsForChildren() {
  while (wait(nullptr) > 0 || errno == EINTR) {
  }
}

Daemons::Daemons(const Setup& setup, Need need) {
  if (setup.mode == Mode::local) {
    start(setup, need);
  } else {
    reader_.emplace(Daemon::reader, setup.socket_dir);
    gate_.emplace(Daemon::gate, setup.socket_dir);
  }
}

void Daemons::start(const Setup& setup, Need need) {
  const std::string text = setup.targets_text();
  const targets::Fleet fleet = targets::Fleet::parse(text, setup.config_path, Mode::local);
  Variables reading;
  Variables writing;
  for (const targets::Target& target : fleet.all()) {
    if (target.account.from == PasswordFrom::variable) reading.insert(target.account.source);
    const targets::Account& writer = target.control ? *target.control : target.account;
    if (writer.from == PasswordFrom::variable) writing.insert(writer.source);
  }

  children_ = std::make_unique<WaitsForChildren>();
  auto [to_reader, reader_control] = wire::socket_pair(SOCK_SEQPACKET);
  auto [to_gate, gate_control] = wire::socket_pair(SOCK_SEQPACKET);
  const auto [to_actor, actor_control] = wire::socket_pair(SOCK_SEQPACKET);
  const auto [key_out, key_in] =
      wire::socket_pair(SOCK_STREAM);  // the gate makes the plan key; we never see it
  if (need != Need::gate)
    spawn({Daemon::reader, {}, reading, {{"control-fd", reader_control.get()}}}, setup, text);
  if (need != Need::reads) {
    spawn({Daemon::gate,
           gate_options(setup, fleet),
           {},
           {{"control-fd", gate_control.get()},
            {"reader-fd", to_reader.get()},
            {"actor-fd", to_actor.get()},
            {"plan-key-fd", key_out.get()}}},
          setup, text);
  }
  if (need == Need::writes)
    spawn({Daemon::actor, {}, writing, {{"control-fd", actor_control.get()}, {"plan-key-fd", key_in.get()}}},
          setup, text);
  wipe(reading);
  wipe(writing);
  reader_.emplace(Daemon::reader, std::move(to_reader));
  gate_.emplace(Daemon::gate, std::move(to_gate));
}

std::optional<Daemons> Daemons::inherited(const Options& options) {
  const auto reader = options.descriptor("reader-fd");
  const auto gate = options.descriptor("gate-fd");
  if (!reader || !gate) return std::nullopt;
  Daemons daemons;
  daemons.children_ = std::make_unique<WaitsForChildren>();
  daemons.reader_.emplace(Daemon::reader, Fd(*reader));
  daemons.gate_.emplace(Daemon::gate, Fd(*gate));
  return daemons;
}

void Daemons::reexecute(const Setup& setup, Options options) const {
  for (const auto& [flag, client] : {std::pair("reader-fd", &reader()), std::pair("gate-fd", &gate())}) {
    fcntl(client->control_socket().get(), F_SETFD, 0);
    options.add(flag, std::to_string(client->control_socket().get()));
  }
  if (!setup.allow.empty()) options.add("allow", text::join(class_names(setup.allow), ","));
  std::vector<std::string> arguments = options.arguments();
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  std::array<char*, 1> no_variables{};
  execve(arguments[0].c_str(), pointers_to(arguments).data(), no_variables.data());
  fail(ErrorKind::daemon, "cannot start {} again: {}", arguments[0], errno_text());
}

}  // namespace rh::launch
