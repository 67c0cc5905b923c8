#include "rh-cli/review/reach.hpp"

#include <algorithm>
#include <map>

#include "common/plan/plan.hpp"

namespace rh::cli {
namespace {

using plan::Operation;
using policy::Grant;
using Names = std::vector<std::string>;

std::vector<Operation> every_operation(const policy::Policy& policy) {
  std::vector<Operation> operations;
  for (const WriteClass write_class : values_of<WriteClass>()) {
    for (const plan::Action action : plan::actions_of(write_class)) {
      for (Operation& sample : samples_of({.action = action}, policy))
        operations.push_back(std::move(sample));
      if (plan::sets_boot_device(action)) operations.push_back({.action = action, .persistent = true});
    }
  }
  return operations;
}

// A class stands for all of its actions, as in policy.yaml.
Names in_short(const std::vector<Operation>& operations) {
  Names names;
  for (const Operation& operation : operations) {
    const WriteClass write_class = plan::class_of(operation.action).value_or(WriteClass::power);
    const auto is_plain_sibling = [&](const Operation& other) {
      return plan::class_of(other.action) == write_class && !other.persistent && other.image.empty();
    };
    const bool whole =
        std::ranges::count_if(operations, is_plain_sibling) == std::ssize(plan::actions_of(write_class));
    std::string name = whole ? std::string(name_of(write_class)) : policy::permission_name(operation.action);
    if (operation.persistent) name += " (persistent)";
    if (!operation.image.empty()) name += " from " + operation.image;
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  return names;
}

class Survey {
 public:
  Survey(const policy::Policy& policy, const policy::Caller& caller, Mode mode)
      : caller_(caller), mode_(mode), own_(part_for(caller, policy)), operations_(every_operation(own_)) {}

  void add(const targets::Target& target) {
    const auto [place, is_new] = rows_of_kind_.try_emplace(kind_of(target, own_, mode_));
    if (is_new) place->second = rows_for(target);
    for (const std::size_t row : place->second) rows_[row].targets.push_back(target.name);
  }

  std::vector<Reach> rows() && { return std::move(rows_); }

 private:
  using Grants = std::vector<const Grant*>;

  std::vector<std::size_t> rows_for(const targets::Target& target) {
    std::map<Grants, std::vector<Operation>> allowed;
    for (const Operation& operation : operations_) {
      const policy::Verdict verdict = policy::decide(own_, question(caller_, target, operation, mode_));
      if (verdict.allowed()) allowed[verdict.grants].push_back(operation);
    }
    std::vector<std::size_t> rows;
    for (const auto& [grants, operations] : allowed) {
      const auto [place, is_new] = row_of_.emplace(std::pair(grants, in_short(operations)), rows_.size());
      rows.push_back(place->second);
      if (!is_new) continue;
      Reach& row = rows_.emplace_back(Reach{.may = place->first.second});
      for (const Grant* grant : grants) row.grants.push_back(*grant);
    }
    return rows;
  }

  policy::Caller caller_;
  Mode mode_;
  policy::Policy own_;
  std::vector<Operation> operations_;
  std::map<std::vector<bool>, std::vector<std::size_t>> rows_of_kind_;
  std::map<std::pair<Grants, Names>, std::size_t> row_of_;
  std::vector<Reach> rows_;
};

}  // namespace

std::vector<Reach> reach_of(const policy::Policy& policy, const policy::Caller& caller,
                            const std::vector<const targets::Target*>& targets, Mode mode) {
  Survey survey(policy, caller, mode);
  for (const targets::Target* target : targets) survey.add(*target);
  return std::move(survey).rows();
}

policy::Policy part_for(const policy::Caller& caller, const policy::Policy& policy) {
  policy::Policy own{.membership = policy.membership, .agents = policy.agents};
  std::ranges::copy_if(policy.grants, std::back_inserter(own.grants), [&](const Grant& grant) {
    return policy::possibly_among(caller, grant.who) != policy::Among::no;
  });
  return own;
}

std::vector<bool> kind_of(const targets::Target& target, const policy::Policy& policy, Mode mode) {
  std::vector<bool> kind;
  kind.reserve(policy.grants.size() + values_of<WriteClass>().size());
  for (const Grant& grant : policy.grants) kind.push_back(policy::covers(grant, target));
  for (const WriteClass write_class : values_of<WriteClass>())
    kind.push_back(bool(plan::check_target(write_class, target, mode)));
  return kind;
}

std::string source_text(const plan::ImageUrl& source) {
  std::string url =
      fmt::format("{}://{}/", source.scheme, source.server.text(source.scheme == "https" ? 443 : 80));
  for (const std::string& segment : source.segments) url += segment + "/";
  return url;
}

policy::Question question(const policy::Caller& caller, const targets::Target& target, Operation operation,
                          Mode mode) {
  operation.target = target.name;
  return {caller, target, std::move(operation), parse_classes({"all"}), mode};
}

std::vector<Operation> samples_of(const Operation& operation, const policy::Policy& policy) {
  if (!plan::takes_image(operation.action) || !operation.image.empty()) return {operation};
  std::set<std::string> sources;
  for (const Grant& grant : policy.grants) {
    for (const plan::ImageUrl& source : grant.images) sources.insert(source_text(source) + "IMAGE");
  }
  if (sources.empty()) sources.insert("https://anywhere.invalid/IMAGE");
  std::vector<Operation> samples;
  samples.reserve(sources.size());
  for (const std::string& source : sources) samples.push_back({.action = operation.action, .image = source});
  return samples;
}

std::string limit_text(const Grant& grant) {
  return grant.limit ? fmt::format("{} per {}", grant.limit->count, format_duration(grant.limit->per)) : "";
}

json::Value conditions_json(const Grant& grant) {
  Names approvers;
  Names images;
  for (const policy::Principal& principal : grant.approvers) approvers.push_back(principal.text());
  for (const plan::ImageUrl& source : grant.images) images.push_back(source_text(source));
  json::Value limit;
  if (grant.limit) limit.set("count", grant.limit->count).set("per", format_duration(grant.limit->per));
  return json::Object{{"name", grant.name},
                      {"line", grant.line},
                      {"approvers", approvers},
                      {"limit", limit},
                      {"images", images}};
}

}  // namespace rh::cli
