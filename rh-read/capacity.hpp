// Keeps the reads in progress, of all callers together, within the reader's descriptors and memory.
#pragma once

#include <atomic>
#include <boost/core/noncopyable.hpp>
#include <list>
#include <memory>

#include "rh-read/call.hpp"

namespace rh::reader {

// How the process's limit on open files is spent.
struct Descriptors {
  explicit Descriptors(std::size_t limit);
  std::size_t reads;    // targets that are read at once
  std::size_t resting;  // connections that are kept between reads
};

class Capacity : boost::noncopyable {
 public:
  // Of the answers that reads hold. Reads begin while they are expected to fit in the first. Above the
  // second, most wait before they ask for more. Above the third, all but one do, and an answer on its way is
  // dropped, to be fetched again later.
  static constexpr std::size_t kPlannedBytes = std::size_t{76} << 20;
  static constexpr std::size_t kUsualBytes = std::size_t{84} << 20;
  static constexpr std::size_t kMostBytes = std::size_t{96} << 20;

  // One caller's reads. Only Capacity and Claim touch its counts.
  struct Job {
    bool single = false;  // of one target, so somebody is likely to be waiting for it
    std::size_t running = 0;
    std::size_t usual_bytes = std::size_t{768} * 1024;  // at the peak of a read; those that end correct it
  };

  // Counts a finished reading, until its last caller has it.
  class Parcel : boost::noncopyable {
   public:
    Parcel(Capacity& capacity, std::size_t bytes);
    ~Parcel();
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

   private:
    Capacity& capacity_;
    std::size_t bytes_;
  };

  explicit Capacity(std::size_t most_reads) : most_reads_(most_reads) {}

 private:
  friend class Claim;
  [[nodiscard]] bool has_place_for(const Job& job) const;
  void admit_those_who_fit();

  std::size_t most_reads_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::list<Claim*> waiting_;  // to begin
  std::list<Claim*> cramped_;  // have had to wait for memory, and go on in this order
  std::size_t running_ = 0;
  std::size_t held_ = 0;
  std::size_t promised_ = 0;  // what they hold, or else are expected to
};

// The right to read one target, and the memory that this read holds.
class Claim : boost::noncopyable {
 public:
  // Waits for its turn. The job with the fewest reads in progress is next.
  Claim(Capacity& capacity, std::shared_ptr<Capacity::Job> job, const Call& caller);
  ~Claim();

  // Before a request. Fails once the read is abandoned.
  void wait_for_room(const Call& call, const std::atomic<bool>& abandoned);
  // For a piece of an answer, of which `so_far` has been taken. False when the answer must be dropped.
  [[nodiscard]] bool take(std::size_t bytes, std::size_t so_far);
  void give_back(std::size_t bytes);
  [[nodiscard]] bool is_one_of_many() const;

 private:
  friend class Capacity;
  void hold(std::size_t bytes);
  [[nodiscard]] bool is_among_first(std::size_t count) const;
  void get_in_line();

  Capacity& capacity_;
  std::shared_ptr<Capacity::Job> job_;
  std::condition_variable turn_;
  bool admitted_ = false;
  bool in_line_ = false;
  bool has_dropped_ = false;
  std::size_t expected_ = 0;
  std::size_t held_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace rh::reader
