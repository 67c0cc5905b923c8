#include "rh-read/redfish/tasks.hpp"

#include <algorithm>

#include "common/plan/image_url.hpp"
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

// A message may leave its severity to the registry.
bool tells_of_failure(const Value* message) {
  const std::string key = message_key(*message);
  return health_word((*message)["Severity"]) == Health::critical ||
         health_word((*message)["MessageSeverity"]) == Health::critical || key.ends_with("Failed") ||
         key.ends_with("Aborted") || key.ends_with("Cancelled");
}

// OpenBMC shows an image that is staged as a task that is Stopping, with the message that it is paused.
bool is_paused(const Messages& messages) {
  bool paused = false;
  for (const Value* message : messages) {
    const std::string key = message_key(*message);
    paused = key == "TaskPaused" || asks_for_restart(message) || (paused && key != "TaskResumed");
  }
  return paused;
}

TaskPhase phase_of(const std::string& state, Health status, const Messages& messages) {
  if (is_any_of(state, {"Exception", "Killed", "Cancelled", "Failed"})) return TaskPhase::failed;
  if (is_any_of(state, {"Completed"})) {
    if (status == Health::critical || std::ranges::any_of(messages, tells_of_failure))
      return TaskPhase::failed;
    return std::ranges::any_of(messages, asks_for_restart) ? TaskPhase::staged : TaskPhase::completed;
  }
  if (is_any_of(state, {"New", "Starting", "Pending", "Suspended", "Interrupted", "UserIntervention"}))
    return !messages.empty() && asks_for_restart(messages.back()) ? TaskPhase::staged : TaskPhase::running;
  if (is_any_of(state, {"Stopping"})) return is_paused(messages) ? TaskPhase::staged : TaskPhase::running;
  return is_any_of(state, {"Running", "Continue", "Service", "Cancelling"}) ? TaskPhase::running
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

readings::Words words_of_task(const Resource& task, const Messages& messages, bool failed) {
  constexpr std::size_t kMostMessages = 50;  // the last ones
  readings::Words words;
  const auto add = [&](const std::string& more) {
    const auto holds_it = [&](const std::string& said) { return said.find(more) != std::string::npos; };
    if (!failed || std::ranges::none_of(words, holds_it)) words.push_back(more);
  };
  for (std::size_t i = messages.size() - std::min(messages.size(), kMostMessages); i < messages.size(); ++i) {
    const Text resolution = failed ? resolution_of(*messages[i]) : Text();
    if (const Text text = message_in_full(*messages[i])) add(resolution ? *text + " " + *resolution : *text);
  }
  if (failed) std::ranges::for_each(sentences_in(task["Oem"]), add);
  return words;
}

readings::Task task_from(const Resource& resource, const Profile& profile) {
  const Messages messages = messages_in(*resource);
  readings::Task task{
      .id = resource.id(),
      .name = text_of(resource["Name"]),
      .state = first_of(text_of(resource["TaskState"]), text_of(resource["JobState"])),
      .health = health_word(resource[(*resource).has("TaskStatus") ? "TaskStatus" : "JobStatus"]),
      .percent = number_of(resource["PercentComplete"]),
      .firmware_update = is_firmware_update(resource, messages),
      .uri = resource.path};
  task.phase = phase_of(task.state.value_or(""), task.health, messages);
  if (const auto started = time_of(resource["StartTime"])) task.started = started->time;
  if (const auto ended = time_of(resource["EndTime"])) task.ended = ended->time;
  if (profile.task != nullptr) profile.task(*resource, task);
  task.messages = words_of_task(resource, messages, task.phase == TaskPhase::failed);
  return task;
}

Followed with_its_job(ResourceTree& tree, const Value& body, readings::Task task) {
  const Messages messages = messages_in(body);
  const auto hand_over = std::ranges::find_if(
      messages, [](const Value* message) { return message_key(*message) == "OperationTransitionedToJob"; });
  if (hand_over == messages.end() || (task.phase != TaskPhase::completed && task.phase != TaskPhase::staged))
    return {std::move(task)};
  const std::vector<std::string> links = (**hand_over)["MessageArgs"].texts();
  const std::string path = links.empty() ? "" : own_path(links[0], tree.client().origin());
  const Resource job = path.empty()
                           ? Resource{.error = Error{ErrorKind::not_found, "the task does not link to it"}}
                           : tree.get(path);
  readings::Task followed = task_from(job, profile_of(tree));
  if (job.error) followed.messages = {"a job has taken over, and cannot be read: " + job.error->message()};
  followed.id = task.id;
  followed.name = task.name;
  followed.uri = task.uri;
  followed.started = task.started;
  followed.firmware_update = true;  // only an update is handed over with this message
  return {std::move(followed), job};
}

// A job that is gone leaves the phase unknown. Any other failure may pass.
readings::Task task_or_failure(Followed followed) {
  if (followed.job.error && followed.job.error->kind != ErrorKind::not_found) fail(*followed.job.error);
  return std::move(followed.task);
}

// OpenBMC's monitor gives one empty answer however its task ended, and is then gone. The task still tells.
std::optional<Resource> task_behind(ResourceTree& tree, const std::string& monitor) {
  const Resource service = task_service(tree);
  Listing tasks = tree.members(service["Tasks"], {"TaskState"});
  if (service.pending || tasks.pending) not_yet();
  for (const Resource& task : tasks.members) {
    const std::string named =
        key_of(own_path(task["TaskMonitor"].text_or(tree.key(task["TaskMonitor"])), tree.client().origin()));
    if (named == monitor || named == without_query(monitor) || monitor.starts_with(task.path + "/") ||
        (!(*task).has("TaskMonitor") && last_step(monitor) == task.id()))
      return task;
  }
  if (service.error) tasks.gaps.push_back(*service.error);
  for (const Error& gap : tasks.gaps) {
    if (!is_withheld(gap)) fail(gap);
  }
  return std::nullopt;
}

// A monitor answers 202 while its task runs, and then as the operation itself would have.
readings::Task task_at_monitor(ResourceTree& tree, const Resource& monitor) {
  const Reply& reply = *monitor.reply;
  const bool gone = reply.error && reply.error->kind == ErrorKind::not_found;
  const bool empty = reply.status / 100 == 2 && reply.bytes == 0 && !reply.cut;
  if (const auto behind = gone || empty ? task_behind(tree, monitor.path) : std::nullopt)
    return task_or_failure(follow_task(tree, *behind));

  readings::Task task = task_from({.path = monitor.path, .body = &reply.body}, profile_of(tree));
  const Messages messages = messages_in(reply.body);
  const bool has_verdict = !messages.empty() && (!reply.error || reply.error->kind == ErrorKind::protocol);
  // These may speak of the monitor itself, and not of the operation.
  const bool broke_down = has_verdict && reply.status / 100 != 4 &&
                          is_any_of(message_key(*messages.front()), {"InternalError", "GeneralError"});
  if ((!empty && !has_verdict) || broke_down || reply.status / 100 == 3) monitor.need("such task");
  if (!empty && messages.empty()) return task;
  task.phase = reply.status >= 400 ? TaskPhase::failed : phase_of("Completed", Health::unknown, messages);
  if (task.phase == TaskPhase::failed) task.messages = {words_in(reply.body)};
  return task_or_failure(with_its_job(tree, reply.body, std::move(task)));
}

readings::Task task_at(ResourceTree& tree, const std::string& location) {
  const std::string path = without_query(location);  // a query means something only to the BMC
  if (!plan::is_plain_path(path) || !mentions_any(path, {"task", "job"}))
    fail(ErrorKind::usage, "'{}' is not the path of a task", text::printable(path, 120));
  const Profile& profile = profile_of(tree);
  const Resource resource = tree.get(location);
  if (resource.pending) not_yet();
  if ((*resource).has("TaskState") || (*resource).has("JobState"))
    return task_or_failure(follow_task(tree, resource));

  const Reply& reply = *resource.reply;
  const bool is_monitor = (!mentions_any(path, {"/Tasks/", "/Jobs/"}) || last_step(path) == "Monitor") &&
                          !reply.body.has("@odata.id");
  if (is_monitor && reply.status != 202) return task_at_monitor(tree, resource);
  if (reply.status != 202) resource.need("such task");
  readings::Task task = task_from({.path = resource.path, .body = &reply.body}, profile);
  if (reply.status == 202) task.phase = TaskPhase::running;
  return task;
}

}  // namespace

Followed follow_task(ResourceTree& tree, const Resource& task_or_job) {
  return with_its_job(tree, *task_or_job, task_from(task_or_job, profile_of(tree)));
}

Resource task_service(ResourceTree& tree) {
  const Value& root = tree.root();
  return tree.get(root[root.has("Tasks") ? "Tasks" : "TaskService"]);
}

bool is_withheld(const Error& error) {
  return error.kind == ErrorKind::not_found || error.kind == ErrorKind::unsupported ||
         error.kind == ErrorKind::forbidden;
}

readings::Tasks read(ResourceTree& tree, const Query<readings::Tasks>& /*query*/) {
  const Resource service = task_service(tree);
  const Listing tasks = tree.members(service.need("tasks")["Tasks"], {"TaskState"});
  if (!tasks.linked) fail(ErrorKind::unsupported, "this BMC offers no tasks over Redfish");
  if (tasks.gaps.empty() || tasks.gaps.front().kind != ErrorKind::protocol) tasks.need();
  readings::Tasks found;
  tasks.note_gap("tasks", found.notes);
  for (const Resource& task : tasks.members) found.tasks.push_back(follow_task(tree, task).task);
  return found;
}

readings::OneTask read(ResourceTree& tree, const Query<readings::OneTask>& query) {
  const std::string& id_or_path = query.filters.id;
  tree.root();
  if (id_or_path.find('/') != std::string::npos)
    return {task_at(tree, path_for(id_or_path, tree.client().origin()).or_throw())};
  const Resource first_page = tree.get(task_service(tree).need("tasks")["Tasks"]).need("tasks");
  for (const Value& link : first_page["Members"].items()) {
    if (last_step(tree.key(link)) == id_or_path)
      return {task_or_failure(follow_task(tree, tree.get(link).need("such task")))};
  }
  readings::Tasks listed = read(tree, Query<readings::Tasks>{});
  for (readings::Task& task : listed.tasks) {
    if (text::iequals(task.id, id_or_path)) return {std::move(task)};
  }
  if (!listed.notes.empty())
    fail(ErrorKind::protocol, "the task '{}' was not found, but {}", id_or_path, listed.notes.front());
  fail(error(ErrorKind::not_found, "the BMC lists no task '{}'", id_or_path)
           .advise("it may have dropped one that ended"));
}

}  // namespace rh::redfish
