// The project's own messages are structs, and their JSON is derived from the names and types of their
// members.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/descriptor_by_pointer.hpp>
#include <boost/describe/members.hpp>
#include <map>
#include <set>
#include <utility>

#include "common/base/address.hpp"
#include "common/base/time.hpp"
#include "common/json/json.hpp"

// Follows a struct, and lists its members in the order of its JSON. Leaving one out does not compile.
#define RH_FIELDS(Struct, ...)                                          \
  BOOST_DESCRIBE_STRUCT(Struct, (), (__VA_ARGS__))                      \
  [[maybe_unused]] inline void lists_every_field(const Struct& whole) { \
    [[maybe_unused]] const auto& [__VA_ARGS__] = whole;                 \
  }

namespace rh {

// A field that is left out of the JSON while it is empty or false. Any other is null when it has no value.
template <typename T>
struct Sparse : T {
  using Plain = T;
  using T::T;
  Sparse(T value) : T(std::move(value)) {}
};
template <>
struct Sparse<bool> {
  using Plain = bool;
  Sparse(bool flag = false) : value(flag) {}
  operator bool() const { return value; }
  bool value;
};
template <typename T>
using SparseOptional = Sparse<std::optional<T>>;
using Text = std::optional<std::string>;

namespace json {

template <template <typename...> typename Template, typename T>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template, Template<Arguments...>> = true;
template <typename T>
concept Described = boost::describe::has_describe_members<T>::value;
template <typename T>
concept List = kIsA<std::vector, T> || kIsA<std::set, T>;

template <typename Struct, typename T>
std::pair<Struct, T> parts_of(T Struct::*field);
template <auto Field>
using OwnerOf = typename decltype(parts_of(Field))::first_type;
template <auto Field>
using TypeOf = typename decltype(parts_of(Field))::second_type;
template <typename Struct>
using FieldsOf =
    boost::describe::describe_members<Struct, boost::describe::mod_public | boost::describe::mod_inherited>;

// key<&Drive::serial> is "serial". Specialise it where a key cannot be its member's name.
template <auto Field>
inline constexpr std::string_view key =
    boost::describe::descriptor_by_pointer<FieldsOf<OwnerOf<Field>>, Field>::name;

template <typename Struct, typename Work>
void for_each_field(const Work& work) {
  [&]<template <typename...> typename Fields, typename... Field>(Fields<Field...>) {
    (work.template operator()<Field::pointer>(), ...);
  }(FieldsOf<Struct>{});
}

template <typename T>
bool is_left_out(const T& field) {
  if constexpr (!kIsA<Sparse, T>) {
    return false;
  } else if constexpr (requires { field.empty(); }) {
    return field.empty();
  } else {
    return !field;
  }
}

Value encode_error(const Error& error);
Error decode_error(const Value& value);  // its texts come out printable and short

template <typename T>
Value encode(T value) {
  if constexpr (Described<T>) {
    Object fields;
    fields.reserve(boost::mp11::mp_size<FieldsOf<T>>::value);
    for_each_field<T>([&]<auto Field>() {
      if (!is_left_out(value.*Field)) fields.emplace_back(key<Field>, encode(std::move(value.*Field)));
    });
    return fields;
  } else if constexpr (kIsA<Sparse, T>) {
    return encode<typename T::Plain>(std::move(value));
  } else if constexpr (kIsA<std::optional, T>) {
    return value ? encode(std::move(*value)) : Value();
  } else if constexpr (kIsA<std::map, T>) {
    Object members;
    for (auto& [name, member] : value) members.emplace_back(name, encode(std::move(member)));
    return members;
  } else if constexpr (List<T>) {
    Array items;
    items.reserve(value.size());
    for (auto& item : value) items.push_back(encode(std::move(item)));
    return items;
  } else if constexpr (std::same_as<T, Error>) {
    return encode_error(value);
  } else if constexpr (std::same_as<T, Time>) {
    return format_time(value);
  } else if constexpr (std::same_as<T, Fingerprint>) {
    return value.text();
  } else {
    return Value(std::move(value));
  }
}

// Nothing is coerced. Each fails with a `usage` error that says what `name` must be.
void expect(bool fits, std::string_view name, std::string_view what);
void expect_at_most(std::size_t bytes, std::string_view name, std::string_view text);

template <typename T>
T decode_scalar(const Value& value, std::string_view name) {
  const auto must_be = [&](auto found, std::string_view what) {
    expect(found.has_value(), name, what);
    return *found;
  };
  if constexpr (NamedEnum<T>) {
    if (const auto choice = value.as<T>()) return *choice;
    fail(error(ErrorKind::usage, "{} must be one of: {}", name, text::join(choices_of<T>()))
             .suggest(value.text_or(), choices_of<T>()));
  } else if constexpr (std::same_as<T, bool>) {
    return must_be(value.boolean(), "true or false");
  } else if constexpr (std::integral<T>) {
    expect(value.integer() && std::in_range<T>(*value.integer()), name, "a whole number in its range");
    return static_cast<T>(*value.integer());
  } else if constexpr (std::same_as<T, double>) {
    return must_be(value.number(), "a number");
  } else if constexpr (std::same_as<T, Time>) {
    return must_be(parse_time(value.text_or()), "a time such as 2026-10-12T08:14:03Z").time;
  } else if constexpr (std::same_as<T, Fingerprint>) {
    return must_be(Fingerprint::parse(value.text_or()), "a SHA-256");
  } else {
    return T(must_be(value.text(), "text"));
  }
}

// A field that is null or missing keeps its default, but an enum or a struct must be there. Unknown keys are
// ignored. If the struct has a vet(), that then checks or cleans what has come.
template <typename T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): all but a scalar is moved from
T decode(Value value, std::string_view name = "the message") {
  if constexpr (Described<T>) {
    expect(value.is_object(), name, "an object");
    T out{};
    for_each_field<T>([&]<auto Field>() {
      Value field = value.take(key<Field>);
      if (!field.is_null() || NamedEnum<TypeOf<Field>> || Described<TypeOf<Field>>)
        out.*Field = decode<TypeOf<Field>>(std::move(field), key<Field>);
    });
    if constexpr (requires { out.vet(); }) out.vet();
    return out;
  } else if constexpr (kIsA<Sparse, T>) {
    return decode<typename T::Plain>(std::move(value), name);
  } else if constexpr (kIsA<std::optional, T>) {
    return value.is_null() ? T() : T(std::in_place, decode<typename T::value_type>(std::move(value), name));
  } else if constexpr (kIsA<std::map, T>) {
    expect(value.is_object(), name, "an object");
    T out;
    for (auto& [own, member] : value.edit_members())
      out.emplace(own, decode<typename T::mapped_type>(std::move(member), name));
    return out;
  } else if constexpr (List<T>) {
    expect(value.is_array(), name, "a list");
    T out;
    for (Value& item : value.edit_items())
      out.insert(out.end(), decode<typename T::value_type>(std::move(item), name));
    return out;
  } else if constexpr (std::same_as<T, Error>) {
    return decode_error(value);
  } else if constexpr (std::same_as<T, Value>) {
    return value;
  } else {
    return decode_scalar<T>(value, name);
  }
}

// The struct that this JSON text holds.
template <typename T>
Result<T> parse_as(std::string_view text) {
  return attempt([&] { return decode<T>(parse(text).or_throw()); });
}

}  // namespace json
}  // namespace rh
