// Checks the configuration and the daemons here, each target in the reader, and its control account through
// the gate.
#include <algorithm>
#include <map>

#include "common/client/gate.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/remarks.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/review/files.hpp"
#include "rh-cli/shell/interrupt.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

using calls::Check;
using calls::CheckStatus;
using calls::DoctorStep;

std::string_view usual_fix(Check check) {
  if (check == Check::configuration) return "correct that; `rackhands config check` lists every mistake";
  if (check == Check::daemons) return "check that all programs come from one build, and start them again";
  if (check == Check::control) return "correct that, and run this again";
  return "run this again with -v to see each request, and look at the BMC's own pages";
}

Cell cell_of(CheckStatus status) {
  constexpr std::array kColours{Colour::green, Colour::dim, Colour::yellow, Colour::yellow, Colour::red};
  constexpr auto kWords = name_list("OK", "skipped", "Unknown", "Warning", "FAILED");
  const auto index = static_cast<std::size_t>(status);
  return {std::string(kWords.at(index)), kColours.at(index)};
}

class Doctor {
 public:
  explicit Doctor(Call& call)
      : call_(call), control_(call.options.has("control")), only_(call.choice<Protocol>("via")) {}

  Exit run() {
    const Result<client::Reading> reading = attempt([&] { return begin(); });
    if (reading) {
      for (const client::Entry& entry : reading->entries) take(entry);
    } else {
      stop(reading.error());
    }
    call_.json() ? print_object() : print_table();
    if (reading) say_notices(*reading);
    return interrupted() ? Exit::interrupted : exit_;
  }

 private:
  client::Reading begin() {
    const launch::Setup& setup = call_.setup();
    daemons_ = &call_.daemons(control_ ? launch::Need::writes : launch::Need::reads_and_gate);
    const client::Reading listed =
        client::list_targets(daemons_->gate(), call_.words, setup.allow, until_interrupted(kDaemonWait));
    if (listed.cut_short) fail(*listed.cut_short);
    if (listed.entries.empty())
      fail(error(ErrorKind::config, "{} lists no target", setup.config_path)
               .advise("add one under `targets:`"));
    if (control_) expect_one_name(listed);
    check_files_in_force();
    client::Reading reading = fetch(call_, calls::kDoctor);
    const bool local = setup.mode == Mode::local;
    if (steps_.empty())
      add({.check = Check::configuration,
           .detail = local ? setup.config_path + " loads" : "the daemons have loaded it"});
    add({.check = Check::daemons,
         .detail = fmt::format("rh-read and rh-gate answer, in {} mode", name_of(setup.mode))});
    return reading;
  }

  void check_files_in_force() {
    std::set<std::string> reported;
    for (const wire::DaemonClient* daemon : {&daemons_->gate(), &daemons_->reader()}) {
      const calls::FilesInForce files = files_in_force(*daemon, until_interrupted(kDaemonWait)).or_throw();
      if (files.policy_error)
        add({.check = Check::configuration, .status = CheckStatus::failed}, *files.policy_error);
      for (const std::optional<calls::FileInForce>& file : {files.targets, files.policy, files.pins}) {
        if (!file || call_.setup().mode == Mode::local) continue;
        const Result<bool> same = is_in_force(file->path, *file);
        if ((same && *same) || !reported.insert(file->path).second) continue;
        add({.check = Check::configuration, .status = same ? CheckStatus::warning : CheckStatus::unknown},
            same ? error(ErrorKind::config, "{} has changed since the daemons read it, and is not in force",
                         file->path)
                       .advise("run `rackhands config check`, and restart rackhands")
                 : same.error().within(file->path + " may have changed since the daemons read it"));
      }
    }
  }

  void expect_one_name(const client::Reading& listed) const {
    if (call_.words.empty() && call_.setup().one_off) return;
    const client::Entry& first = listed.entries.front();
    if (call_.words.size() != 1 || !(first.error || text::iequals(first.target, text::trim(call_.words[0]))))
      call_.reject("--control takes the name of one machine");
  }

  void stop(const Error& cause, const Text& target = std::nullopt) {
    if (cause.kind == ErrorKind::usage) fail(cause);
    const bool in_files = cause.kind == ErrorKind::config || cause.kind == ErrorKind::unknown_target;
    const CheckStatus status =
        cause.kind == ErrorKind::cancelled ? CheckStatus::unknown : CheckStatus::failed;
    add({target, in_files ? Check::configuration : Check::daemons, std::nullopt, status}, cause);
    exit_ = Exit::error;
  }

  void add(DoctorStep step, const Error& problem) {
    step.detail = problem.cause;
    if (!problem.advice.empty()) step.fix = problem.advice;
    add(std::move(step));
  }

  void add(DoctorStep step) {
    const std::string target = step.target.value_or("");
    if (step.detail.starts_with(target + ": ")) step.detail.erase(0, target.size() + 2);
    if (step.fix) step.fix = text::replace_all(*step.fix, " NAME ", " " + target + " ");
    if (step.status == CheckStatus::failed) {
      if (!step.fix) step.fix = usual_fix(step.check);
      exit_ = std::max(exit_, Exit::not_ok);
    }
    steps_.push_back(std::move(step));
  }

  void take(const client::Entry& entry) {
    if (entry.error) return stop(*entry.error, entry.target);
    const auto report = json::decode<calls::DoctorReport>(entry.data);
    for (const DoctorStep& step : report.checks) add(step);
    std::vector<std::optional<Protocol>> protocols;
    std::ranges::copy_if(report.writes_over, std::back_inserter(protocols),
                         [&](Protocol via) { return !only_ || via == only_; });
    if (control_) return check_control(entry.target, protocols);
    if (!protocols.empty() && logged_in(entry.target, std::nullopt)) {
      add({entry.target, Check::control, std::nullopt, CheckStatus::skipped,
           fmt::format("`rackhands doctor {} --control` tries the account that writes", entry.target)});
    }
  }

  // Of the target whose steps were added last.
  [[nodiscard]] bool logged_in(const std::string& target, std::optional<Protocol> via) const {
    for (auto step = steps_.rbegin(); step != steps_.rend() && step->target == target; ++step) {
      if (step->check == Check::login && step->status == CheckStatus::ok && (!via || step->via == via))
        return true;
    }
    return false;
  }

  void check_control(const std::string& target, std::vector<std::optional<Protocol>> protocols) {
    if (protocols.empty()) protocols.push_back(only_);  // the gate says why it takes no writes
    bool failed = false;
    for (const std::optional<Protocol> via : protocols) {
      if (failed || !logged_in(target, via)) {
        add({target, Check::control, via, CheckStatus::skipped, "not tried, because of the failure above"});
        continue;
      }
      const Status tried = attempt([&] { log_in_to_write(target, via); });
      failed = !tried;
      failed ? add({target, Check::control, via, CheckStatus::failed}, tried.error())
             : add({target, Check::control, via, CheckStatus::ok,
                    "the account that writes logged in, and changed nothing"});
      if (failed && tried.error().kind == ErrorKind::refused) exit_ = Exit::refused;
    }
  }

  void log_in_to_write(const std::string& target, std::optional<Protocol> via) const {
    const Progress progress("trying the control account");
    const client::Gate gate(daemons_->gate(), client::FrontEnd::cli, call_.setup().allow);
    const plan::Operation operation{.target = target, .action = plan::Action::check_login, .via = via};
    const Deadline deadline = until_interrupted(client::kGateWait);
    const client::PlanView plan = gate.ask({.call = calls::GateCall::plan,
                                            .operation = operation,
                                            .reason = "rackhands doctor --control"},
                                           deadline)
                                      .or_throw();
    const plan::Receipt receipt =
        gate.confirm(operation, plan.confirm_token, plan, deadline).or_throw().result.value();
    if (receipt.delivery == plan::Delivery::accepted) return;
    Error problem = receipt.problem.value_or(Error{.cause = receipt.message});
    if (problem.advice.empty()) {
      problem.advice = receipt.delivery == plan::Delivery::unknown
                           ? "run this again"
                           : "correct the user name or password under `control:`, or the account on the BMC, "
                             "and restart any running rackhands";
    }
    fail(problem.as(ErrorKind::auth).within("the account that writes could not log in"));
  }

  void print_object() const {
    print_json(json::printable(json::Object{{"ok", exit_ == Exit::done}, {"checks", json::encode(steps_)}}));
  }

  // Of several targets, each shows what needs a look, or else one row.
  void print_table() const {
    std::map<Text, CheckStatus> worst;
    for (const DoctorStep& step : steps_) worst[step.target] = std::max(worst[step.target], step.status);
    const bool folds = worst.size() > 2 && !call_.verbose();
    Table table({"TARGET", "CHECK", "RESULT", "DETAIL"});
    Text previous;
    for (const DoctorStep& step : steps_) {
      const bool first = std::exchange(previous, step.target) != step.target;
      if (folds && step.target && step.status <= CheckStatus::skipped) {
        if (first && worst[step.target] <= CheckStatus::skipped)
          table.add({{*step.target}, {"all"}, cell_of(CheckStatus::ok)});
        continue;
      }
      std::string check(name_of(step.check));
      if (step.via && name_of(*step.via) != check) check = fmt::format("{} {}", name_of(*step.via), check);
      table.add({{step.target.value_or("-")}, {check}, cell_of(step.status), {step.detail}});
      if (step.fix) table.add({{}, {}, {"fix", Colour::bold}, {*step.fix}});
    }
    table.print();
  }

  // The warnings stand among the checks.
  void say_notices(const client::Reading& reading) const {
    std::vector<client::Remark> notices = reading.remarks;
    std::erase_if(notices, [](const client::Remark& one) { return one.kind != client::RemarkKind::notice; });
    say_remarks(notices, call_.verbose());
  }

  static constexpr Duration kDaemonWait = std::chrono::seconds(30);

  Call& call_;
  bool control_;
  std::optional<Protocol> only_;
  const launch::Daemons* daemons_ = nullptr;
  std::vector<DoctorStep> steps_;
  Exit exit_ = Exit::done;
};

}  // namespace

Exit run_doctor(Call& call) {
  expect_table_or_json(call);
  return Doctor(call).run();
}

}  // namespace rh::cli
