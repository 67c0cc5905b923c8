// From the gate's receipt to an outcome, by reading. Nothing here can send a write.
#pragma once

#include <functional>
#include <string>

#include "common/client/evidence.hpp"
#include "common/client/gate.hpp"
#include "common/client/reads.hpp"

namespace rh::client {

BOOST_DEFINE_ENUM_CLASS(Outcome, planned, refused, accepted, observed, staged, rejected, failed, unknown,
                        skipped)  // only a step, after one that did not hold

struct StepEnding {
  std::optional<WriteClass> write_class;
  std::string action;
  Outcome outcome = Outcome::skipped;
};
RH_FIELDS(StepEnding, write_class, action, outcome)

// What the front ends print of it.
struct Ending {
  Outcome outcome = Outcome::unknown;
  std::string message;          // "accepted (HTTP 204)", "already off"
  Sparse<std::string> state;    // what was last read, as in "power is On"
  Sparse<std::string> task_id;  // what the `task` read takes
  // Of a plan of several steps. The fields above are then those of the step at which it ended.
  Sparse<std::vector<StepEnding>> steps;
  Sparse<std::string> armed;
};
RH_FIELDS(Ending, outcome, message, state, task_id, steps, armed)

struct Settled : Ending {
  std::optional<readings::Task> task;  // as last read
  bool reader_lost = false;            // the wait ended because rh-read had stopped
};

using OnProgress = std::function<void(const std::string& words)>;

// The reader's view of one step of a plan. A deadline that is over or aborted leaves the outcome as it was.
// All that it sees after begin() counts as evidence, so a wait can be made in several pieces.
class Watch {
 public:
  Watch(const wire::DaemonClient& reader, const plan::Operation& whole, const PlanView& plan,
        std::size_t step);

  // Reads back: a rejected write that asked for what already holds is `observed`, as is a boot override or a
  // slot that reads as asked. One that was accepted, and goes on reading otherwise, has `failed`. An unknown
  // outcome stays so, and gets the state.
  [[nodiscard]] Settled settle(const plan::Receipt& receipt, Deadline deadline);

  [[nodiscard]] bool is_undone(Deadline deadline);  // it reads otherwise than this step left it

  // Notes how things stand, right before Gate::confirm. What cannot be read then proves nothing later.
  void begin(Deadline deadline);
  [[nodiscard]] bool can_tell(
      Until until) const;  // false when only what begin() failed to see would prove it
  [[nodiscard]] Status can_follow(Until until) const;  // by what begin() saw
  [[nodiscard]] Duration longest_wait() const;         // unless the caller says otherwise
  // Follows a write that was accepted, or whose answer was lost, until there is evidence of its effect.
  [[nodiscard]] Settled wait(const plan::Receipt& receipt, Until until, Deadline deadline,
                             const OnProgress& on_progress = {});

 private:
  struct Trail {
    Evidence evidence;
    Text proof;
  };

  [[nodiscard]] Result<Observation> observe(Deadline deadline);
  [[nodiscard]] Observation await_effect(Observation seen, Deadline deadline);
  [[nodiscard]] readings::Firmware firmware(Deadline deadline) const;
  [[nodiscard]] Settled wait_for_state(Settled settled, const plan::Receipt& receipt, Until until,
                                       Deadline deadline, const OnProgress& on_progress);
  [[nodiscard]] Settled wait_for_update(Settled settled, const plan::Receipt& receipt, Deadline deadline,
                                        const OnProgress& on_progress) const;
  void start_trails();

  const wire::DaemonClient& reader_;
  plan::Operation operation_;
  plan::Proof proof_;
  Protocol via_;
  std::string path_;
  Duration wait_timeout_;
  bool may_leave_no_evidence_;
  Result<Observation> before_ = Error{ErrorKind::unsupported, "it was not read before the write"};
  readings::Firmware firmware_before_;
  std::map<Until, Trail> trails_;
};

// Fails unless the operation ends in a boot that can finish.
void expect_a_boot(const plan::Operation& operation);

// Follows a task, by id or path: `observed` when it completed, else `staged`, `failed`, `unknown` when the
// BMC lost it, or `accepted` when it was still running at the deadline.
Settled follow_task(const wire::DaemonClient& reader, const std::string& target, const std::string& id,
                    Deadline deadline, const OnProgress& on_progress = {});

}  // namespace rh::client

template <>
inline constexpr std::string_view rh::json::key<& rh::client::StepEnding::write_class> = "class";
