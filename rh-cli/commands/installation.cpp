#include "rh-cli/commands/installation.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "common/base/file.hpp"
#include "common/json/fields.hpp"
#include "common/yaml/yaml.hpp"
#include "rh-cli/shell/program.hpp"

namespace rh::cli {
namespace {

// A dropped login or a second Ctrl-C must not come between a failure and its repair.
class SignalsHeld : boost::noncopyable {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsHeld() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// A file keeps its group and its mode.
void install_file(const std::string& path, const std::string& bytes) {
  struct stat old {};
  const bool existed = stat(path.c_str(), &old) == 0;
  replace_file(path, bytes, existed ? old.st_mode & 0644 : 0644).or_throw();
  if (existed && chown(path.c_str(), 0, old.st_gid) != 0)
    fail(ErrorKind::config, "cannot give {} its group: {}", path, errno_text());
}

// Ctrl-C must not leave it open whether the daemons came back.
void restart_daemons() {
  run_program({"systemctl", "restart", "rackhands"}, "", Deadline(std::chrono::hours(1))).or_throw();
}

}  // namespace

void install_and_restart(const std::map<std::string, std::string>& files) {
  std::map<std::string, Text> earlier;
  for (const auto& [path, bytes] : files)
    earlier[path] = file_exists(path) ? Text(read_file(path, yaml::kFileBytes).or_throw()) : std::nullopt;

  const SignalsHeld held;
  std::vector<std::string> touched;
  bool restarted = false;
  const Status applied = attempt([&] {
    for (const auto& [path, bytes] : files) install_file(touched.emplace_back(path), bytes);
    restarted = true;
    restart_daemons();
  });
  if (applied) return;

  const std::string cause = applied.error().cause;
  for (const std::string& path : touched) {
    const Text& bytes = earlier.at(path);
    const Status restored = attempt([&] {
      if (!bytes) unlink(path.c_str());
      if (bytes && read_file(path, yaml::kFileBytes).or_throw() != *bytes) install_file(path, *bytes);
    });
    if (!restored)
      fail(error(ErrorKind::config, "{}, and the old files could not be put back: {}", cause,
                 restored.error().cause)
               .advise("mend that, and apply again"));
  }
  if (!restarted) fail(ErrorKind::config, "{}, so nothing was changed", cause);
  fail(error(ErrorKind::daemon, "{}, so the old files were put back, {}", cause,
             attempt(restart_daemons) ? "and the daemons run with them"
                                      : "but the restart failed with them too")
           .advise("`journalctl -u 'rh-*'` says why"));
}

}  // namespace rh::cli
