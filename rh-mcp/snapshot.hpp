// One reading of some targets, laid out worst first so that any page of it can be cut.
#pragma once

#include <map>

#include "common/client/reads.hpp"

namespace rh::mcp {

using Counts = std::map<std::string, std::size_t>;

struct Summary {
  std::size_t targets = 0, failed = 0;
  SparseOptional<std::size_t> items;
  Sparse<Counts> items_by_health;
};
RH_FIELDS(Summary, targets, failed, items, items_by_health)

// One target's entry, taken apart. JSON is kept as text, which is a fifth of the size.
struct Sheet {
  struct Item {
    std::size_t list;  // in `lists`
    readings::Health concern;
    std::string text;
  };
  // `counted` names the field of `data` by which the summary counts targets.
  Sheet(const client::Entry& entry, std::string_view counted);
  void warn(const std::string& warning);

  std::string head;                // the entry without the lists that are paged
  std::vector<std::string> lists;  // their keys in `data`
  Counts totals;                   // the length of each
  std::vector<Item> items;
  std::map<readings::Health, std::size_t> items_by_health;
  readings::Health concern = readings::Health::ok;
  bool failed = false;
  bool has_data = false;
  std::string counted_as;
  std::size_t bytes = 0;
};

struct PageRequest {
  std::size_t from = 0;  // a row
  std::size_t rows = SIZE_MAX;
  std::size_t bytes = 0;
};

struct Page {
  json::Value results;
  std::size_t end = 0;  // the first row of the next page
};

// A row is one item of a list, or an entry that has none.
class Snapshot {
 public:
  explicit Snapshot(std::vector<Sheet> sheets);

  void hide_ok();  // leaves the machines that are OK out of the pages, but not of the summary

  // At least one row, unless there is none: one that is too large by itself is shortened, and says so.
  [[nodiscard]] Page page(PageRequest request) const;
  [[nodiscard]] json::Value summary(std::string_view counted) const;
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] std::size_t problem_rows() const;  // they come first
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] bool all_failed() const;

 private:
  struct Row {
    readings::Health concern;
    std::size_t turn;
    std::size_t sheet;
    const Sheet::Item* item;
  };
  [[nodiscard]] json::Value entry(std::size_t sheet, const std::vector<const Sheet::Item*>& items) const;

  std::vector<Sheet> sheets_;
  std::vector<Row> rows_;
};

}  // namespace rh::mcp
