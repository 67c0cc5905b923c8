#pragma once

#include "common/readings/reads/tasks.hpp"

namespace rh::readings {

struct OneTask {
  static constexpr std::string_view kName = "task";
  static constexpr Source kSource = Source::redfish;
  struct Filters {
    std::string id;  // or the path of a task or its monitor
    void vet() {
      json::expect_at_most(1024, "a task's id", id);
      id = std::string(text::trim(id));
      if (id.empty()) fail(ErrorKind::usage, "a task's id is needed");
    }
  };
  static Read declare();

  Task task;
};
RH_FIELDS(OneTask, task)
RH_FIELDS(OneTask::Filters, id)

inline Read OneTask::declare() {
  Filter id = filter<&Filters::id>("", "From a write's result, or an `id` from list_tasks.");
  id.required_as = "task_id";
  return {
      .place = 120,
      .tool = {"get_task", "Task",
               "One task of one machine. Poll it every 15 seconds or so after update_firmware, until `phase` "
               "is no longer running; `staged` means that the update waits for a restart."},
      .filters = {id},
      .object_when_alone = true,
      .layout = layout<OneTask, Task>(&OneTask::task, {.block_when_alone = true}, task_columns()),
      .metrics = metrics<OneTask>([](Metrics& out, const OneTask& one) { task_metrics(out, {{one.task}}); })};
}

}  // namespace rh::readings
