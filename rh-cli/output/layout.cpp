#include "rh-cli/output/layout.hpp"

#include <algorithm>

#include "common/readings/health.hpp"

namespace rh::cli {
namespace {

using client::Entry;
using readings::Health;

enum class Urgency { none, unknown, warning, unread, critical };

struct Line {
  const Entry* entry;
  json::Value row;  // null for a target that failed
  Urgency urgency;
};

Urgency urgency_of(const Layout& layout, const json::Value& row) {
  if (layout.ranked_by.empty()) return Urgency::none;
  const auto health = row[layout.ranked_by].as<Health>();
  if (health == Health::critical) return Urgency::critical;
  if (health == Health::warning || row["failure_predicted"].is_true()) return Urgency::warning;
  // Many parts state no health at all; only of a whole machine is that a problem.
  return health != Health::ok && layout.ranked_by == "overall" ? Urgency::unknown : Urgency::none;
}

std::vector<Line> lines_of(const Layout& layout, const std::vector<Entry>& entries) {
  std::vector<Line> lines;
  for (const Entry& entry : entries) {
    if (entry.error && entries.size() > 1 && layout.lists_every_target())
      lines.push_back({&entry, {}, Urgency::unread});
    for (json::Value& row : layout.rows_of(entry.data)) {
      const Urgency urgency = urgency_of(layout, row);
      lines.push_back({&entry, std::move(row), urgency});
    }
  }
  std::ranges::stable_sort(lines, std::greater{}, &Line::urgency);
  return lines;
}

Cell cell_of(const Column& column, const json::Value& row) {
  const json::Value& value = field_of(row, column.field);
  if (column.cell != nullptr) return column.cell(value, row);
  const std::string words = plain_text(value);
  return {words.empty() ? "-" : words};
}

// A spreadsheet runs a cell that starts with one of these, even after spaces or inside quotes.
std::string csv_field(const json::Value& value) {
  if (value.number() || value.boolean()) return value.dump();
  std::string field = text::printable(plain_text(value));
  const std::string_view start = text::trim(field);
  for (const std::string_view sign : {"=", "+", "-", "@", "＝", "＋", "－", "＠"}) {
    if (!start.starts_with(sign)) continue;
    field.insert(0, "'");
    break;
  }
  // Where the list separator is a semicolon, one of those starts a cell too.
  for (const std::string sign : {"=", "+", "-", "@"})
    field = text::replace_all(field, ";" + sign, ";'" + sign);
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return '"' + text::replace_all(field, "\"", "\"\"") + '"';
}

}  // namespace

json::Array Layout::rows_of(const json::Value& data) const {
  if (data.is_null()) return {};
  if (rows != nullptr) return rows(data);
  return list.empty() ? json::Array{data} : data[list].items();
}

const json::Value& field_of(const json::Value& row, std::string_view field) {
  const std::size_t dot = field.find('.');
  return dot == std::string_view::npos ? row[field] : row[field.substr(0, dot)][field.substr(dot + 1)];
}

std::string plain_text(const json::Value& value) {
  if (const auto flag = value.boolean()) return *flag ? "yes" : "no";
  if (value.is_array()) return text::join(value.texts());
  return value.number() ? value.dump() : value.text_or();
}

Cell health_cell(const json::Value& value, const json::Value& /*row*/) {
  constexpr std::array kColours{Colour::green, Colour::dim, Colour::yellow, Colour::red};
  const Health health = value.as<Health>().value_or(Health::unknown);
  return {std::string(name_of(health)), kColours.at(static_cast<std::size_t>(health))};
}

void print_table(const Layout& layout, const std::vector<Entry>& entries) {
  const std::vector<Line> lines = lines_of(layout, entries);
  if (lines.empty()) return;
  const bool as_block = layout.block_when_alone && entries.size() == 1;
  const bool names_target = entries.size() > 1 || layout.lists_every_target();
  std::vector<Column> columns;
  std::vector<std::string> titles(names_target ? 1 : 0, "TARGET");
  for (const Column& column : layout.columns) {
    if (column.title.empty() || (column.only_alone && !as_block)) continue;
    columns.push_back(column);
    titles.emplace_back(column.title);
  }
  Table table(titles);
  for (const Line& line : lines) {
    Row row(names_target ? 1 : 0, {line.entry->target});
    if (line.row.is_null()) {
      row.push_back({"not read", Colour::red});
    } else {
      for (const Column& column : columns) row.push_back(cell_of(column, line.row));
    }
    table.add(std::move(row));
  }
  as_block ? table.print_blocks() : table.print(layout.spare);
}

std::string csv_line(const json::Array& values) {
  std::vector<std::string> fields;
  for (const json::Value& value : values) fields.push_back(csv_field(value));
  return text::join(fields, ",") + "\n";
}

void print_csv(const Layout& layout, const std::vector<Entry>& entries) {
  json::Array header{"target"};
  for (const Column& column : layout.columns) header.emplace_back(text::replace_all(column.field, ".", "_"));
  header.insert(header.end(), {"via", "error"});
  std::string out = csv_line(header);
  for (const Entry& entry : entries) {
    json::Array rows = layout.rows_of(entry.data);
    if (rows.empty() && entry.error) rows.emplace_back();
    for (const json::Value& row : rows) {
      json::Array values{entry.target};
      for (const Column& column : layout.columns) values.push_back(field_of(row, column.field));
      values.insert(values.end(), {entry.via, entry.error ? entry.error->message() : ""});
      out += csv_line(values);
    }
  }
  print(out);
}

}  // namespace rh::cli
