// JSON on its way to a person or an agent. The gate and the actor do not link this.
#pragma once

#include "common/json/fields.hpp"

namespace rh::json {

std::string pretty(const Value& value, std::size_t indent = 0);  // two spaces for each level
// The same value with text::printable applied to every string and key.
Value printable(Value value, std::size_t max_characters = std::string::npos);

template <auto Field>
inline constexpr std::string_view kMeaning{};
// Outside any namespace: gives a field a description in its schema.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define RH_MEANING(Field, words) \
  template <>                    \
  inline constexpr std::string_view rh::json::kMeaning<& Field> = words
// NOLINTEND(bugprone-macro-parentheses)

template <auto Field>
Value schema_of();

// A JSON Schema that all of encode<T>() fits. It requires no field, as a page may hold only some.
template <typename T>
Value schema() {
  const auto typed = [](const char* type) { return Value(Object{{"type", type}}); };
  if constexpr (Described<T>) {
    Object properties;
    for_each_field<T>([&]<auto Field>() { properties.emplace_back(key<Field>, schema_of<Field>()); });
    return typed("object").set("properties", std::move(properties));
  } else if constexpr (kIsA<Sparse, T>) {
    if constexpr (kIsA<std::optional, typename T::Plain>) return schema<typename T::value_type>();
    return schema<typename T::Plain>();
  } else if constexpr (kIsA<std::optional, T>) {
    return Object{{"anyOf", Array{schema<typename T::value_type>(), typed("null")}}};
  } else if constexpr (kIsA<std::map, T>) {
    return typed("object").set("additionalProperties", schema<typename T::mapped_type>());
  } else if constexpr (List<T>) {
    return typed("array").set("items", schema<typename T::value_type>());
  } else if constexpr (NamedEnum<T>) {
    return typed("string").set("enum", choices_of<T>());
  } else if constexpr (std::is_arithmetic_v<T>) {
    return typed(std::same_as<T, bool> ? "boolean" : (std::integral<T> ? "integer" : "number"));
  } else {
    return std::same_as<T, Value> ? Object{} : typed("string");
  }
}

template <auto Field>
Value schema_of() {
  Value own = schema<TypeOf<Field>>();
  return kMeaning<Field>.empty() ? own : own.set("description", kMeaning<Field>);
}

// As schema(), requiring each field of T itself that is never left out.
template <typename T>
Value whole_schema() {
  Value required;
  for_each_field<T>([&]<auto Field>() {
    if (!kIsA<Sparse, TypeOf<Field>>) required.push(key<Field>);
  });
  return schema<T>().set("required", required);
}

// With this property added or replaced.
Value with_property(Value schema, std::string_view name, Value property);

}  // namespace rh::json
