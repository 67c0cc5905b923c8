// The gate's two ways out: asking the reader about a machine, and handing the actor a signed plan.
#pragma once

#include "common/calls/daemon_client.hpp"
#include "common/plansig/plansig.hpp"
#include "rh-gate/context.hpp"

namespace rh::gate {

class ReaderAndActor final : public Reader, public Actor {
 public:
  ReaderAndActor(wire::DaemonClient reader, wire::DaemonClient actor, plansig::Key key)
      : reader_(std::move(reader)), actor_(std::move(actor)), key_(key) {}

  [[nodiscard]] plan::Prepared prepare(const plan::StepRequest& request, Deadline deadline) const override;
  [[nodiscard]] plan::ReadBack read_back(const plan::StepRequest& request, Deadline deadline) const override;
  [[nodiscard]] Standings standings(const std::set<std::string>& names, Deadline deadline) const override;
  [[nodiscard]] Fd ask_for_way(const std::string& target) const override;
  [[nodiscard]] plan::Receipt send(const plan::CheckedPlan& plan, const targets::Target& target,
                                   const std::optional<Fingerprint>& pin) const override;

 private:
  wire::DaemonClient reader_, actor_;
  plansig::Key key_;
};

}  // namespace rh::gate
