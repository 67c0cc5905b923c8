#include "rh-read/ipmi/store.hpp"

#include <bit>
#include <map>
#include <set>

#include "rh-read/ipmi/sel.hpp"

namespace rh::reader::ipmi {
namespace {

using rmcp::low_byte;
using rmcp::number_at;

constexpr std::size_t kHeaderBytes = 5, kWhole = 0xFF;
constexpr std::size_t kLongestSensorRecord = 64;  // nothing past this is decoded
constexpr int kMostRestarts = 10;

// Follows the links, and asks ahead while the ids keep one stride. A guess counts only if a link names it.
class ResourceTree {
 public:
  ResourceTree(Client& client, Store& store, Store::Kind kind, std::size_t expected, std::size_t most)
      : client_(client), store_(store), kind_(kind), expected_(expected), most_(most) {}

  Store::Chain run() {
    want(kFirstRecord);
    client_.run();
    Store::Chain chain;
    std::size_t failed = 0;
    bool lost_in_part = false;
    for (const RecordId id : order_) {
      if (!done_.contains(id)) continue;
      Record& record = fetched_[id];
      const bool empty = id == kFirstRecord && record.failure && record.failure->code == rmcp::kNotPresent;
      chain.said_empty = chain.said_empty || empty;
      // The first record was asked for as 0, so a loop can bring it again under its own id.
      if (!chain.records.empty() && record.bytes == chain.records.front().bytes) continue;
      lost_in_part = lost_in_part || (record.failure && record.next);
      if (!record.failure) {
        chain.records.push_back(std::move(record));
      } else if (!empty && (++failed == 1 || !record.next)) {
        chain.defects.push_back(fmt::format("record {}{} could not be read: {}", id,
                                            record.next ? "" : " and all after it",
                                            record.failure->error().message()));
      }
    }
    if (failed > 1) chain.defects.push_back(fmt::format("{} records in all could not be read", failed));
    if (ending_) chain.defects.push_back(*ending_);
    // Some BMCs link their last sensor record onward, or back. A log can grow after it was counted.
    if (kind_ != Store::Kind::sel && !lost_in_part && expected_ > 0 && chain.records.size() == expected_)
      chain.defects.clear();
    if (client_.cut_short()) chain.defects.push_back(client_.cut_short()->message());
    const std::size_t found = chain.said_empty ? 0 : order_.size();
    if (chain.defects.empty() && found < expected_)
      chain.defects.push_back(fewer_than_counted(found, expected_));
    return chain;
  }

 private:
  void want(RecordId id) {
    if (!fetched_.try_emplace(id).second) return;
    store_.fetch(id, [this](const Record& record, bool done) {
      fetched_[record.id] = record;
      if (done) done_.insert(record.id);
      advance();
    });
  }

  void advance() {
    while (!ending_) {
      const Record& last = fetched_[order_.back()];
      if (!last.next || last.next == kLastRecord) return;
      const RecordId next = *last.next;
      if (on_chain_.contains(next)) {
        ending_ = fmt::format("the chain of records loops at {}, so any after it are missing", next);
      } else if (order_.size() >= most_) {
        ending_ = fmt::format("only the first {} records were read", most_);
      } else {
        follow(next);
      }
    }
  }

  void follow(RecordId next) {
    const int stride = next - order_.back();
    steady_ = stride == stride_ ? steady_ + 1 : 0;
    stride_ = stride;
    order_.push_back(next);
    on_chain_.insert(next);
    want(next);
    const std::size_t left = expected_ - std::min(expected_, order_.size());
    const auto ahead = static_cast<int>(std::min({steady_, left, 2 * (client_.width() - 1)}));
    for (int step = 1, id = next + stride; step <= ahead && id > 0 && id < kLastRecord; ++step, id += stride)
      want(static_cast<RecordId>(id));
  }

  Client& client_;
  Store& store_;
  Store::Kind kind_;
  std::size_t expected_, most_;
  std::map<RecordId, Record> fetched_;
  std::set<RecordId> done_;
  std::vector<RecordId> order_{kFirstRecord};
  std::set<RecordId> on_chain_{kFirstRecord};
  int stride_ = 0;
  std::size_t steady_ = 0;
  std::optional<std::string> ending_;
};

}  // namespace

std::string fewer_than_counted(std::size_t found, std::size_t counted) {
  return fmt::format("the BMC counts {} records, but gave {}", counted, found);
}

Store::Chain Store::tree(std::size_t expected, std::size_t most) {
  return ResourceTree(client_, *this, kind_, expected, most).run();
}

void Store::fetch(RecordId id, Handler handler) {
  waiting_.push_back(std::make_shared<Read>(Read{{id}, std::move(handler)}));
  start_more();
}

std::size_t Store::size_of(const Bytes& start) const {
  if (kind_ == Kind::sel) return kSelEntryBytes;
  if (start.size() < kHeaderBytes) return kHeaderBytes;
  const bool wanted = kind_ == Kind::sdr ? start[3] >= 1 && start[3] <= 3 : start[3] == kFruLocatorType;
  return wanted ? std::min(kHeaderBytes + start[4], kLongestSensorRecord) : kHeaderBytes;
}

// Against another client one record is read at a time, so that each reservation finishes some.
void Store::start_more() {
  if (!reserved_) return reserve();
  while (!waiting_.empty() && active_ < (contended_ ? 1 : 2 * rmcp::Pipeline::kWidest)) {
    const Reading read = waiting_.front();
    waiting_.pop_front();
    ++active_;
    if (read->opening == Opening::whole && !whole_works_) read->opening = Opening::piece;
    ask_next_piece(read);
  }
}

void Store::reserve() {
  if (reserving_ || active_ > 0 || waiting_.empty()) return;
  reserving_ = true;
  // A random pause keeps two clients from cancelling each other for ever.
  const Duration pause(rmcp::random_bytes(1)[0] % 8 << std::min(waiting_.front()->restarts, 7));
  if (contended_) (void)client_.deadline().sleep(pause);
  client_.ask(kind_ != Kind::sel ? kReserveSdr : kReserveSel, {}, [this](const Answer& answer) {
    reservation_ = number_at(answer.data, 0, 2);  // 0 where the BMC has no reservations
    reserving_ = false;
    reserved_ = true;
    start_more();
  });
}

void Store::ask_next_piece(const Reading& read) {
  const Record& record = read->record;
  const std::size_t offset = record.bytes.size();
  std::size_t count = std::min(piece_, size_of(record.bytes) - offset);
  if (offset == 0 && read->opening == Opening::whole) count = kWhole;
  if (offset == 0 && read->opening == Opening::piece && kind_ != Kind::sel) count = piece_;

  Command command = kind_ != Kind::sel ? kGetSdr : kGetSelEntry;
  const bool may_be_too_long = kind_ != Kind::sel && count > std::max(longest_received_, 2 * kSmallestPiece);
  if (may_be_too_long) command.most_sends = kProbeSends;
  const Bytes request{low_byte(reservation_), low_byte(reservation_ >> 8),
                      low_byte(record.id),    low_byte(record.id >> 8),
                      low_byte(offset),       low_byte(count)};
  client_.ask(command, request,
              [this, read, count, may_be_too_long, reservation = reservation_](const Answer& answer) {
                if (answer.has(3)) return take_piece(read, answer);
                if (answer.code == rmcp::kReservationCancelled) return restart(read, reservation, answer);
                const bool too_long = answer.code ? answer.may_mean_too_long() : may_be_too_long;
                if (too_long && ask_for_less(*read, count)) return ask_next_piece(read);
                if (settle_for_header(*read, answer)) return ask_next_piece(read);
                finish(read, answer);
              });
}

void Store::take_piece(const Reading& read, const Answer& answer) {
  Record& record = read->record;
  const bool first = !record.next;
  if (first) record.next = static_cast<RecordId>(number_at(answer.data, 0, 2));
  record.bytes.insert(record.bytes.end(), answer.data.begin() + 2, answer.data.end());
  longest_received_ = std::max(longest_received_, answer.data.size() - 2);
  if (record.bytes.size() >= size_of(record.bytes)) {
    record.bytes.resize(size_of(record.bytes));
    return finish(read, std::nullopt);
  }
  ask_next_piece(read);
  if (first) read->handler(record, false);
}

bool Store::ask_for_less(Read& read, std::size_t asked) {
  if (read.record.bytes.empty() && read.opening != Opening::header) {
    // A first piece may only have run past the end of a short record, which says nothing of the size.
    if (read.opening == Opening::whole) whole_works_ = false;
    read.opening = read.opening == Opening::whole ? Opening::piece : Opening::header;
    return true;
  }
  // If the BMC has sent this much before, the fault is in the record, and the others keep their size.
  if (asked <= std::max(kSmallestPiece, longest_received_)) return false;
  piece_ = std::min(piece_, std::max(kSmallestPiece, std::bit_floor(asked - 1)));
  return true;
}

// The header alone may show that the record is of no use, and it gives the link to the next.
bool Store::settle_for_header(Read& read, const Answer& refusal) const {
  if (kind_ == Kind::sel || !read.record.bytes.empty() || read.opening == Opening::header) return false;
  read.opening = Opening::header;
  return refusal.code && refusal.code != rmcp::kNotPresent;
}

void Store::restart(const Reading& read, std::uint32_t reservation, const Answer& answer) {
  if (++read->restarts > kMostRestarts) return finish(read, answer);
  if (reservation == reservation_) reserved_ = false;
  contended_ = contended_ || reservation != 0;
  read->record.bytes.clear();
  waiting_.push_front(read);
  --active_;
  start_more();
}

void Store::finish(const Reading& read, std::optional<Answer> failure) {
  read->record.failure = std::move(failure);
  --active_;
  read->handler(read->record, true);
  start_more();
}

}  // namespace rh::reader::ipmi
