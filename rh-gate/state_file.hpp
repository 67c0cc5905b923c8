#pragma once

#include <functional>

#include "common/json/json.hpp"

namespace rh::gate {

// A JSON object in the state folder; empty when there is no file yet. Fails unless each of its values is
// sound: what is damaged must not pass for "nothing has happened". `loss` says what is then unknown.
json::Value load_state(const std::string& path, std::string_view loss,
                       const std::function<bool(const json::Value&)>& is_sound);

}  // namespace rh::gate
