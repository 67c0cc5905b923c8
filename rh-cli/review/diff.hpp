// Who gains and who loses what, from one pair of targets.yaml and policy.yaml to another.
#pragma once

#include "policy/decide.hpp"
#include "rh-cli/review/forms.hpp"

namespace rh::cli {

struct Configuration {
  targets::Fleet fleet;
  policy::Policy policy;
};

// It holds for a caller who is one of `who`, and also one of `also` if that is not empty. A change to a
// setting has no forms; with no `who` it holds for everyone, and with no targets for all.
struct Change {
  std::vector<std::string> who, also;
  Forms forms;
  policy::Targets targets;
  std::string text;
};

struct Diff {
  std::vector<Change> wider, narrower;
};

// With no mode, what changes in either. The targets are those of the two arguments.
Diff diff(const Configuration& before, const Configuration& after, std::optional<Mode> mode, Time time);

}  // namespace rh::cli
