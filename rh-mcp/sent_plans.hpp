// What this server saw of a machine before and after a write, which a later wait_for needs as evidence.
#pragma once

#include <list>
#include <mutex>

#include "common/client/settle.hpp"
#include "rh-mcp/limits.hpp"

namespace rh::mcp {

struct SentPlan {
  plan::Operation operation;
  client::PlanView view;  // not `done` until the gate has answered
  client::Watch watch;    // of its last step
  Duration confirmed = uptime();
};

// For any thread. Each works on a copy, so that no call waits for another.
class SentPlans {
 public:
  [[nodiscard]] std::optional<SentPlan> find(const std::string& id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(plans_, [&](const SentPlan& kept) { return kept.view.id == id; });
    return found == plans_.end() ? std::nullopt : std::optional(*found);
  }

  void keep(const SentPlan& plan) {
    const std::scoped_lock lock(mutex_);
    plans_.remove_if([&](const SentPlan& kept) { return kept.view.id == plan.view.id; });
    if (plans_.size() == limits::kSentPlans) plans_.pop_front();
    plans_.push_back(plan);
  }

 private:
  mutable std::mutex mutex_;
  std::list<SentPlan> plans_;
};

}  // namespace rh::mcp
