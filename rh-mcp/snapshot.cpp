#include "rh-mcp/snapshot.hpp"

#include <algorithm>

#include "rh-mcp/drift.hpp"
#include "rh-mcp/wording.hpp"

namespace rh::mcp {
namespace {

using json::Object;
using json::Value;
using readings::Health;

constexpr std::size_t kShortListBytes = 600;  // a shorter list of words stays whole, on each page
constexpr std::size_t kItemOverheadBytes = 96;
constexpr std::size_t kPartialMarkBytes = std::string_view(R"(,"partial":true,"totals":)").size();
constexpr std::size_t kCountedWords = 8;
constexpr std::size_t kCountedWordLength = 40;
constexpr std::size_t kFirstCut = 4096;
constexpr std::size_t kCharactersPerItem = 16;

Value parsed(const std::string& text) {
  return json::parse("[" + text + "]").or_throw().items().at(0);
}

// Pages are cut from any read, by the fields that many reads share. These are their keys.
constexpr std::string_view kHealth = json::key<&readings::Drive::health>;
constexpr std::string_view kSeverity = json::key<&readings::Event::severity>;

// Unknown is no concern here: many parts have no health at all.
Health alarm_in(const Value& part) {
  const Health health = part[kHealth].as<Health>().value_or(Health::ok);
  return worst(is_alarm(health) ? health : Health::ok,
               part[json::key<&readings::Drive::failure_predicted>].is_true() ? Health::warning : Health::ok);
}

// Events have a `severity` in place of `health`, and so stay newest first.
Health concern_of(std::string_view list, const Value& item) {
  if (list == json::key<&OwnDrift::notes> || item[json::key<&OwnVersion::differs>].is_true())
    return Health::unknown;
  if (list != json::key<&readings::HealthReport::problems>) return alarm_in(item);
  const auto problem = json::decode<readings::Problem>(item);
  return problem.ignored ? Health::ok : problem.health;
}

bool is_paged(const Value& list) {
  return !list.items().empty() && (list.items()[0].is_object() || list.dump().size() > kShortListBytes);
}

void cut_lists(Value& value, std::size_t most) {
  if (value.is_array()) {
    if (value.items().size() > most) value.edit_items().resize(most);
    for (Value& item : value.edit_items()) cut_lists(item, most);
  } else if (value.is_object()) {
    for (auto& [key, member] : value.edit_members()) cut_lists(member, most);
  }
}

Value shortened(Value entry, std::size_t bytes) {
  using client::ShownEntry;
  const Value target = entry[json::key<&ShownEntry::target>];
  for (std::size_t cut = kFirstCut; entry.dump().size() > bytes && cut >= 2 * kCharactersPerItem; cut /= 2) {
    entry = json::printable(std::move(entry), cut);
    cut_lists(entry, cut / kCharactersPerItem);
    entry.set(json::key<&ShownEntry::target>, target).set(json::key<&ShownEntry::shortened>, true);
  }
  return entry;
}

}  // namespace

Sheet::Sheet(const client::Entry& entry, std::string_view counted)
    : failed(entry.error.has_value()), has_data(entry.data.is_object()) {
  concern = worst(
      failed ? Health::unknown : Health::ok,
      entry.data[json::key<&readings::HealthReport::overall>].as<Health>().value_or(alarm_in(entry.data)));
  Value rest = has_data ? Value(Object{}) : Value();
  for (const auto& [key, value] : entry.data.members()) {
    if (!is_paged(value)) {
      rest.set(key, value);
      continue;
    }
    for (const Value& item : value.items()) {
      items.push_back({lists.size(), concern_of(key, item), item.dump()});
      concern = worst(concern, items.back().concern);
      bytes += items.back().text.size() + kItemOverheadBytes;
      if (const auto health = item[item.has(kSeverity) ? kSeverity : kHealth].as<Health>())
        ++items_by_health[*health];
    }
    lists.push_back(key);
    totals[key] = value.items().size();
  }
  std::ranges::stable_sort(items, std::greater{}, &Item::concern);
  const auto cause = failed ? std::optional(for_model(*entry.error)) : std::nullopt;
  head = json::encode(client::shown({entry.target, entry.via, entry.fallback_reason, std::move(rest), cause}))
             .dump();
  bytes += head.size() + sizeof(Sheet);
  counted_as = text::printable(entry.data[counted].text_or(name_of(Health::unknown)), kCountedWordLength);
  if (failed && counted_as == name_of(Health::ok)) counted_as = name_of(Health::unknown);
}

void Sheet::warn(const std::string& warning) {
  auto entry = json::parse_as<client::ShownEntry>(head).or_throw();
  entry.warnings.push_back(warning);
  head = json::encode(std::move(entry)).dump();
  bytes += warning.size();
}

// Targets take turns with their problems, so that one with many hides no other.
Snapshot::Snapshot(std::vector<Sheet> sheets) : sheets_(std::move(sheets)) {
  for (std::size_t index = 0; index < sheets_.size(); ++index) {
    const Sheet& sheet = sheets_[index];
    rows_.push_back({sheet.concern, 0, index, sheet.items.empty() ? nullptr : sheet.items.data()});
    for (std::size_t i = 1; i < sheet.items.size(); ++i) {
      const Sheet::Item& item = sheet.items[i];
      rows_.push_back({item.concern, item.concern == Health::ok ? 0 : i, index, &item});
    }
  }
  std::ranges::stable_sort(rows_, [](const Row& a, const Row& b) {
    return a.concern != b.concern ? a.concern > b.concern : a.turn < b.turn;
  });
}

void Snapshot::hide_ok() {
  std::erase_if(rows_, [&](const Row& row) { return sheets_[row.sheet].counted_as == name_of(Health::ok); });
}

Value Snapshot::entry(std::size_t sheet_index, const std::vector<const Sheet::Item*>& items) const {
  const Sheet& sheet = sheets_[sheet_index];
  auto entry = json::parse_as<client::ShownEntry>(sheet.head).or_throw();
  std::vector<Value> lists(sheet.lists.size());
  for (const Sheet::Item* item : items) lists[item->list].push(parsed(item->text));
  for (std::size_t i = 0; i < lists.size(); ++i) {
    // An empty list would say that there is none.
    if (lists[i].is_array()) entry.data->set(sheet.lists[i], std::move(lists[i]));
  }
  entry.partial = items.size() < sheet.items.size();
  if (entry.partial) entry.totals = sheet.totals;
  return json::encode(std::move(entry));
}

Page Snapshot::page(PageRequest request) const {
  std::vector<std::size_t> order;
  std::map<std::size_t, std::vector<const Sheet::Item*>> taken;
  Page page{json::Array{}, request.from};
  for (std::size_t used = 0; page.end < rows_.size() && page.end - request.from < request.rows; ++page.end) {
    const Row& row = rows_[page.end];
    const Sheet& sheet = sheets_[row.sheet];
    const bool is_new = !taken.contains(row.sheet);
    // Each list's key comes twice: in `data`, and in `totals`.
    if (is_new) used += sheet.head.size() + 1;
    if (is_new && row.item != nullptr)
      used += kPartialMarkBytes + 2 * (json::encode(sheet.totals).dump().size() + sheet.lists.size());
    if (row.item != nullptr) used += row.item->text.size() + 1;
    if (used > request.bytes && page.end > request.from) break;
    if (is_new) order.push_back(row.sheet);
    auto& items = taken[row.sheet];
    if (row.item != nullptr) items.push_back(row.item);
  }
  for (const std::size_t sheet : order)
    page.results.push(shortened(entry(sheet, taken[sheet]), request.bytes));
  return page;
}

Value Snapshot::summary(std::string_view counted) const {
  Counts by_word;
  Summary summary{sheets_.size(),
                  static_cast<std::size_t>(std::ranges::count(sheets_, true, &Sheet::failed))};
  for (const Sheet& sheet : sheets_) {
    const bool has_room = by_word.size() < kCountedWords || by_word.contains(sheet.counted_as);
    ++by_word[has_room ? sheet.counted_as : "other"];
    for (const auto& [health, count] : sheet.items_by_health) {
      for (const Health any : values_of<Health>())
        summary.items_by_health[std::string(name_of(any))] += any == health ? count : 0;
    }
    if (!sheet.items.empty()) summary.items = summary.items.value_or(0) + sheet.items.size();
  }
  Value fields = json::encode(summary);
  return counted.empty() ? fields : fields.set(counted, json::encode(by_word));
}

std::size_t Snapshot::problem_rows() const {
  return static_cast<std::size_t>(std::ranges::find(rows_, Health::ok, &Row::concern) - rows_.begin());
}

std::size_t Snapshot::bytes() const {
  std::size_t total = 0;
  for (const Sheet& sheet : sheets_) total += sheet.bytes;
  return total;
}

bool Snapshot::all_failed() const {
  return !sheets_.empty() &&
         std::ranges::all_of(sheets_, [](const Sheet& sheet) { return sheet.failed && !sheet.has_data; });
}

}  // namespace rh::mcp
