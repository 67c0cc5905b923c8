#include "mockups/fields.hpp"

#include <algorithm>

namespace rh::mock {

Fields::Fields(const json::Value& object, std::string what) : object_(object), what_(std::move(what)) {
  if (!object.is_null() && !object.is_object()) fail(ErrorKind::usage, "{} must be a JSON object", what_);
}

const json::Value& Fields::use(const char* key) {
  known_.emplace_back(key);
  return object_[key];
}

void Fields::refuse(const char* key, const std::string& wanted) const {
  fail(ErrorKind::usage, "'{}' in {} must be {}", key, what_, wanted);
}

void Fields::take(const char* key, bool& into) {
  const json::Value& value = use(key);
  if (value.is_null()) return;
  if (!value.boolean()) refuse(key, "true or false");
  into = value.is_true();
}

void Fields::take(const char* key, std::size_t& into) {
  const json::Value& value = use(key);
  if (value.is_null()) return;
  if (value.integer().value_or(-1) < 0) refuse(key, "a whole number, 0 or more");
  into = static_cast<std::size_t>(*value.integer());
}

void Fields::take(const char* key, Duration& into) {
  auto milliseconds = static_cast<std::size_t>(into.count());
  take(key, milliseconds);
  into = Duration(milliseconds);
}

void Fields::take(const char* key, std::string& into) {
  const json::Value& value = use(key);
  if (value.is_null()) return;
  if (!value.text()) refuse(key, "a string");
  into = value.text_or();
}

void Fields::take(const char* key, std::vector<std::string>& into) {
  const json::Value& value = use(key);
  if (value.is_null()) return;
  if (!value.is_array() || value.texts().size() != value.items().size()) refuse(key, "a list of strings");
  into = value.texts();
}

void Fields::take(const char* key, json::Value& into) {
  if (const json::Value& value = use(key); !value.is_null()) into = value;
}

void Fields::finish() const {
  for (const json::Member& member : object_.members()) {
    if (std::find(known_.begin(), known_.end(), member.first) != known_.end()) continue;
    fail(
        error(ErrorKind::usage, "unknown key '{}' in {}", member.first, what_).suggest(member.first, known_));
  }
}

}  // namespace rh::mock
