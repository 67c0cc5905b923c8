#include "rh-gate/machines.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "common/base/digest.hpp"
#include "rh-gate/state_file.hpp"

namespace rh::gate {
namespace {

std::string file_for(const std::string& state_dir, const std::string& key, std::string_view ending) {
  return fmt::format("{}/bmc-{}.{}", state_dir, sha256_hex(key), ending);
}

// One file for each BMC: {"SYSTEM": {"ACTION": SECONDS}}.
json::Value load_history(const std::string& path) {
  return load_state(path, "the machine's last writes are not known", [](const json::Value& actions) {
    return actions.is_object() && std::ranges::all_of(actions.members(), [](const json::Member& action) {
             return action.second.integer().has_value();
           });
  });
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

targets::Target machine_affected(const targets::Target& target, plan::Action action) {
  targets::Target machine = target;
  if (action == plan::Action::reset || action == plan::Action::update) machine.system.reset();
  return machine;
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

std::optional<Time> History::last(const targets::Target& target, plan::Action action) const {
  std::optional<std::int64_t> latest;
  for (const std::string& bmc : target.bmc_keys()) {
    const json::Value systems = load_history(file_for(state_dir_, bmc, "json"));
    for (const auto& [system, actions] : systems.members()) {
      if (target.may_be_system(system)) latest = std::max(latest, actions[name_of(action)].integer());
    }
  }
  return latest ? std::optional(std::min(now(), Time(std::chrono::seconds(*latest)))) : std::nullopt;
}

void History::set(const targets::Target& target, plan::Action action, std::optional<Time> time) const {
  for (const std::string& bmc : target.bmc_keys()) {
    const std::string path = file_for(state_dir_, bmc, "json");
    json::Value systems = load_history(path);
    json::Value actions = systems[target.system_key()];
    actions.erase(name_of(action));
    if (time) actions.set(name_of(action), time->time_since_epoch().count());
    replace_file(path, systems.set(target.system_key(), std::move(actions)).dump()).or_throw();
  }
}

}  // namespace rh::gate
