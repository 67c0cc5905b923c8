// How the `data` of each read becomes rows, for tables and for CSV.
#pragma once

#include <string_view>
#include <vector>

#include "common/client/reads.hpp"
#include "rh-cli/output/table.hpp"

namespace rh::cli {

struct Column {
  std::string_view field;  // of a row, and its name in CSV; "a.b" reaches into an object
  std::string_view title;  // in a table; empty for a column that only CSV has
  Cell (*cell)(const json::Value& value, const json::Value& row) = nullptr;  // by default, the value as text
  bool only_alone = false;  // a table of several rows has no room for it
};

struct Layout {
  std::vector<Column> columns;
  // The list in `data` whose items are the rows. With neither this nor `rows`, `data` is the one row.
  std::string_view list;
  json::Array (*rows)(const json::Value& data) = nullptr;
  std::string_view when_empty;  // "no events"
  std::string_view ranked_by;   // the health field that brings a row to the top
  bool block_when_alone = false;
  std::vector<std::string_view> spare;  // the titles that a narrow terminal goes without, in this order

  [[nodiscard]] json::Array rows_of(const json::Value& data) const;
  // Whether a target always has a row, so that one that failed needs one too.
  [[nodiscard]] bool lists_every_target() const { return when_empty.empty(); }
};

// By the reader's name for the read, or "targets".
const Layout& layout_of(std::string_view what);

const json::Value& field_of(const json::Value& row, std::string_view field);
std::string plain_text(const json::Value& value);  // empty for null
Cell health_cell(const json::Value& value, const json::Value& row = {});

void print_table(const Layout& layout, const std::vector<client::Entry>& entries);
void print_csv(const Layout& layout, const std::vector<client::Entry>& entries);
std::string csv_line(const json::Array& values);

}  // namespace rh::cli
