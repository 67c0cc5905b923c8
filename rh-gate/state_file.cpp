#include "rh-gate/state_file.hpp"

#include <algorithm>

#include "common/base/file.hpp"

namespace rh::gate {

json::Value load_state(const std::string& path, std::string_view loss,
                       const std::function<bool(const json::Value&)>& is_sound) {
  constexpr std::size_t kFileBytes = 16 * 1024 * 1024;
  if (!file_exists(path)) return json::Object{};
  const Result<std::string> bytes = read_file(path, kFileBytes);
  if (!bytes)
    fail(ErrorKind::refused, "{}, so {}; check its disk and its owner", bytes.error().message, loss);
  Result<json::Value> state = json::parse(*bytes);
  if (!state || !state->is_object() ||
      !std::ranges::all_of(state->members(), is_sound, &json::Member::second))
    fail(ErrorKind::refused, "{} is damaged, so {}; an administrator can remove it to begin anew", path,
         loss);
  return std::move(*state);
}

}  // namespace rh::gate
