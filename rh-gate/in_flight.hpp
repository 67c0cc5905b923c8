// A write's `dispatched` record stays in a locked file until the end of its plan is logged. So a file with a
// record and no lock belongs to a gate that died.
#pragma once

#include "common/base/file.hpp"
#include "rh-gate/context.hpp"

namespace rh::gate {

class InFlight {
 public:
  // Fails when another write to this target is in flight.
  InFlight(const Context& context, const std::string& target);

  // Records `dispatched`, or fails. It also fails while the outcome of an earlier try is unrecorded.
  // `armed` is empty unless the plan has several steps, and says what a death of the gate would now leave.
  void begin(const audit::Record& dispatched, const std::string& armed);
  // Records the outcome. If it cannot, the next gate records `unknown`.
  Status end(const audit::Record& outcome);
  // Records that a plan of several steps has ended early. If it cannot, the next gate does.
  Status stop(const audit::Record& stopped);

  // Records `unknown` for each write whose gate died, and `stopped` for each plan of several steps.
  static void close_orphans(const Context& context);

 private:
  const Log& log_;
  Fd file_;
  bool outcome_due_ = false;
};

}  // namespace rh::gate
