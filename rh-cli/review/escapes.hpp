// Ways around a strict grant that the policy leaves open: a harsher action, or an image beside its source.
#pragma once

#include "policy/decide.hpp"

namespace rh::cli {

struct Escape {
  policy::Grant strict;
  std::string problem;  // follows "grant 'NAME'"
};

std::vector<Escape> escapes_of(const policy::Policy& policy, const std::vector<policy::Caller>& callers,
                               const std::vector<targets::Target>& targets, Mode mode);

}  // namespace rh::cli
