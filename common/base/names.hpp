// The words for an enum's values. BOOST_DEFINE_ENUM_CLASS makes them the values' own names. An enum that is
// spelt otherwise gets them from a function beside it, in the values' order:
//   constexpr auto names_of(Health) { return name_list("OK", "Unknown"); }
#pragma once

#include <array>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/text.hpp"

namespace rh {

template <typename... Words>
constexpr std::array<std::string_view, sizeof...(Words)> name_list(Words... words) {
  return {words...};
}

template <typename E, typename Values = boost::describe::describe_enumerators<E>>
constexpr auto names_of(E /*tag*/) {
  return []<template <typename...> typename List, typename... Value>(List<Value...>) {
    return name_list(Value::name...);
  }(Values{});
}

template <typename E>
concept NamedEnum = requires(E value) { names_of(value); };

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum E>
constexpr auto values_of() {
  std::array<E, names_of(E{}).size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<E>(i);
  return values;
}

// Whether a table has one row for each value of an enum, in the values' order.
template <typename Row, std::size_t Rows, typename E>
constexpr bool has_row_for_each(const std::array<Row, Rows>& table, E Row::*value) {
  for (std::size_t i = 0; i < Rows; ++i) {
    if (table[i].*value != static_cast<E>(i)) return false;
  }
  return Rows == names_of<E>(E{}).size();
}

template <NamedEnum E>
std::vector<std::string> choices_of() {
  const auto names = names_of(E{});
  return {names.begin(), names.end()};
}

// Letter case and surrounding spaces do not matter.
template <NamedEnum E>
std::optional<E> parse_enum(std::string_view word) {
  for (const E value : values_of<E>()) {
    if (text::iequals(name_of(value), text::trim(word))) return value;
  }
  return std::nullopt;
}

}  // namespace rh
