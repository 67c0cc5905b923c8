// From the words of a write to its operation. Targets go to the gate as they were given, so that it audits
// what it refuses.
#include <algorithm>

#include "rh-cli/commands.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/commands/write.hpp"

namespace rh::cli {
namespace {

using plan::Action;
using Words = std::vector<std::string>;

// No target can be named like an action.
Words::const_iterator find_action(const Words& words, WriteClass write_class) {
  return std::ranges::find_if(
      words, [&](const std::string& word) { return bool(plan::parse_action(write_class, word)); });
}

std::optional<WriteClass> class_with_action_words(const Call& call) {
  if (call.command->run == run_power) return WriteClass::power;
  if (call.command->run == run_vmedia) return WriteClass::virtual_media;
  return std::nullopt;
}

Words::const_iterator end_of_targets(const Call& call) {
  const Words& words = call.words;
  if (const auto write_class = class_with_action_words(call)) return find_action(words, *write_class);
  return call.command->run == run_firmware_update && !words.empty() ? words.end() - 1 : words.end();
}

Exit write(Call& call, plan::Operation operation) {
  operation.target = target_as_given(call);
  const launch::Setup& setup = call.setup();
  if (operation.target.empty() && setup.one_off)
    operation.target = targets::Fleet::parse(*setup.one_off, setup.config_path, setup.mode).all().at(0).name;
  if (operation.target.empty()) operation.target = "all";  // as for a read, and the gate refuses it
  operation.despite_task = call.options.get("despite-task").value_or("");
  operation.via = call.choice<Protocol>("via");
  return run_write(call, operation);
}

// NAME ACTION, or NAME insert URL.
Exit write_action(Call& call, WriteClass write_class) {
  const Words& words = call.words;
  const auto word = find_action(words, write_class);
  if (word == words.end() && words.size() < 2) call.reject("the action is missing");
  const Action action =
      plan::parse_action(write_class, word == words.end() ? text::mask_url_secrets(words[1]) : *word)
          .or_throw();
  const std::ptrdiff_t following = words.end() - word - 1;
  if (following < (plan::takes_image(action) ? 1 : 0)) call.reject("the image's URL is missing");
  if (following > (plan::takes_image(action) ? 1 : 0))
    call.reject(in_quotes(words.back()) + " is out of place");
  return write(call, {.action = action, .image = following == 1 ? words.back() : ""});
}

// `power db-01 reboot` reads two targets, which is not what its author meant.
Exit read_state(Call& call, const std::string& what, WriteClass write_class) {
  const client::Reading reading = fetch(call, what);
  const Exit exit = present(call, what, reading);
  const auto& last = reading.entries.empty() ? std::nullopt : reading.entries.back().error;
  if (last && last->kind == ErrorKind::unknown_target) {
    const Words actions = plan::action_names(write_class);
    say(Label::note,
        fmt::format("this only read; a change is `rackhands {} NAME {}{}`", what,
                    write_class == WriteClass::boot ? "--override " : "", text::join(actions, "|")));
  }
  return exit;
}

}  // namespace

bool is_write(const Call& call) {
  if (call.command == nullptr || call.command->section != Section::writes) return false;
  const bool only_writes = call.command->forms.size() == 1;
  return only_writes || end_of_targets(call) != call.words.end() ||
         std::ranges::any_of(call.command->flags,
                             [&](const Flag& flag) { return call.options.has(std::string(flag.name)); });
}

std::string target_as_given(const Call& call) {
  return text::join({call.words.begin(), end_of_targets(call)}, " ");
}

Exit run_power(Call& call) {
  return is_write(call) ? write_action(call, WriteClass::power)
                        : read_state(call, "power", WriteClass::power);
}

Exit run_vmedia(Call& call) {
  return is_write(call) ? write_action(call, WriteClass::virtual_media)
                        : read_state(call, "vmedia", WriteClass::virtual_media);
}

Exit run_boot(Call& call) {
  if (!is_write(call)) return read_state(call, "boot", WriteClass::boot);
  const auto device = call.options.get("override");
  if (!device) call.reject("--override is missing");
  return write(call, {.action = plan::parse_action(WriteClass::boot, *device).or_throw(),
                      .persistent = call.options.has("persistent"),
                      .mode = call.choice<BootMode>("mode")});
}

Exit run_bmc_reset(Call& call) {
  if (call.words.empty() && !call.setup().one_off) call.reject("the target's name is missing");
  return write(call, {.action = Action::reset});
}

Exit run_firmware_update(Call& call) {
  call.expect_words(call.setup().one_off ? 1 : 2, SIZE_MAX);
  return write(call, {.action = Action::update, .image = call.words.back()});
}

}  // namespace rh::cli
