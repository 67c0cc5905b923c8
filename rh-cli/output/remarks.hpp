#pragma once

#include <vector>

#include "common/client/reads.hpp"

namespace rh::cli {

// WARN and NOTE lines, each once. Unless `unfolded`, many that differ only in their target and numbers come
// down to the first few and a count.
void say_remarks(const std::vector<client::Remark>& remarks, bool unfolded);

}  // namespace rh::cli
