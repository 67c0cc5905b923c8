// What is the same for both protocols: the filters, `ignore:`, and the warning of an account.
#pragma once

#include "rh-read/driver.hpp"

namespace rh::reader {

// Gives an entry's `data`.
using Read = std::function<json::Value(Driver&, const Call&, const targets::Target&)>;

// Fails on an unknown read or a bad option.
Read read_named(std::string_view what, const json::Value& options);
std::optional<Error> account_warning(const readings::Account& account, const targets::Target& target);

}  // namespace rh::reader
