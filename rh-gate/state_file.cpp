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
    fail(error(ErrorKind::refused, "{}, so {}", bytes.error().message(), loss)
             .advise("check its disk and its owner"));
  Result<json::Value> state = json::parse(*bytes);
  if (!state || !state->is_object() ||
      !std::ranges::all_of(state->members(), is_sound, &json::Member::second))
    fail(error(ErrorKind::refused, "{} is damaged, so {}", path, loss)
             .advise("an administrator can remove it to begin anew"));
  return std::move(*state);
}

}  // namespace rh::gate
