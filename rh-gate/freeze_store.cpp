#include "rh-gate/freeze_store.hpp"

#include "rh-gate/state_file.hpp"

namespace rh::gate {
namespace {

std::string freezes_path(const Context& context) {
  return context.state_dir + "/freezes.json";
}

}  // namespace

std::vector<policy::FreezeRule> load_freezes(const Context& context) {
  constexpr std::string_view kLoss = "it is not known what is frozen";
  std::vector<policy::FreezeRule> freezes;
  for (const plan::Freeze& freeze : load_state<std::vector<plan::Freeze>>(freezes_path(context), kLoss)) {
    if (freeze.until && *freeze.until <= context.clock.now()) continue;
    if (!attempt([&] { freezes.emplace_back(freeze); })) fail(damaged(freezes_path(context), kLoss));
  }
  return freezes;
}

json::Value as_json(const std::vector<policy::FreezeRule>& freezes) {
  json::Array list;
  for (const policy::FreezeRule& rule : freezes) list.push_back(json::encode(rule.freeze));
  return list;
}

void save_freezes(const Context& context, const std::vector<policy::FreezeRule>& freezes) {
  const std::string bytes = as_json(freezes).dump();
  if (bytes.size() > kStateFileBytes)
    fail(error(ErrorKind::limit, "there are too many freezes").advise("thaw some"));
  replace_file(freezes_path(context), bytes).or_throw();
}

void refuse_if_frozen(const Context& context, const TrackedPlan& plan) {
  if (policy::passes_any_freeze(plan.operation)) return;
  if (const auto refusal = why_frozen(load_freezes(context), plan.requester.caller, plan.affected))
    fail(*refusal);
}

}  // namespace rh::gate
