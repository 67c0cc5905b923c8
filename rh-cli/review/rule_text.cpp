#include "rh-cli/review/rule_text.hpp"

#include "rh-cli/review/forms.hpp"

namespace rh::cli {
namespace {

std::string max_down_text(const policy::Budget& budget) {
  return fmt::format("{}{}", budget.max_down, budget.in_percent ? "%" : "");
}

}  // namespace

std::vector<std::string> texts_of(const std::vector<policy::Principal>& principals) {
  std::vector<std::string> texts(principals.size());
  std::ranges::transform(principals, texts.begin(), &policy::Principal::text);
  return texts;
}

std::vector<std::string> target_names(const policy::Targets& targets) {
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &targets::Target::name);
  return names;
}

std::string some_targets(const policy::Targets& targets, std::size_t most) {
  if (targets.size() <= most) return text::join(target_names(targets));
  const policy::Targets first(targets.begin(), targets.begin() + static_cast<std::ptrdiff_t>(most));
  return fmt::format("{} and {} more", text::join(target_names(first)), targets.size() - most);
}

std::string limit_text(const policy::Grant& grant) {
  return grant.limit ? fmt::format("{} per {}", grant.limit->count, format_duration(grant.limit->per)) : "";
}

std::string budget_text(const policy::Budget& budget) {
  return fmt::format("at most {} down, each for at least {}", max_down_text(budget),
                     format_duration(budget.settle));
}

json::Value rule_json(const policy::Grant& grant) {
  std::vector<std::string> images(grant.images.size());
  std::ranges::transform(grant.images, images.begin(), source_text);
  json::Value limit, wait, lasts;
  if (grant.limit) limit.set("count", grant.limit->count).set("per", format_duration(grant.limit->per));
  if (!grant.approvers.empty()) {
    wait = format_duration(grant.approval_wait);
    lasts = format_duration(grant.approval_lasts.value_or(policy::kTokenLifetime));
  }
  return json::Object{{"name", grant.name},
                      {"line", grant.line},
                      {"approvers", texts_of(grant.approvers)},
                      {"limit", limit},
                      {"images", images},
                      {"approval_wait", wait},
                      {"approval_lasts", lasts},
                      {"require_reason", grant.require_reason},
                      {"until", json::encode(grant.until)}};
}

json::Value rule_json(const policy::Deny& deny) {
  return json::Object{{"name", deny.name}, {"line", deny.line}, {"actions", in_short(deny)}};
}

json::Value rule_json(const policy::Budget& budget) {
  return json::Object{{"name", budget.name},
                      {"line", budget.line},
                      {"max_down", max_down_text(budget)},
                      {"settle", format_duration(budget.settle)},
                      {"override", texts_of(budget.overriders)}};
}

}  // namespace rh::cli
