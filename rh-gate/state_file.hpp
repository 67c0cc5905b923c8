#pragma once

#include "common/base/file.hpp"
#include "common/json/fields.hpp"

namespace rh::gate {

inline constexpr std::size_t kStateFileBytes = 16 * 1024 * 1024;

// A file in the state folder; empty when there is none yet. It fails unless the file reads whole: what is
// damaged must not pass for "nothing has happened". `loss` says what is then unknown.
template <typename T>
T load_state(const std::string& path, std::string_view loss) {
  if (!file_exists(path)) return {};
  const Result<std::string> bytes = read_file(path, kStateFileBytes);
  if (!bytes)
    fail(error(ErrorKind::refused, "{}, so {}", bytes.error().cause, loss)
             .advise("check its disk and its owner"));
  Result<T> state = json::parse_as<T>(*bytes);
  if (!state)
    fail(error(ErrorKind::refused, "{} is damaged, so {}", path, loss)
             .advise("an administrator can remove it to begin anew"));
  return std::move(*state);
}

}  // namespace rh::gate
