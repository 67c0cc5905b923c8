#pragma once

#include <string>

#include "common/json/json.hpp"

namespace rh::cli {

// Quoted, so that no text of a sheet or a BMC can become structure. A JSON string is a YAML string too.
inline std::string yaml_text(const std::string& words) {
  return json::Value(words).dump();
}

}  // namespace rh::cli
