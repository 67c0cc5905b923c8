#include "rh-cli/commands/help.hpp"

#include "rh-cli/arguments.hpp"
#include "rh-cli/commands.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/output/width.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {
namespace {

constexpr std::size_t kPageWidth = 80;
constexpr std::size_t kCommandIndent = 19;
constexpr std::size_t kFlagIndent = 28;
constexpr std::string_view kTargets =
    "T is a name, a range such as 'db-[01-12]', a pattern such as 'db-*', tag:NAME, or all, the default.\n"
    "'!T' leaves out T, and '&T' keeps only what is also in T.\n";

std::string item(std::string_view term, std::string_view meaning, std::size_t indent) {
  std::string out = "  " + std::string(term);
  std::size_t used = out.size();
  if (used + 2 > indent) {
    out += '\n';
    used = 0;
  }
  for (const std::string_view line : wrap(meaning, kPageWidth - indent))
    out += fmt::format("{:{}}{}\n", "", indent - std::exchange(used, 0), line);
  return out;
}

std::string flag_list(const std::vector<Flag>& flags) {
  std::string out;
  for (const Flag& flag : flags) {
    const std::string_view letter = short_name(flag);
    const std::string term =
        fmt::format("{}{}--{} {}", letter, letter.empty() ? "" : ", ", flag.name, flag.value);
    out += item(text::trim(term), flag.help, kFlagIndent);
  }
  return out;
}

std::string help_of(const Command& command) {
  const std::string usage = text::join(command.usages(), "\n       ");
  std::string out = fmt::format("Usage: {}\n\n{}.\n", usage, command.summary);
  if (usage.find("T...") != std::string::npos) out += kTargets;
  if (command.section == Section::writes)
    out += "A write takes one NAME, and needs --allow with its class.\n";
  if (!command.flags.empty()) out += "\nFlags:\n" + flag_list(command.flags);
  out += "\nExamples:\n";
  for (const std::string_view example : command.examples) out += fmt::format("  rackhands {}\n", example);
  return out + "\n`rackhands --help` lists the flags that every command takes.\n";
}

}  // namespace

std::string overview() {
  constexpr auto kSections = name_list("Reads", "Writes, each planned, confirmed and audited",
                                       "Approvals and freezes", "For reviewers and administrators", "Other");
  std::string out =
      "Usage: rackhands [FLAG...] COMMAND [T...] [FLAG...]\n\n"
      "Reads server BMCs, and changes one machine only through a confirmed plan.\n";
  out += kTargets;
  for (std::size_t section = 0; section < kSections.size(); ++section) {
    out += fmt::format("\n{}:\n", kSections.at(section));
    for (const Command& command : commands()) {
      if (command.section == static_cast<Section>(section))
        out += item(command.name, command.summary, kCommandIndent);
    }
  }
  return out + "\nFlags, before or after the command:\n" + flag_list(global_flags()) + R"(
Exit codes: 0 done; 1 not OK; 2 error; 3 refused, nothing sent; 4 not seen to
take effect; 5 sent, outcome unknown; 6 sent and rejected; 130 interrupted.

Examples:
  rackhands health
  rackhands --host bmc.example.net --user monitor sensors
  rackhands --allow power power db-01 restart

`rackhands COMMAND --help` shows a command's own flags, with examples.
)";
}

Exit print_help(const Command* command, const std::vector<std::string>& words) {
  std::vector<std::string> pages;
  for (const Command& one : commands()) {
    const bool in_family = command == nullptr && words.size() == 1 && one.name.starts_with(words[0] + " ");
    if (&one == command || in_family) pages.push_back(help_of(one));
  }
  if (pages.empty() && !words.empty()) fail(no_such_command(words));
  print(pages.empty() ? overview() : text::join(pages, "\n"));
  return Exit::done;
}

Exit run_help(Call& call) {
  return print_help(find_command(call.words), call.words);
}

}  // namespace rh::cli
