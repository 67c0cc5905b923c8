// The few connections that one BMC gets, shared by every caller and every target that names it, and the
// order in which requests get them.
#pragma once

#include <atomic>
#include <boost/core/noncopyable.hpp>
#include <list>

#include "common/https/connection.hpp"
#include "rh-read/call.hpp"
#include "rh-read/redfish/transport/fit.hpp"

namespace rh::redfish {

struct Line {
  https::Connection connection;
  int socket;  // which the connection owns
  bool has_served = false;

  // Closes it, and waits a moment for the BMC to do the same, so that the place is free for the next.
  void hang_up() &&;
};

class ConnectionPool {
 public:
  // A request with a password that has yet to be taken keeps every other read of that account waiting.
  enum class Errand { read, login };

  // The right to one connection. One that can be used again is kept for its owner.
  class Lease : boost::noncopyable {
   public:
    // Writes go first. `owner` stands for the trust under which a connection
    // was opened; with null it gets none that was kept, and keeps none.
    Lease(ConnectionPool& pool, const void* owner, const reader::Call& call, Errand errand = Errand::read);
    ~Lease();

    Line* line() { return line_ ? &*line_ : nullptr; }  // null when the holder must open it
    void take(Line line, Duration opening_took);
    void hang_up();
    // The BMC would not take this connection. True when that was for want of a place, so that the request
    // should wait for another lease.
    bool was_one_too_many(ErrorKind how);

    // Starts a step's clock. A BMC may work through the steps that were on their way first, so the clock
    // starts again as each of those ends.
    void begin_step();
    [[nodiscard]] Duration waited() const;
    void note_answer();
    [[nodiscard]] bool has_company() const;  // another connection is open
    // Opening has taken unusually long, and an open connection lies idle.
    [[nodiscard]] bool opens_in_vain() const;

   private:
    friend class ConnectionPool;
    [[nodiscard]] bool is_overdue() const;

    ConnectionPool& pool_;
    const void* owner_;
    const reader::Call& call_;
    Errand errand_;
    std::optional<Line> line_;
    // The pool's mutex guards these.
    enum class State { opening, open, refused } state_ = State::opening;
    Duration asked_at_ = uptime();
    Duration step_began_{};
    Duration clock_began_{};
    std::size_t overtaken_ = 0;  // by other answers, during this step
  };

  // While one lasts, other reads wait.
  class Way : boost::noncopyable {
   public:
    // `preparing` is the gate's `prepare`. `writing` spans a confirmed write: each of the gate's reads
    // then ends with no connection open, and the actor has a few seconds to make its own.
    enum class For { preparing, writing };
    Way(ConnectionPool& pool, For purpose);
    ~Way();

   private:
    ConnectionPool& pool_;
    For purpose_;
  };

  explicit ConnectionPool(std::size_t most_resting) : most_resting_(most_resting) {}

  void tidy();  // closes the connections that have long been idle
  // After a read: closes the kept connections when the reader holds too many.
  void rest();

 private:
  struct Kept {
    Line line;
    const void* owner;
    Duration since;
  };

  // These expect the lock to be held.
  [[nodiscard]] bool is_quiet() const { return writing_ > 0 && preparing_ == 0 && uptime() < quiet_until_; }
  [[nodiscard]] bool must_give_way(const Lease& lease) const;
  [[nodiscard]] bool is_next(const Lease& lease) const;
  [[nodiscard]] std::size_t count(Lease::State state) const;
  std::list<Kept> take_all_but(std::size_t newest);
  void close_idle(Duration idle_for);

  std::size_t most_resting_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Lease*> waiting_;
  std::list<Lease*> leased_;
  std::list<Kept> kept_;  // the newest first
  Fit fit_;
  Duration last_answer_{};
  Duration slowest_opening_{};
  std::size_t preparing_ = 0;
  std::size_t writing_ = 0;
  Duration quiet_until_{};
  static inline std::atomic<std::size_t> kept_everywhere_ = 0;
};

}  // namespace rh::redfish
