// Puts many questions to the gate's own decision function, about a fleet of any size.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <map>

#include "policy/decide.hpp"

namespace rh::cli {

using Bits = boost::dynamic_bitset<>;

// The policy and the fleet must outlive it.
class Inquiry {
 public:
  Inquiry(const policy::Policy& policy, const std::vector<targets::Target>& fleet, Mode mode,
          Time time = now());

  [[nodiscard]] const policy::Policy& policy() const { return policy_; }
  [[nodiscard]] policy::Targets all_targets() const;

  // With all that the caller alone chooses: every --allow class, and a reason.
  [[nodiscard]] policy::Question question(const policy::Caller& caller, const targets::Target& target,
                                          plan::Operation operation) const;
  // The budgets of which the write would take a member down, whomever they bind.
  [[nodiscard]] std::set<const policy::Budget*> budgets_on(const targets::Target& target,
                                                           plan::Action action) const;
  [[nodiscard]] bool is_open(const targets::Target& target, WriteClass write_class) const;

  // Targets of one kind get the same verdicts, so only one of each kind need be asked about.
  [[nodiscard]] const Bits& kind_of(const targets::Target& target) const;
  // The targets by kind, where only the rules count that can permit or bind this caller.
  [[nodiscard]] std::vector<policy::Targets> kinds_for(const policy::Caller& caller,
                                                       const policy::Targets& targets) const;

 private:
  using Members = std::map<const policy::Budget*, const targets::Target*>;  // one is enough for each budget
  [[nodiscard]] Members members_hit(const targets::Target& target, plan::Action action) const;

  const policy::Policy& policy_;
  const std::vector<targets::Target>& fleet_;
  Mode mode_;
  Time time_;
  std::map<std::pair<std::string, Text>, Members> members_at_;  // by BMC and system; no system stands for all
  std::vector<const policy::Rule*> rule_of_bit_;                // the bits after these are the open classes
  std::vector<Bits> kinds_;
};

// The policy without the rules that can neither permit nor bind this caller.
policy::Policy part_for(const policy::Caller& caller, const policy::Policy& policy);

}  // namespace rh::cli
