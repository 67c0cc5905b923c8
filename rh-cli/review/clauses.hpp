// A policy taken apart for a comparison. Each rule gives one clause for each thing that it does.
#pragma once

#include "rh-cli/review/forms.hpp"
#include "rh-cli/review/inquiry.hpp"

namespace rh::cli {

enum class Effect { permit, deny, approval, limit, reason, budget };

// Gives the users, groups and machines of both policies their bits. Names are compared as text, as the files
// may be reviewed far from their bastion.
class Vocabulary {
 public:
  void learn(const policy::Policy& policy, const targets::Fleet& fleet);

  [[nodiscard]] Bits bits_of(const std::vector<policy::Principal>& principals) const;  // with none, everyone
  [[nodiscard]] Bits bound_by(const policy::Rule& rule) const;  // all but root, if a name did not resolve
  [[nodiscard]] Bits bits_of(const policy::Targets& machines) const;
  [[nodiscard]] Bits nobody() const { return Bits(principals_.size()); }
  [[nodiscard]] std::vector<policy::Principal> principals_in(const Bits& bits) const;

 private:
  void learn(const std::vector<policy::Principal>& principals);

  std::vector<policy::Principal> principals_;
  std::map<std::string, std::size_t> principal_bits_, machine_bits_;
};

struct Clause {
  Effect effect;
  const policy::Rule* rule;
  const policy::Grant* grant = nullptr;  // the same rule, where it is one of these
  const policy::Budget* budget = nullptr;
  Bits who;
  Bits forms;
  Bits members;               // of a budget
  std::size_t most_down = 0;  // of a budget

  [[nodiscard]] std::string text() const;  // "at most 3 per 1h (grant 'lab')"
};

// A grant that has ended by `time` gives no permit.
std::vector<Clause> clauses_of(const policy::Policy& policy, const targets::Fleet& fleet,
                               const Vocabulary& words, const Forms& forms, Time time);

// A limit is counted under its grant's name, so under a new name its count starts at 0.
enum class Renaming { resets_a_limit, changes_nothing };
// Whether a write that both bear on gets from `one` all that it gets from `other`: as long a permit, or at
// least as strict a condition.
bool includes(const Clause& one, const Clause& other, Renaming renaming);

}  // namespace rh::cli
