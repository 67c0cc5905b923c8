// The one file that includes CLI11, which is slow to compile.
#include "rh-cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>

#include "rh-cli/commands.hpp"

namespace rh::cli {
namespace {

using Words = std::vector<std::string>;

struct Scan {
  Words words;
  Words unknown;  // flags; when it stops at the command, that and all after it
  std::map<std::string, Words> values;
  std::optional<Error> problem;
};

// A name means one thing in all commands: it takes a value everywhere, or nowhere.
std::map<std::string, Flag> every_flag() {
  std::map<std::string, Flag> flags;
  for (const Flag& flag : global_flags()) flags.emplace(flag.name, flag);
  for (const Command& command : commands()) {
    for (const Flag& flag : command.flags) flags.emplace(flag.name, flag);
  }
  return flags;
}

enum class Until { command, end };

Scan scan(const Words& arguments, Until until) {
  Scan found;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras()->prefix_command(until == Until::command);
  CLI::Option* words =
      until == Until::end ? app.add_option("words")->expected(0, -1)->allow_extra_args() : nullptr;
  std::map<std::string, CLI::Option*> options;
  for (const auto& [name, flag] : every_flag()) {
    const std::string names =
        "--" + name + (short_name(flag).empty() ? "" : "," + std::string(short_name(flag)));
    options[name] = flag.value.empty()
                        ? app.add_flag(names)->disable_flag_override()
                        : app.add_option(names)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  try {
    app.parse(Words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& problem) {
    found.problem = error(ErrorKind::usage, "{}", problem.what()).advise("see --help");
  }
  if (words != nullptr) found.words = words->results();
  found.unknown = app.remaining();
  for (const auto& [name, option] : options) {
    if (option->count() > 0) found.values[name] = option->results();
  }
  return found;
}

bool lists(const std::vector<Flag>& flags, std::string_view name) {
  return std::ranges::any_of(flags, [&](const Flag& flag) { return flag.name == name; });
}

Error no_such_flag(const std::string& given, const Command* command) {
  const std::string name = given.substr(0, given.find('='));  // its value could be a password
  if (name == "--password" || name == "-P")
    return error(ErrorKind::usage, "no flag takes a password, as other users could see it")
        .advise("set $RACKHANDS_PASSWORD");
  Words known;
  for (const Flag& flag : global_flags()) known.push_back("--" + std::string(flag.name));
  if (command == nullptr)
    return error(ErrorKind::usage, "there is no flag {}", in_quotes(name)).suggest(name, known);
  for (const Flag& flag : command->flags) known.push_back("--" + std::string(flag.name));
  return error(ErrorKind::usage, "{} has no flag {}", command->name, in_quotes(name))
      .advise("see `rackhands {} --help`", command->name)
      .suggest(name, known);
}

Status check_flags(const Scan& found, const Command* command) {
  for (const std::string& word : found.unknown) {
    if (word != "--") return no_such_flag(word, command);
  }
  for (const auto& [name, values] : found.values) {
    const bool own = command != nullptr && lists(command->flags, name);
    if (command != nullptr && !own && !lists(global_flags(), name)) return no_such_flag("--" + name, command);
    for (const std::string& value : values) {
      // `--reason $EMPTY --dry-run` must not swallow the flag and write.
      if (value.starts_with("--"))
        return error(ErrorKind::usage, "--{} needs a value, but {} follows it", name, in_quotes(value));
      if (own && value != values.front() && name != "phase")
        return error(ErrorKind::usage, "--{} is given twice, with different values", name)
            .advise("give it once");
    }
  }
  return kOk;
}

// `--yes` is a plain flag in most tools. Here it takes the name, so the error shows this command with it.
Status check_yes(const Words& arguments) {
  const auto yes = std::ranges::find(arguments, "--yes");
  if (yes == arguments.end() || (yes + 1 != arguments.end() && !yes[1].starts_with('-'))) return kOk;
  Words others(arguments.begin(), yes);
  others.insert(others.end(), yes + 1, arguments.end());
  const Words words = scan(others, Until::end).words;
  const Command* command = find_command(words);
  if (command == nullptr || !lists(command->flags, "yes")) return kOk;
  const bool names_it = words.size() > 1 && command->section != Section::approval;
  for (std::string& word : others) word = for_a_shell(text::mask_url_secrets(word));
  return error(ErrorKind::usage, "--yes needs the target's name")
      .advise("run `rackhands {} --yes {}`", text::join(others, " "),
              names_it ? for_a_shell(text::mask_url_secrets(words[1])) : "NAME");
}

std::ptrdiff_t words_in(const Command& command) {
  return std::ranges::count(command.name, ' ') + 1;
}

}  // namespace

const Command* find_command(const Words& words) {
  for (const Command& command : commands()) {
    if (std::ssize(words) >= words_in(command) &&
        text::iequals(command.name, text::join({words.begin(), words.begin() + words_in(command)}, " ")))
      return &command;
  }
  return nullptr;
}

Error no_such_command(const Words& words) {
  Words names;
  Words second_words;
  for (const Command& command : commands()) {
    const Words parts = text::split(command.name, ' ');
    if (command.section != Section::hidden && (names.empty() || names.back() != parts[0]))
      names.push_back(parts[0]);
    if (text::iequals(parts[0], words.at(0))) second_words.push_back(parts.back());
  }
  if (!second_words.empty()) {
    return error(ErrorKind::usage, "{} needs one of: {}", words[0], text::join(second_words))
        .suggest(words.size() > 1 ? words[1] : "", second_words);
  }
  return error(ErrorKind::usage, "there is no command {}", in_quotes(words[0]))
      .advise("see `rackhands --help`")
      .suggest(words[0], names);
}

Status parse_arguments(const Words& arguments, Call& call) {
  const Words rest = scan(arguments, Until::command).unknown;
  if (const Command* command = find_command(rest); command != nullptr && command->takes_words_as_given) {
    call.command = command;
    call.words = arguments;
    call.words.erase(call.words.end() - std::ssize(rest));
    return kOk;
  }
  const Scan found = scan(arguments, Until::end);
  call.command = find_command(found.words);
  call.words.assign(found.words.begin() + (call.command == nullptr ? 0 : words_in(*call.command)),
                    found.words.end());
  const auto flags = every_flag();
  for (const auto& [name, values] : found.values) {
    for (const std::string& value : values) call.options.add(name, flags.at(name).value.empty() ? "" : value);
  }
  if (Status named = check_yes(arguments); !named) return named;
  if (found.problem) return *found.problem;
  for (const std::string& word : arguments) {
    const auto flag = word.starts_with("--") ? flags.find(word.substr(2, word.find('=') - 2)) : flags.end();
    // CLI11 2.1 lets `--insecure=false` through as `--insecure`.
    if (flag != flags.end() && flag->second.value.empty() && word.find('=') != std::string::npos)
      return error(ErrorKind::usage, "--{} takes no value", flag->first)
          .advise("give it alone, or leave it out");
  }
  return check_flags(found, call.command);
}

}  // namespace rh::cli
