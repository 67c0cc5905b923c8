#include "rh-cli/output/table.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "rh-cli/output/width.hpp"

namespace rh::cli {
namespace {

using Widths = std::vector<std::size_t>;

constexpr std::size_t kGap = 2;
constexpr std::size_t kNarrowestWrapped = 14;
constexpr std::size_t kLongestWholeWord = 24;
// Off a terminal, a longer cell pushes its own row out of line and does not widen all the others.
constexpr std::size_t kWidestPadding = 100;

Widths natural_widths(const std::vector<Row>& rows) {
  Widths widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i].text));
  }
  return widths;
}

// Each column's longest word, so that names, times and versions stay whole.
Widths narrowest_widths(const std::vector<Row>& rows) {
  Widths widths(rows.front().size(), kNarrowestWrapped);
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      for (const std::string& word : text::split(row[i].text, ' '))
        widths[i] = std::max(widths[i], std::min(width_of(word), kLongestWholeWord));
    }
  }
  return widths;
}

// Narrows the widest column that can give way, again and again. False when that is not enough.
bool fit(Widths& widths, std::size_t room, const Widths& narrowest) {
  for (std::size_t& width : widths) width = std::min(width, room);
  for (std::size_t total = std::reduce(widths.begin(), widths.end(), kGap * (widths.size() - 1));
       total > room; --total) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > narrowest[i] && (widest == nullptr || widths[i] > *widest)) widest = &widths[i];
    }
    if (widest == nullptr) return false;
    --*widest;
  }
  return true;
}

std::string render(const Row& row, const Widths& widths, bool wraps) {
  std::vector<std::vector<std::string_view>> cells;
  std::size_t height = 1;
  for (std::size_t i = 0; i < row.size(); ++i) {
    cells.push_back(wraps ? wrap(row[i].text, widths[i]) : std::vector<std::string_view>{row[i].text});
    height = std::max(height, cells.back().size());
  }
  std::string out;
  for (std::size_t line = 0; line < height; ++line) {
    std::size_t owed = 0;  // spaces that are written only if more text follows
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string_view piece = line < cells[i].size() ? cells[i][line] : "";
      if (!piece.empty())
        out.append(std::exchange(owed, 0), ' ')
            .append(wraps ? paint(piece, row[i].colour, STDOUT_FILENO) : piece);
      owed += widths[i] - std::min(widths[i], width_of(piece)) + kGap;
    }
    out += '\n';
  }
  return out;
}

void print_rows(const std::vector<Row>& rows, Widths widths, bool wraps) {
  if (!wraps) {
    for (std::size_t& width : widths) width = std::min(width, kWidestPadding);
  }
  std::string out;
  for (const Row& row : rows) out += render(row, widths, wraps);
  print(out);
}

}  // namespace

Table::Table(const std::vector<std::string>& titles) : rows_(1) {
  for (const std::string& title : titles) rows_[0].push_back({title, Colour::bold});
}

void Table::add(Row row) {
  row.resize(rows_[0].size());
  for (Cell& cell : row) cell.text = text::printable(cell.text);
  rows_.push_back(std::move(row));
}

void Table::print(const std::vector<std::string_view>& spare) const {
  const auto room = terminal_width(STDOUT_FILENO);
  if (!room) return print_rows(rows_, natural_widths(rows_), false);
  std::vector<Row> rows = rows_;
  std::vector<std::string> left_out;
  Widths widths = natural_widths(rows);
  while (!fit(widths, *room, narrowest_widths(rows))) {
    if (left_out.size() == spare.size()) return print_blocks();
    const std::string& title = left_out.emplace_back(spare[left_out.size()]);
    const auto column = std::ranges::find(rows[0], title, &Cell::text) - rows[0].begin();
    for (Row& row : rows) row.erase(row.begin() + column);
    widths = natural_widths(rows);
  }
  print_rows(rows, widths, true);
  if (!left_out.empty())
    say(Label::note, "no room for " + text::join(left_out) + "; a wider terminal or a pipe shows all");
}

void Table::print_blocks() const {
  if (rows_.size() == 1) return;
  std::vector<Row> lines;
  for (std::size_t row = 1; row < rows_.size(); ++row) {
    if (row > 1) lines.emplace_back(2);
    for (std::size_t i = 0; i < rows_[0].size(); ++i) {
      if (!rows_[row][i].text.empty()) lines.push_back({rows_[0][i], rows_[row][i]});
    }
  }
  Widths widths = natural_widths(lines);
  const auto room = terminal_width(STDOUT_FILENO);
  if (room) fit(widths, *room, {2, 2});
  print_rows(lines, widths, room.has_value());
}

}  // namespace rh::cli
