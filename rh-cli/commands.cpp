#include "rh-cli/commands.hpp"

#include "rh-cli/commands/handlers.hpp"

namespace rh::cli {
namespace {

constexpr Flag kProblems{"problems", "", "show only what is not OK"};
constexpr Flag kYes{"yes", "NAME", "confirm with the target's name, in place of typing it"};
constexpr Flag kWait{"wait", "", "follow the effect to its end; exit 4 if it is not seen"};
constexpr Flag kWaitTimeout{"wait-timeout", "TIME",
                            "give up --wait after this long, not the target's wait_timeout"};
constexpr Flag kDespiteTask{
    "despite-task", "ID",
    "go ahead although this firmware update is running; unknown if tasks cannot be read"};

constexpr Flag kRules{"mode", "local|system", "judge the files by the rules of this mode"};

std::vector<Flag> write_flags(std::vector<Flag> own = {}) {
  own.insert(own.end(), {kYes,
                         {"dry-run", "", "show the plan and stop"},
                         kWait,
                         kWaitTimeout,
                         {"reason", "TEXT", "say why, for the audit log and the approver"}});
  return own;
}

std::vector<Flag> pin_flags() {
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
    {"tls-fingerprint", Section::reads, {"[T...]", "NAME --replace"}, "Show the certificate's SHA-256, with no login",
     pin_flags(), {"tls-fingerprint db-01", "tls-fingerprint all --known-bmcs"}, run_pin},
    {"pin", Section::reads, {"[T...]", "NAME --replace"}, "The same; with --replace, trust a new certificate",
     pin_flags(), {"pin db-01 --replace"}, run_pin},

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

    {"audit show", Section::review, {"[FILE]"}, "Show the audit log, oldest first, rotated files included",
     {{"target", "NAME", "only this target, or this range"},
      {"user", "USER", "only this caller, by name or uid"},
      {"phase", "PHASES", "only these phases, such as refused or failed,unknown"},
      {"plan", "ID", "only this plan"},
      {"since", "TIME", "from this time or age on"},
      {"until", "TIME", "up to this time or age"},
      {"count", "N", "only the last N that match"}},
     {"audit show --target db-01 --since 7d", "audit show --phase failed,unknown --json"}, run_audit_show},
    {"audit verify", Section::review, {"[FILE]"}, "Check the audit log's chain; exit 1 at the first bad line",
     {{"head", "HASH", "also require a record with this hash, as kept in the journal"}},
     {"audit verify"}, run_audit_verify},
    {"config check", Section::review, {""}, "Check every file before a restart; exit 2 on an error", {kRules},
     {"config check", "config check --config new/targets.yaml --policy new/policy.yaml --mode system"},
     run_config_check},
    {"policy check", Section::review, {"[FILE]"}, "Find mistakes in policy.yaml; exit 1 on a warning", {kRules},
     {"policy check", "policy check --config targets.yaml --policy policy.yaml --mode system"}, run_policy_check},
    {"policy explain", Section::review, {"NAME CLASS.ACTION"}, "Show a verdict and the lines that decide it",
     {{"user", "USER", "who asks (default: you)"},
      {"groups", "GROUPS", "groups to add to theirs, with commas between"},
      {"image", "URL", "the image of firmware.update or virtual-media.insert"},
      {"persistent", "", "a boot override for every boot"}, kRules},
     {"policy explain --user agent lab-01 power.restart"}, run_policy_explain},
    {"policy matrix", Section::review, {"[T...]"}, "Show who may do what to which machines",
     {{"user", "USER", "only this user, with all their groups"},
      {"groups", "GROUPS", "only someone in these groups, with commas between"}, kRules},
     {"policy matrix", "policy matrix --user agent tag:prod --json"}, run_policy_matrix},

    {"doctor", Section::other, {"[T...]", "NAME --control"}, "Check the set-up step by step, and say how to fix it",
     {{"control", "", "also log in with the account that writes; it changes nothing"}},
     {"doctor", "doctor db-01 --control"}, run_doctor},
    {"capture", Section::other, {"NAME -o FILE"}, "Save a BMC's Redfish tree for a bug report, identifiers replaced",
     {{"output", "FILE", "save it here"}, {"force", "", "replace the file if it exists"}},
     {"capture db-01 -o db-01.json"}, run_capture},
    {"vendors", Section::other, {""}, "Show how each vendor's driver differs, and what it was tested against", {},
     {"vendors", "vendors --json"}, run_vendors},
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
  if (flag.name == "output") return "-o";
  if (flag.name == "verbose") return "-v";
  return flag.name == "help" ? "-h" : "";
}

}  // namespace rh::cli
