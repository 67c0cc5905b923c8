#include "common/actions/actions.hpp"

namespace rh {
namespace plan {

const ActionSpec& spec_of(Action action) {
  return kActions.at(static_cast<std::size_t>(action));
}

std::optional<WriteClass> class_of(Action action) {
  return spec_of(action).write_class;
}

std::string_view word_of(Action action) {
  return spec_of(action).name.substr(spec_of(action).name.find('.') + 1);
}

std::vector<std::string> variants_of(Action action) {
  return text::split(spec_of(action).variants, '|');
}

bool takes_image(Action action) {
  return spec_of(action).takes == Takes::image;
}

bool sets_boot_device(Action action) {
  return spec_of(action).takes == Takes::boot_options;
}

bool boots_host(Action action) {
  return action == Action::on || spec_of(action).proof == Proof::new_boot;
}

bool is_disruptive(Action action) {
  return spec_of(action).impact != Impact::none;
}

bool endangers_update(Action action) {
  return class_of(action) && kClasses.at(static_cast<std::size_t>(*class_of(action))).endangers_update;
}

bool concerns_whole_bmc(Action action) {
  return class_of(action) && kClasses.at(static_cast<std::size_t>(*class_of(action))).whole_bmc;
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
  for (const Action action : actions_of(write_class)) names.emplace_back(word_of(action));
  return names;
}

Result<Action> parse_action(WriteClass write_class, std::string_view word) {
  for (const Action action : actions_of(write_class)) {
    if (text::iequals(word_of(action), text::trim(word))) return action;
  }
  return error(ErrorKind::usage, "'{}' is not an action of {} ({})", text::printable(word, 40),
               name_of(write_class), text::join(action_names(write_class)))
      .suggest(word, action_names(write_class));
}

}  // namespace plan

ClassSet parse_classes(const std::vector<std::string>& words) {
  constexpr auto kAll = values_of<WriteClass>();
  ClassSet classes;
  for (const std::string& word : text::split(text::join(words, ","), ',')) {
    if (const auto one = parse_enum<WriteClass>(word)) {
      classes.insert(*one);
    } else if (text::iequals(text::trim(word), "all")) {
      classes.insert(kAll.begin(), kAll.end());
    } else if (!text::trim(word).empty()) {
      fail(error(ErrorKind::usage, "'{}' is not a write class ({} or all)", text::printable(word, 40),
                 text::join(choices_of<WriteClass>()))
               .suggest(word, choices_of<WriteClass>()));
    }
  }
  return classes;
}

std::vector<std::string> class_names(const ClassSet& classes) {
  std::vector<std::string> names;
  for (const WriteClass one : classes) names.emplace_back(name_of(one));
  return names;
}

}  // namespace rh
