// All that the life of a plan touches outside itself. The tests put their own in place of the four
// interfaces.
#pragma once

#include "common/audit/record.hpp"
#include "common/calls/prepared.hpp"
#include "common/plan/standing.hpp"

namespace rh::gate {

struct Clock {
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time now() const { return rh::now(); }
  [[nodiscard]] virtual Duration uptime() const { return rh::uptime(); }  // for whatever expires
};

using Standings = std::map<std::string, plan::Standing>;  // by the target's name

struct Reader {
  virtual ~Reader() = default;
  // Each fails when there is no well-formed answer. The answer may still be a lie.
  [[nodiscard]] virtual plan::Prepared prepare(const plan::StepRequest& request, Deadline deadline) const = 0;
  [[nodiscard]] virtual plan::ReadBack read_back(const plan::StepRequest& request,
                                                 Deadline deadline) const = 0;
  // Has an entry for each name, and never fails: what the reader has not called up is down.
  [[nodiscard]] virtual Standings standings(const std::set<std::string>& names, Deadline deadline) const = 0;
  // While the descriptor is open, the reader leaves the target's BMC to the write. No guard depends on it, so
  // it never fails.
  [[nodiscard]] virtual Fd ask_for_way(const std::string& target) const = 0;
};

struct Actor {
  virtual ~Actor() = default;
  [[nodiscard]] virtual plan::Receipt send(const plan::CheckedPlan& plan, const targets::Target& target,
                                           const std::optional<Fingerprint>& pin) const = 0;
};

struct Log {
  virtual ~Log() = default;
  // Gives the record its time. It is on disk when this succeeds.
  virtual Status append(audit::Record record) const = 0;
  [[nodiscard]] virtual std::int64_t size() const = 0;
  // How far a write had come, from `dispatched` on, by the records since the log had this size.
  [[nodiscard]] virtual std::optional<audit::Phase> last_phase(const std::string& plan_id,
                                                               std::int64_t size) const = 0;
};

struct Context {
  const Clock& clock;
  const Reader& reader;
  const Actor& actor;
  const Log& log;
  const targets::Fleet& fleet;
  // Locks, limits, freezes and the machines' last writes. All gates that share a log share it.
  std::string state_dir;
  Mode mode;
  // Readable once the gate is to stop. A local gate has none, as its plan outlives its caller.
  int stop_fd = -1;
};

}  // namespace rh::gate
