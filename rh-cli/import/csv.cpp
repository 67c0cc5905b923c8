#include <csv.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "rh-cli/import/sources.hpp"

namespace rh::cli {
namespace {

constexpr std::size_t kRowsBeforeHeader = 100;
constexpr std::size_t kMostColumns = 16'384;  // as in Excel

using Cells = std::vector<std::string>;

// Gives each row with its number in the spreadsheet, until `take` returns false.
class SheetReader {
 public:
  using Take = std::function<bool(std::size_t number, const Cells&)>;

  // False if a quote is never closed.
  static bool read(std::string_view text, char separator, const Take& take) {
    constexpr std::size_t kPiece = 4096;
    SheetReader reader;
    csv_parser parser{};
    csv_init(&parser, CSV_REPALL_NL);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
    csv_set_delim(&parser, static_cast<unsigned char>(separator));
    std::size_t number = 0;
    for (bool is_last = false; !is_last;) {
      is_last = text.empty();
      const std::string_view piece = text.substr(0, kPiece);
      text.remove_prefix(piece.size());
      csv_parse(&parser, piece.data(), piece.size(), on_cell, on_row, &reader);
      if (is_last) {
        csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
        if (csv_fini(&parser, on_cell, on_row, &reader) != 0) return false;
      }
      for (const Cells& row : std::exchange(reader.rows_, {})) {
        if (!take(++number, row)) return true;
      }
    }
    return true;
  }

 private:
  static void on_cell(void* bytes, std::size_t size, void* self) {
    Cells& cells = static_cast<SheetReader*>(self)->cells_;
    const std::string_view cell(static_cast<const char*>(bytes), size);
    if (cells.size() < kMostColumns) cells.emplace_back(text::trim(text::replace_all(cell, "\u00A0", " ")));
  }
  static void on_row(int ending, void* self) {
    SheetReader& reader = *static_cast<SheetReader*>(self);
    const bool is_end_of_crlf =
        std::exchange(reader.last_ending_, ending) == '\r' && ending == '\n' && reader.cells_.empty();
    if (!is_end_of_crlf) reader.rows_.push_back(std::exchange(reader.cells_, {}));
  }

  Cells cells_;
  std::vector<Cells> rows_;
  int last_ending_ = 0;
};

struct SheetHeader {
  char separator = ',';
  std::size_t row = 0;
  Cells titles;

  // The first of these titles that the sheet has.
  [[nodiscard]] std::optional<std::size_t> column(std::initializer_list<std::string_view> wanted) const {
    for (const std::string_view title : wanted) {
      const auto is_it = [&](const std::string& one) { return text::iequals(one, title); };
      const auto found = std::ranges::find_if(titles, is_it);
      if (found != titles.end()) return found - titles.begin();
    }
    return std::nullopt;
  }
  [[nodiscard]] std::optional<std::size_t> name() const { return column({"name"}); }
  [[nodiscard]] std::optional<std::size_t> redfish() const { return column({"redfish", "bmc", "address"}); }
  [[nodiscard]] std::optional<std::size_t> ipmi() const { return column({"ipmi"}); }
  [[nodiscard]] std::optional<std::size_t> tags() const { return column({"tags"}); }
  [[nodiscard]] bool is_one() const { return name() && (redfish() || ipmi()); }
};

// The separator is the one under which a row has the titles.
SheetHeader find_header(const std::string& text) {
  std::optional<SheetHeader> found;
  for (const char separator : {',', ';', '\t'}) {
    SheetReader::read(text, separator, [&](std::size_t number, const Cells& cells) {
      SheetHeader header{separator, number, cells};
      if (!header.is_one()) return number < kRowsBeforeHeader;
      if (!found || number < found->row) found = std::move(header);
      return false;
    });
  }
  if (!found) {
    fail(error(ErrorKind::usage, "none of its first {} rows has the column titles", kRowsBeforeHeader)
             .advise("title one column `name`, and another `redfish`, `bmc`, `address` or `ipmi`; save the "
                     "sheet as CSV"));
  }
  for (const auto used : {found->name(), found->redfish(), found->ipmi(), found->tags()}) {
    const auto is_the_same = [&](const std::string& title) {
      return text::iequals(title, found->titles.at(used.value()));
    };
    if (used && std::ranges::count_if(found->titles, is_the_same) > 1)
      fail(error(ErrorKind::usage, "row {}: two columns are titled '{}'", found->row, found->titles[*used])
               .advise("rename one"));
  }
  return *found;
}

bool is_blank(std::string_view cell) {
  return cell.empty() || cell == "-" || cell == "?" || text::iequals(cell, "n/a") ||
         text::iequals(cell, "tbd") || text::iequals(cell, "none");
}

// A stray quote runs on to the next one, and takes the rows between them into its cell.
bool holds_a_row(const std::string& cell, const SheetHeader& header) {
  const std::size_t column = header.redfish().value_or(header.ipmi().value_or(0));
  const Cells lines = text::split(text::replace_all(cell, "\r", "\n"), '\n');
  return std::any_of(lines.begin() + 1, lines.end(), [&](const std::string& line) {
    const Cells cells = text::split(line, header.separator);
    if (cells.size() <= std::max<std::size_t>(column, 1)) return false;
    const std::string_view address = text::trim(cells[column]);
    const bool is_as_wide = cells.size() >= header.titles.size();
    return text::is_visible_ascii(address) && (is_as_wide || address.find('.') != std::string_view::npos);
  });
}

ListedMachine machine_in(std::size_t number, const Cells& cells, const SheetHeader& header) {
  const std::string place = fmt::format("row {}", number);
  if (SheetHeader{.titles = cells}.is_one())
    fail(error(ErrorKind::usage, "{}: a second table begins, with other titles", place)
             .advise("import each by itself"));
  if (std::ranges::any_of(cells, [&](const std::string& cell) { return holds_a_row(cell, header); }))
    fail(error(ErrorKind::usage, "{}: a quote seems to run on into the next rows", place)
             .advise("close it, or put the cell on one line"));
  // Its cells have slipped, perhaps a piece of a password into the tags.
  if (cells.size() > header.titles.size())
    return {
        .place = place,
        .flaw = "it has more cells than there are titles; put quotes around a cell that holds the separator"};
  const auto cell = [&](std::optional<std::size_t> column) {
    return column && *column < cells.size() ? cells[*column] : "";
  };
  const auto filled = [&](std::optional<std::size_t> column) {
    return is_blank(cell(column)) ? "" : cell(column);
  };
  ListedMachine machine{place, cell(header.name()), filled(header.redfish()), filled(header.ipmi())};
  machine.tags =
      text::split(text::replace_all(text::replace_all(filled(header.tags()), ";", ","), "\n", ","), ',');
  if (const auto column = header.redfish(); column && machine.redfish.empty() && machine.ipmi.empty())
    machine.flaw = fmt::format("it has no address under '{}'", header.titles[*column]);
  return machine;
}

}  // namespace

std::vector<ListedMachine> machines_in_csv(const std::string& text) {
  const SheetHeader header = find_header(text);
  std::vector<ListedMachine> machines;
  std::size_t last_row = 0;
  const auto take = [&](std::size_t number, const Cells& cells) {
    last_row = number;
    if (number > header.row && cells != header.titles && !std::ranges::all_of(cells, &std::string::empty))
      machines.push_back(machine_in(number, cells, header));
    return machines.size() <= kMostListed;
  };
  if (!SheetReader::read(text, header.separator, take))
    fail(error(ErrorKind::usage, "row {}: a quote is never closed", last_row + 1).advise("close it"));
  return machines;
}

}  // namespace rh::cli
