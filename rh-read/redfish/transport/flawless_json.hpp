// Nearly every answer is flawless JSON, which Boost's parser reads several times as fast as POCO's.
#pragma once

#include "common/json/json.hpp"

namespace rh::redfish {

// What json::parse_lenient would give, or nothing where that has something to repair or to refuse.
std::optional<json::Value> parse_if_flawless(std::string_view text, json::Limits limits);

}  // namespace rh::redfish
