// Output schemas. A client throws away a result that breaks its schema, so all that a BMC says may be null,
// and no field of `data` is required: a page may hold only part of it.
#pragma once

#include "common/json/json.hpp"

namespace rh::mcp {

json::Value read_schema(std::string_view what, std::string_view counted);
json::Value write_schema();

}  // namespace rh::mcp
