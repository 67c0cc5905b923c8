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

// How things stood just before a write. What could not be read is empty, and then proves nothing.
struct Baseline {
  std::optional<Observation> state;
  readings::Firmware firmware;
};

using OnProgress = std::function<void(const std::string& words)>;

// The reader's view of one step of a plan. A deadline that is over or aborted leaves the outcome as it was.
class Watch {
 public:
  Watch(const wire::DaemonClient& reader, const plan::Operation& whole, const PlanView& plan,
        std::size_t step, Until until = Until::effect);

  // Reads back: a rejected write that asked for what already holds is `observed`, as is a boot override or a
  // slot that reads as asked. One that was accepted, and goes on reading otherwise, has `failed`. An unknown
  // outcome stays so, and gets the state.
  [[nodiscard]] Settled settle(const plan::Receipt& receipt, Deadline deadline) const;

  [[nodiscard]] bool is_undone(Deadline deadline) const;  // it reads otherwise than this step left it

  // For wait(). Take it right before Gate::confirm. It fails only if a boot is to be followed and cannot be.
  [[nodiscard]] Result<Baseline> baseline(Deadline deadline) const;
  [[nodiscard]] Duration longest_wait() const;  // unless the caller says otherwise
  // Follows a write that was accepted, or whose answer was lost, until there is evidence of its effect.
  [[nodiscard]] Settled wait(const plan::Receipt& receipt, const Baseline& baseline, Deadline deadline,
                             const OnProgress& on_progress = {}) const;

 private:
  [[nodiscard]] Result<Observation> observe(Deadline deadline) const;
  [[nodiscard]] Observation await_effect(Observation seen, Deadline deadline) const;
  [[nodiscard]] readings::Firmware firmware(Deadline deadline) const;
  [[nodiscard]] Settled wait_for_state(Settled settled, const plan::Receipt& receipt,
                                       const Baseline& baseline, Deadline deadline,
                                       const OnProgress& on_progress) const;
  [[nodiscard]] Settled wait_for_update(Settled settled, const plan::Receipt& receipt,
                                        const Baseline& baseline, Deadline deadline,
                                        const OnProgress& on_progress) const;

  const wire::DaemonClient& reader_;
  plan::Operation operation_;
  Until until_;
  plan::Proof proof_;
  Protocol via_;
  std::string path_;
  Duration wait_timeout_;
  bool may_leave_no_evidence_;
};

// Follows a task, by id or path: `observed` when it completed, else `staged`, `failed`, `unknown` when the
// BMC lost it, or `accepted` when it was still running at the deadline.
Settled follow_task(const wire::DaemonClient& reader, const std::string& target, const std::string& id,
                    Deadline deadline, const OnProgress& on_progress = {});

}  // namespace rh::client

template <>
inline constexpr std::string_view rh::json::key<& rh::client::StepEnding::write_class> = "class";
