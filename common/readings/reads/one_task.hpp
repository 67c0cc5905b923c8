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

  Task task;
};
RH_FIELDS(OneTask, task)
RH_FIELDS(OneTask::Filters, id)

inline void add_metrics(Metrics& out, const OneTask& one) {
  add_metrics(out, Tasks{{one.task}});
}

inline void declare(Declaration<OneTask>& read) {
  Filter id = filter<&OneTask::Filters::id>("", "From a write's result, or an `id` from list_tasks.");
  id.required_as = "task_id";
  read.place = 120;
  read.tool = {"get_task", "Task",
               "One task of one machine. The `phase` staged means that an update waits for a restart."};
  read.filters = {id};
  read.needs_target = true;
  read.object_when_alone = true;
  read.rows<Task>(&OneTask::task, {.block_when_alone = true}, task_columns());
}

}  // namespace rh::readings
