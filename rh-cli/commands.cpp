#include "rh-cli/commands.hpp"

#include <deque>

#include "common/writes/writes.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"

namespace rh::cli {
namespace {

constexpr Flag kYes{"yes", "NAME", "confirm with the target's name, in place of typing it"};
constexpr Flag kWait{"wait", "", "follow the effect to its end; exit 4 if it is not seen"};
constexpr Flag kWaitTimeout{"wait-timeout", "TIME",
                            "give up waiting after this long, not the target's wait_timeout"};
constexpr Flag kDespiteTask{
    "despite-task", "ID",
    "go ahead although this firmware update is running; unknown if tasks cannot be read"};

constexpr Flag kPhases{"phase", "PHASES", "only these phases, such as refused or failed,unknown"};
constexpr Flag kRules{"mode", "local|system", "judge the files by the rules of this mode"};

// A Flag holds only views.
std::string_view kept(std::string text) {
  static std::deque<std::string> texts;
  return texts.emplace_back(std::move(text));
}

Command command_for(const readings::Read& read) {
  constexpr auto kPlaceholders = name_list("", "WORD", "N", "TIME");
  Command command{read.name, Section::reads, {"[T...]"}, read.summary, {}, read.examples, run_plain_read};
  for (const readings::Filter& filter : read.filters) {
    const std::string_view value = filter.choices.empty()
                                       ? kPlaceholders.at(static_cast<std::size_t>(filter.type))
                                       : kept(text::join(filter.choices, "|"));
    command.flags.push_back({kept(flag_for(filter)), value, filter.flag_help});
  }
  if (read.name == readings::Firmware::kName) {
    command.flags.insert(
        command.flags.end(),
        {{"baseline", "FILE", "compare with the versions in this file; exit 1 if one differs"},
         {"print-baseline", "", "print such a file, with the commonest versions of each model"}});
  }
  return command;
}

std::vector<std::string> forms_for(const writes::Offer& offer, const std::vector<plan::Action>& actions) {
  if (!offer.action_flag.name.empty()) return {fmt::format("NAME --{} DEVICE", offer.action_flag.name)};
  if (actions.size() == 1) return {takes_image(actions[0]) ? "NAME URL" : "NAME"};
  std::vector<std::string> forms, plain;
  for (const plan::Action action : actions)
    takes_image(action) ? forms.push_back(fmt::format("NAME {} URL", word_of(action)))
                        : plain.push_back(std::string(word_of(action)));
  forms.push_back("NAME " + text::join(plain, "|"));
  return forms;
}

Command command_for(WriteClass write_class) {
  const writes::Offer offer = writes::offer_of(write_class);
  const std::vector<plan::Action> actions = plan::actions_of(write_class);
  Command command{offer.command,
                  Section::writes,
                  forms_for(offer, actions),
                  offer.summary,
                  {},
                  offer.examples,
                  run_write_or_read,
                  false,
                  write_class};
  if (std::ranges::count(readings::all_reads(), offer.command, &readings::Read::name) > 0)
    command.forms.emplace(command.forms.begin(), "[T...]");
  std::vector<Flag>& flags = command.flags;
  if (!offer.action_flag.name.empty())
    flags.push_back({offer.action_flag.name, kept(text::join(plan::action_names(write_class), "|")),
                     offer.action_flag.help});
  const bool is_boot = write_class == WriteClass::boot;
  if (is_boot)
    flags.insert(flags.end(), {{"persistent", "", "for every boot, not only the next"},
                               {"mode", "uefi|legacy", "boot in this mode"},
                               {"image", "URL", "first insert this image, in the same plan"},
                               {"then", kept(text::join(writes::then_choices(), "|")),
                                "boot the host once the override reads back, in the same plan"}});
  if (is_boot || write_class == WriteClass::virtual_media)
    flags.push_back({"slot", "ID", "use this slot of virtual media; `vmedia NAME` lists them"});
  if (is_boot || endangers_update(actions[0])) flags.push_back(kDespiteTask);
  if (is_boot || std::ranges::any_of(actions, plan::is_disruptive))
    flags.insert(flags.end(),
                 {{"despite-budget", "BUDGET", "go ahead although this budget is full; needs --reason"},
                  {"wait-turn", "", "while a budget is full, wait and ask again"}});
  flags.insert(flags.end(), {kYes, {"dry-run", "", "show the plan and stop"}, kWait});
  if (is_boot || write_class == WriteClass::power)
    flags.push_back({"until", "booted", "with --wait: go on until the host has booted"});
  flags.insert(flags.end(),
               {kWaitTimeout, {"reason", "TEXT", "say why, for the audit log and the approver"}});
  return command;
}

std::vector<Flag> pin_flags() {
  return {{"known-bmcs", "", "print lines for a known_bmcs file"},
          {"replace", "", "pin the certificate that one BMC shows now"},
          kYes};
}

// clang-format off
std::vector<Command> other_commands() {
  return {
    {"report", Section::reads, {"NAME"}, "Show all that bears on one machine's fault, fit for a ticket", {},
     {"report db-01", "report db-01 --json"}, run_report},
    {"task", Section::reads, {"[T...]", "NAME ID"}, "List a BMC's tasks, or show or follow one", {kWait, kWaitTimeout},
     {"task db-01", "task db-01 JID_001 --wait"}, run_task},
    {"tls-fingerprint", Section::reads, {"[T...]", "NAME --replace"}, "Show the certificate's SHA-256, with no login",
     pin_flags(), {"tls-fingerprint db-01", "tls-fingerprint all --known-bmcs"}, run_pin},
    {"pin", Section::reads, {"[T...]", "NAME --replace"}, "The same; with --replace, trust a new certificate",
     pin_flags(), {"pin db-01 --replace"}, run_pin},

    {"pending", Section::approval, {""}, "List the plans that wait for approval", {}, {"pending"}, run_pending},
    {"approve", Section::approval, {"[ID]"}, "Show another user's plan, or each that waits, and approve it",
     {kYes}, {"approve 3f9c2a71", "approve"}, run_approve},
    {"deny", Section::approval, {"ID"}, "Turn down a plan that waits for approval",
     {{"reason", "TEXT", "say why, for the audit log and the requester"}},
     {"deny 3f9c2a71 --reason 'backup is running'"}, run_deny},
    {"freeze", Section::approval, {"T..."}, "Refuse all writes to these machines, from now on",
     {{"reason", "TEXT", "required: say why, for the audit log and for those who are refused"},
      {"for", "TIME", "end it by itself after this long"},
      {"who", "WHO", "refuse only this user:NAME or group:NAME"}},
     {"freeze db-01 --reason 'hands in the machine' --for 2h", "freeze all --who group:rackhands-agents --reason incident"},
     run_freeze},
    {"thaw", Section::approval, {"ID"}, "End a freeze", {}, {"thaw 9d41c07e"}, run_thaw},
    {"freezes", Section::approval, {""}, "List the freezes in force", {}, {"freezes"}, run_freezes},

    {"audit show", Section::review, {"[FILE]"}, "Show the audit log, oldest first, rotated files included",
     {{"target", "NAME", "only this target, or this range"},
      {"user", "USER", "only this caller, by name or uid"},
      kPhases,
      {"plan", "ID", "only this plan"},
      {"since", "TIME", "from this time or age on"},
      {"until", "TIME", "up to this time or age"},
      {"count", "N", "only the last N that match"}},
     {"audit show --target db-01 --since 7d", "audit show --phase failed,unknown --json"}, run_audit_show},
    {"audit follow", Section::review, {"[FILE]"}, "Print each new record, or give it to a program",
     {kPhases,
      {"cursor", "FILE", "keep the place in this file, and go on from there after a restart"},
      {"exec", "FILE", "give each record to this program on stdin, again and again until it exits 0"}},
     {"audit follow", "audit follow --phase requested --cursor cursor --exec ./notify"}, run_audit_follow},
    {"audit verify", Section::review, {"[FILE]"}, "Check the audit log's chain; exit 1 at the first bad line",
     {{"head", "HASH", "also require a record with this hash, as kept in the journal"}},
     {"audit verify"}, run_audit_verify},
    {"config check", Section::review, {""}, "Check every file before a restart; exit 2 on an error", {kRules},
     {"config check", "config check --config new/targets.yaml --policy new/policy.yaml --mode system"},
     run_config_check},
    {"policy check", Section::review, {"[FILE]"}, "Check policy.yaml and run its tests; exit 1 on a warning", {kRules},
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
    {"policy diff", Section::review, {"OLD NEW"}, "Show who gains or loses what; exit 1 if anyone gains",
     {kRules}, {"policy diff /etc/rackhands new"}, run_policy_diff},
    {"apply", Section::review, {"DIR"}, "As root: check, compare and install DIR's files, and restart",
     {{"dry-run", "", "check and compare, and change nothing"}}, {"apply new --dry-run", "apply new"}, run_apply},

    {"import", Section::other, {"csv|netbox|ansible FILE"}, "Print a targets.yaml for the machines of an inventory",
     {{"address-var", "VAR", "the Ansible variable with the BMC's address (default bmc_address)"}},
     {"import csv rack7.csv --user monitor", "import ansible inventory.json --address-var ilo_host"}, run_import},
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
  for (const std::string& form : forms)
    lines.emplace_back(text::trim(fmt::format("rackhands {} {}", name, form)));
  return lines;
}

const std::vector<Command>& commands() {
  static const std::vector<Command> table = [] {
    std::vector<Command> all;
    for (const readings::Read& read : readings::all_reads()) {
      if (!read.summary.empty()) all.push_back(command_for(read));
    }
    for (const WriteClass write_class : values_of<WriteClass>()) all.push_back(command_for(write_class));
    std::ranges::move(other_commands(), std::back_inserter(all));
    return all;
  }();
  return table;
}

const std::vector<Flag>& global_flags() {
  static const std::vector<Flag> table = [] {
    std::vector<Flag> flags{{"json", "", "print JSON"},
                            {"format", "table|json|csv|prometheus|nagios", "print a read in this form"},
                            {"via", "redfish|ipmi", "use only this protocol"},
                            {"parallel", "N", "read this many BMCs at once"},
                            {"verbose", "", "show problems' ids, trace each request, and fold no warnings"}};
    flags.insert(flags.end(), launch::kFlags.begin(), launch::kFlags.end());
    flags.insert(flags.end(), {{"help", "", "show this help"}, {"version", "", "show the version"}});
    return flags;
  }();
  return table;
}

std::string flag_for(const readings::Filter& filter) {
  return text::replace_all(filter.name, "_", "-");
}

std::string_view short_name(const Flag& flag) {
  if (flag.name == "count") return "-n";
  if (flag.name == "output") return "-o";
  if (flag.name == "verbose") return "-v";
  return flag.name == "help" ? "-h" : "";
}

}  // namespace rh::cli
