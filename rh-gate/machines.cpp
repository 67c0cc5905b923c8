#include "rh-gate/machines.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "common/base/crypto.hpp"
#include "rh-gate/state_file.hpp"

namespace rh::gate {
namespace {

std::string file_for(const std::string& state_dir, const std::string& key, std::string_view ending) {
  return fmt::format("{}/bmc-{}.{}", state_dir, sha256_hex(key), ending);
}

// One file for each BMC: by system and then by action, the seconds since 1970.
using History = std::map<std::string, std::map<std::string, std::int64_t>>;

History load_history(const std::string& path) {
  return load_state<History>(path, "the machine's last writes are not known");
}

}  // namespace

Fd lock_against_writes(const std::string& path, int operation, const std::string& target) {
  Fd file = open_file(path, O_RDWR | O_CREAT | O_APPEND).or_throw();
  if (flock(file.get(), operation | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK)
    fail(error(ErrorKind::refused, "cannot lock {}: {}", path, errno_text()).advise("check its disk"));
  fail(error(ErrorKind::refused, "another write to {} is in flight", target)
           .advise(Remedy::by_caller, "look at the machine once it has ended"));
}

Fd take_dispatch_lock(const Context& context) {
  make_folders(context.state_dir).or_throw();
  return lock_file(context.state_dir + "/limits.lock").or_throw();
}

// Targets that name different systems share their BMC's lock. One that names none may be any, and takes it
// all.
std::vector<Fd> lock_machine(const std::string& state_dir, const targets::Target& target) {
  std::vector<Fd> locks;
  const auto lock = [&](const std::string& key, int operation) {
    locks.push_back(lock_against_writes(file_for(state_dir, key, "lock"), operation, target.name));
  };
  for (const std::string& bmc : target.bmc_keys()) {
    lock(bmc, target.system ? LOCK_SH : LOCK_EX);
    if (target.system) lock(bmc + "/" + target.system_key(), LOCK_EX);
  }
  return locks;
}

std::optional<Time> last_dispatch(const Context& context, const targets::Target& target,
                                  const std::vector<plan::Action>& actions) {
  std::optional<Time> latest;
  for (const std::string& bmc : target.bmc_keys()) {
    for (const auto& [system, times] : load_history(file_for(context.state_dir, bmc, "json"))) {
      for (const plan::Action action : actions) {
        const auto sent = times.find(std::string(name_of(action)));
        if (target.may_be_system(system) && sent != times.end())
          latest = std::max<std::optional<Time>>(
              latest, std::min(context.clock.now(), Time(std::chrono::seconds(sent->second))));
      }
    }
  }
  return latest;
}

void set_last_dispatch(const Context& context, const targets::Target& target, plan::Action action,
                       std::optional<Time> time) {
  const std::string name(name_of(action));
  for (const std::string& bmc : target.bmc_keys()) {
    const std::string path = file_for(context.state_dir, bmc, "json");
    History history = load_history(path);
    history[target.system_key()].erase(name);
    if (time) history[target.system_key()][name] = time->time_since_epoch().count();
    replace_file(path, json::encode(history).dump()).or_throw();
  }
}

}  // namespace rh::gate
