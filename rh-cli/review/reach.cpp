#include "rh-cli/review/reach.hpp"

#include <algorithm>

#include "rh-cli/review/forms.hpp"

namespace rh::cli {
namespace {

using RulesMet = std::tuple<const policy::Deny*, policy::Grants, std::vector<const policy::Budget*>>;

// Nothing where no grant permits the write.
std::optional<RulesMet> rules_met(const policy::Policy& undenied, const std::vector<policy::Deny>& denies,
                                  const policy::Question& question) {
  policy::Verdict verdict = policy::decide(undenied, question);
  if (!verdict.allowed()) return std::nullopt;
  const auto deny =
      std::ranges::find_if(denies, [&](const policy::Deny& one) { return forbids(one, question); });
  if (deny != denies.end()) return RulesMet{&*deny, {}, {}};
  return RulesMet{nullptr, std::move(verdict.grants), std::move(verdict.budgets)};
}

}  // namespace

void for_each_reach(const Inquiry& inquiry, const policy::Caller& caller, const policy::Targets& targets,
                    const std::function<void(const Reach&)>& visit) {
  policy::Policy own = part_for(caller, inquiry.policy());
  const std::vector<policy::Deny> denies = std::exchange(own.denies, {});
  Forms forms = FormSamples({&own}).all();
  std::erase_if(forms, [&](const plan::Operation& form) {
    return std::ranges::none_of(own.grants,
                                [&](const policy::Grant& grant) { return permits_form(grant, form); });
  });

  std::map<std::pair<RulesMet, std::vector<std::string>>, std::size_t> places;
  std::vector<Reach> rows;
  for (const policy::Targets& kind : inquiry.kinds_for(caller, targets)) {
    std::map<RulesMet, Forms> found;
    for (const plan::Operation& form : forms) {
      if (const auto met = rules_met(own, denies, inquiry.question(caller, *kind.front(), form)))
        found[*met].push_back(form);
    }
    for (const auto& [met, alike] : found) {
      const auto [place, is_new] = places.try_emplace({met, in_short(alike)}, rows.size());
      const auto& [deny, grants, budgets] = met;
      if (is_new) rows.push_back({place->first.second, {}, grants, budgets, deny});
      std::ranges::copy(kind, std::back_inserter(rows[place->second].targets));
    }
  }
  std::ranges::stable_partition(rows, [](const Reach& row) { return row.deny == nullptr; });
  for (Reach& row : rows) {
    std::ranges::sort(row.targets);  // into the order of the file
    visit(row);
  }
}

}  // namespace rh::cli
