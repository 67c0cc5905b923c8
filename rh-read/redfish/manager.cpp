// Which manager a write is for. A reset is wanted when the BMC is sick, so it asks for as little as it can.
#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/machine.hpp"

namespace rh::redfish {
namespace {

bool offers_reset(const Resource& manager) {
  return action_of(manager, "Manager.Reset").is_object();
}

Listing managers_even_if_sick(ResourceTree& tree) {
  const Value& link = tree.root()["Managers"];
  Listing managers = tree.members(link, {"Actions"});
  if (managers.pending) not_yet();
  if (managers.gaps.empty()) return managers;
  const Resource page = tree.get(link);
  if (page.pending) not_yet();
  const json::Array& links = page["Members"].items();
  const bool lists_all = page && !flaw_of(page) && next_link(*page).empty() &&
                         count_of(page["Members@odata.count"]).value_or(0) <= std::ssize(links);
  if (!lists_all) return managers;
  Listing again{.linked = true};
  for (const Value& member : links) {
    const Resource manager = manager_despite_error(tree.get(member));
    if (manager.pending) not_yet();
    if (!manager || manager.error) again.gaps.push_back(manager.error.value_or(managers.gaps.front()));
    if (manager) again.members.push_back(manager);
  }
  return again;
}

// Empty where the systems cannot be read. Several that can are for `system:` to choose among.
Resource host_if_readable(ResourceTree& tree) {
  return all_systems(tree).gaps.empty() && !all_systems(tree).members.empty() ? host_to_change(tree)
                                                                              : Resource{};
}

}  // namespace

// When one property fails, OpenBMC sends all the others beside the error.
Resource manager_despite_error(const Resource& manager) {
  if (!manager.error || manager.reply == nullptr) return manager;
  const Resource whole{.path = manager.path, .body = &manager.reply->body, .reply = manager.reply};
  return offers_reset(whole) ? whole : manager;
}

// The gate holds a plan to the target's `manager:`, and cannot tell which manager belongs to its `system:`.
void expect_one_manager(ResourceTree& tree) {
  const targets::Target& target = tree.target();
  if (!target.system || target.manager) return;
  Listing managers = tree.members(tree.root()["Managers"], {"Actions"});
  if (managers.pending) not_yet();
  // One that offers neither a reset nor media cannot be hit by mistake.
  std::erase_if(managers.members, [](const Resource& manager) {
    return !offers_reset(manager) && !(*manager).has("VirtualMedia");
  });
  if (managers.members.size() > 1) {
    fail(error(ErrorKind::refused, "the BMC of {} has several managers", target.name)
             .advise("set its `manager:` to one of: {}", text::join(ids_of(managers.members))));
  }
  if (const Text gap = managers.gap()) {
    fail(error(ErrorKind::refused, "the BMC of {} may have several managers: {}", target.name, *gap)
             .advise("name the right one with `manager:`"));
  }
}

Resource manager_to_reset(ResourceTree& tree) {
  const Text& named = tree.target().manager;
  const Listing all = managers_even_if_sick(tree);
  for (const Resource& manager : all.members) {
    if (named ? text::iequals(last_step(manager.path), *named) : all.members.size() == 1 && all.gaps.empty())
      return manager;
  }
  expect_one_manager(tree);
  const Listing managers = managers_of(tree, named ? Resource{} : host_if_readable(tree)).need();
  if (managers.members.empty()) fail(ErrorKind::unsupported, "this BMC lists no manager over Redfish");
  if (managers.members.size() > 1 || !managers.gaps.empty()) {
    fail(error(ErrorKind::refused, "it is not clear which manager is the BMC of {}", tree.target().name)
             .advise("set its `manager:` to one of: {}", text::join(ids_of(managers.members))));
  }
  return managers.members.front();
}

}  // namespace rh::redfish
