// The shells' scripts only pass the command line to `rackhands __complete`, which prints one candidate a
// line.
#include <algorithm>
#include <set>

#include "common/audit/record.hpp"
#include "common/client/reads.hpp"
#include "rh-cli/arguments.hpp"
#include "rh-cli/commands.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {
namespace {

using Words = std::vector<std::string>;

constexpr Duration kGateWait = std::chrono::seconds(2);

// With no candidate, each shell offers files.
constexpr std::string_view kBash = R"sh(_rackhands() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  mapfile -t COMPREPLY < <(rackhands __complete "${words[@]:1}" 2>/dev/null)
  # Bash starts a new word after a colon, as in tag:prod.
  if [[ ${words[-1]} == *:* && $COMP_WORDBREAKS == *:* ]]; then
    COMPREPLY=("${COMPREPLY[@]#"${words[-1]%:*}:"}")
  fi
  local i
  for i in "${!COMPREPLY[@]}"; do printf -v "COMPREPLY[$i]" %q "${COMPREPLY[i]}"; done
}
complete -o default -F _rackhands rackhands
)sh";

constexpr std::string_view kZsh = R"sh(#compdef rackhands
_rackhands() {
  local -a found
  found=(${(f)"$(rackhands __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _rackhands ]]; then _rackhands "$@"; else compdef _rackhands rackhands; fi
)sh";

constexpr std::string_view kFish = R"sh(function __rackhands_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l found (rackhands __complete $words "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c rackhands -f -a '(__rackhands_complete)'
)sh";

// No BMC is asked, and in local mode no daemon is started.
Words target_words(Call& line, bool groups) {
  Words found;
  const auto add = [&](const std::string& name, const Words& tags) {
    found.push_back(name);
    for (const std::string& tag : groups ? tags : Words{}) found.push_back("tag:" + tag);
  };
  const launch::Setup& setup = line.setup();
  if (setup.mode == Mode::local) {
    const auto fleet = setup.fleet();
    for (const targets::Target& target : fleet.all()) add(target.name, target.tags);
  } else {
    const auto reading =
        client::list_targets(line.daemons(launch::Need::gate).gate(), {}, {}, Deadline(kGateWait));
    for (const client::Entry& entry : reading.entries)
      add(entry.target, json::decode<calls::ListedTarget>(entry.data).tags);
  }
  if (groups) found.emplace_back("all");
  return found;
}

Words command_words(const Words& typed) {
  Words found;
  for (const Command& command : commands()) {
    const Words parts = text::split(command.name, ' ');
    if (command.section != Section::hidden && typed.size() < parts.size() &&
        (typed.empty() || typed[0] == parts[0]))
      found.push_back(parts[typed.size()]);
  }
  return found;
}

// What can stand for one word of a form, or for a flag's value.
Words words_for(Call& line, const std::string& placeholder) {
  if (placeholder == "[T...]" || placeholder == "T..." || placeholder == "NAME") {
    const auto names = attempt([&] { return target_words(line, placeholder != "NAME"); });
    return names ? *names : Words{};
  }
  if (placeholder == "PHASES") return choices_of<audit::Phase>();
  if (placeholder == "[COMMAND]") return command_words({});
  if (placeholder == "CLASSES") return text::split(text::join(choices_of<WriteClass>(), "|") + "|all", '|');
  return placeholder == text::lower(placeholder) && !placeholder.empty() ? text::split(placeholder, '|')
                                                                         : Words{};
}

Words candidates(Words typed, const std::string& current) {
  Call line;
  std::ignore = parse_arguments(typed, line);
  std::vector<Flag> flags = line.command == nullptr ? std::vector<Flag>{} : line.command->flags;
  flags.insert(flags.end(), global_flags().begin(), global_flags().end());
  Words found;
  for (const Flag& flag : flags) {
    found.push_back("--" + std::string(flag.name));
    const bool names_no_target = flag.name == "user" || flag.name == "vendor";
    if (!typed.empty() && typed.back() == found.back() && !flag.value.empty())
      return names_no_target ? Words{} : words_for(line, std::string(flag.value));
  }
  if (current.starts_with('-')) return found;
  if (line.command == nullptr) return command_words(line.words);
  found.clear();
  for (const std::string& form : line.command->forms) {
    const Words parts = text::split(form, ' ');
    if (line.words.size() >= parts.size() && !parts.back().ends_with("T...") && parts.back() != "[T...]")
      continue;
    for (std::string& word : words_for(line, parts[std::min(line.words.size(), parts.size() - 1)]))
      found.push_back(std::move(word));
  }
  return found;
}

}  // namespace

Exit run_completion(Call& call) {
  call.expect_words(1, 1);
  for (const auto& [shell, script] :
       {std::pair("bash", kBash), std::pair("zsh", kZsh), std::pair("fish", kFish)}) {
    if (!text::iequals(call.words[0], shell)) continue;
    print(script);
    return Exit::done;
  }
  call.reject("there is no script for " + in_quotes(call.words[0]));
}

Exit run_complete(Call& call) {
  call.expect_words(1, SIZE_MAX);
  const std::string& current = call.words.back();
  const Words found = candidates({call.words.begin(), call.words.end() - 1}, current);
  std::string out;
  for (const std::string& word : std::set(found.begin(), found.end())) {
    if (word.starts_with(current)) out += word + "\n";
  }
  print(out);
  return Exit::done;
}

}  // namespace rh::cli
