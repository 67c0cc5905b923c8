#include "rh-cli/review/escapes.hpp"

#include <algorithm>
#include <map>

#include "rh-cli/review/forms.hpp"

namespace rh::cli {
namespace {

using plan::Action;
using policy::Grant;
using policy::Verdict;

// Each does to a running host at least what the milder one does.
std::vector<Action> harsher_than(Action action) {
  switch (action) {
    case Action::restart:
      return {Action::off, Action::force_off, Action::force_restart, Action::cycle, Action::nmi};
    case Action::force_restart:
      return {Action::force_off, Action::cycle};
    case Action::off:
    case Action::cycle:
      return {Action::force_off};
    default:
      return {};
  }
}

// A second person is stricter than any limit.
int strictness(const Grant* grant) {
  return grant->approvers.empty() ? (grant->limit ? 1 : 0) : 2;
}

const Grant& strictest(const Verdict& verdict) {
  return **std::ranges::max_element(verdict.grants, {}, strictness);
}

bool needs_less(const Verdict& way_around, const Verdict& guarded) {
  return way_around.allowed() && guarded.allowed() &&
         strictness(&strictest(way_around)) < strictness(&strictest(guarded));
}

std::string_view demand_of(const Grant& grant) {
  return grant.approvers.empty() ? "limits" : "wants approval for";
}

class EscapeSearch {
 public:
  EscapeSearch(const policy::Policy& own, const policy::Caller& caller, const Inquiry& inquiry,
               std::vector<Escape>& found)
      : own_(own), caller_(caller), inquiry_(inquiry), found_(found), samples_({&own}) {
    std::map<std::string, plan::ImageUrl> sources;
    for (const Grant& grant : own.grants) {
      for (const plan::ImageUrl& source : grant.images) sources.emplace(source_text(source), source);
    }
    for (const auto& [inner, inner_url] : sources) {
      for (const auto& [outer, outer_url] : sources) {
        if (inner != outer && inner_url.is_under(outer_url)) nested_sources_.emplace_back(inner, outer);
      }
    }
  }

  void search(const targets::Target& target) {
    std::map<Action, Verdict> power;
    for (const Action action : plan::actions_of(WriteClass::power))
      power[action] = ask(target, {.action = action});
    for (const auto& [action, verdict] : power) search_harsher(action, power);
    search_armings(target, power);
    for (const Action action : values_of<Action>()) {
      if (plan::takes_image(action)) search_sources(target, action);
    }
  }

 private:
  [[nodiscard]] Verdict ask(const targets::Target& target, const plan::Operation& operation) const {
    return policy::decide(own_, inquiry_.question(caller_, target, operation));
  }

  void search_harsher(Action milder, const std::map<Action, Verdict>& power) {
    std::vector<std::string> freer;
    for (const Action harsher : harsher_than(milder)) {
      if (needs_less(power.at(harsher), power.at(milder))) freer.push_back(policy::permission_name(harsher));
    }
    if (freer.empty()) return;
    const Grant& strict = strictest(power.at(milder));
    found_.push_back(
        {strict, fmt::format("{} {}, but the same caller needs less for the harsher {}; add {} to its `may:`",
                             demand_of(strict), policy::permission_name(milder), text::join(freer),
                             freer.size() == 1 ? "that" : "those")});
  }

  // An approval covers what the host would boot from only until the restart is sent. Its firmware reads that
  // later.
  void search_armings(const targets::Target& target, const std::map<Action, Verdict>& power) {
    const auto guarded = std::ranges::find_if(power, [](const auto& one) {
      return boots_host(one.first) && one.second.allowed() && !one.second.approvals.empty();
    });
    if (guarded == power.end()) return;
    std::vector<std::string> freer;
    for (const Action action : values_of<Action>()) {
      if (!plan::sets_boot_device(action) && action != Action::insert) continue;
      if (std::ranges::any_of(samples_.of(action), [&](const plan::Operation& form) {
            return needs_less(ask(target, form), guarded->second);
          }))
        freer.push_back(policy::permission_name(action));
    }
    if (freer.empty()) return;
    found_.push_back(
        {strictest(guarded->second),
         fmt::format("wants approval for {}, but the same caller needs none for {}, and so can change what "
                     "the host boots after the restart was sent; add {} to its `may:`",
                     policy::permission_name(guarded->first), text::join(freer),
                     freer.size() == 1 ? "that" : "those")});
  }

  void search_sources(const targets::Target& target, Action action) {
    for (const auto& [inner, outer] : nested_sources_) {
      const Verdict guarded = ask(target, {.action = action, .image = inner + "IMAGE"});
      const Verdict beside = ask(target, {.action = action, .image = outer + "IMAGE"});
      if (!needs_less(beside, guarded)) continue;
      const Grant& strict = strictest(guarded);
      found_.push_back(
          {strict, fmt::format("{} images from {}, but that lies inside {}, for which grant '{}' asks less, "
                               "so a copy or a link there escapes it; remove its `images:`, or "
                               "separate the two",
                               demand_of(strict), inner, outer, beside.grants.front()->name)});
    }
  }

  const policy::Policy& own_;
  const policy::Caller& caller_;
  const Inquiry& inquiry_;
  std::vector<Escape>& found_;
  FormSamples samples_;
  std::vector<std::pair<std::string, std::string>> nested_sources_;  // each inside the second
};

}  // namespace

std::vector<Escape> escapes_of(const Inquiry& inquiry, const std::vector<policy::Caller>& callers) {
  std::vector<Escape> found;
  std::set<std::vector<std::string>> kinds_of_caller;
  const policy::Targets targets = inquiry.all_targets();
  for (const policy::Caller& caller : callers) {
    const policy::Policy own = part_for(caller, inquiry.policy());
    std::vector<std::string> names;
    names.reserve(own.grants.size() + own.denies.size());
    for (const Grant& grant : own.grants) names.push_back("grant " + grant.name);
    for (const policy::Deny& deny : own.denies) names.push_back("deny " + deny.name);
    if (!kinds_of_caller.insert(names).second) continue;
    EscapeSearch search(own, caller, inquiry, found);
    for (const policy::Targets& kind : inquiry.kinds_for(caller, targets)) search.search(*kind.front());
  }
  return found;
}

}  // namespace rh::cli
