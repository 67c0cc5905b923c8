// Ways around a strict grant that the policy leaves open: a harsher action, or an image beside its source.
#pragma once

#include "rh-cli/review/inquiry.hpp"

namespace rh::cli {

struct Escape {
  policy::Grant strict;
  std::string problem;  // follows "grant 'NAME'"
};

std::vector<Escape> escapes_of(const Inquiry& inquiry, const std::vector<policy::Caller>& callers);

}  // namespace rh::cli
