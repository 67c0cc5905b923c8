// A JSON value whose accessors never throw or coerce, read by POCO's parser within limits.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "common/base/names.hpp"
#include "common/base/result.hpp"

namespace rh::json {

class Value;
using Array = std::vector<Value>;
using Member = std::pair<std::string, Value>;
using Object = std::vector<Member>;  // keeps its order: Object{{"name", "db-01"}, {"count", 2}}

class Value {
 public:
  Value();
  Value(std::nullptr_t);
  Value(std::nullopt_t);
  Value(double number);  // NaN and infinity become null
  Value(const char* text);
  Value(std::string_view text);
  Value(std::string text);
  Value(Array items);
  Value(Object members);
  template <std::same_as<bool> B>
  Value(B flag) : data_(flag) {}
  template <std::integral I>
    requires(!std::same_as<I, bool>)
  Value(I number) : data_(static_cast<std::int64_t>(number)) {}
  template <NamedEnum E>
  Value(E value) : Value(name_of(value)) {}
  template <typename T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  Value(const std::vector<std::string>& texts);

  // Out of line, which keeps every file that builds JSON quick to compile.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();
  bool operator==(const Value& other) const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_object() const;
  // Each gives nothing when the value has another type.
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<double> number() const;  // an integer too
  [[nodiscard]] std::optional<std::string_view> text() const;
  [[nodiscard]] std::string text_or(std::string_view fallback = "") const;
  [[nodiscard]] bool is_true() const { return boolean() == true; }
  template <NamedEnum E>
  [[nodiscard]] std::optional<E> as() const {
    return parse_enum<E>(text().value_or(""));
  }
  [[nodiscard]] const Array& items() const;              // empty unless an array
  [[nodiscard]] const Object& members() const;           // empty unless an object
  [[nodiscard]] std::vector<std::string> texts() const;  // the strings of an array

  // Null when missing, so that look-ups chain: sensor["Status"]["State"].text().
  const Value& operator[](std::string_view key) const;
  [[nodiscard]] bool has(std::string_view key) const;

  // Each first turns a value of another type into an empty object or array.
  Value& set(std::string_view key, Value value);
  Value& erase(std::string_view key);
  Value& push(Value item);
  Value take(std::string_view key);  // moves a member's value out; null when it is missing
  Array& edit_items();
  Object& edit_members();

  [[nodiscard]] std::string dump() const;  // one line of valid UTF-8

 private:
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> data_;
};

struct Limits {
  std::size_t depth = 64;
  std::size_t values = 1'000'000;  // a value costs about 80 bytes of memory
};

enum class Duplicates { refused, last_counts };

// Repairs nothing: it refuses bad UTF-8, a NUL and half a surrogate pair. The top level must be an object or
// an array.
Result<Value> parse(std::string_view text, Limits limits = {}, Duplicates duplicates = Duplicates::refused);

}  // namespace rh::json
