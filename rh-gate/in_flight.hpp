// A write's `dispatched` record stays in a locked file until the end of its plan is logged. So a file with a
// record and no lock belongs to a gate that died.
#pragma once

#include "common/base/file.hpp"
#include "rh-gate/context.hpp"

namespace rh::gate {

struct Note {
  std::int64_t log_size = 0;
  audit::Record record;
  std::string armed;      // empty unless the plan has several steps: what a death of the gate would now leave
  bool disrupts = false;  // in this step or a later one

  [[nodiscard]] std::string target() const { return record.op.value().target; }
  [[nodiscard]] std::string text() const;  // for a person
};
RH_FIELDS(Note, log_size, record, armed, disrupts)

class InFlight {
 public:
  // Fails when another write to this target is in flight.
  InFlight(const Context& context, const std::string& target);

  // Records `dispatched`, or fails. It also fails while the outcome of an earlier try is unrecorded.
  void begin(Note note);
  // Records the outcome. If it cannot, the next gate records `unknown`.
  Status end(const audit::Record& outcome);
  // Records that a plan of several steps has ended early. If it cannot, the next gate does.
  Status stop(const audit::Record& stopped);

  // Records `unknown` for each write whose gate died, and `stopped` for each plan of several steps.
  static void close_orphans(const Context& context);
  // The plans of every gate that have sent a step, and not ended. The caller holds the dispatch lock.
  static std::vector<Note> all(const Context& context);

 private:
  const Log& log_;
  Fd file_;
  bool outcome_due_ = false;
};

}  // namespace rh::gate
