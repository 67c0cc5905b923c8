// What is the same for both protocols: the filters, `ignore:`, and the warning of an account.
#pragma once

#include "rh-read/driver.hpp"

namespace rh::reader {

struct Read {
  std::string key;  // the same for reads that can share one fetch
  // Gives an entry's `data`.
  std::function<json::Value(Driver&, const Call&, const targets::Target&)> fetch;
  std::function<json::Value(json::Value)> narrow = std::identity();  // to what this caller asked for
};

// Fails on an unknown read or a bad option.
Read read_named(std::string_view what, const json::Value& options);
std::optional<Error> account_warning(const readings::Account& account, const targets::Target& target);

}  // namespace rh::reader
