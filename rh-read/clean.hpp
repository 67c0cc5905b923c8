// What leaves the reader is printable, of bounded size, and holds no credentials of a URL.
#pragma once

#include "common/json/json.hpp"

namespace rh::reader {

std::string clean(std::string_view text);
// Fails with `limit` when it would not fit into a frame.
void clean(json::Value& value);
Error clean(const Error& error);

}  // namespace rh::reader
