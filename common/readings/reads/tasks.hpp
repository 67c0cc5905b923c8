#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

// `staged`: it waits for a restart, which rackhands never makes by itself.
BOOST_DEFINE_ENUM_CLASS(TaskPhase, running, completed, staged, failed, unknown)

struct Task {
  std::string id;
  Text name;
  Text state;  // the BMC's own word
  TaskPhase phase = TaskPhase::unknown;
  Health health = Health::unknown;
  Number percent;
  std::optional<Time> started, ended;
  Words messages;
  bool firmware_update = false;
  Text uri;
};
RH_FIELDS(Task, id, name, state, phase, health, percent, started, ended, messages, firmware_update, uri)

struct Tasks {
  static constexpr std::string_view kName = "tasks";
  static constexpr Source kSource = Source::redfish;
  using Filters = NoFilters;

  std::vector<Task> tasks;
  Notes notes;
};
RH_FIELDS(Tasks, tasks, notes)

inline std::vector<ColumnOf<Task>> task_columns() {
  const auto phase = [](const Task& one) {
    return Cell{std::string(name_of(one.phase)), one.phase == TaskPhase::failed ? Colour::red : Colour::none};
  };
  const auto percent = [](const Task& one) { return measure(one.percent, "%"); };
  const auto messages = [](const Task& one) { return Cell{text::join(one.messages)}; };
  // clang-format off
  return {
      column<&Task::id>("ID"), column<&Task::name>("NAME"), column<&Task::phase>("PHASE", phase),
      column<&Task::state>("STATE"), column<&Task::health>(), column<&Task::percent>("DONE", percent),
      column<&Task::started>("STARTED"), column<&Task::ended>("ENDED").alone(),
      column<&Task::firmware_update>(), column<&Task::messages>("MESSAGES", messages)};
  // clang-format on
}

inline void add_metrics(Metrics& out, const Tasks& found) {
  for (const Task& one : found.tasks)
    out.add("task_info", "A task of the BMC.", out.part(labels<&Task::id, &Task::name, &Task::phase>(one)),
            1);
}

inline void declare(Declaration<Tasks>& read) {
  read.place = 110;
  read.tool = {"list_tasks", "List tasks",
               "The BMC's running and finished tasks. Use it to see whether a firmware update is under way."};
  read.object_when_alone = true;
  read.rows<Task>(&Tasks::tasks, {.when_empty = "no tasks", .dropped_if_narrow = {"STATE", "STARTED"}},
                  task_columns());
}

}  // namespace rh::readings
