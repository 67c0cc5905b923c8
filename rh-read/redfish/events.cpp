// Reads the newest end of each log, and no more of it than the query needs.
#include <algorithm>
#include <deque>
#include <span>
#include <unordered_set>

#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/log_entry.hpp"
#include "rh-read/redfish/logs.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {
namespace {

using readings::Event;

constexpr std::size_t kBytesPerKey = 48;  // in the set of the entries that were seen

bool is_inline(const Value& entry) {
  return entry.has("Message") || entry.has("MessageId") || entry.has("Created");
}

// With $expand only where the entries would otherwise be bare links.
Resource open_page(ResourceTree& tree, const std::string& link, bool expand) {
  Resource page = tree.get(link, expand ? Expand::yes : Expand::no);
  const json::Array& entries = page["Members"].items();
  return expand || entries.empty() || is_inline(entries.front()) ? page : tree.get(link, Expand::yes);
}

class LogReader {
 public:
  LogReader(ResourceTree& tree, const Profile& profile, std::optional<std::chrono::seconds> offset,
            const Log& log, const readings::EventFilters& query)
      : tree_(tree), profile_(profile), offset_(offset), log_(log), query_(query) {}

  void read(const Resource& first) {
    first_ = first;
    expand_ = tree_.run_until_fetched([&] { return tree_.get(log_.entries).reply != first.reply; });
    Page head = list(first);
    const Order order = head.empty() ? Order::unclear : order_of(sample(head));
    const bool paged = !next_link(*first).empty() || promised() > head.size();
    if (order == Order::oldest_first && paged && read_backwards(head)) return;

    std::deque<Held> pages{{.entries = std::move(head)}};
    std::size_t listed = pages.front().entries.size();
    if (order == Order::newest_first && take(pages.back().entries, order)) return;
    std::size_t pages_read = 1;
    for (Resource page = first;;) {
      const bool is_known = tree_.has_asked(next_link(*page));
      page = page_after(page, pages_read++);
      if (!page) break;
      const auto is_this = [&](const Held& held) { return held.reply == page.reply; };
      const bool is_repeat = page.reply == first.reply || std::ranges::any_of(pages, is_this);
      Page entries = is_repeat ? Page() : list(page);
      listed += entries.size();
      if (entries.empty()) {
        if (const auto loop = loop_at(page, first)) gaps.push_back(*loop);
        break;
      }
      if (order == Order::newest_first && take(entries, order)) return;
      hold(pages, {page.reply, !is_known, std::move(entries)}, order);
    }
    if (gaps.empty() && listed < promised())
      gaps.push_back(
          error(ErrorKind::protocol, "{} lists {} of its {} entries", first.path, listed, promised()));
    for (auto page = pages.rbegin(); order != Order::newest_first && page != pages.rend(); ++page) {
      if (take(page->entries, order)) return;
    }
  }

  std::vector<Event> events;
  std::vector<Error> gaps;

 private:
  using Page = std::vector<const Value*>;

  // A page of a log that must be read to its end before anything is taken from it.
  struct Held {
    const Reply* reply = nullptr;
    bool is_own = false;  // nothing else can point into it
    Page entries;
    std::size_t admitted = 0;
    bool matters = true;
  };

  // Adds a page, and lets go of the earlier ones that the answer cannot need.
  void hold(std::deque<Held>& pages, Held next, Order order) {
    if (order == Order::newest_first) {
      next.matters = false;
    } else if (std::ranges::all_of(next.entries, [](const Value* entry) { return is_inline(*entry); })) {
      std::vector<Error> none;
      const std::vector<Event> all = convert(next.entries, none);
      next.admitted = static_cast<std::size_t>(
          std::ranges::count_if(all, [&](const Event& event) { return query_.admits(event); }));
      next.matters = order == Order::unclear ||
                     std::ranges::any_of(all, [&](const Event& event) { return query_.might_admit(event); });
    }
    const auto let_go = [&](const Held& held) {
      if (held.is_own) tree_.forget(held.reply, held.entries.size() * kBytesPerKey);
    };
    if (!pages.back().matters) {
      let_go(pages.back());
      pages.pop_back();
    }
    held_admitted_ += next.admitted;
    pages.push_back(std::move(next));
    while (order == Order::oldest_first && held_admitted_ - pages.front().admitted >= query_.count) {
      held_admitted_ -= pages.front().admitted;
      let_go(pages.front());
      pages.pop_front();
    }
  }

  [[nodiscard]] std::size_t links_at_once() const {
    return std::clamp(query_.count - admitted_, limits::kConnections, 4 * limits::kConnections);
  }

  [[nodiscard]] std::size_t promised() const {
    return static_cast<std::size_t>(count_of(first_["Members@odata.count"]).value_or(0));
  }

  // The entries of a page that no earlier page had.
  Page list(const Resource& page) {
    if (const auto flaw = flaw_of(page)) gaps.push_back(*flaw);
    Page entries;
    for (const Value& entry : page["Members"].items()) {
      if (!entry.is_object()) {
        gaps.push_back(error(ErrorKind::protocol, "{} lists something that is no entry", first_.path));
        continue;
      }
      const std::string key = key_of(entry["@odata.id"].text_or()) + " " + text_of(entry["Id"]).value_or("");
      if (key == " " || seen_.insert(std::hash<std::string>()(key)).second) entries.push_back(&entry);
    }
    return entries;
  }

  std::vector<Event> convert(std::span<const Value* const> entries, std::vector<Error>& unread) {
    const std::vector<Resource> resources = tree_.run_until_fetched([&] {
      std::vector<Resource> all;
      for (const Value* entry : entries)
        all.push_back(is_inline(*entry) ? Resource{.path = tree_.key(*entry), .body = entry}
                                        : tree_.get(*entry));
      return all;
    });
    std::vector<Event> converted;
    for (const Resource& entry : resources) {
      if (entry) converted.push_back(event_from(entry, log_.name, profile_, offset_));
      if (!entry || entry.error)
        unread.push_back(entry.error.value_or(Error{ErrorKind::protocol, "a listed entry has no link"}));
    }
    return converted;
  }

  // Enough to tell the order: all that costs no request, or else both ends and the ids between them.
  std::vector<Event> sample(const Page& page) {
    std::vector<Error> ignored;
    if (is_inline(*page.front())) return convert(page, ignored);
    std::vector<Event> ids;
    for (const Value* entry : page) ids.push_back({.id = last_step(tree_.key(*entry))});
    // Ids alone do not tell, as some BMCs number from the newest. Neighbours stand in for an end that fails.
    for (const std::size_t most : {std::size_t{1}, limits::kConnections}) {
      const auto each_end = static_cast<std::ptrdiff_t>(std::min(most, (page.size() + 1) / 2));
      Page outer(page.begin(), page.begin() + each_end);
      outer.insert(outer.end(), page.end() - each_end, page.end());
      const std::vector<Event> ends = convert(outer, ignored);
      if (ends.size() < 2) continue;
      ids.front().time = ends.front().time;
      ids.back().time = ends.back().time;
      return ids;
    }
    return {};
  }

  // Adds a page, from its newest entry. True once older ones cannot matter.
  bool take(Page page, Order order) {
    if (order != Order::newest_first) std::ranges::reverse(page);
    for (std::span<const Value* const> rest = page; !rest.empty();) {
      const bool free = is_inline(*rest.front()) || order == Order::unclear;
      const std::size_t size = free ? rest.size() : std::min(rest.size(), links_at_once());
      std::vector<Event> more = convert(rest.first(size), gaps);
      rest = rest.subspan(size);
      const auto is_recent = [&](const Event& event) { return !event.time || event.time >= query_.since; };
      const bool too_old = !more.empty() && std::ranges::none_of(more, is_recent);
      admitted_ += static_cast<std::size_t>(
          std::ranges::count_if(more, [&](const Event& event) { return query_.admits(event); }));
      std::ranges::move(more, std::back_inserter(events));
      if (order != Order::unclear && (too_old || admitted_ >= query_.count)) return true;
    }
    return false;
  }

  Resource page_after(const Resource& page, std::size_t pages_read) {
    const std::string link = next_link(*page);
    if (link.empty()) return {};
    if (pages_read >= limits::kLogPages) {
      gaps.push_back(error(ErrorKind::limit,
                           "it was cut short at the limit of {} pages, so newer entries may exist",
                           limits::kLogPages));
      return {};
    }
    Resource next = tree_.run_until_fetched([&] { return tree_.get(link); });
    if (next.error) gaps.push_back(*next.error);
    return next;
  }

  std::vector<Resource> pages_at(const std::vector<std::size_t>& offsets) {
    return tree_.run_until_fetched([&] {
      std::vector<Resource> pages;
      pages.reserve(offsets.size());
      for (const std::size_t offset : offsets)
        pages.push_back(open_page(tree_, with_query(log_.entries, fmt::format("$skip={}", offset)), expand_));
      return pages;
    });
  }

  // The starts of the next few pages before `end`, as many as are likely to be needed.
  [[nodiscard]] std::vector<std::size_t> offsets_before(std::size_t end, std::size_t page_size) const {
    const bool filtered = query_.min && !events.empty();
    const std::size_t wanted =
        filtered ? limits::kConnections : (query_.count - admitted_ + page_size - 1) / page_size;
    std::vector<std::size_t> offsets;
    while (end > page_size && offsets.size() < std::min(wanted, limits::kConnections))
      offsets.push_back(end -= page_size);
    return offsets;
  }

  // False, with nothing taken, when the BMC does not follow $skip or its count is wrong.
  bool read_backwards(const Page& head) {
    const std::size_t page_size = first_["Members"].items().size();
    std::size_t end = promised();
    for (std::size_t pages_read = 0; end > page_size;) {
      const std::vector<std::size_t> offsets = offsets_before(end, page_size);
      for (const Resource& page : pages_at(offsets)) {
        const json::Array& entries = page["Members"].items();
        const bool skipped = !entries.empty() && entries.front() != first_["Members"].items().front();
        if (pages_read == 0 && (!skipped || !next_link(*page).empty())) return false;
        if (!skipped || ++pages_read > limits::kLogPages) {
          gaps.push_back(page.error.value_or(Error{ErrorKind::limit, "its older pages were not read"}));
          return true;
        }
        if (entries.size() < page_size) {
          gaps.push_back(error(ErrorKind::protocol, "a page of {} lists {} of the {} entries that it should",
                               first_.path, entries.size(), page_size));
        }
        if (take(list(page), Order::oldest_first)) return true;
      }
      end = offsets.back();
    }
    if (events.empty() && end == promised()) return false;
    take(head, Order::oldest_first);
    return true;
  }

  ResourceTree& tree_;
  const Profile& profile_;
  std::optional<std::chrono::seconds> offset_;
  const Log& log_;
  const readings::EventFilters& query_;
  Resource first_;
  bool expand_ = false;
  std::unordered_set<std::size_t> seen_;  // hashes, which take a third of the memory
  std::size_t admitted_ = 0;
  std::size_t held_admitted_ = 0;
};

std::optional<std::chrono::seconds> clock_offset(ResourceTree& tree) {
  const std::vector<Resource> hosts = hosts_in(systems_of(tree), tree.target());
  const Listing managers = hosts.empty() ? Listing{} : managers_of(tree, hosts.front());
  return managers.members.empty() ? std::nullopt : offset_of(*managers.members.front());
}

}  // namespace

readings::Events read(ResourceTree& tree, const Query<readings::Events>& asked) {
  const readings::EventFilters& query = asked.filters;
  const Profile* profile = nullptr;
  std::optional<std::chrono::seconds> offset;
  std::vector<Resource> first_pages;
  const Logs logs = tree.run_until_fetched(
      [&] {
        Logs chosen = query.all_logs ? all_logs(tree) : hardware_logs(tree);
        profile = &profile_of(tree);
        offset = clock_offset(tree);
        first_pages.clear();
        for (const Log& log : chosen.found) first_pages.push_back(open_page(tree, log.entries, false));
        return chosen;
      },
      query.all_logs ? "all events" : "events");
  if (logs.found.empty() && !logs.gaps.empty()) fail(logs.gaps.front().error);
  if (logs.found.empty())
    fail(ErrorKind::unsupported, "this BMC has no {} over Redfish", query.all_logs ? "log" : "hardware log");
  if (std::ranges::none_of(first_pages, [](const Resource& page) { return page.body != nullptr; }))
    first_pages.front().need("log entries");

  readings::Events result;
  logs.unread().note_gap("logs", result.notes);
  std::vector<std::vector<Event>> read;
  readings::Words ids;
  for (std::size_t i = 0; i < logs.found.size(); ++i) {
    LogReader reader(tree, *profile, offset, logs.found[i], query);
    if (first_pages[i].error) {
      reader.gaps.push_back(*first_pages[i].error);
    } else {
      reader.read(first_pages[i]);
      result.logs.push_back(logs.found[i].name);
    }
    Listing{.gaps = reader.gaps}.note_gap("of the log " + logs.found[i].name, result.notes);
    std::ranges::reverse(reader.events);
    read.push_back(std::move(reader.events));
    ids.push_back(logs.found[i].id);
  }
  if (!query.all_logs) drop_copies(ids, read);
  result.events = newest_first(std::move(read));
  return result;
}

}  // namespace rh::redfish
