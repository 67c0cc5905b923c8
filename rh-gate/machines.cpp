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

// One file for each BMC, by system. By action it holds the seconds since 1970, and under kArmings a count.
using Record = std::map<std::string, std::int64_t>;
using History = std::map<std::string, Record>;
constexpr const char* kArmings = "armings";

History load_history(const std::string& path) {
  return load_state<History>(path, "the machine's last writes are not known");
}

// Those of every name that the machine may have been written to by.
std::vector<Record> records_of(const Context& context, const targets::Target& target) {
  std::vector<Record> records;
  for (const std::string& bmc : target.bmc_keys()) {
    for (auto& [system, record] : load_history(file_for(context.state_dir, bmc, "json"))) {
      if (target.may_be_system(system)) records.push_back(std::move(record));
    }
  }
  return records;
}

void change_record(const Context& context, const targets::Target& target, const auto& change) {
  for (const std::string& bmc : target.bmc_keys()) {
    const std::string path = file_for(context.state_dir, bmc, "json");
    History history = load_history(path);
    change(history[target.system_key()]);
    replace_file(path, json::encode(history).dump()).or_throw();
  }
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

std::map<plan::Action, Time> last_dispatches(const Context& context, const targets::Target& target) {
  std::map<plan::Action, Time> latest;
  for (const Record& record : records_of(context, target)) {
    for (const auto& [name, seconds] : record) {
      const Time sent = std::min(context.clock.now(), Time(std::chrono::seconds(seconds)));
      if (const auto action = parse_enum<plan::Action>(name))
        latest[*action] = std::max(latest[*action], sent);
    }
  }
  return latest;
}

std::optional<Time> last_dispatch(const Context& context, const targets::Target& target,
                                  const std::vector<plan::Action>& actions) {
  std::optional<Time> latest;
  for (const auto& [action, sent] : last_dispatches(context, target)) {
    if (std::ranges::count(actions, action) > 0) latest = std::max(latest, std::optional(sent));
  }
  return latest;
}

void set_last_dispatch(const Context& context, const targets::Target& target, plan::Action action,
                       std::optional<Time> time) {
  const std::string name(name_of(action));
  change_record(context, target, [&](Record& record) {
    record.erase(name);
    if (time) record[name] = time->time_since_epoch().count();
  });
}

std::int64_t armings_of(const Context& context, const targets::Target& target) {
  std::int64_t count = 0;
  for (Record& record : records_of(context, target)) count += record[kArmings];
  return count;
}

void count_arming(const Context& context, const targets::Target& target) {
  change_record(context, target, [](Record& record) { ++record[kArmings]; });
}

}  // namespace rh::gate
