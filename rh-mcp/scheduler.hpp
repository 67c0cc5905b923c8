// Runs calls side by side. Calls with one subject share a few places, and half of all places are kept for
// subjects that have none, so that calls which wait on a silent BMC leave room for the rest.
#pragma once

#include <list>
#include <memory>
#include <thread>

#include "rh-mcp/call.hpp"

namespace rh::mcp {

enum class Queue { reads, writes };

struct Job {
  std::shared_ptr<Call> call;
  Queue queue = Queue::reads;
  std::string subject;
  std::function<void()> work;  // finishes the call, and throws nothing
};

// For one thread's use.
class Scheduler {
 public:
  ~Scheduler();  // interrupts what is left, and waits for it

  [[nodiscard]] bool submit(Job job);  // false when there is no room
  [[nodiscard]] std::vector<std::shared_ptr<Call>> calls() const;
  void cancel(const json::Value& id);
  void wait_until_idle(Duration at_most);

 private:
  using Jobs = std::list<Job>;
  [[nodiscard]] bool can_start(const Job& job) const;
  Jobs::iterator next_in_queue();
  void work_from(Jobs::iterator job);

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  Jobs queued_;
  Jobs running_;
  std::list<std::jthread> threads_;
  std::vector<std::thread::id> ended_threads_;
};

}  // namespace rh::mcp
