// What a caller asks for, before any BMC is consulted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/terms.hpp"
#include "common/json/json.hpp"

namespace rh::plan {

// `check_login` changes nothing: the worker only logs in with the control account.
enum class Action {
  on,
  off,
  force_off,
  restart,
  force_restart,
  cycle,
  nmi,
  pxe,
  cd,
  hdd,
  usb,
  bios,
  none,
  reset,
  update,
  insert,
  eject,
  check_login
};
constexpr auto names_of(Action /*tag*/) {
  return name_list("on", "off", "force-off", "restart", "force-restart", "cycle", "nmi", "pxe", "cd", "hdd",
                   "usb", "bios", "none", "reset", "update", "insert", "eject", "check-login");
}

std::optional<WriteClass> class_of(Action action);  // nothing for check_login
std::vector<Action> actions_of(WriteClass write_class);
std::vector<std::string> action_names(WriteClass write_class);
// The error lists the class's actions.
Result<Action> parse_action(WriteClass write_class, std::string_view word);
constexpr bool takes_image(Action action) {
  return action == Action::update || action == Action::insert;
}

bool sets_boot_device(Action action);
bool endangers_update(Action action);  // a firmware update that is running forbids it

// In `despite_task`: the tasks that could not be read.
inline constexpr std::string_view kUnknownTask = "unknown";

struct Operation {
  std::string target;  // as given; several names with spaces between them, which the gate refuses
  Action action = Action::check_login;
  bool persistent = false;       // boot
  std::optional<BootMode> mode;  // boot
  std::string image;             // update and insert; may hold credentials
  std::string despite_task;      // ids, with commas between
  std::optional<Protocol> via;   // forced by the caller

  [[nodiscard]] bool is_despite(std::string_view task_id) const;
  // "power force-off db-01", as in a plan's first line, with an image's credentials masked.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] json::Value to_json() const;
  static Operation from_json(const json::Value& value);  // fails on a field that does not fit the action
  bool operator==(const Operation&) const = default;
};

// Reads the fields of an object from another program. Each fails on a value of the wrong type; a missing
// or null one is empty.
std::string text_field(const json::Value& object, std::string_view key, std::size_t max_bytes);
bool flag_field(const json::Value& object, std::string_view key);
template <NamedEnum E>
std::optional<E> enum_field(const json::Value& object, std::string_view key) {
  const std::optional<E> value = object[key].as<E>();
  if (!value && !object[key].is_null())
    fail(ErrorKind::usage, "{} must be one of: {}", key, text::join(choices_of<E>()));
  return value;
}

}  // namespace rh::plan
