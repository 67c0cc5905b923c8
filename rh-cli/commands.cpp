#include "rh-cli/commands.hpp"

#include "rh-cli/commands/handlers.hpp"

namespace rh::cli {
namespace {

constexpr Flag kProblems{"problems", "", "show only what is not OK"};
constexpr Flag kYes{"yes", "NAME", "confirm with the target's name, in place of typing it"};
constexpr Flag kWait{"wait", "", "follow the effect to its end; exit 4 if it is not seen"};
constexpr Flag kWaitTimeout{"wait-timeout", "TIME",
                            "give up --wait after this long, not the target's wait_timeout"};
constexpr Flag kDespiteTask{"despite-task", "ID", "go ahead although this firmware update is running"};

std::vector<Flag> write_flags(std::vector<Flag> own = {}) {
  own.insert(own.end(), {kYes,
                         {"dry-run", "", "show the plan and stop"},
                         kWait,
                         kWaitTimeout,
                         {"reason", "TEXT", "say why, for the audit log and the approver"}});
  return own;
}

[[maybe_unused]] std::vector<Flag> pin_flags() {
  return {{"known-bmcs", "", "print lines for a known_bmcs file"},
          {"replace", "", "pin the certificate that one BMC shows now"},
          kYes};
}

// clang-format off
std::vector<Command> make_commands() {
  return {
    {"targets", Section::reads, {"[T...]"}, "List the targets, and the writes that you can use now", {},
     {"targets", "--allow power targets tag:lab"}, run_targets},
    {"inventory", Section::reads, {"[T...]"}, "Show model, serial, versions and the account's privileges", {},
     {"inventory db-01", "inventory --format csv"}, run_inventory},
    {"health", Section::reads, {"[T...]"}, "Show what is wrong, and why; exit 1 unless all is OK", {},
     {"health", "health tag:prod 'db-[01-12]' --json"}, run_health},
    {"storage", Section::reads, {"[T...]"}, "Show controllers, drives and volumes", {kProblems},
     {"storage db-01", "storage --problems"}, run_storage},
    {"sensors", Section::reads, {"[T...]"}, "Show temperatures, fans, voltages and power",
     {{"kind", "temperature|fan|voltage|psu|power|current|other", "show only this kind"}, kProblems},
     {"sensors db-01 --kind fan", "sensors --format prometheus"}, run_sensors},
    {"events", Section::reads, {"[T...]"}, "Show the hardware log, newest first",
     {{"count", "N", "how many entries of each target (default 30)"},
      {"min", "ok|warning|critical", "hide entries below this severity"},
      {"since", "TIME", "hide entries before this time, or older than this age"},
      {"all-logs", "", "read every log that the BMC has"}},
     {"events db-01 -n 10", "events tag:prod --min warning --since 24h"}, run_events},
    {"firmware", Section::reads, {"[T...]"}, "Show the installed firmware versions",
     {{"drift", "", "show where machines of one model differ"}},
     {"firmware db-01", "firmware tag:prod --drift"}, run_firmware},
    {"task", Section::reads, {"[T...]", "NAME ID"}, "List a BMC's tasks, or show or follow one", {kWait, kWaitTimeout},
     {"task db-01", "task db-01 JID_001 --wait"}, run_task},
    //PIN

    {"power", Section::writes, {"[T...]", "NAME on|off|force-off|restart|force-restart|cycle|nmi"},
     "Show or change the power state; off and restart are graceful", write_flags({kDespiteTask}),
     {"power tag:db", "--allow power power db-01 restart --dry-run", "--allow power power db-01 off --yes db-01 --wait"},
     run_power},
    {"boot", Section::writes, {"[T...]", "NAME --override DEVICE"}, "Show the boot order, or override the boot device",
     write_flags({{"override", "pxe|cd|hdd|usb|bios|none", "boot from this device; the host is not restarted"},
                  {"persistent", "", "for every boot, not only the next"},
                  {"mode", "uefi|legacy", "boot in this mode"}}),
     {"boot db-01", "--allow boot boot db-01 --override pxe"}, run_boot},
    {"vmedia", Section::writes, {"[T...]", "NAME insert URL", "NAME eject"}, "Show, insert or eject virtual media",
     write_flags(),
     {"vmedia db-01", "--allow virtual-media vmedia db-01 insert https://images.example.net/rescue.iso"}, run_vmedia},
    {"bmc-reset", Section::writes, {"NAME"}, "Restart the BMC; the host keeps running", write_flags({kDespiteTask}),
     {"--allow bmc-reset bmc-reset db-01 --wait"}, run_bmc_reset},
    {"firmware-update", Section::writes, {"NAME URL"}, "Have the BMC fetch and install a firmware image",
     write_flags({kDespiteTask}),
     {"--allow firmware firmware-update db-01 https://images.example.net/bios.bin --wait"}, run_firmware_update},

    {"pending", Section::approval, {""}, "List the plans that wait for approval", {}, {"pending"}, run_pending},
    {"approve", Section::approval, {"ID"}, "Show another user's plan, and approve it", {kYes},
     {"approve 3f9c2a71"}, run_approve},
    {"deny", Section::approval, {"ID"}, "Turn down a plan that waits for approval",
     {{"reason", "TEXT", "say why, for the audit log and the requester"}},
     {"deny 3f9c2a71 --reason 'backup is running'"}, run_deny},

    //REVIEW

    {"mcp", Section::other, {"[FLAG...]"}, "Serve an AI agent over MCP, on stdin and stdout", {},
     {"mcp", "--allow power mcp"}, run_mcp, true},
    {"completion", Section::other, {"bash|zsh|fish"}, "Print the script that completes commands and targets", {},
     {"completion bash > ~/.local/share/bash-completion/completions/rackhands"}, run_completion},
    {"help", Section::other, {"[COMMAND]"}, "Show a command's flags and examples", {}, {"help power"}, run_help},
    {"__complete", Section::hidden, {"WORD..."}, "List what the last word could be", {}, {}, run_complete, true},
  };
}
// clang-format on

}  // namespace

std::vector<std::string> Command::usages() const {
  std::vector<std::string> lines;
  lines.reserve(forms.size());
  for (const std::string_view form : forms)
    lines.emplace_back(text::trim(fmt::format("rackhands {} {}", name, form)));
  return lines;
}

const std::vector<Command>& commands() {
  static const std::vector<Command> table = make_commands();
  return table;
}

const std::vector<Flag>& global_flags() {
  static const std::vector<Flag> table = [] {
    std::vector<Flag> flags{{"json", "", "print JSON"},
                            {"format", "table|json|csv|prometheus", "print a read in this form"},
                            {"via", "redfish|ipmi", "use only this protocol"},
                            {"parallel", "N", "read this many BMCs at once"},
                            {"verbose", "", "trace each request of a read, and fold no warnings"}};
    flags.insert(flags.end(), launch::kFlags.begin(), launch::kFlags.end());
    flags.insert(flags.end(), {{"help", "", "show this help"}, {"version", "", "show the version"}});
    return flags;
  }();
  return table;
}

std::string_view short_name(const Flag& flag) {
  if (flag.name == "count") return "-n";
  if (flag.name == "verbose") return "-v";
  return flag.name == "help" ? "-h" : "";
}

}  // namespace rh::cli
