#include "common/client/settle.hpp"

#include <algorithm>

#include "common/writes/pace.hpp"

namespace rh::client {
namespace {

using namespace std::chrono_literals;
using plan::Delivery;
using plan::Proof;
using readings::TaskPhase;
using writes::Pace;

constexpr Duration kLongestTaskPause = 5s;
constexpr Duration kTaskMayBeMissing = 20s;
constexpr Duration kMayLag = 10s;  // for a BMC to show an override or an image that it has accepted
constexpr Duration kWaitWithoutEvidence = 2min;
constexpr Duration kReaderMayBeGone = 5s;
constexpr std::size_t kLongestTaskText = 600;

// A reader that is restarted is waited for, but not one that stays away.
class ReaderWatch {
 public:
  bool is_back_in_time(const auto& answer) {
    if (answer || answer.error().kind != ErrorKind::daemon) return gone_.reset(), true;
    if (!gone_) gone_.emplace(kReaderMayBeGone);
    return !gone_->over();
  }
  // Of a wait that has ended with no evidence.
  [[nodiscard]] Settled conclude(Settled settled) const {
    if (!gone_) return settled;
    settled.outcome = Outcome::unknown;
    settled.reader_lost = true;
    settled.message += ", as rh-read has stopped";
    return settled;
  }

 private:
  std::optional<Deadline> gone_;
};

// Asking again would not help. A BMC that is starting may reject a good password for a while, and it is the
// reader that decides when to offer it again.
bool is_final(ErrorKind kind, bool bmc_may_restart) {
  return (kind == ErrorKind::auth && !bmc_may_restart) || kind == ErrorKind::forbidden ||
         kind == ErrorKind::certificate || kind == ErrorKind::config || kind == ErrorKind::usage ||
         kind == ErrorKind::unknown_target || kind == ErrorKind::unsupported;
}

// A control account that does not work must show, even on a write that had nothing to do.
bool was_not_authorised(const plan::Receipt& receipt) {
  constexpr int kIpmiInsufficientPrivilege = 0xD4;
  return receipt.status == 401 || receipt.status == 403 || receipt.status == kIpmiInsufficientPrivilege;
}

std::optional<std::string_view> no_op_words(Proof proof) {
  if (proof == Proof::state_on) return "already on";
  if (proof == Proof::state_off) return "already off";
  if (proof == Proof::empty_slot) return "already empty";
  return std::nullopt;
}

Settled from_receipt(const plan::Receipt& receipt, Proof proof) {
  constexpr std::array kOutcomes{Outcome::unknown, Outcome::refused, Outcome::accepted, Outcome::rejected};
  Settled settled{{kOutcomes.at(static_cast<std::size_t>(receipt.delivery)), receipt.message}};
  // A task's last segment is its id; a monitor has none, so its path serves.
  const std::size_t tasks = receipt.task_uri.rfind("/Tasks/");
  const std::string id = tasks == std::string::npos ? "" : receipt.task_uri.substr(tasks + 7);
  const bool has_query = receipt.task_uri.find('?') != std::string::npos;
  settled.task_id =
      id.empty() || has_query || id.find('/') < id.size() - 1 ? receipt.task_uri : id.substr(0, id.find('/'));
  if (proof == Proof::task && settled.outcome == Outcome::accepted && receipt.task_uri.empty())
    settled.message += ", but the BMC named no task, so it cannot be tracked";
  return settled;
}

Result<readings::Task> read_task(const wire::DaemonClient& reader, const std::string& target,
                                 const std::string& id, Deadline deadline) {
  const auto found = read_one<readings::OneTask>(reader, target, {id}, std::nullopt, deadline);
  return found ? Result(found->task) : found.error();
}

std::string describe_task(const readings::Task& task) {
  std::string words = "the task is " + task.state.value_or("in an unknown state");
  if (task.percent) words += fmt::format(", {:.0f}%", *task.percent);
  // The last message of a failed task is often a stock one, and the cause stands before it.
  readings::Words latest(task.messages.rbegin(), task.messages.rend());
  if (task.phase != TaskPhase::failed && !latest.empty()) latest.resize(1);
  if (!latest.empty()) words += ": " + text::join(latest, " ");
  return text::printable(words, kLongestTaskText);
}

std::string describe_stage(const Observation& seen) {
  const auto stage = seen.power_state == "On" ? stage_of(seen.boot_progress) : std::nullopt;
  return stage ? fmt::format(", and the boot stage reads {}", name_of(*stage)) : "";
}

Settled concluded(Settled settled, Outcome outcome, std::string message) {
  settled.outcome = outcome;
  settled.message = std::move(message);
  return settled;
}

}  // namespace

Watch::Watch(const wire::DaemonClient& reader, const plan::Operation& whole, const PlanView& plan,
             std::size_t step)
    : reader_(reader),
      operation_(whole.steps().at(step)),
      proof_(spec_of(operation_.action).proof),
      via_(plan.steps.at(step).via == calls::Via::redfish ? Protocol::redfish : Protocol::ipmi),
      path_(plan.steps.at(step).path),
      wait_timeout_(plan.wait_timeout_ms),
      may_leave_no_evidence_(plan.may_leave_no_evidence) {
  operation_.target = plan.target;
  start_trails();
}

void Watch::start_trails() {
  const std::optional<Observation> baseline = before_ ? std::optional(*before_) : std::nullopt;
  for (const Until until : values_of<Until>())
    trails_.insert_or_assign(until, Trail{Evidence(operation_, baseline, until)});
}

Duration Watch::longest_wait() const {
  return may_leave_no_evidence_ ? std::min(wait_timeout_, kWaitWithoutEvidence) : wait_timeout_;
}

Result<Observation> Watch::observe(Deadline deadline) {
  const ReaderRequest request{.call = calls::ReaderCall::observe,
                              .via = via_,
                              .target = operation_.target,
                              .action = operation_.action,
                              .path = path_};
  Result<Observation> seen = ask<Observation>(reader_, request, deadline);
  for (auto& [until, trail] : trails_) {
    if (!trail.proof && (seen || !deadline.over())) trail.proof = trail.evidence.take(seen);
  }
  return seen;
}

// The last observation: the first that does not contradict the write, if one comes in time.
Observation Watch::await_effect(Observation seen, Deadline deadline) {
  const Deadline lag = deadline.at_most(std::min(kMayLag, wait_timeout_));
  for (Pace pace; contradicts(operation_, seen) && pace.pause(lag);) {
    if (Result<Observation> next = observe(deadline)) seen = std::move(*next);
  }
  return seen;
}

readings::Firmware Watch::firmware(Deadline deadline) const {
  const auto found = read_one<readings::Firmware>(reader_, operation_.target, {}, via_, deadline);
  return found ? *found : readings::Firmware{};
}

Settled Watch::settle(const plan::Receipt& receipt, Deadline deadline) {
  const writes::Offer offer = writes::offer_of(class_of(operation_.action).value());
  Settled settled = from_receipt(receipt, proof_);
  const bool has_state = proof_ != Proof::bmc_restart && proof_ != Proof::task;
  if (receipt.delivery == Delivery::not_sent || !has_state || deadline.over()) return settled;
  // A BMC that names a task has said that it is not done yet.
  const bool should_show = receipt.delivery == Delivery::accepted && receipt.task_uri.empty();
  auto seen = observe(deadline);
  if (seen && should_show) seen = await_effect(*seen, deadline);
  if (!seen) {
    if (!deadline.aborted()) settled.state = "the state could not be read: " + seen.error().message();
    return settled;
  }
  settled.state = offer.describe(*seen);
  if (should_show && contradicts(operation_, *seen))
    return concluded(settled, Outcome::failed, receipt.message + ", but it does not read back as asked");
  if (!is_goal(operation_, *seen)) return settled;
  const auto no_op = no_op_words(proof_);
  if (receipt.delivery == Delivery::rejected && no_op && !was_not_authorised(receipt))
    return concluded(settled, Outcome::observed, std::string(*no_op));
  if (receipt.delivery == Delivery::accepted && !offer.takes_time) settled.outcome = Outcome::observed;
  return settled;
}

bool Watch::is_undone(Deadline deadline) {
  const auto seen = observe(deadline);
  return seen && contradicts(operation_, *seen);
}

void Watch::begin(Deadline deadline) {
  if (proof_ == Proof::task) {
    firmware_before_ = firmware(deadline);
  } else {
    before_ = observe(deadline);
  }
  start_trails();
}

bool Watch::can_tell(Until until) const {
  return before_ || (until == Until::effect && proof_ != Proof::new_boot && proof_ != Proof::bmc_restart);
}

Status Watch::can_follow(Until until) const {
  if (until == Until::effect) return kOk;
  if (!before_) return before_.error().within("the boot stage could not be read");
  if (before_->has_boot_progress) return kOk;
  return error(ErrorKind::unsupported, "{} shows no boot stage over {}, so its boot cannot be followed",
               operation_.target, via_ == Protocol::ipmi ? "IPMI" : "Redfish")
      .advise(Remedy::by_caller, "wait only for the write's own effect");
}

Settled Watch::wait(const plan::Receipt& receipt, Until until, Deadline deadline,
                    const OnProgress& on_progress) {
  if (receipt.delivery == Delivery::not_sent || receipt.delivery == Delivery::rejected) {
    Settled settled = settle(receipt, deadline);
    // A host that is on already may still be booting.
    if (settled.outcome != Outcome::observed || until != Until::booted) return settled;
    settled.outcome = Outcome::accepted;
    return wait_for_state(std::move(settled), receipt, until, deadline, on_progress);
  }
  Settled settled = from_receipt(receipt, proof_);
  if (proof_ == Proof::none) {
    settled.message += ", but a BMC shows no effect of it";
    return settled;
  }
  return proof_ == Proof::task ? wait_for_update(std::move(settled), receipt, deadline, on_progress)
                               : wait_for_state(std::move(settled), receipt, until, deadline, on_progress);
}

Settled Watch::wait_for_state(Settled settled, const plan::Receipt& receipt, Until until, Deadline deadline,
                              const OnProgress& on_progress) {
  const auto describe = writes::offer_of(class_of(operation_.action).value()).describe;
  const Text& proof = trails_.at(until).proof;
  Pace pace;
  ReaderWatch reader;
  do {
    const auto seen = observe(deadline);
    if (!seen && deadline.over()) break;
    settled.state = seen ? describe(*seen) : seen.error().message();
    if (seen && until == Until::booted) settled.state += describe_stage(*seen);
    if (proof) return concluded(settled, Outcome::observed, *proof);
    if (!reader.is_back_in_time(seen) || (!seen && is_final(seen.error().kind, proof_ == Proof::bmc_restart)))
      break;
    if (seen && !receipt.task_uri.empty()) {
      const auto task = read_task(reader_, operation_.target, receipt.task_uri, deadline);
      if (task && task->phase == TaskPhase::failed)
        return concluded(settled, Outcome::failed, describe_task(*task));
    }
    if (on_progress) on_progress(settled.state);
  } while (pace.pause(deadline));
  settled.message += until == Until::booted ? ", but the host was not seen to finish a new boot"
                                            : ", but its effect was not seen";
  if (may_leave_no_evidence_)
    settled.message +=
        "; this BMC shows no sign of a restart, so the host may well have restarted, and should not be "
        "restarted again for this reason";
  return reader.conclude(std::move(settled));
}

Settled Watch::wait_for_update(Settled settled, const plan::Receipt& receipt, Deadline deadline,
                               const OnProgress& on_progress) const {
  if (receipt.task_uri.empty()) return settled;
  Settled followed = follow_task(reader_, operation_.target, receipt.task_uri, deadline, on_progress);
  followed.task_id = followed.task ? followed.task->id : std::string(settled.task_id);
  const bool completed = followed.outcome == Outcome::observed;
  if (!completed && (followed.outcome != Outcome::unknown || followed.reader_lost)) return followed;
  const auto changes = version_changes(firmware_before_, firmware(deadline));
  if (completed) {
    followed.message += changes.empty() ? ", but no version was seen to change; some change only at a restart"
                                        : ", and " + text::join(changes);
    return followed;
  }
  // A BMC that updates itself restarts, and forgets the task.
  if (!changes.empty())
    return concluded(followed, Outcome::observed, "the BMC lost the task, but " + text::join(changes));
  followed.message += "; no firmware version was seen to change";
  return followed;
}

void expect_a_boot(const plan::Operation& operation) {
  if (!boots_host(operation.steps().back().action)) {
    fail(error(ErrorKind::usage, "waiting until booted needs a write that boots the host")
             .advise(Remedy::by_caller, "that is one of {}, alone or after a boot override",
                     text::join(writes::then_choices())));
  }
  if (operation.action == plan::Action::bios) {
    fail(error(ErrorKind::usage, "a host in its set-up screen does not finish booting")
             .advise(Remedy::by_caller, "wait only for the write's own effect"));
  }
}

Settled follow_task(const wire::DaemonClient& reader, const std::string& target, const std::string& id,
                    Deadline deadline, const OnProgress& on_progress) {
  Settled settled{{.outcome = Outcome::accepted, .message = "the task was not seen to end", .task_id = id}};
  // Short waits leave time to compare versions once the task is given up.
  const Duration grace = std::min(kTaskMayBeMissing, deadline.remaining() / 2);
  std::optional<Deadline> missing;
  Pace pace(kLongestTaskPause);
  ReaderWatch reader_watch;
  do {
    const auto task = read_task(reader, target, id, deadline);
    if (!task && deadline.over()) break;
    if (task) settled.task = *task;
    settled.state = task ? describe_task(*task) : task.error().message();
    const auto phase = task ? std::optional(task->phase) : std::nullopt;
    if (phase == TaskPhase::completed) return concluded(settled, Outcome::observed, "the task completed");
    if (phase == TaskPhase::failed) return concluded(settled, Outcome::failed, "the task failed");
    if (phase == TaskPhase::staged)
      return concluded(settled, Outcome::staged, "staged until a restart, which is left to you");
    if (!reader_watch.is_back_in_time(task) ||
        (!task && is_final(task.error().kind, settled.task.has_value())))
      break;
    if (phase != TaskPhase::unknown && (task || task.error().kind != ErrorKind::not_found)) {
      missing.reset();
    } else if (!missing) {
      missing.emplace(grace);
    } else if (missing->over()) {
      return concluded(settled, Outcome::unknown, "the BMC does not say what became of the task");
    }
    if (on_progress) on_progress(settled.state);
  } while (pace.pause(deadline));
  return reader_watch.conclude(std::move(settled));
}

}  // namespace rh::client
