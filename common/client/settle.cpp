#include "common/client/settle.hpp"

#include <algorithm>

#include "common/client/evidence.hpp"
#include "common/client/reads.hpp"

namespace rh::client {
namespace {

using namespace std::chrono_literals;
using plan::Action;
using plan::Delivery;

constexpr Duration kFirstPause = 200ms;
constexpr Duration kLongestStatePause = 1s;  // a power cycle is off for only a few seconds
constexpr Duration kLongestTaskPause = 5s;
constexpr Duration kTaskMayBeMissing = 20s;
constexpr Duration kMayLag = 10s;  // for a BMC to show an override or an image that it has accepted
constexpr Duration kReaderMayBeGone = 5s;
constexpr std::size_t kLongestTaskText = 600;

// Quick at first, then gentle on the BMC.
class Pace {
 public:
  explicit Pace(Duration longest) : longest_(longest) {}
  bool pause(const Deadline& deadline) {
    return deadline.sleep(std::exchange(next_, std::min(next_ * 3 / 2, longest_)));
  }

 private:
  Duration next_ = kFirstPause;
  Duration longest_;
};

// A reader that is restarted is waited for, but not one that stays away.
class ReaderWatch {
 public:
  bool is_back_in_time(const Result<json::Value>& answer) {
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

// Asking again would not help, and could lock the account.
bool is_final(ErrorKind kind) {
  return kind == ErrorKind::auth || kind == ErrorKind::forbidden || kind == ErrorKind::certificate ||
         kind == ErrorKind::config || kind == ErrorKind::usage || kind == ErrorKind::unknown_target ||
         kind == ErrorKind::unsupported;
}

// A control account that does not work must show, even on a write that had nothing to do.
bool was_not_authorised(const plan::Receipt& receipt) {
  constexpr int kIpmiInsufficientPrivilege = 0xD4;
  return receipt.status == 401 || receipt.status == 403 || receipt.status == kIpmiInsufficientPrivilege;
}

std::optional<std::string_view> no_op_words(Action action) {
  if (action == Action::on) return "already on";
  if (action == Action::off || action == Action::force_off) return "already off";
  if (action == Action::eject) return "already empty";
  return std::nullopt;
}

Settled from_receipt(const plan::Receipt& receipt, Action action) {
  constexpr std::array kOutcomes{Outcome::unknown, Outcome::refused, Outcome::accepted, Outcome::rejected};
  Settled settled{kOutcomes.at(static_cast<std::size_t>(receipt.delivery)), receipt.message};
  // A task's last segment is its id; a monitor has none, so its path serves.
  const std::size_t tasks = receipt.task_uri.rfind("/Tasks/");
  const std::string id = tasks == std::string::npos ? "" : receipt.task_uri.substr(tasks + 7);
  settled.task_id =
      id.empty() || id.find('/') < id.size() - 1 ? receipt.task_uri : id.substr(0, id.find('/'));
  if (action == Action::update && settled.outcome == Outcome::accepted && receipt.task_uri.empty())
    settled.message += ", but the BMC named no task, so it cannot be tracked";
  return settled;
}

Result<json::Value> read_task(const wire::DaemonClient& reader, const std::string& target,
                              const std::string& id, Deadline deadline) {
  const auto data = read_one(reader, {"task", {target}, json::Object{{"id", id}}}, deadline);
  if (!data) return data.error();
  return (*data)["task"];
}

std::string describe_task(const json::Value& task) {
  std::string words = "the task is " + task["state"].text_or("in an unknown state");
  if (const auto percent = task["percent"].number()) words += fmt::format(", {:.0f}%", *percent);
  if (const auto messages = task["messages"].texts(); !messages.empty()) words += ": " + messages.back();
  return text::printable(words, kLongestTaskText);
}

Settled concluded(Settled settled, Outcome outcome, std::string message) {
  settled.outcome = outcome;
  settled.message = std::move(message);
  return settled;
}

}  // namespace

json::Value Settled::to_json() const {
  json::Value value = json::Object{{"outcome", outcome}, {"message", message}};
  if (!state.empty()) value.set("state", state);
  if (!task_id.empty()) value.set("task_id", task_id);
  return value;
}

Watch::Watch(const wire::DaemonClient& reader, plan::Operation operation, const View& plan)
    : reader_(reader),
      operation_(std::move(operation)),
      via_(plan.protocol()),
      path_(plan.path),
      wait_timeout_(plan.wait_timeout) {
  operation_.target = plan.target;
}

Result<json::Value> Watch::observe(Deadline deadline) const {
  const auto seen = reader_.call(json::Object{{"call", "observe"},
                                              {"target", operation_.target},
                                              {"action", operation_.action},
                                              {"via", via_},
                                              {"path", via_ == Protocol::redfish ? path_ : ""}},
                                 deadline);
  if (!seen) return seen.error();
  return json::printable(*seen, wire::kSmallFrameBytes);
}

// The last observation: the first that does not contradict the write, if one comes in time.
Result<json::Value> Watch::await_effect(json::Value seen, Deadline deadline) const {
  const Deadline lag = deadline.at_most(std::min(kMayLag, wait_timeout_));
  for (Pace pace(kLongestStatePause); contradicts(operation_, seen) && pace.pause(lag);) {
    if (Result<json::Value> next = observe(deadline)) seen = std::move(*next);
  }
  return seen;
}

json::Value Watch::firmware(Deadline deadline) const {
  const auto data =
      read_one(reader_, {.what = "firmware", .targets = {operation_.target}, .via = via_}, deadline);
  return data ? *data : json::Value();
}

Settled Watch::settle(const plan::Receipt& receipt, Deadline deadline) const {
  const Action action = operation_.action;
  Settled settled = from_receipt(receipt, action);
  const bool has_state = action != Action::reset && action != Action::update && action != Action::check_login;
  if (receipt.delivery == Delivery::not_sent || !has_state || deadline.over()) return settled;
  // A BMC that names a task has said that it is not done yet.
  const bool should_show = receipt.delivery == Delivery::accepted && receipt.task_uri.empty();
  auto seen = observe(deadline);
  if (seen && should_show) seen = await_effect(*seen, deadline);
  if (!seen) {
    if (!deadline.aborted()) settled.state = "the state could not be read: " + seen.error().message();
    return settled;
  }
  settled.state = describe_state(action, *seen);
  if (should_show && contradicts(operation_, *seen))
    return concluded(settled, Outcome::failed, receipt.message + ", but it does not read back as asked");
  if (!is_goal(operation_, *seen)) return settled;
  const auto no_op = no_op_words(action);
  if (receipt.delivery == Delivery::rejected && no_op && !was_not_authorised(receipt))
    return concluded(settled, Outcome::observed, std::string(*no_op));
  // Power takes its time, so only wait() judges it: an outcome must not hang on a race.
  if (receipt.delivery == Delivery::accepted && plan::class_of(action) != WriteClass::power)
    settled.outcome = Outcome::observed;
  return settled;
}

Baseline Watch::baseline(Deadline deadline) const {
  if (operation_.action == Action::update) return {.firmware = firmware(deadline)};
  const auto seen = observe(deadline);
  return {.state = seen ? *seen : json::Value()};
}

Settled Watch::wait(const plan::Receipt& receipt, const Baseline& baseline, Deadline deadline,
                    const OnProgress& on_progress) const {
  if (receipt.delivery == Delivery::not_sent || receipt.delivery == Delivery::rejected)
    return settle(receipt, deadline);
  Settled settled = from_receipt(receipt, operation_.action);
  if (operation_.action == Action::nmi) {
    settled.message += ", but a BMC shows no effect of an NMI";
    return settled;
  }
  return operation_.action == Action::update
             ? wait_for_update(std::move(settled), receipt, baseline, deadline, on_progress)
             : wait_for_state(std::move(settled), receipt, baseline, deadline, on_progress);
}

Settled Watch::wait_for_state(Settled settled, const plan::Receipt& receipt, const Baseline& baseline,
                              Deadline deadline, const OnProgress& on_progress) const {
  Evidence evidence(operation_, baseline.state);
  Pace pace(kLongestStatePause);
  ReaderWatch reader;
  do {
    const auto seen = observe(deadline);
    if (!seen && deadline.over()) break;
    settled.state = seen ? describe_state(operation_.action, *seen) : seen.error().message();
    if (const auto proof = evidence.take(seen)) return concluded(settled, Outcome::observed, *proof);
    if (!reader.is_back_in_time(seen) || (!seen && is_final(seen.error().kind))) break;
    if (seen && !receipt.task_uri.empty()) {
      const auto task = read_task(reader_, operation_.target, receipt.task_uri, deadline);
      if (task && (*task)["phase"].text() == "failed")
        return concluded(settled, Outcome::failed, describe_task(*task));
    }
    if (on_progress) on_progress(settled.state);
  } while (pace.pause(deadline));
  settled.message += ", but its effect was not seen";
  return reader.conclude(std::move(settled));
}

Settled Watch::wait_for_update(Settled settled, const plan::Receipt& receipt, const Baseline& baseline,
                               Deadline deadline, const OnProgress& on_progress) const {
  if (receipt.task_uri.empty()) return settled;
  Settled followed = follow_task(reader_, operation_.target, receipt.task_uri, deadline, on_progress);
  followed.task_id = followed.task["id"].text_or(settled.task_id);
  if (followed.outcome != Outcome::unknown || followed.reader_lost) return followed;
  // A BMC that updates itself restarts, and forgets the task.
  const auto changes = version_changes(baseline.firmware, firmware(deadline));
  if (!changes.empty())
    return concluded(followed, Outcome::observed, "the BMC lost the task, but " + text::join(changes));
  followed.message += "; no firmware version was seen to change";
  return followed;
}

Settled follow_task(const wire::DaemonClient& reader, const std::string& target, const std::string& id,
                    Deadline deadline, const OnProgress& on_progress) {
  Settled settled{.outcome = Outcome::accepted, .message = "the task was not seen to end", .task_id = id};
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
    const std::string phase = task ? (*task)["phase"].text_or("unknown") : "";
    if (phase == "completed") return concluded(settled, Outcome::observed, "the task completed");
    if (phase == "failed") return concluded(settled, Outcome::failed, "the task failed");
    if (phase == "staged")
      return concluded(settled, Outcome::staged, "staged until a restart, which is left to you");
    if (!reader_watch.is_back_in_time(task) || (!task && is_final(task.error().kind))) break;
    if (phase != "unknown" && (task || task.error().kind != ErrorKind::not_found)) {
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
