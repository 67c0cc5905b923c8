#include <algorithm>

#include "rh-read/ipmi/reads.hpp"
#include "rh-read/ipmi/sel.hpp"
#include "rh-read/ipmi/store.hpp"

namespace rh::reader::ipmi {
namespace {

constexpr std::size_t kMostEntries = 65'534;  // all that ids can name
constexpr std::size_t kSmallestBatch = 16, kLargestBatch = 256;
constexpr Byte kOverflowed = 0x80;

RecordId id_inside(const Record& record) {
  return static_cast<RecordId>(rmcp::number_at(record.bytes, 0, 2));
}

class Log {
 public:
  Log(Client& client, const SelDecoder& decoder, const readings::EventFilters& query, std::size_t count)
      : client_(client), store_(client, Store::Kind::sel), decoder_(decoder), query_(query), count_(count) {}

  readings::Events read() {
    if (read_backward()) {
      if (admitted_ < query_.count && report_.events.size() < count_)
        report_.notes.push_back("SEL: " + fewer_than_counted(report_.events.size(), count_));
      return std::move(report_);
    }
    const std::vector<readings::Event> newest = std::exchange(report_.events, {});
    Store::Chain chain = store_.tree(count_, kMostEntries);
    for (const std::string& defect : chain.defects) report_.notes.push_back("SEL: " + defect);
    // A log that says it is empty may have been cleared since it was counted, so that is only a note.
    if (chain.records.empty() && newest.empty() && !chain.defects.empty() && !chain.said_empty)
      fail(client_.cut_short().value_or(Error{ErrorKind::protocol, report_.notes.front()}));
    // What was read from the end fills in for a tree that did not get there.
    for (const readings::Event& event : newest) {
      const auto same = [&](const Record& record) { return std::to_string(id_of(record)) == event.id; };
      if (chain.defects.empty() || std::any_of(chain.records.rbegin(), chain.records.rend(), same)) break;
      report_.events.push_back(event);
    }
    std::reverse(chain.records.begin(), chain.records.end());
    for (const Record& record : chain.records) add(record);
    return std::move(report_);
  }

 private:
  static RecordId id_of(const Record& record) {
    return record.id == kFirstRecord || record.id == kLastRecord ? id_inside(record) : record.id;
  }

  void add(const Record& record) {
    report_.events.push_back(decoder_.decode(id_of(record), record.bytes));
    if (query_.admits(report_.events.back())) ++admitted_;
  }

  std::vector<Record> fetch(const std::vector<RecordId>& ids) {
    std::vector<Record> records(ids.size());
    // NOLINTNEXTLINE(modernize-loop-convert): it misses the index in the capture
    for (std::size_t i = 0; i < ids.size(); ++i) {
      store_.fetch(ids[i], [&into = records[i]](const Record& record, bool done) {
        if (done && !record.failure) into = record;
      });
    }
    client_.run();
    return records;
  }

  // Links go forward only, but ids mostly keep one stride. So each older entry is guessed, and counts only
  // if it links to the one after it. False when a guess was wrong.
  bool read_backward() {
    const std::vector<Record> ends = fetch({kFirstRecord, kLastRecord});
    if (!ends[0].next || ends[1].next != kLastRecord) return false;
    const int first = id_inside(ends[0]), stride = *ends[0].next - first;
    int oldest = id_inside(ends[1]);
    add(ends[1]);
    if (ends[0].next == kLastRecord) return oldest == first;
    while (oldest != first && admitted_ < query_.count) {
      const std::size_t wanted = report_.events.size() == 1 ? query_.count - admitted_
                                                            : std::max(kSmallestBatch, report_.events.size());
      std::vector<RecordId> ids;
      for (int id = oldest - stride;
           stride > 0 && id >= first && ids.size() < std::min(wanted, kLargestBatch); id -= stride)
        ids.push_back(static_cast<RecordId>(id));
      if (ids.empty()) return false;
      for (const Record& record : fetch(ids)) {
        if (record.next != oldest || id_inside(record) != record.id) return false;
        oldest = record.id;
        add(record);
      }
    }
    return true;
  }

  Client& client_;
  Store store_;
  const SelDecoder& decoder_;
  const readings::EventFilters& query_;
  std::size_t count_;
  readings::Events report_{.logs = {kSelName}};
  std::size_t admitted_ = 0;
};

}  // namespace

readings::Events read(Bmc& bmc, const Query<readings::Events>& query) {
  Client client = bmc.log_in(rmcp::Privilege::user);
  Answer time, offset;
  client.ask(kSelTime, {}, time);
  client.ask(kSelUtcOffset, {}, offset);
  const Answer info = client.fetch(kSelInfo);
  const std::size_t count = rmcp::number_at(client.require(info, 3), 1, 2);
  if (count == 0) return {.logs = {kSelName}};

  const SelClock clock = SelClock::from(time.data, offset.data, now());
  bmc.catalogue.refresh(client);
  const SelDecoder decoder(bmc.catalogue.sensors(), clock);
  readings::Events report = Log(client, decoder, query.filters, count).read();
  if (clock.fault) report.notes.push_back(*clock.fault + "; times are as it logged them");
  if ((rmcp::number_at(info.data, 13) & kOverflowed) != 0)
    report.notes.emplace_back("the SEL is full, and the BMC has dropped newer events; save it and clear it");
  if (bmc.catalogue.failure() || !bmc.catalogue.defects().empty())
    report.notes.emplace_back(
        "some sensor records could not be read, so events may name a sensor by its number");
  return report;
}

}  // namespace rh::reader::ipmi
