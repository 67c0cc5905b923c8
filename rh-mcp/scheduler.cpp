#include "rh-mcp/scheduler.hpp"

#include <algorithm>

#include "rh-mcp/limits.hpp"

namespace rh::mcp {
namespace {

std::size_t count_alike(const std::list<Job>& jobs, const Job& job) {
  return static_cast<std::size_t>(std::ranges::count_if(
      jobs, [&](const Job& other) { return other.queue == job.queue && other.subject == job.subject; }));
}

}  // namespace

Scheduler::~Scheduler() {
  for (const auto& call : calls()) call->interrupt();
  threads_.clear();
}

bool Scheduler::can_start(const Job& job) const {
  const auto in_queue = static_cast<std::size_t>(std::ranges::count(running_, job.queue, &Job::queue));
  const std::size_t places = job.queue == Queue::reads ? limits::kRunningReads : limits::kRunningWrites;
  const std::size_t alike = count_alike(running_, job);
  return alike == 0 ? in_queue < places : in_queue < places / 2 && alike < limits::kRunningPerSubject;
}

// One whose subject has no place comes first, as no later ending would start it.
Scheduler::Jobs::iterator Scheduler::next_in_queue() {
  const auto first_of_its_kind = std::ranges::find_if(
      queued_, [&](const Job& job) { return count_alike(running_, job) == 0 && can_start(job); });
  if (first_of_its_kind != queued_.end()) return first_of_its_kind;
  return std::ranges::find_if(queued_, [&](const Job& job) { return can_start(job); });
}

bool Scheduler::submit(Job job) {
  const std::scoped_lock lock(mutex_);
  for (const std::thread::id ended : std::exchange(ended_threads_, {}))
    threads_.remove_if([&](const std::jthread& thread) { return thread.get_id() == ended; });
  if (!can_start(job)) {
    if (queued_.size() >= limits::kQueued || count_alike(queued_, job) >= limits::kQueuedPerSubject)
      return false;
    queued_.push_back(std::move(job));
    return true;
  }
  const auto started = running_.insert(running_.end(), std::move(job));
  try {
    threads_.emplace_back([this, started] { work_from(started); });
  } catch (const std::system_error&) {
    running_.erase(started);
    return false;
  }
  return true;
}

// A job that ends frees one place, so its thread takes at most one job from the queue.
void Scheduler::work_from(Jobs::iterator job) {
  for (;;) {
    job->work();
    const std::scoped_lock lock(mutex_);
    running_.erase(job);
    job = next_in_queue();
    if (job == queued_.end()) {
      ended_threads_.push_back(std::this_thread::get_id());
      ended_.notify_all();
      return;
    }
    running_.splice(running_.end(), queued_, job);
  }
}

std::vector<std::shared_ptr<Call>> Scheduler::calls() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Call>> all;
  for (const Jobs* jobs : {&queued_, &running_}) {
    for (const Job& job : *jobs) all.push_back(job.call);
  }
  return all;
}

void Scheduler::cancel(const json::Value& id) {
  for (const auto& call : calls()) {
    if (call->id() == id) call->cancel();
  }
  const std::scoped_lock lock(mutex_);
  queued_.remove_if([&](const Job& job) { return job.call->id() == id; });
}

void Scheduler::wait_until_idle(Duration at_most) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, at_most, [&] { return running_.empty(); });
}

}  // namespace rh::mcp
