// Puts reviewed files in force on a bastion. What is checked, compared and installed is one reading of them.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/client/gate.hpp"
#include "common/pins/known_bmcs.hpp"
#include "common/targets/places.hpp"
#include "common/writes/pace.hpp"
#include "common/yaml/yaml.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/installation.hpp"
#include "rh-cli/commands/policy_diff.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/review/config_check.hpp"
#include "rh-cli/shell/console.hpp"
#include "rh-cli/shell/interrupt.hpp"

namespace rh::cli {
namespace {

constexpr std::chrono::minutes kWaitForPlans{10};
constexpr std::chrono::seconds kWaitForGate{30};

// Two at once could leave the targets of one with the policy of the other.
Fd lock_configuration() {
  Fd lock =
      open_file(folder_of(places::kSystemTargets) + "/.apply.lock", O_RDWR | O_CREAT | O_NOFOLLOW).or_throw();
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    fail(error(ErrorKind::config, "another `rackhands apply` is running").advise("wait for it to end"));
  return lock;
}

class Apply {
 public:
  explicit Apply(const Call& call)
      : call_(call),
        daemon_(wire::Daemon::gate, call.options.get("socket-dir").value_or(places::kSystemSockets)),
        gate_(daemon_, client::FrontEnd::cli, {}) {
    for (const char* path : {places::kSystemTargets, places::kSystemPolicy, places::kSystemPins}) {
      if (path != std::string_view(places::kSystemPins) || file_exists(source_of(path)))
        new_.staged[path] = read_file(source_of(path), yaml::kFileBytes).or_throw();
    }
  }

  Exit run() {
    findings_ = check_files(new_);
    name_sources();
    if (!findings_.errors.empty()) {
      call_.json() ? print_json(findings_.as_json(Mode::system).set("applied", false))
                   : findings_.print(call_, Mode::system);
      say(Label::note, "nothing was changed");
      return Exit::error;
    }
    Accounts accounts;
    const Configuration before = configuration_in_force(accounts);
    const Configuration after{new_.fleet(), new_.policy(accounts)};
    const Diff found = diff(before, after, Mode::system, now());
    warn_of_changed_pins(after.fleet);
    if (!call_.json()) findings_.print(call_, Mode::system), print_diff(call_, found);

    const bool dry_run = call_.options.has("dry-run");
    const std::vector<std::string> open =
        geteuid() == 0 ? await_plans_in_flight(dry_run) : std::vector<std::string>{};
    if (!dry_run) install_and_restart(new_.staged);
    call_.json() ? report_as_json(found, open, dry_run) : report(open, dry_run);
    return Exit::done;
  }

 private:
  [[nodiscard]] std::string source_of(const std::string& path) const {
    return call_.words[0] + path.substr(path.rfind('/'));
  }

  // The files are judged as if they were installed, but a mistake must be mended where they come from.
  void name_sources() {
    for (std::vector<std::string>* list : {&findings_.files, &findings_.errors, &findings_.warnings}) {
      for (std::string& message : *list) {
        for (const auto& [path, bytes] : new_.staged)
          message = text::replace_all(message, path, source_of(path));
      }
    }
  }

  // A file that does not load permits nothing, and must not stand in the way of its repair.
  Configuration configuration_in_force(Accounts& accounts) {
    const ReviewedFiles installed{new_.setup, new_.policy_path, true};
    Result<Configuration> loaded = attempt([&] {
      return Configuration{installed.fleet(), installed.policy(accounts)};
    });
    if (loaded) return std::move(*loaded);
    findings_.warn("the installed files do not load, so all that the new ones permit counts as wider: " +
                   loaded.error().cause);
    return {};
  }

  // `pin --replace` changes the installed file, so the folder's copy can be the older one.
  void warn_of_changed_pins(const targets::Fleet& fleet) {
    const auto installed = attempt([] { return targets::KnownBmcs::load(places::kSystemPins); });
    if (!installed || !new_.staged.contains(places::kSystemPins)) return;
    const auto pins = targets::KnownBmcs::parse(new_.staged.at(places::kSystemPins), places::kSystemPins);
    std::vector<std::string> changed;
    for (const targets::Target& target : fleet.all()) {
      const auto pin = target.redfish ? installed->find(target.redfish->endpoint) : std::nullopt;
      if (pin && pin != pins.find(target.redfish->endpoint)) changed.push_back(target.name);
    }
    if (!changed.empty())
      findings_.warn(fmt::format("{} replaces or drops the pin of {}", source_of(places::kSystemPins),
                                 some_of(changed, kMostNamesInCell)));
  }

  // Returns the plans that are open. A gate that is down has neither sort.
  [[nodiscard]] std::vector<std::string> await_plans_in_flight(bool dry_run) const {
    const Deadline deadline = until_interrupted(kWaitForPlans);
    writes::Pace pace;
    std::set<std::string> announced;
    for (;;) {
      const auto plans =
          gate_.ask<calls::OpenPlans>({.call = calls::GateCall::open_plans}, until_interrupted(kWaitForGate));
      if (interrupted()) fail(ErrorKind::cancelled, "interrupted, and nothing was changed");
      if (!plans) say(Label::warn, "it is not known which plans are open: " + plans.error().cause);
      if (!plans) return {};
      if (dry_run || plans->in_flight.empty()) return plans->open;
      for (const std::string& plan : plans->in_flight) {
        if (announced.insert(plan).second) say(Label::wait, "for the end of " + plan);
      }
      if (!pace.pause(deadline) && !interrupted())
        fail(error(ErrorKind::timeout, "writes are still in flight after {}, so nothing was changed",
                   format_duration(kWaitForPlans))
                 .advise("stop new ones with `rackhands freeze all`, and try again"));
    }
  }

  static void report(const std::vector<std::string>& open, bool dry_run) {
    for (const std::string& plan : open)
      answer(Label::warn, (dry_run ? "would be lost: " : "lost, and must be planned again: ") + plan);
    dry_run ? answer(Label::note, "this was a dry run: nothing was changed")
            : answer(Label::done, "the new files are in force");
  }

  void report_as_json(const Diff& found, const std::vector<std::string>& open, bool dry_run) const {
    const json::Value facts =
        findings_.as_json(Mode::system).set("applied", !dry_run).set("lost_plans", open);
    print("{");
    for (const auto& [key, value] : facts.members()) print(fmt::format("\"{}\": {},\n", key, value.dump()));
    print_diff(call_, found);
    print("}\n");
  }

  const Call& call_;
  wire::DaemonClient daemon_;
  client::Gate gate_;
  ReviewedFiles new_{
      {.mode = Mode::system, .config_path = places::kSystemTargets}, places::kSystemPolicy, true};
  Findings findings_;
};

}  // namespace

Exit run_apply(Call& call) {
  call.expect_words(1, 1);
  expect_table_or_json(call);
  if (call.options.has("config") || call.options.has("policy") || call.words[0].empty())
    call.reject("apply takes a folder, and always installs its files in " +
                folder_of(places::kSystemTargets));
  const bool dry_run = call.options.has("dry-run");
  if (geteuid() != 0 && !dry_run)
    fail(error(ErrorKind::usage, "only root can apply files")
             .advise("use sudo, or look first with --dry-run"));
  if (!file_exists(folder_of(places::kSystemTargets)))
    fail(error(ErrorKind::config, "there is no {}, so this is no bastion", folder_of(places::kSystemTargets))
             .advise("install the package first"));
  const Fd lock = dry_run ? Fd() : lock_configuration();
  Apply apply(call);
  catch_interrupts();
  const Result<Exit> ended = attempt([&] { return apply.run(); });
  if (!ended && call.json())
    print_json(json::printable(
        json::Object{{"ok", false}, {"applied", false}, {"errors", json::Array{ended.error().message()}}}));
  return ended.or_throw();
}

}  // namespace rh::cli
