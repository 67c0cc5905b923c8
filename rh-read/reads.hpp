// The table of reads: for each, its options, its call to a driver, and what is the same for both protocols.
#pragma once

#include "rh-read/driver.hpp"

namespace rh::reader {

// Gives an entry's `data`.
using Read = std::function<json::Value(Driver&, const Call&, const targets::Target&)>;

// Fails on an unknown read or a bad option.
Read read_named(std::string_view what, const json::Value& options);

}  // namespace rh::reader
