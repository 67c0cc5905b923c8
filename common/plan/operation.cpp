#include "common/plan/operation.hpp"

#include <algorithm>

#include "common/plan/image_url.hpp"

namespace rh::plan {
namespace {

constexpr std::size_t kLongestArgument = 16 * 1024;
constexpr std::size_t kLongestTaskId = 256;
constexpr std::size_t kLongestShownTarget = 300;

}  // namespace

std::optional<WriteClass> class_of(Action action) {
  if (action <= Action::nmi) return WriteClass::power;
  if (action <= Action::none) return WriteClass::boot;
  if (action == Action::reset) return WriteClass::bmc_reset;
  if (action == Action::update) return WriteClass::firmware;
  if (action <= Action::eject) return WriteClass::virtual_media;
  return std::nullopt;
}

bool sets_boot_device(Action action) {
  return class_of(action) == WriteClass::boot && action != Action::none;
}

bool endangers_update(Action action) {
  return class_of(action) == WriteClass::power || action == Action::reset || action == Action::update;
}

std::vector<Action> actions_of(WriteClass write_class) {
  std::vector<Action> actions;
  for (const Action action : values_of<Action>()) {
    if (class_of(action) == write_class) actions.push_back(action);
  }
  return actions;
}

std::vector<std::string> action_names(WriteClass write_class) {
  std::vector<std::string> names;
  for (const Action action : actions_of(write_class)) names.emplace_back(name_of(action));
  return names;
}

Result<Action> parse_action(WriteClass write_class, std::string_view word) {
  const auto action = parse_enum<Action>(word);
  if (action && class_of(*action) == write_class) return *action;
  return error(ErrorKind::usage, "'{}' is not an action of {} ({})", text::printable(word, 40),
               name_of(write_class), text::join(action_names(write_class)))
      .suggest(word, action_names(write_class));
}

bool Operation::is_despite(std::string_view task_id) const {
  return !task_id.empty() &&
         std::ranges::any_of(text::split(despite_task, ','), [&](const std::string& given) {
           return text::iequals(text::trim(given), task_id);
         });
}

std::string Operation::text() const {
  std::vector<std::string> words;
  if (const auto write_class = class_of(action)) words.emplace_back(name_of(*write_class));
  if (action != Action::reset) words.emplace_back(name_of(action));
  words.push_back(text::printable(target, kLongestShownTarget));
  if (takes_image(action)) words.push_back("from " + shown_image(image));
  if (persistent) words.emplace_back("persistently");
  if (mode) words.push_back(fmt::format("in {} mode", name_of(*mode)));
  if (!despite_task.empty()) words.push_back("despite task " + text::printable(despite_task));
  return text::join(words, " ");
}

json::Value Operation::to_json() const {
  return json::Object{{"target", target}, {"action", action}, {"persistent", persistent},
                      {"mode", mode},     {"image", image},   {"despite_task", despite_task},
                      {"via", via}};
}

Operation Operation::from_json(const json::Value& value) {
  const auto action = enum_field<Action>(value, "action");
  if (!action) fail(ErrorKind::usage, "the operation names no action");
  Operation operation{text_field(value, "target", kLongestArgument),
                      *action,
                      flag_field(value, "persistent"),
                      enum_field<BootMode>(value, "mode"),
                      text_field(value, "image", kLongestArgument),
                      text_field(value, "despite_task", kLongestTaskId),
                      enum_field<Protocol>(value, "via")};
  if ((operation.persistent || operation.mode) && !sets_boot_device(*action)) {
    fail(error(ErrorKind::usage, "persistent and mode go only with a boot device").advise("leave them out"));
  }
  if (operation.image.empty() == takes_image(*action)) {
    fail(ErrorKind::usage, "{} {} image URL", name_of(*action),
         takes_image(*action) ? "needs an" : "takes no");
  }
  return operation;
}

std::string text_field(const json::Value& object, std::string_view key, std::size_t max_bytes) {
  const json::Value& value = object[key];
  if (!value.is_null() && (!value.text() || value.text()->size() > max_bytes)) {
    fail(ErrorKind::usage, "{} must be text of at most {} bytes", key, max_bytes);
  }
  return value.text_or();
}

bool flag_field(const json::Value& object, std::string_view key) {
  if (!object[key].is_null() && !object[key].boolean())
    fail(ErrorKind::usage, "{} must be true or false", key);
  return object[key].is_true();
}

}  // namespace rh::plan
