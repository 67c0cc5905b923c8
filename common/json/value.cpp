#include <Poco/JSONString.h>

#include <algorithm>
#include <cmath>

#include "common/json/json.hpp"

namespace rh::json {
namespace {

template <typename T, typename Variant>
std::optional<T> copy_of(const Variant& data) {
  const T* value = std::get_if<T>(&data);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

template <typename Members>
auto find_member(Members& members, std::string_view key) {
  return std::find_if(members.begin(), members.end(),
                      [&](const Member& member) { return member.first == key; });
}

void write_string(std::string& out, std::string_view text) {
  const bool plain = std::all_of(text.begin(), text.end(),
                                 [](char c) { return c >= ' ' && c < 0x7F && c != '"' && c != '\\'; });
  if (plain) {
    out.append("\"").append(text).append("\"");
  } else {
    out += Poco::toJSON(text::replace_all(text::repair_utf8(text), {"\0", 1}, "\uFFFD"),
                        Poco::JSON_WRAP_STRINGS);
  }
}

void write(std::string& out, const Value& value) {
  const auto write_all = [&](char open, const auto& elements, char close, const auto& write_one) {
    out += open;
    for (const auto& element : elements) {
      if (&element != elements.data()) out += ',';
      write_one(element);
    }
    out += close;
  };
  if (value.is_array()) {
    write_all('[', value.items(), ']', [&](const Value& item) { write(out, item); });
  } else if (value.is_object()) {
    write_all('{', value.members(), '}', [&](const Member& member) {
      write_string(out, member.first);
      write(out += ':', member.second);
    });
  } else if (const auto text = value.text()) {
    write_string(out, *text);
  } else if (const auto integer = value.integer()) {
    out += std::to_string(*integer);
  } else if (const auto number = value.number()) {
    out += fmt::format("{}", *number);
  } else {
    out += value.is_null() ? "null" : fmt::format("{}", value.is_true());
  }
}

}  // namespace

Value::Value() = default;
Value::Value(std::nullptr_t) {}
Value::Value(std::nullopt_t) {}
Value::Value(double number) {
  if (std::isfinite(number)) data_ = number + 0.0;  // never -0
}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(Array items) : data_(std::move(items)) {}
Value::Value(Object members) : data_(std::move(members)) {}
Value::Value(const std::vector<std::string>& texts) : data_(Array(texts.begin(), texts.end())) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value::~Value() = default;

// Through a temporary, as `other` may be a part of this value.
Value& Value::operator=(const Value& other) {
  return *this = Value(other);
}
Value& Value::operator=(Value&& other) noexcept {
  auto taken = std::move(other.data_);
  data_ = std::move(taken);
  return *this;
}

bool Value::operator==(const Value& other) const {
  return data_.index() == other.data_.index() ? data_ == other.data_ : number() && number() == other.number();
}

bool Value::is_null() const {
  return std::holds_alternative<std::monostate>(data_);
}
bool Value::is_array() const {
  return std::holds_alternative<Array>(data_);
}
bool Value::is_object() const {
  return std::holds_alternative<Object>(data_);
}
std::optional<bool> Value::boolean() const {
  return copy_of<bool>(data_);
}
std::optional<std::int64_t> Value::integer() const {
  return copy_of<std::int64_t>(data_);
}

std::optional<double> Value::number() const {
  const auto whole = integer();
  return whole ? static_cast<double>(*whole) : copy_of<double>(data_);
}

std::optional<std::string_view> Value::text() const {
  const auto* text = std::get_if<std::string>(&data_);
  return text != nullptr ? std::optional<std::string_view>(*text) : std::nullopt;
}

std::string Value::text_or(std::string_view fallback) const {
  return std::string(text().value_or(fallback));
}

const Array& Value::items() const {
  static const Array none;
  return is_array() ? std::get<Array>(data_) : none;
}

const Object& Value::members() const {
  static const Object none;
  return is_object() ? std::get<Object>(data_) : none;
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> out;
  for (const Value& item : items()) {
    if (item.text()) out.push_back(item.text_or());
  }
  return out;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value missing;
  const auto member = find_member(members(), key);
  return member != members().end() ? member->second : missing;
}

bool Value::has(std::string_view key) const {
  return find_member(members(), key) != members().end();
}

Value& Value::set(std::string_view key, Value value) {
  Object& object = edit_members();
  if (const auto member = find_member(object, key); member != object.end()) {
    member->second = std::move(value);
  } else {
    object.emplace_back(key, std::move(value));
  }
  return *this;
}

Value& Value::erase(std::string_view key) {
  std::erase_if(edit_members(), [&](const Member& member) { return member.first == key; });
  return *this;
}

Value Value::take(std::string_view key) {
  Object& object = edit_members();
  const auto member = find_member(object, key);
  return member == object.end() ? Value() : std::move(member->second);
}

Value& Value::push(Value item) {
  edit_items().push_back(std::move(item));
  return *this;
}

Array& Value::edit_items() {
  return is_array() ? std::get<Array>(data_) : data_.emplace<Array>();
}
Object& Value::edit_members() {
  return is_object() ? std::get<Object>(data_) : data_.emplace<Object>();
}

std::string Value::dump() const {
  std::string out;
  write(out, *this);
  return out;
}

}  // namespace rh::json
