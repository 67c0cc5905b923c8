// Reads each new record of an audit log once and in order, across rotation. It goes by the chain, as the
// names of the files can change at any moment.
#pragma once

#include "rh-cli/review/audit_log.hpp"

namespace rh::audit {

// The last record that was dealt with.
struct Cursor {
  std::int64_t seq = 0;
  std::string hash = Link().hash;
  Time time;
};
RH_FIELDS(Cursor, seq, hash, time)

Cursor end_of(const std::string& path);

class Follower {
 public:
  // `take` returns false to stop; that record is then offered again. `warn` hears of a break in the chain.
  using Take = std::function<bool(const json::Value& record, const Cursor& place)>;
  using Warn = std::function<void(const std::string& problem)>;
  Follower(std::string path, Cursor cursor, Take take, Warn warn)
      : path_(std::move(path)), cursor_(std::move(cursor)), take_(std::move(take)), warn_(std::move(warn)) {}

  // Offers what is new. Fails on a file that cannot be read, and may then be called again.
  void catch_up();
  [[nodiscard]] const Cursor& cursor() const { return cursor_; }

 private:
  struct Found {
    json::Value record;
    Cursor place;
    std::string prev;
  };
  static std::optional<Found> record_in(const Line& line);
  friend Cursor end_of(const std::string& path);

  [[nodiscard]] bool read_on();
  [[nodiscard]] bool search(Files files);
  [[nodiscard]] bool holds_cursor(const std::string& file) const;
  [[nodiscard]] bool offer(const Found& found);
  [[nodiscard]] bool is_lasting(const std::string& problem);

  std::string path_;
  Cursor cursor_;
  Take take_;
  Warn warn_;
  std::string files_seen_;  // how the log looked when it was last read to its end
  std::size_t offset_ = 0;  // how far the newest file was read then
  std::string problem_;     // what looked wrong last, and since when
  Duration problem_since_{};
};

}  // namespace rh::audit
