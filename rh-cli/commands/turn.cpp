#include "rh-cli/commands/turn.hpp"

#include "rh-cli/commands/gate_call.hpp"
#include "rh-cli/shell/console.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

// Each try reads every member of the budget, and leaves a record.
constexpr std::chrono::seconds kFirstPauseForTurn{1};
constexpr std::chrono::seconds kLongestPauseForTurn{15};
// Even with a time to try again, another member may come back before it.
constexpr std::chrono::seconds kLongestPauseForTime{60};

}  // namespace

Turn::Turn(const Call& call, const client::Gate& gate, std::string target)
    : gate_(gate),
      target_(std::move(target)),
      wanted_(call.options.has("wait-turn")),
      longest_(call.duration("wait-timeout")),
      pace_(kLongestPauseForTurn, kFirstPauseForTurn) {}

Result<Duration> Turn::longest_wait() const {
  if (longest_) return *longest_;
  const auto milliseconds =
      gate_.ask<std::int64_t>({.call = calls::GateCall::wait_timeout, .id = target_}, gate_wait());
  if (!milliseconds) return milliseconds.error();
  return Duration(*milliseconds);
}

std::optional<Error> Turn::wait_out(const Error& refusal) {
  if (!wanted_ || refusal.kind != ErrorKind::budget) return refusal;
  if (!deadline_) {
    const Result<Duration> longest = longest_wait();
    if (!longest) return longest.error();
    longest_ = *longest;
    deadline_ = until_interrupted(*longest);
  }
  if (deadline_->remaining() == Duration::zero())
    return refusal.within("its turn has not come within " + format_duration(longest_.value()));
  if (std::exchange(announced_, refusal.cause) != refusal.cause) say(Label::wait, refusal.cause);
  const Progress progress(target_ + ": waiting for its turn");
  const auto until_free = refusal.retry_at.value_or(Time{}) - std::chrono::system_clock::now();
  if (until_free.count() > 0) {
    std::ignore =
        deadline_->sleep(std::min<Duration>(std::chrono::ceil<Duration>(until_free), kLongestPauseForTime));
  } else {
    pace_.pause(*deadline_);
  }
  if (interrupted()) return Error{ErrorKind::cancelled, "interrupted while waiting for its turn"};
  return std::nullopt;
}

}  // namespace rh::cli
