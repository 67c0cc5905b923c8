// What a caller asks for, before any BMC is consulted.
#pragma once

#include "common/actions/actions.hpp"

namespace rh::plan {

// In `despite_task`: the tasks that could not be read.
inline constexpr std::string_view kUnknownTask = "unknown";

struct Operation {
  std::string target;  // as given; several names with spaces between them, which the gate refuses
  Action action = Action::check_login;
  bool persistent = false;       // boot
  std::optional<BootMode> mode;  // boot
  std::string image;             // update and insert, or boot to insert it first; may hold credentials
  std::string despite_task;      // ids, with commas between
  std::optional<Protocol> via;   // forced by the caller
  std::string slot;              // the id of the slot for virtual media; the reader chooses when it is empty
  std::optional<Action> then;    // boot: the power action that follows
  std::string despite_budget;    // names, with commas between

  // The writes that it is made of, in their order. Each is an operation whose one step is itself.
  [[nodiscard]] std::vector<Operation> steps() const;
  // What stays in force for the next boot after its first `held` steps, and may after those up to `tried`.
  [[nodiscard]] std::string armed_after(std::size_t held, std::size_t tried) const;
  [[nodiscard]] bool is_despite(std::string_view task_id) const;
  [[nodiscard]] bool is_despite_budget(std::string_view name) const;
  [[nodiscard]] bool disrupts() const { return is_disruptive(action) || (then && is_disruptive(*then)); }
  [[nodiscard]] Operation without_credentials() const;
  // "power force-off db-01", as in a plan's first line, with an image's credentials masked.
  [[nodiscard]] std::string text() const;
  void vet() const;  // fails on a field that is too long, or does not fit the action
  bool operator==(const Operation&) const = default;
};
RH_FIELDS(Operation, target, action, persistent, mode, image, despite_task, via, slot, then, despite_budget)

}  // namespace rh::plan
