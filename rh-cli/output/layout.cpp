#include "rh-cli/output/layout.hpp"

namespace rh::cli {
namespace {

using client::Entry;
using readings::Health;
using readings::Layout;

enum class Urgency { none, unknown, warning, unread, critical };

// Many parts state no health at all; only in a verdict on a whole machine is that a problem.
Urgency urgency_of(const Layout& layout, Health rank) {
  if (is_alarm(rank)) return rank == Health::critical ? Urgency::critical : Urgency::warning;
  return rank == Health::unknown && layout.style.is_verdict ? Urgency::unknown : Urgency::none;
}

// A spreadsheet runs a cell that starts with one of these, even after spaces or inside quotes.
std::string csv_field(const json::Value& value) {
  if (value.number() || value.boolean()) return value.dump();
  std::string field = text::printable(readings::plain_text(value));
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

std::vector<readings::Line> lines_of(const Layout& layout, const Entry& entry) {
  return entry.data.is_null() ? std::vector<readings::Line>{} : layout.lines(entry.data);
}

void print_table(const Layout& layout, const std::vector<Entry>& entries, bool of_fleet, bool verbose) {
  const bool as_block = layout.style.block_when_alone && !of_fleet;
  const bool lists_every_target = layout.style.when_empty.empty();
  const std::size_t target_columns = of_fleet || lists_every_target ? 1 : 0;
  std::vector<std::string> titles(target_columns, "TARGET");
  std::vector<std::size_t> shown;
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    const readings::Column& column = layout.columns[i];
    if (column.title.empty() || (column.only_alone && !as_block) || (column.only_verbose && !verbose))
      continue;
    shown.push_back(i);
    titles.push_back(column.title);
  }
  std::multimap<Urgency, Row, std::greater<>> rows;
  for (const Entry& entry : entries) {
    if (entry.error && of_fleet && lists_every_target)
      rows.emplace(Urgency::unread, Row{{entry.target}, {"not read", Colour::red}});
    for (readings::Line& line : lines_of(layout, entry)) {
      Row& row = rows.emplace(urgency_of(layout, line.rank), Row(target_columns, {entry.target}))->second;
      for (const std::size_t i : shown) row.push_back(std::move(line.cells[i]));
    }
  }
  if (rows.empty()) return;
  Table table(titles);
  for (auto& [urgency, row] : rows) table.add(std::move(row));
  as_block ? table.print_blocks() : table.print(layout.style.dropped_if_narrow);
}

std::string csv_line(const json::Array& values) {
  std::vector<std::string> fields;
  for (const json::Value& value : values) fields.push_back(csv_field(value));
  return text::join(fields, ",") + "\n";
}

void print_csv(const Layout& layout, const std::vector<Entry>& entries) {
  const auto line_of = [&](json::Value target, json::Array values, const json::Array& via_and_error) {
    json::Array line{std::move(target)};
    json::Array added = via_and_error;
    for (std::size_t i = 0; i < values.size(); ++i)
      (layout.columns[i].after_error ? added : line).push_back(std::move(values[i]));
    std::ranges::move(added, std::back_inserter(line));
    return csv_line(line);
  };
  json::Array names;
  for (const readings::Column& column : layout.columns) names.emplace_back(column.name);
  std::string out = line_of("target", names, {"via", "error"});
  for (const Entry& entry : entries) {
    std::vector<readings::Line> lines = lines_of(layout, entry);
    if (lines.empty() && entry.error) lines.push_back({json::Array(layout.columns.size())});
    for (readings::Line& line : lines)
      out += line_of(entry.target, std::move(line.values),
                     {entry.via, entry.error ? entry.error->message() : ""});
  }
  print(out);
}

void print_metrics(const readings::Read& read, const std::vector<Entry>& entries) {
  readings::Metrics out;
  const readings::Labels labels{{"read", std::string(read.name)}};
  for (const Entry& entry : entries) {
    out.begin(entry.target);
    out.add("up", "Whether the read succeeded.", labels, !entry.error);
    out.add("read_duration_seconds", "How long the read took.", labels, entry.seconds);
    if (entry.error) continue;
    out.add("read_notes", "How many notes the read has, such as on parts that could not be read.", labels,
            client::notes_of(entry).size());
    if (read.metrics != nullptr) read.metrics(out, entry.data);
  }
  print(out.text());
}

}  // namespace rh::cli
