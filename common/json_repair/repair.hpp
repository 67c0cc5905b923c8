// Parsers for someone else's JSON. The gate does not link them.
#pragma once

#include "common/json/json.hpp"

namespace rh::json {

// For an MCP client or a mockup: an escaped NUL or half a surrogate pair becomes U+FFFD.
Result<Value> parse_with_any_escapes(std::string_view text, Limits limits = {});
// For a BMC: also repairs bad UTF-8, a BOM, raw control bytes and broken escapes.
Result<Value> parse_lenient(std::string_view bytes, Limits limits = {});

}  // namespace rh::json
