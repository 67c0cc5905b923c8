// One line of the audit log. It is a JSON object that ends in `,"hash":"HEX"}`, where HEX is the SHA-256 of
// all the line's bytes before that comma. They include `seq`, and `prev`, the hash of the record before.
#pragma once

#include <optional>
#include <string>

#include "common/json/json.hpp"

namespace rh::audit {

inline constexpr std::size_t kLongestLine = 512 * 1024;

enum class Phase {
  started,
  refused,
  planned,
  token_rejected,
  approved,
  denied,
  dispatched,
  executed,
  failed,
  unknown
};
constexpr auto names_of(Phase /*tag*/) {
  return name_list("started", "refused", "planned", "token-rejected", "approved", "denied", "dispatched",
                   "executed", "failed", "unknown");
}

// A place in the chain. The default is the place before the first record.
struct Link {
  std::int64_t seq = 0;
  std::string hash = std::string(64, '0');
};

struct Sealed {
  std::string line;  // with no line end
  Link link;
};
Sealed seal(json::Value record, const Link& previous);

// Whether the line ends as a whole record does. One that a crash cut short does not.
bool looks_whole(std::string_view line);
// The record, if the line's hash is right.
std::optional<json::Value> unseal(std::string_view line);
Link link_of(const json::Value& record);

}  // namespace rh::audit
