#include "rh-gate/plan_store.hpp"

#include "common/plansig/plansig.hpp"

namespace rh::gate {
namespace {

constexpr std::ptrdiff_t kOpenPerUid = 100;
constexpr std::ptrdiff_t kKeptPerUid = 500;  // spent ones too, to tell a replay how the first use ended
constexpr std::chrono::hours kKeptFor{24};

bool is_open(const TrackedPlan& plan) {
  return next_state(plan.state, Event::show, Role::requester).has_value();
}

}  // namespace

std::unique_lock<std::mutex> PlanStore::lock() {
  std::unique_lock held(mutex_);
  const Duration uptime = clock_.uptime();
  for (TrackedPlan& plan : plans_) {
    if (uptime >= plan.expires)
      plan.state = next_state(plan.state, Event::time_out, Role::gate).value_or(plan.state);
  }
  return held;
}

Status PlanStore::add(const TrackedPlan& plan) {
  const auto held = lock();
  const auto is_own = [&](const TrackedPlan& other) {
    return other.requester.caller.uid == plan.requester.caller.uid;
  };
  plans_.remove_if([&](const TrackedPlan& other) { return plan.created > other.expires + kKeptFor; });
  if (std::ranges::count_if(
          plans_, [&](const TrackedPlan& other) { return is_own(other) && is_open(other); }) >= kOpenPerUid) {
    return error(ErrorKind::limit, "this user has {} plans open", kOpenPerUid)
        .advise("confirm some, or wait for them to expire");
  }
  if (std::ranges::count_if(plans_, is_own) >= kKeptPerUid)
    plans_.erase(std::ranges::find_if(
        plans_, [&](const TrackedPlan& other) { return is_own(other) && !is_open(other); }));
  plans_.push_back(plan);
  return kOk;
}

std::optional<TrackedPlan> PlanStore::with_id(std::string_view id) {
  const auto held = lock();
  const auto found = std::ranges::find(plans_, text::lower(text::trim(id)), &TrackedPlan::id);
  return found != plans_.end() ? std::optional(*found) : std::nullopt;
}

std::optional<TrackedPlan> PlanStore::with_token(std::string_view token) {
  const auto held = lock();
  const auto found = std::ranges::find_if(plans_, [&](const TrackedPlan& plan) {
    return plansig::equal_in_constant_time(plan.token, text::trim(token));
  });
  return found != plans_.end() ? std::optional(*found) : std::nullopt;
}

std::vector<TrackedPlan> PlanStore::open_plans() {
  const auto held = lock();
  std::vector<TrackedPlan> open;
  std::ranges::copy_if(plans_, std::back_inserter(open), is_open);
  return open;
}

std::vector<TrackedPlan> PlanStore::plans_in_flight() {
  const auto held = lock();
  std::vector<TrackedPlan> running;
  std::ranges::copy_if(plans_, std::back_inserter(running),
                       [](const TrackedPlan& plan) { return plan.state == State::in_flight; });
  return running;
}

bool PlanStore::apply(TrackedPlan& plan, Event event, Role by, const Change& change) {
  const auto held = lock();
  const auto kept = std::ranges::find(plans_, plan.token, &TrackedPlan::token);
  if (kept == plans_.end()) return false;
  const std::optional<State> next = next_state(kept->state, event, by);
  if (next) kept->state = *next;
  if (next && change) change(*kept);
  plan = *kept;
  return next.has_value();
}

}  // namespace rh::gate
