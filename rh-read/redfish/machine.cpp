#include "rh-read/redfish/machine.hpp"

#include <algorithm>

namespace rh::redfish {
namespace {

bool can_be_reset(const Resource& system) {
  return action_of(system, "ComputerSystem.Reset").is_object();
}

bool has_id(const Resource& resource, const std::string& id) {
  return text::iequals(last_step(resource.path), id);
}

bool links_to(ResourceTree& tree, const Value& links, const Resource& resource) {
  return tree.key(links) == resource.path || std::ranges::any_of(links.items(), [&](const Value& link) {
           return tree.key(link) == resource.path;
         });
}

[[noreturn]] void no_such(std::string_view key, const std::string& id, const Listing& listing) {
  if (!listing.gaps.empty()) fail(listing.gaps.front());
  fail(error(ErrorKind::config, "this BMC has no {} '{}'", key, id)
           .advise("set `{}:` to one of: {}", key, text::join(ids_of(listing.members))));
}

}  // namespace

void prefer(std::vector<Resource>& resources, const std::function<bool(const Resource&)>& fits) {
  if (std::ranges::any_of(resources, fits)) std::erase_if(resources, std::not_fn(fits));
}

const Value& action_of(const Resource& resource, std::string_view name) {
  return resource["Actions"][fmt::format("#{}", name)];
}

std::vector<std::string> ids_of(const std::vector<Resource>& resources) {
  std::vector<std::string> ids;
  ids.reserve(resources.size());
  for (const Resource& resource : resources) ids.push_back(last_step(resource.path));
  return ids;
}

Listing all_systems(ResourceTree& tree) {
  Listing systems = tree.members(tree.root()["Systems"], {"Status", "PowerState"});
  if (systems.pending) not_yet();
  std::ranges::stable_partition(systems.members, can_be_reset);
  return systems;
}

Listing systems_of(ResourceTree& tree) {
  Listing systems = all_systems(tree);
  const std::optional<std::string>& id = tree.target().system;
  if (!id) return systems;
  const auto is_named = [&](const Resource& system) { return has_id(system, *id); };
  if (std::ranges::none_of(systems.members, is_named)) no_such("system", *id, systems);
  std::erase_if(systems.members,
                [&](const Resource& system) { return !is_named(system) && can_be_reset(system); });
  std::ranges::stable_partition(systems.members, is_named);
  return systems;
}

std::vector<Resource> hosts_in(const Listing& systems, const targets::Target& target) {
  std::vector<Resource> hosts = systems.members;
  if (target.system) hosts.resize(1);
  prefer(hosts, can_be_reset);
  prefer(hosts, [](const Resource& system) { return can_be_reset(system) || (*system).has("Boot"); });
  return hosts;
}

Resource host_to_read(ResourceTree& tree, readings::Notes& notes) {
  const Listing systems = systems_of(tree).need();
  const std::vector<Resource> hosts = hosts_in(systems, tree.target());
  if (hosts.empty()) fail(ErrorKind::unsupported, "this BMC lists no system over Redfish");
  // What is left may be a GPU board, whose facts are not the host's.
  if (!systems.gaps.empty() && !tree.target().system && !can_be_reset(hosts.front()))
    fail(systems.gaps.front());
  systems.note_gap("systems", notes);
  if (hosts.size() > 1) {
    notes.push_back(fmt::format("this BMC has several hosts ({}), and this is {}; `system:` chooses one",
                                text::join(ids_of(hosts)), last_step(hosts.front().path)));
  }
  return hosts.front();
}

Resource host_to_change(ResourceTree& tree) {
  const Listing systems = systems_of(tree).need();
  const std::vector<Resource> hosts = hosts_in(systems, tree.target());
  if (hosts.empty()) fail(ErrorKind::unsupported, "this BMC lists no system over Redfish");
  if (hosts.size() > 1) {
    fail(error(ErrorKind::refused, "the BMC of {} has several hosts", tree.target().name)
             .advise("set its `system:` to one of: {}", text::join(ids_of(hosts))));
  }
  if (const Text gap = systems.gap(); gap && !tree.target().system) {
    fail(error(ErrorKind::refused, "the BMC of {} may have another host than {}: {}", tree.target().name,
               last_step(hosts.front().path), *gap)
             .advise("name the right one with `system:`"));
  }
  return hosts.front();
}

bool belongs_to(ResourceTree& tree, const Resource& chassis, const Resource& system) {
  return links_to(tree, system["Links"]["Chassis"], chassis) ||
         links_to(tree, chassis["Links"]["ComputerSystems"], system);
}

bool is_a_board(const Resource& chassis) {
  return is_any_of(chassis["ChassisType"].text_or(), {"Component", "Module", "Card", "StorageEnclosure"});
}

Listing chassis_of(ResourceTree& tree) {
  Listing chassis = tree.members(tree.root()["Chassis"], {"Status"});
  const Listing systems = all_systems(tree);
  if (chassis.pending) return chassis;
  if (chassis.members.empty() && !systems.members.empty()) {
    Listing linked = tree.each(systems.members.front()["Links"]["Chassis"], {"Status"});
    chassis.members = std::move(linked.members);
    chassis.pending = linked.pending;
    if (chassis.gaps.empty()) chassis.gaps = std::move(linked.gaps);
  }
  const std::optional<std::string>& id = tree.target().system;
  if (!id) return chassis;
  std::erase_if(chassis.members, [&](const Resource& one) {
    bool ours = false;
    bool theirs = false;
    for (const Resource& system : systems.members) {
      if (!belongs_to(tree, one, system) && !has_id(one, last_step(system.path))) continue;
      (has_id(system, *id) || !can_be_reset(system) ? ours : theirs) = true;
    }
    return theirs && !ours;
  });
  return chassis;
}

// A system may also link to boards inside the machine, whose serials and lights are their own.
std::optional<Resource> chassis_around(ResourceTree& tree, const Resource& host, const Listing& all) {
  if (!all.gaps.empty()) return std::nullopt;  // the unread one may be the machine's own
  std::vector<Resource> chassis = all.members;
  const bool only_pair = chassis.size() == 1 && systems_of(tree).members.size() == 1;
  std::erase_if(chassis, [&](const Resource& one) {
    const bool is_a_part =
        is_a_board(one) || is_any_of(one["ChassisType"].text_or(), {"Zone", "Rack", "Row"});
    return is_a_part || !(only_pair || belongs_to(tree, one, host)) ||
           one["Links"]["ComputerSystems"].items().size() > 1;
  });
  if (chassis.size() > 1)
    std::erase_if(chassis, [](const Resource& one) { return is_word(one["ChassisType"], "Enclosure"); });
  return chassis.size() == 1 ? std::optional(chassis.front()) : std::nullopt;
}

Listing managers_of(ResourceTree& tree, const Resource& host) {
  const std::optional<std::string>& id = tree.target().manager;
  const Value& linked = host["Links"]["ManagedBy"];
  const bool by_link = !id && !linked.items().empty();
  Listing managers = by_link ? tree.each(linked, {}) : tree.members(tree.root()["Managers"], {"Actions"});
  if (managers.pending) return {.linked = true, .pending = true};
  if (id) {
    const auto is_named = [&](const Resource& manager) { return has_id(manager, *id); };
    if (std::ranges::none_of(managers.members, is_named)) no_such("manager", *id, managers);
    prefer(managers.members, is_named);
    managers.gaps.clear();
  }
  prefer(managers.members, [&](const Resource& manager) {
    return host && links_to(tree, manager["Links"]["ManagerForServers"], host);
  });
  prefer(managers.members, [](const Resource& manager) { return is_word(manager["ManagerType"], "BMC"); });
  prefer(managers.members,
         [](const Resource& manager) { return action_of(manager, "Manager.Reset").is_object(); });
  return managers;
}

Machine::Machine(ResourceTree& resources)
    : tree(resources),
      chassis(chassis_of(tree)),
      systems(systems_of(tree)),
      hosts(hosts_in(systems, tree.target())) {}

bool Machine::is_sole_host(const Resource& system) const {
  return hosts.size() == 1 && hosts.front().path == system.path;
}

bool Machine::holds_sole_host(const Resource& one) const {
  return hosts.size() == 1 && (chassis.members.size() == 1 || belongs_to(tree, one, hosts.front()));
}

Text Machine::place_of(const Resource& holder) const {
  const bool is_system = std::ranges::count(systems.members, holder.path, &Resource::path) > 0;
  const bool obvious =
      is_system ? is_sole_host(holder) : chassis.members.size() == 1 || holds_sole_host(holder);
  return obvious ? Text() : holder.id();
}

}  // namespace rh::redfish
