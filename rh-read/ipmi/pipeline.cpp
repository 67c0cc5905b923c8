#include "rh-read/ipmi/pipeline.hpp"

#include <algorithm>

namespace rh::rmcp {
namespace {

// Only its tag tells which sensor a reading is of. So a tag that may yet get a late reply rests, and enough
// others stay in turn that none comes round again soon.
constexpr Duration kTagRest{5000};
constexpr std::ptrdiff_t kFewestFreeTags = 24;
constexpr int kPromptSends = 3;  // after these a request lets the others go first
constexpr int kMostTimesBusy = 4, kMostTimeouts = 2;
constexpr Duration kShortestWait{2}, kPauseWhenBusy{50};

}  // namespace

void Pipeline::queue(Request request, Handler handler, int most_sends) {
  waiting_.push_back({std::move(request), std::move(handler), most_sends});
}

std::optional<Byte> Pipeline::take_tag() {
  const auto is_free = [time = uptime()](Duration free_at) { return free_at <= time; };
  if (std::count_if(tag_free_at_.begin(), tag_free_at_.end(), is_free) < kFewestFreeTags) return std::nullopt;
  Byte tag = session_.next_tag();
  while (!is_free(tag_free_at_.at(tag))) tag = session_.next_tag();
  tag_free_at_.at(tag) = Duration::max();
  return tag;
}

Pipeline::Jobs::iterator Pipeline::next_to_send() {
  auto lost = started_.end();
  for (auto job = started_.begin(); job != started_.end(); ++job) {
    if (!job->due && (lost == started_.end() || job->sends < lost->sends)) lost = job;
  }
  if (waiting_.empty() || (lost != started_.end() && lost->sends < kPromptSends)) return lost;
  const std::optional<Byte> tag = take_tag();
  if (!tag) return lost;
  const auto job = started_.insert(started_.end(), std::move(waiting_.front()));
  waiting_.pop_front();
  job->tag = *tag;
  job->first_sent = uptime();
  return job;
}

void Pipeline::fill() {
  std::size_t in_flight = 0;
  for (const Job& job : started_) in_flight += job.due ? 1U : 0U;
  for (; in_flight < width_; ++in_flight) {
    const auto job = next_to_send();
    if (job == started_.end()) return;
    session_.send(job->request, job->tag);
    job->due = uptime() + session_.link_.patience(misses_);
    ++job->sends;
  }
}

bool Pipeline::worth_asking_again(const Job& job, Byte code) const {
  if (code == kTimedOut) return job.times_busy < kMostTimeouts;
  return (code == kBusy || (code == kStarting && !slow_to_start_)) && job.times_busy < kMostTimesBusy;
}

void Pipeline::finish(Jobs::iterator job, const std::optional<Reply>& reply) {
  Job done = std::move(*job);
  started_.erase(job);
  const Duration took = uptime() - done.first_sent;
  const bool clean = reply && done.sends == 1;
  tag_free_at_.at(done.tag) = clean ? Duration::zero() : uptime() + std::max(kTagRest, 2 * took);
  if (clean) session_.link_.measured(took);
  if (reply && worth_asking_again(done, reply->code)) {
    // Refusals that came of asking too much at once do not count.
    const bool counts = reply->code != kBusy || started_.empty();
    waiting_.push_front({std::move(done.request), std::move(done.handler), done.most_sends, 0,
                         done.times_busy + (counts ? 1 : 0)});
  } else {
    if (reply && reply->code == kStarting) slow_to_start_ = true;
    done.handler(reply, took);
  }
}

void Pipeline::take(const Reply& reply, const Deadline& deadline) {
  const auto job = std::find_if(started_.begin(), started_.end(),
                                [&](const Job& other) { return reply.answers(other.request, other.tag); });
  if (job == started_.end()) return;
  misses_ = 0;
  if (reply.code == kBusy) width_ = 1;
  if (reply.code == kBusy || (reply.code == kStarting && !slow_to_start_))
    (void)deadline.sleep(kPauseWhenBusy * job->times_busy);  // run() sees to the deadline
  finish(job, reply);
}

void Pipeline::expire() {
  for (auto next = started_.begin(); next != started_.end();) {
    const auto job = next++;
    if (!job->due || *job->due > uptime()) continue;
    job->due.reset();
    ++misses_;
    if (job->sends == 1) width_ = std::max<std::size_t>(1, width_ / 2);
    if (job->sends >= job->most_sends) finish(job, std::nullopt);
  }
}

Duration Pipeline::time_to_wait() const {
  Duration wait = session_.link_.patience();
  for (const Job& job : started_) {
    if (job.due) wait = std::min(wait, *job.due - uptime());
  }
  return std::max(wait, kShortestWait);
}

Status Pipeline::run(const Deadline& deadline) {
  const Link& link = session_.link_;
  for (Duration heard = uptime(); !waiting_.empty() || !started_.empty();) {
    if (deadline.over() || link.broken() || uptime() - heard >= link.timeout()) {
      for (const Job& job : started_) tag_free_at_.at(job.tag) = uptime() + kTagRest;
      started_.clear();
      waiting_.clear();
      return link.silence(deadline);
    }
    fill();
    if (started_.empty()) heard = uptime();  // waiting for a tag, not for the BMC
    if (const std::optional<Reply> reply = session_.receive(deadline.at_most(time_to_wait()))) {
      heard = uptime();
      take(*reply, deadline);
    } else {
      expire();
    }
  }
  return kOk;
}

}  // namespace rh::rmcp
