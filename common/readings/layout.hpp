// How the data of a read becomes rows, for tables and for CSV.
#pragma once

#include <functional>

#include "common/json_output/output.hpp"
#include "common/readings/values.hpp"

namespace rh::readings {

enum class Colour { none, red, yellow, green, dim, bold };
struct Cell {
  std::string text;
  Colour colour = Colour::none;
};

std::string plain_text(const json::Value& value);  // empty for null
Cell plain_cell(const json::Value& value);
Cell health_cell(Health health);
Cell measure(Number number, std::string_view unit);
Cell drive_size(Count bytes);  // in powers of ten, as on its label
std::string title_for(std::string_view name);

struct Column {
  std::string name;         // in CSV
  std::string title;        // in a table; empty for a column that only CSV has
  bool only_alone = false;  // a table of several rows has no room for it
  bool only_verbose = false;
  bool after_error = false;  // in CSV, so that no released column moves
};

template <typename Row>
struct ColumnOf : Column {
  json::Value (*value)(const Row&);
  Cell (*cell)(const Row&);

  [[nodiscard]] ColumnOf alone() const { return with(&Column::only_alone); }
  [[nodiscard]] ColumnOf verbose() const { return with(&Column::only_verbose); }
  [[nodiscard]] ColumnOf added() const { return with(&Column::after_error); }
  [[nodiscard]] ColumnOf with(bool Column::*mark) const {
    ColumnOf marked = *this;
    marked.*mark = true;
    return marked;
  }
};

template <typename T>
json::Value value_of(const T& field) {
  return json::is_left_out(field) ? json::Value() : json::encode(field);
}

// A field of the row, or with `Inner` a field of that field.
template <auto Field, auto... Inner, typename Row = json::OwnerOf<Field>>
ColumnOf<Row> column(std::string title = "", std::type_identity_t<Cell (*)(const Row&)> cell = nullptr) {
  const auto usual = [](const Row& row) {
    if constexpr (std::same_as<json::TypeOf<Field>, Health>) return health_cell(row.*Field);
    return plain_cell(value_of(((row.*Field).*....*Inner)));
  };
  return {
      {text::join({std::string(json::key<Field>), std::string(json::key<Inner>)...}, "_"), std::move(title)},
      [](const Row& row) { return value_of(((row.*Field).*....*Inner)); },
      cell != nullptr ? cell : +usual};
}

struct TableStyle {
  std::string_view when_empty;  // "no events". Without it a target always has a row, also one that failed
  bool block_when_alone = false;
  bool is_verdict = false;  // Unknown is a problem too, and the exit code is 1 unless all is OK
  std::vector<std::string_view> dropped_if_narrow;  // the titles of columns, in this order
};

struct Line {
  json::Array values;  // for CSV
  std::vector<Cell> cells;
  Health rank = Health::ok;  // the worst come first in a table
};

// What came of one target's read.
struct Outcome {
  const json::Value* data;
  std::optional<ErrorKind> failure;
};

struct Layout {
  std::vector<Column> columns;
  TableStyle style;
  std::function<std::vector<Line>(const json::Value& data)> lines;
  std::string (*total)(const std::vector<Outcome>&) = nullptr;  // a line under the table of a fleet
};

}  // namespace rh::readings
