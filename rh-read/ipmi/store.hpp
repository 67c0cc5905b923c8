// The SDR repository and the SEL. Each is a chain of records, read by id under a reservation.
#pragma once

#include <deque>
#include <memory>

#include "rh-read/ipmi/client.hpp"

namespace rh::reader::ipmi {

using RecordId = std::uint16_t;
inline constexpr RecordId kFirstRecord = 0x0000, kLastRecord = 0xFFFF;

struct Record {
  RecordId id = 0;               // as asked for
  std::optional<RecordId> next;  // known after the first piece
  Bytes bytes;
  std::optional<Answer> failure;
};

std::string fewer_than_counted(std::size_t found, std::size_t counted);

class Store : boost::noncopyable {
 public:
  enum class Kind { sdr, fru_locators, sel };  // the first two differ in which records they read whole
  // Is told when the record's link is known, and again when it is whole or has failed.
  using Handler = std::function<void(const Record&, bool done)>;

  Store(Client& client, Kind kind) : client_(client), kind_(kind), reserved_(kind == Kind::sel) {}

  // Only queues, like Client::ask.
  void fetch(RecordId id, Handler handler);

  struct Chain {
    std::vector<Record> records;       // in the chain's order; those that are whole
    std::vector<std::string> defects;  // why some are missing
    bool said_empty = false;           // the BMC answered that there is no first record
  };
  // Follows the links from the first record. A chain with fewer than `expected` has a defect.
  Chain tree(std::size_t expected, std::size_t most);

 private:
  // How to ask for a record's first bytes, from the fewest requests to the most.
  enum class Opening { whole, piece, header };
  struct Read {
    Record record;
    Handler handler;
    Opening opening = Opening::whole;
    int restarts = 0;
  };
  using Reading = std::shared_ptr<Read>;

  [[nodiscard]] std::size_t size_of(const Bytes& start) const;
  void start_more();
  void reserve();
  void ask_next_piece(const Reading& read);
  void take_piece(const Reading& read, const Answer& answer);
  bool ask_for_less(Read& read, std::size_t asked);
  bool settle_for_header(Read& read, const Answer& refusal) const;
  void restart(const Reading& read, std::uint32_t reservation, const Answer& answer);
  void finish(const Reading& read, std::optional<Answer> failure);

  Client& client_;
  Kind kind_;
  std::deque<Reading> waiting_;
  std::size_t active_ = 0;
  std::uint32_t reservation_ = 0;
  bool reserved_;  // whole SEL entries need no reservation until the BMC says otherwise
  bool reserving_ = false;
  bool contended_ = false;
  bool whole_works_ = true;
  std::size_t piece_ = 32;
  std::size_t longest_received_ = 0;
};

}  // namespace rh::reader::ipmi
