#include "mockups/tasks.hpp"

#include <algorithm>

#include "mockups/writes.hpp"

namespace rh::mock {
namespace {

struct Stage {
  const char* state;
  const char* status;
  const char* message_id;
  const char* message;
};
constexpr Stage kRunning{"Running", "OK", "Update.1.0.InstallingOnComponent",
                         "The image is being installed."};

Stage ending(TaskEnd end) {
  switch (end) {
    case TaskEnd::exception:
      return {"Exception", "Critical", "Update.1.0.TransferFailed", "The image could not be downloaded."};
    case TaskEnd::killed:
      return {"Killed", "Warning", "TaskEvent.1.0.TaskCancelled", "The task was stopped."};
    case TaskEnd::critical:
      return {"Completed", "Critical", "Update.1.0.VerificationFailed", "The image failed verification."};
    case TaskEnd::staged:
      return {"Pending", "OK", "Update.1.0.AwaitToActivate", "The update is scheduled for the next reboot."};
    case TaskEnd::needs_reset:
      return {"Completed", "OK", "Base.1.12.ResetRequired", "Reset the system to finish the update."};
    default:
      return {"Completed", "OK", "Update.1.0.UpdateSuccessful", "The firmware was updated."};
  }
}

std::string collection_path(const Tree& tree) {
  const std::string path = link_in(tree.follow(tree[kRoot]["Tasks"])["Tasks"]);
  return path.empty() ? "/redfish/v1/TaskService/Tasks" : key_of(path);
}

void list_task(Tree& tree, const std::string& path, bool listed) {
  const std::string collection = collection_path(tree);
  json::Array members = tree[collection]["Members"].items();
  std::erase(members, link_to(path));
  if (listed) members.push_back(link_to(path));
  if (tree.find(collection) != nullptr) tree.set_members(collection, std::move(members));
}

}  // namespace

bool Tasks::show(Setup& setup, const Task& task) {
  Tree& tree = setup.tree;
  const Duration taken = uptime() - task.started;
  const TaskEnd end = setup.settings.task_end;
  const bool ended = taken >= setup.settings.task && end != TaskEnd::never;
  if (tree.find(task.path) == nullptr || (ended && end == TaskEnd::lost)) {
    tree.remove(task.path);
    tree.remove(task.monitor);
    list_task(tree, task.path, false);
    return true;
  }
  const Stage stage = ended ? ending(end) : kRunning;
  const bool over = ended && end != TaskEnd::staged;
  const json::Value message =
      json::Object{{"MessageId", stage.message_id}, {"Message", stage.message}, {"Severity", stage.status}};
  json::Value body = tree[task.path];
  body.set("TaskState", stage.state).set("TaskStatus", stage.status).set("Messages", json::Array{message});
  body.set("PercentComplete",
           over ? 100 : std::min<Duration::rep>(99, taken * 100 / (setup.settings.task + Duration(1))));
  if (over) body.set("EndTime", format_time(now()));
  tree.put(task.path, body);
  if (!over) {
    tree.put(task.monitor, body, 202);
  } else {
    // From now on the monitor gives the operation's own answer.
    const int status = std::string_view(stage.status) == "OK" ? 200 : 500;
    tree.put(task.monitor,
             json::parse(*message_response(status, stage.message_id, stage.message).body).or_throw(), status);
  }
  return ended;
}

void Tasks::show(Setup& setup) {
  std::erase_if(running_, [&](const Task& task) { return show(setup, task); });
}

Response Tasks::start_update(Setup& setup, const json::Value& body) {
  required_text(body, "ImageURI");
  const TaskStart start = setup.settings.task_start;
  if (start == TaskStart::untracked) return message_response(200, "Success", "The update was started.");

  const std::string id = std::to_string(++last_id_);
  const Task task{collection_path(setup.tree) + "/" + id, "/redfish/v1/TaskService/TaskMonitors/" + id,
                  uptime()};
  const json::Value created = json::Object{{"@odata.id", task.path},
                                           {"@odata.type", "#Task.v1_4_0.Task"},
                                           {"Id", id},
                                           {"Name", "Firmware Update"},
                                           {"TaskState", "New"},
                                           {"TaskStatus", "OK"},
                                           {"StartTime", format_time(now())},
                                           {"TaskMonitor", task.monitor}};
  setup.tree.put(task.path, created);
  list_task(setup.tree, task.path, true);
  running_.push_back(task);

  Response response = start == TaskStart::location ? Response{.status = 202} : json_response(202, created);
  if (start != TaskStart::body)
    response.headers["Location"] = start == TaskStart::monitor ? task.monitor : task.path;
  return response;
}

}  // namespace rh::mock
