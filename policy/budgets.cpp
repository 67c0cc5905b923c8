#include "policy/budgets.hpp"

#include <algorithm>

namespace rh::policy {
namespace {

constexpr std::size_t kMostMembersNamed = 6;

// Takes each machine once, under whichever name it comes first.
class MachineCount {
 public:
  bool add(const targets::Target& target) {
    bool is_new = true;
    for (const std::string& bmc : target.bmc_keys()) is_new &= seen_.emplace(bmc, target.system_key()).second;
    return is_new;
  }

 private:
  std::set<std::pair<std::string, std::string>> seen_;
};

struct Down {
  std::string text;
  std::optional<Time> back_at;  // where time alone will bring it back
};

std::optional<Down> why_down(const Member& member, Duration settle, Time read_at) {
  using State = plan::Standing::State;
  const State state = member.standing.state;
  std::vector<std::string> causes;
  std::optional<Time> back_at;
  if (member.disrupted) {
    // The record is in whole seconds, rounded down.
    const Time settled =
        std::chrono::ceil<std::chrono::seconds>(*member.disrupted + settle) + std::chrono::seconds(1);
    if (settled > read_at) causes.push_back("it settles from a write until " + format_time(settled));
    const bool stays_down = state == State::down || (state == State::off && !member.restarted);
    if (settled > read_at && !stays_down) back_at = settled;
  }
  if (member.in_plan) causes.emplace_back("a write to it is in flight");
  if (state != State::up) causes.push_back(member.standing.cause);
  if (causes.empty()) return std::nullopt;
  return Down{fmt::format("{} ({})", member.target->name, text::join(causes, ", and ")), back_at};
}

}  // namespace

Targets members_of(const Budget& budget, const targets::Fleet& fleet) {
  Targets members;
  for (const targets::Target& target : fleet.all()) {
    if (budget.targets.covers(target)) members.push_back(&target);
  }
  return members;
}

std::size_t most_down(const Budget& budget, const Targets& members) {
  if (!budget.in_percent) return budget.max_down;
  MachineCount machines;
  std::size_t count = 0;
  for (const targets::Target* member : members) count += machines.add(*member) ? 1 : 0;
  return std::max<std::size_t>(1, count * budget.max_down / 100);
}

Result<std::string> room_in(const Budget& budget, std::size_t most, const std::vector<Member>& others,
                            Time read_at) {
  MachineCount machines;
  std::vector<std::string> down;
  std::vector<Time> returns;
  for (const Member& member : others) {
    const std::optional<Down> found = why_down(member, budget.settle, read_at);
    if (!found || !machines.add(*member.target)) continue;
    down.push_back(found->text);
    if (found->back_at) returns.push_back(*found->back_at);
  }
  const std::size_t count = down.size();
  if (count > kMostMembersNamed) {
    down.resize(kMostMembersNamed);
    down.push_back(fmt::format("{} more", count - kMostMembersNamed));
  }
  const std::string state =
      fmt::format("{} of {} down{}{}", count, most, down.empty() ? "" : ": ", text::join(down));
  if (count < most) return fmt::format("budget {}: {}", budget.name, state);

  Error full = error(ErrorKind::budget, "budget '{}' is full, with {}", budget.name, state);
  const std::size_t must_return = count - most + 1;
  if (returns.size() < must_return)
    return full.advise(Remedy::by_caller,
                       "waiting alone may not free a place, so look at what is down first");
  std::ranges::sort(returns);
  full.retry_at = returns[must_return - 1];
  return full.advise(Remedy::by_caller, "try again at {}", format_time(*full.retry_at));
}

}  // namespace rh::policy
