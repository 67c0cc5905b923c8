// Each fuzz target defines try_input(). Bad input may be refused with a Failure; any other exception, a
// sanitizer's report or a broken promise is a finding.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <tuple>

#include "common/base/result.hpp"

namespace rh::fuzz {

void try_input(const std::string& input);

inline void promise(bool kept) {
  if (!kept) std::abort();
}

}  // namespace rh::fuzz
