// From the words of a write to its operation. Targets go to the gate as they were given, so that it audits
// what it refuses.
#include <algorithm>

#include "common/writes/writes.hpp"
#include "rh-cli/commands.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/commands/write.hpp"

namespace rh::cli {
namespace {

using plan::Action;
using Words = std::vector<std::string>;

std::string action_flag(const Call& call) {
  return std::string(writes::offer_of(call.command->writes.value()).action_flag.name);
}

// Nothing where the class has several.
std::optional<Action> only_action(const Call& call) {
  const std::vector<Action> actions = plan::actions_of(call.command->writes.value());
  return actions.size() == 1 ? std::optional(actions[0]) : std::nullopt;
}

Words::const_iterator end_of_targets(const Call& call) {
  const Words& words = call.words;
  if (const auto only = only_action(call))
    return takes_image(*only) && !words.empty() ? words.end() - 1 : words.end();
  if (!action_flag(call).empty()) return words.end();
  // No target can be named like such an action, which a test checks.
  return std::ranges::find_if(
      words, [&](const std::string& word) { return bool(plan::parse_action(*call.command->writes, word)); });
}

// What other tools call the power actions.
std::optional<Action> meant_by(const Call& call, const std::string& word) {
  static const std::map<std::string, Action> kOtherWords{
      {"reboot", Action::restart},   {"reset", Action::force_restart},
      {"shutdown", Action::off},     {"soft", Action::off},
      {"stop", Action::off},         {"poweroff", Action::off},
      {"start", Action::on},         {"poweron", Action::on},
      {"powercycle", Action::cycle}, {"diag", Action::nmi}};
  const auto found = kOtherWords.find(text::lower(word));
  return call.command->writes == WriteClass::power && found != kOtherWords.end()
             ? std::optional(found->second)
             : std::nullopt;
}

// Nothing unless the words are a name and such an action.
Text right_command(const Call& call) {
  const auto meant = call.words.size() == 2 ? meant_by(call, call.words[1]) : std::nullopt;
  if (!meant) return std::nullopt;
  return fmt::format("rackhands --allow power power {} {}", for_a_shell(call.words[0]), word_of(*meant));
}

Action action_given(Call& call) {
  const Words& words = call.words;
  const WriteClass write_class = call.command->writes.value();
  if (const auto only = only_action(call)) {
    if (words.empty() && !call.setup().one_off) call.reject("the target's name is missing");
    if (takes_image(*only)) call.expect_words(call.setup().one_off ? 1 : 2, SIZE_MAX);
    return *only;
  }
  if (const std::string flag = action_flag(call); !flag.empty()) {
    if (!call.options.has(flag)) call.reject(fmt::format("--{} is missing", flag));
    return plan::parse_action(write_class, *call.options.get(flag)).or_throw();
  }
  const auto word = end_of_targets(call);
  if (word == words.end() && words.size() < 2) call.reject("the action is missing");
  if (const Text right = word == words.end() ? right_command(call) : std::nullopt)
    fail(error(ErrorKind::usage, "{} is not an action of power", in_quotes(words[1]))
             .advise("run `{}`", *right));
  const Action action =
      plan::parse_action(write_class, word == words.end() ? text::mask_url_secrets(words[1]) : *word)
          .or_throw();
  const std::ptrdiff_t following = words.end() - word - 1;
  if (following < (takes_image(action) ? 1 : 0)) call.reject("the image's URL is missing");
  if (following > (takes_image(action) ? 1 : 0)) call.reject(in_quotes(words.back()) + " is out of place");
  return action;
}

// A variable that came out empty must not quietly drop a step, or choose another slot.
std::string value_given(const Call& call, const std::string& flag) {
  std::string value(text::trim(call.options.get(flag).value_or("")));
  if (call.options.has(flag) && value.empty()) call.reject(fmt::format("--{} is empty", flag));
  return value;
}

std::optional<Action> then_given(const Call& call) {
  const std::string word = text::lower(value_given(call, "then"));
  if (word.empty()) return std::nullopt;
  if (std::ranges::count(writes::then_choices(), word) == 0)
    Call::reject_choice("then", word, writes::then_choices());
  return plan::parse_action(WriteClass::power, word).or_throw();
}

// `power db-01 reboot` reads two targets, which is not what its author meant.
Exit read_state(Call& call) {
  const client::Reading reading = fetch(call, call.command->name);
  const Exit exit = present(call, call.command->name, reading);
  const auto& last = reading.entries.empty() ? std::nullopt : reading.entries.back().error;
  if (last && last->kind == ErrorKind::unknown_target) {
    if (const Text right = right_command(call)) {
      say(Label::note, fmt::format("this only read; for the change run `{}`", *right));
      return exit;
    }
    const std::string flag = action_flag(call);
    say(Label::note, fmt::format("this only read; a change is `rackhands {} NAME {}{}`", call.command->name,
                                 flag.empty() ? "" : "--" + flag + " ",
                                 text::join(plan::action_names(*call.command->writes), "|")));
  }
  return exit;
}

}  // namespace

bool is_write(const Call& call) {
  if (call.command == nullptr || !call.command->writes) return false;
  const bool only_writes = call.command->forms.front() != "[T...]";
  return only_writes || end_of_targets(call) != call.words.end() ||
         std::ranges::any_of(call.command->flags,
                             [&](const Flag& flag) { return call.options.has(std::string(flag.name)); });
}

std::string target_as_given(const Call& call) {
  return text::join({call.words.begin(), end_of_targets(call)}, " ");
}

Exit run_write_or_read(Call& call) {
  if (!is_write(call)) return read_state(call);
  const Action action = action_given(call);
  plan::Operation operation{target_as_given(call),
                            action,
                            call.options.has("persistent"),
                            call.choice<BootMode>("mode"),
                            takes_image(action) ? call.words.back() : value_given(call, "image"),
                            call.options.get("despite-task").value_or(""),
                            call.choice<Protocol>("via"),
                            value_given(call, "slot"),
                            then_given(call),
                            value_given(call, "despite-budget")};
  const launch::Setup& setup = call.setup();
  if (operation.target.empty() && setup.one_off) operation.target = setup.fleet().all().at(0).name;
  if (operation.target.empty()) operation.target = "all";  // as for a read, and the gate refuses it
  return run_write(call, operation);
}

}  // namespace rh::cli
