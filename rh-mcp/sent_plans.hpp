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
  // What a later look must not change, as it could see the effect of another write.
  std::map<client::Until, client::Settled> concluded;
};

// For any thread. Each works on a copy, so that no call waits for another.
class SentPlans {
 public:
  [[nodiscard]] std::optional<SentPlan> find(const std::string& id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(plans_, [&](const SentPlan& kept) { return kept.view.id == id; });
    return found == plans_.end() ? std::nullopt : std::optional(*found);
  }

  // Whether another write has since done to its machine what could pass for this one's effect.
  [[nodiscard]] bool is_overtaken(const SentPlan& plan) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(plans_, [&](const SentPlan& later) {
      return later.view.target == plan.view.target && later.confirmed > plan.confirmed && later.view.result &&
             class_of(later.operation.steps().back().action) ==
                 class_of(plan.operation.steps().back().action);
    });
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
