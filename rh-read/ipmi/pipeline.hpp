// Several reads in flight on one session. It sends a request again under silence, so it is not for writes.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <list>

#include "common/rmcp/session.hpp"

namespace rh::rmcp {

class Pipeline {
 public:
  static constexpr std::size_t kWidest = 8;
  static constexpr int kMostSends = 14;

  // Gets nothing if the BMC never answered this request. It may queue more.
  using Handler = std::function<void(const std::optional<Reply>&, Duration took)>;

  // Nothing else may use the session while this lives.
  explicit Pipeline(Session& session) : session_(session) {}

  void queue(Request request, Handler handler, int most_sends = kMostSends);
  // Until every handler has run. When the BMC falls silent or the deadline comes, the rest are dropped.
  Status run(const Deadline& deadline);
  // Requests in flight. Each loss halves it, and a BMC that says it is busy gets one.
  [[nodiscard]] std::size_t width() const { return width_; }

 private:
  struct Job {
    Request request;
    Handler handler;
    int most_sends;
    int sends = 0;
    int times_busy = 0;
    Byte tag = 0;
    Duration first_sent{};
    std::optional<Duration> due;  // while it is in flight
  };
  using Jobs = std::list<Job>;

  std::optional<Byte> take_tag();
  Jobs::iterator next_to_send();
  void fill();
  [[nodiscard]] bool worth_asking_again(const Job& job, Byte code) const;
  void finish(Jobs::iterator job, const std::optional<Reply>& reply);
  void take(const Reply& reply, const Deadline& deadline);
  void expire();
  [[nodiscard]] Duration time_to_wait() const;

  Session& session_;
  std::deque<Job> waiting_;
  Jobs started_;  // each holds a tag
  std::array<Duration, kTags> tag_free_at_{};
  std::size_t width_ = kWidest;
  int misses_ = 0;              // since the last reply
  bool slow_to_start_ = false;  // one request has waited for that in vain, so no other does
};

}  // namespace rh::rmcp
