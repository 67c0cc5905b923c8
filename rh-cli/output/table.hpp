#pragma once

#include <string>
#include <vector>

#include "rh-cli/shell/console.hpp"

namespace rh::cli {

inline constexpr std::size_t kMostNamesInCell = 12;

using readings::Cell;
using Row = std::vector<Cell>;

// No cell is ever cut off. On a terminal long cells wrap. A table that is still too wide gives up its spare
// columns, or else becomes one block of "title  value" lines for each row. Elsewhere a row is one line.
class Table {
 public:
  explicit Table(const std::vector<std::string>& titles);

  void add(Row row);                                                  // makes its texts printable
  void print(const std::vector<std::string_view>& spare = {}) const;  // titles, least needed first
  void print_blocks() const;

 private:
  std::vector<Row> rows_;  // the titles first
};

}  // namespace rh::cli
