#include "common/client/settle.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/commands/write.hpp"
#include "rh-cli/shell/interrupt.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

using readings::OneTask;

// `task A B` lists the tasks of both when B names a target.
bool second_word_is_id(Call& call) {
  if (call.words.size() != 2) return false;
  const std::string& word = call.words[1];
  if (call.options.has("wait") || word.starts_with('/')) return true;
  if (text::lower(word).starts_with("tag:")) return false;
  const client::Reading named = client::list_targets(call.daemons(launch::Need::reads_and_gate).gate(),
                                                     {word}, {}, until_interrupted());
  return named.entries.empty() || named.entries[0].error.has_value();
}

Duration wait_timeout(Call& call) {
  if (const auto given = call.duration("wait-timeout")) return *given;
  // In system mode the file may be closed to this user.
  const auto configured =
      attempt([&] { return call.setup().fleet().find(call.words[0]).or_throw()->wait_timeout; });
  return configured ? *configured : targets::Target{}.wait_timeout;
}

Exit follow(Call& call, const std::string& id, client::Reading reading, Duration timeout) {
  client::Entry& entry = reading.entries[0];
  client::Settled settled;
  {
    Progress progress("waiting");
    settled = client::follow_task(
        call.daemons(launch::Need::reads).reader(), entry.target, id, until_interrupted(timeout),
        [&](const std::string& words) { progress.set(entry.target + ": " + words); });
  }
  if (settled.task) entry.data = json::encode(OneTask{*settled.task});
  present(call, OneTask::kName, reading);
  const bool completed = settled.outcome == client::Outcome::observed;
  if (!completed) say(label_of(settled.outcome, true), entry.target + ": " + settled.message);
  if (completed) return Exit::done;
  if (interrupted()) return Exit::interrupted;
  return settled.reader_lost ? Exit::error : Exit::not_seen;
}

}  // namespace

Exit run_task(Call& call) {
  const bool waits = wants_wait(call);
  if (!second_word_is_id(call)) {
    if (waits) call.reject("--wait follows one task");
    return run_read(call, readings::Tasks::kName);
  }
  const std::string id = call.words[1];
  call.words.pop_back();
  if (!waits) return run_read(call, OneTask::kName, json::encode(OneTask::Filters{id}));
  const Duration timeout = wait_timeout(call);
  client::Reading reading = fetch(call, OneTask::kName, json::encode(OneTask::Filters{id}));
  if (reading.entries.size() != 1) call.reject("--wait follows a task on one target");
  return exit_of(reading) == Exit::done ? follow(call, id, std::move(reading), timeout)
                                        : present(call, OneTask::kName, reading);
}

}  // namespace rh::cli
