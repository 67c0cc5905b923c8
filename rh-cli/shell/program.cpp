#include "rh-cli/shell/program.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/file.hpp"
#include "common/writes/pace.hpp"

namespace rh::cli {
namespace {

// A file, unlike a pipe, holds any amount for a program that never reads it.
Fd file_holding(std::string_view bytes) {
  Fd file(memfd_create("input", MFD_CLOEXEC));
  if (!file) fail(ErrorKind::internal, "cannot make a file in memory: {}", errno_text());
  write_all(file.get(), bytes).or_throw();
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

Result<pid_t> spawn(std::vector<std::string>& words, const Fd& input) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int problem = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = problem;
  if (problem != 0) return error(ErrorKind::config, "cannot run {}: {}", words[0], errno_text());
  return child;
}

}  // namespace

Status run_program(std::vector<std::string> words, std::string_view input, Deadline deadline) {
  std::signal(SIGCHLD, SIG_DFL);  // where it is ignored, a child's exit code is lost
  const Result<pid_t> child = spawn(words, file_holding(input));
  if (!child) return child.error();
  const std::string command = text::join(words, " ");
  int status = -1;
  for (writes::Pace pace(Duration(100), Duration(2)); waitpid(*child, &status, WNOHANG) == 0;) {
    if (pace.pause(deadline)) continue;
    kill(-*child, SIGKILL);
    waitpid(*child, &status, 0);
    return error(ErrorKind::timeout, "`{}` did not end in time, and was killed", command);
  }
  if (status == 0) return kOk;
  return error(ErrorKind::daemon, "`{}` failed with {} {}", command,
               WIFEXITED(status) ? "exit code" : "signal",
               WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

}  // namespace rh::cli
