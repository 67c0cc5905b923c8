#pragma once

#include "common/readings/reads/boot.hpp"
#include "common/readings/reads/events.hpp"
#include "common/readings/reads/health_report.hpp"
#include "common/readings/reads/inventory.hpp"
#include "common/readings/reads/power.hpp"
#include "common/readings/reads/tasks.hpp"
#include "common/readings/reads/virtual_media.hpp"

namespace rh::readings {

// Each part has the name of its read. One that could not be read is null, and a note says why.
struct Report {
  static constexpr std::string_view kName = "report";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  using Filters = NoFilters;
  static constexpr std::size_t kEventsRead = 200, kEventsShown = 10, kTasksShown = 5, kBootDevicesShown = 3;

  std::optional<Inventory> inventory;
  std::optional<Power> power;
  std::optional<HealthReport> health;
  std::optional<Events> events;
  std::optional<Tasks> tasks;
  std::optional<Boot> boot;
  std::optional<VirtualMedia> vmedia;
  Notes notes;

  // Cuts each list to what bears on a fault.
  void keep(NoFilters none) {
    if (power) power->keep(none);
    if (events) {
      std::erase_if(events->events, [](const Event& one) { return one.severity == Health::ok; });
      cut(events->events, kEventsShown, "older events that are not OK");
    }
    if (tasks) {
      std::erase_if(tasks->tasks, [](const Task& one) {
        return one.phase == TaskPhase::completed && !is_alarm(one.health);
      });
      std::ranges::stable_sort(tasks->tasks, std::greater(), [](const Task& one) {
        return std::pair(one.phase == TaskPhase::running || one.phase == TaskPhase::staged, one.started);
      });
      cut(tasks->tasks, kTasksShown, "other tasks that did not complete");
    }
    if (boot) {
      boot->order.resize(std::min(boot->order.size(), kBootDevicesShown));
      boot->order_names.resize(std::min(boot->order_names.size(), kBootDevicesShown));
    }
    if (vmedia) std::erase_if(vmedia->slots, [](const Slot& one) { return one.inserted == false; });
  }

 private:
  void cut(auto& list, std::size_t most, std::string_view what) {
    if (list.size() <= most) return;
    notes.push_back(fmt::format("{} {} are left out", list.size() - most, what));
    list.resize(most);
  }
};
RH_FIELDS(Report, inventory, power, health, events, tasks, boot, vmedia, notes)

inline void declare(Declaration<Report>& read) {
  read.place = 25;
  read.tool = {"get_report", "Fault report",
               "What is wrong with one machine, in one call: inventory, power, health, recent bad events, "
               "unfinished tasks, boot override and inserted media. A part that is null was not read."};
  read.needs_target = true;
  read.object_when_alone = true;
}

}  // namespace rh::readings
