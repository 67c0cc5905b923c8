// One line of the audit log. It is a JSON object that ends in `,"hash":"HEX"}`, where HEX is the SHA-256 of
// all the line's bytes before that comma. They include `seq`, and `prev`, the hash of the record before.
#pragma once

#include <optional>
#include <string>

#include "common/json/fields.hpp"

namespace rh::audit {

inline constexpr std::size_t kLongestLine = 512 * 1024;

// A place in the chain. The default is the place before the first record.
struct Link {
  std::int64_t seq = 0;
  std::string hash = std::string(64, '0');
};
RH_FIELDS(Link, seq, hash)

// What ties a record to the one before it.
struct Tie {
  Sparse<std::string> torn;  // the digest of a torn line that the gate found before this one
  Sparse<bool> opens_file;
  std::int64_t seq = 0;
  std::string prev;
};
RH_FIELDS(Tie, torn, opens_file, seq, prev)

struct Sealed {
  std::string line;  // with no line end
  Link link;
};
Sealed seal(json::Value record, Tie tie, const Link& previous);

// Whether the line ends as a whole record does. One that a crash cut short does not.
bool looks_whole(std::string_view line);
// The record, if the line's hash is right.
std::optional<json::Value> unseal(std::string_view line);

}  // namespace rh::audit
