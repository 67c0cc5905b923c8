#include "rh-gate/freeze_store.hpp"

#include "rh-gate/state_file.hpp"

namespace rh::gate {
namespace {

std::string freezes_path(const Context& context) {
  return context.state_dir + "/freezes.json";
}

}  // namespace

std::vector<policy::FreezeRule> load_freezes(const Context& context) {
  auto freezes =
      load_state<std::vector<policy::FreezeRule>>(freezes_path(context), "it is not known what is frozen");
  std::erase_if(freezes, [&](const policy::FreezeRule& rule) {
    return rule.freeze.until && *rule.freeze.until <= context.clock.now();
  });
  return freezes;
}

void save_freezes(const Context& context, const std::vector<policy::FreezeRule>& freezes) {
  const std::string bytes = json::encode(freezes).dump();
  // A file that is too large to load would count as damaged.
  if (bytes.size() > kStateFileBytes || !json::parse(bytes))
    fail(error(ErrorKind::limit, "there are too many freezes").advise("thaw some"));
  replace_file(freezes_path(context), bytes).or_throw();
}

void refuse_if_frozen(const Context& context, const TrackedPlan& plan) {
  if (policy::passes_any_freeze(plan.operation)) return;
  if (const auto refusal = why_frozen(load_freezes(context), plan.requester.caller, plan.affected))
    fail(*refusal);
}

}  // namespace rh::gate
