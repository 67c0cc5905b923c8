#include "rh-read/redfish/findings.hpp"

#include <algorithm>

namespace rh::redfish {
namespace {

constexpr std::string_view kNoCause = "the BMC gives no cause";

}  // namespace

std::string cause_in(const Value& resource) {
  if (const Text conditions = conditions_of(resource)) return *conditions;
  const Text state = state_of(resource);
  return state && !text::iequals(*state, "Enabled") ? fmt::format("its state is {}", *state)
                                                    : std::string(kNoCause);
}

bool Findings::hear(Health health) {
  heard_ = heard_ || health != Health::unknown;
  return is_alarm(health);
}

void Findings::part(Finding finding) {
  if (hear(finding.problem.health)) found_.push_back(std::move(finding));
}

void Findings::part(HealthPart kind, std::string component, const Resource& resource,
                    const std::string& within) {
  if (!is_absent(*resource))
    part({{kind, std::move(component), health_of(*resource), cause_in(*resource)}, within});
}

void Findings::unread(const HealthParts& kinds, std::string component, const std::string& why) {
  found_.push_back({{kinds.front(), std::move(component), Health::unknown, "could not be read: " + why}, ""});
  found_.back().problem.also_hides.assign(kinds.begin() + 1, kinds.end());
}

void Findings::unread(const HealthParts& kinds, std::string component, const Listing& listing) {
  if (const Text gap = listing.gap()) unread(kinds, std::move(component), *gap);
}

void Findings::summary(HealthPart kind, std::string component, Health health, const std::string& detail) {
  if (hear(health))
    summaries_.push_back(
        {{kind, std::move(component), health, detail.empty() ? std::string(kNoCause) : detail}, ""});
}

void Findings::suspect(Finding finding) {
  suspects_.push_back(std::move(finding));
}

void Findings::whole(HealthPart kind, std::string component, const Resource& resource, bool of_all) {
  if (is_absent(*resource) || !hear(health_of(*resource))) return;
  Finding finding{{kind, std::move(component), health_of(*resource), cause_in(*resource)}, resource.path};
  if (conditions_of(*resource)) {
    found_.push_back(std::move(finding));
  } else {
    wholes_.push_back({std::move(finding), of_all});
  }
}

bool Findings::explained(Health health, const std::function<bool(const Finding&)>& counts) const {
  return std::ranges::any_of(found_,
                             [&](const Finding& one) { return one.problem.health >= health && counts(one); });
}

// Those that the BMC itself marks come before those that are merely odd.
bool Findings::blame_suspects(const readings::Problem& alarm,
                              const std::function<bool(const Finding&)>& counts) {
  const bool marked = std::ranges::any_of(
      suspects_, [&](const Finding& one) { return counts(one) && is_alarm(one.problem.health); });
  return std::erase_if(suspects_, [&](Finding one) {
           if (!counts(one) || (marked && !is_alarm(one.problem.health))) return false;
           if (!marked)
             one.problem.detail +=
                 fmt::format("; the likely reason why {} is {}", alarm.component, name_of(alarm.health));
           one.problem.health = alarm.health;
           found_.push_back(std::move(one));
           return true;
         }) > 0;
}

std::vector<readings::Problem> Findings::conclude() && {
  for (Finding& summary : summaries_) {
    const auto same_kind = [&](const Finding& one) { return one.problem.part == summary.problem.part; };
    if (!explained(summary.problem.health, same_kind) && !blame_suspects(summary.problem, same_kind))
      found_.push_back(std::move(summary));
  }
  // Inner ones first, as they may explain the outer; and of the outer, the system speaks for its chassis.
  std::ranges::stable_sort(wholes_, {},
                           [](const Whole& one) { return std::pair(one.of_all, one.finding.problem.part); });
  for (Whole& whole : wholes_) {
    readings::Problem& problem = whole.finding.problem;
    const auto inside = [&](const Finding& one) {
      return whole.of_all || one.within == whole.finding.within;
    };
    // An ignored part must not hide an alarm that may have other causes too.
    const auto counted = [&](const Finding& one) {
      return inside(one) && !ignore_.contains(one.problem.part);
    };
    if (explained(problem.health, counted)) continue;
    if (explained(problem.health, inside)) {
      problem.detail = "the BMC gives no cause outside the ignored parts";
    } else if (blame_suspects(problem, counted)) {
      continue;
    }
    found_.push_back(std::move(whole.finding));
  }
  std::vector<readings::Problem> problems;
  problems.reserve(found_.size());
  for (Finding& finding : found_) problems.push_back(std::move(finding.problem));
  return problems;
}

}  // namespace rh::redfish
