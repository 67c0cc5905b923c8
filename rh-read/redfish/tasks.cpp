#include <algorithm>

#include "common/plan/image_url.hpp"
#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

using readings::TaskPhase;
using Messages = std::vector<const Value*>;

bool asks_for_restart(const Value* message) {
  return mentions_any(message_key(*message), {"ResetRequired", "RestartRequired", "RebootRequired",
                                              "AwaitToActivate", "AwaitToUpdate", "PendingActivation"}) ||
         mentions_any((*message)["Message"].text_or(),
                      {"next reboot", "next restart", "reboot is required", "restart is required",
                       "reset is required", "successfully scheduled"});
}

bool tells_of_failure(const Value* message) {
  return health_word((*message)["Severity"]) == Health::critical ||
         health_word((*message)["MessageSeverity"]) == Health::critical ||
         message_key(*message).ends_with("Failed");
}

TaskPhase phase_of(const std::string& state, Health status, const Messages& messages) {
  if (is_any_of(state, {"Exception", "Killed", "Cancelled", "Failed"})) return TaskPhase::failed;
  if (is_any_of(state, {"Completed"})) {
    if (status == Health::critical || std::ranges::any_of(messages, tells_of_failure))
      return TaskPhase::failed;
    return std::ranges::any_of(messages, asks_for_restart) ? TaskPhase::staged : TaskPhase::completed;
  }
  if (is_any_of(state, {"New", "Starting", "Pending", "Suspended", "Interrupted"}))
    return !messages.empty() && asks_for_restart(messages.back()) ? TaskPhase::staged : TaskPhase::running;
  return is_any_of(state, {"Running", "Stopping", "Service", "Cancelling"}) ? TaskPhase::running
                                                                            : TaskPhase::unknown;
}

bool is_firmware_update(const Resource& task, const Messages& messages) {
  const std::string name = task["Name"].text_or();
  if (mentions_any(task["Payload"]["TargetUri"].text_or(), {"UpdateService"})) return true;
  if (mentions_any(name, {"config", "setting", "certificate", "password", "licen", "inventory", "export"}))
    return false;
  return mentions_any(name, {"firmware", "flash", "update", "upgrade", "BIOS verify", "BMC verify"}) ||
         std::ranges::any_of(messages, [](const Value* message) {
           const std::string id = message_id(*message);
           return mentions_any(id.substr(0, id.find('.')), {"update"});
         });
}

readings::Task task_from(const Resource& resource, const Profile& profile) {
  constexpr std::size_t kMostMessages = 50;  // the last ones
  const Messages messages = messages_in(*resource);
  readings::Task task{.id = resource.id(),
                      .name = text_of(resource["Name"]),
                      .state = first_of(text_of(resource["TaskState"]), text_of(resource["JobState"])),
                      .health = health_word(resource["TaskStatus"]),
                      .percent = number_of(resource["PercentComplete"]),
                      .firmware_update = is_firmware_update(resource, messages),
                      .uri = resource.path};
  task.phase = phase_of(task.state.value_or(""), task.health, messages);
  if (const auto started = time_of(resource["StartTime"])) task.started = started->time;
  if (const auto ended = time_of(resource["EndTime"])) task.ended = ended->time;
  for (std::size_t i = messages.size() - std::min(messages.size(), kMostMessages); i < messages.size(); ++i) {
    if (const Text text = message_text(*messages[i])) task.messages.push_back(*text);
  }
  if (profile.task != nullptr) profile.task(*resource, task);
  return task;
}

Resource task_service(Walk& walk) {
  const Value& root = walk.root();
  return walk.get(root[root.has("Tasks") ? "Tasks" : "TaskService"]);
}

// A monitor answers 202 while its task runs, and then as the operation itself would have.
readings::Task task_at(Walk& walk, const std::string& path) {
  if (!plan::is_plain_path(path) || !mentions_any(path, {"task", "job"}))
    fail(ErrorKind::usage, "'{}' is not the path of a task", text::printable(path, 120));
  const Profile& profile = profile_of(walk);
  const Resource resource = walk.get(path);
  if (resource.pending) not_yet();
  if ((*resource).has("TaskState") || (*resource).has("JobState")) return task_from(resource, profile);

  const Reply& reply = *resource.reply;
  readings::Task task = task_from({.path = resource.path, .body = &reply.body}, profile);
  const Messages messages = messages_in(reply.body);
  const bool is_monitor = !mentions_any(path, {"/Tasks/", "/Jobs/"}) && !reply.body.has("@odata.id");
  const bool verdict = reply.status >= 400 && reply.error && reply.error->kind == ErrorKind::protocol &&
                       !messages.empty() && message_key(*messages.front()) != "InternalError";
  if (reply.status == 202) {
    task.phase = TaskPhase::running;
  } else if (is_monitor && verdict) {
    task.phase = TaskPhase::failed;
  } else if (is_monitor && reply.status / 100 == 2 && (reply.bytes == 0 || !messages.empty())) {
    task.phase = phase_of("Completed", Health::unknown, messages);
  } else {
    resource.need("such task");
  }
  return task;
}

}  // namespace

readings::Tasks read_tasks(Walk& walk) {
  const Resource service = task_service(walk);
  const Profile& profile = profile_of(walk);
  const Listing tasks = walk.members(service.need("tasks")["Tasks"], {"TaskState"});
  if (!tasks.linked) fail(ErrorKind::unsupported, "this BMC offers no tasks over Redfish");
  if (tasks.gaps.empty() || tasks.gaps.front().kind != ErrorKind::protocol) tasks.need();
  readings::Tasks found;
  tasks.note_gap("tasks", found.notes);
  for (const Resource& task : tasks.members) found.tasks.push_back(task_from(task, profile));
  return found;
}

readings::Task read_task(Walk& walk, const std::string& id_or_path) {
  walk.root();
  if (id_or_path.find('/') != std::string::npos)
    return task_at(walk, path_for(id_or_path, walk.client().origin()).value());
  const Resource first_page = walk.get(task_service(walk).need("tasks")["Tasks"]).need("tasks");
  for (const Value& link : first_page["Members"].items()) {
    if (last_step(walk.key(link)) == id_or_path)
      return task_from(walk.get(link).need("such task"), profile_of(walk));
  }
  for (readings::Task& task : read_tasks(walk).tasks) {
    if (text::iequals(task.id, id_or_path)) return std::move(task);
  }
  fail(ErrorKind::not_found, "the BMC lists no task '{}'; it may have dropped one that ended", id_or_path);
}

std::optional<std::vector<plan::Prepared::Update>> running_updates(Walk& walk) {
  std::vector<plan::Prepared::Update> updates;
  if (const auto under_way = profile_of(walk).update_under_way) {
    if (const Text name = under_way(*walk.get(walk.root()["UpdateService"])))
      updates.push_back({"UpdateService", *name});
  }
  const Result<readings::Tasks> tasks = attempt([&] { return read_tasks(walk); });
  for (const readings::Task& task : tasks ? tasks->tasks : std::vector<readings::Task>{}) {
    if (task.firmware_update && (task.phase == TaskPhase::running || task.phase == TaskPhase::unknown))
      updates.push_back({task.id, task.name.value_or("")});
  }
  if (updates.empty() && (!tasks || !tasks->notes.empty())) return std::nullopt;
  return updates;
}

}  // namespace rh::redfish
