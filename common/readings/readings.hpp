// Every read. The build lists the headers of reads/ in all_reads.inc, which includes them and defines
// RH_FOR_EACH_READ(DO) as DO(Boot) DO(Events) and so on.
#pragma once

#include "all_reads.inc"

namespace rh::readings {

const std::vector<Read>& all_reads();  // by their `place`
const Read& read_named(std::string_view name);

}  // namespace rh::readings
