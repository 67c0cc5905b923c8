#include <map>
#include <set>

#include "common/json_repair/repair.hpp"
#include "rh-cli/import/sources.hpp"

namespace rh::cli {
namespace {

using json::Value;

Value parse_inventory(const std::string& text, std::string_view source) {
  constexpr std::size_t kMostValues = 20'000'000;
  Result<Value> parsed = json::parse_lenient(text, {.values = kMostValues});
  // The parser's words could quote a password.
  if (!parsed && parsed.error().kind != ErrorKind::limit)
    fail(error(ErrorKind::usage, "it is not valid JSON").advise("give it {}", source));
  return std::move(parsed).or_throw();
}

// Ansible wraps a text that it must not take for a template.
std::string ansible_text(const Value& value) {
  return value["__ansible_unsafe"].text_or(value.text_or());
}

using Holders = std::map<std::string, std::vector<std::string>>;  // of each host, or of each group

std::vector<std::string> with_parents(std::vector<std::string> groups, const Holders& parents) {
  std::set<std::string> seen(groups.begin(), groups.end());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto found = parents.find(groups[i]);
    if (found == parents.end()) continue;
    for (const std::string& parent : found->second) {
      if (seen.insert(parent).second) groups.push_back(parent);
    }
  }
  std::erase_if(groups, [](const std::string& group) { return group == "all" || group == "ungrouped"; });
  return groups;
}

}  // namespace

std::vector<ListedMachine> machines_in_netbox(const std::string& text) {
  constexpr std::string_view kSource = "what NetBox answers at /api/dcim/devices/?limit=0";
  const Value root = parse_inventory(text, kSource);
  const Value& devices = root.is_array() ? root : root["results"];
  if (!devices.is_array())
    fail(error(ErrorKind::usage, "it has no list of devices").advise("give it {}", kSource));
  const auto listed = std::ssize(devices.items());
  if (!root["next"].is_null() || !root["previous"].is_null() || root["count"].integer() > listed) {
    fail(error(ErrorKind::usage, "it is one page of a longer list, with {} of {} devices", listed,
               root["count"].integer().value_or(listed))
             .advise("ask NetBox with ?limit=0, or join the `results` of all pages into one JSON list"));
  }
  std::vector<ListedMachine> machines;
  for (const Value& device : devices.items()) {
    ListedMachine machine{fmt::format("device {}", machines.size() + 1), device["name"].text_or(),
                          device["oob_ip"]["address"].text_or()};
    if (machine.redfish.empty()) machine.flaw = "it has no oob_ip";
    json::Array labels{device["site"], device["rack"],
                       device.has("role") ? device["role"] : device["device_role"]};
    labels.insert(labels.end(), device["tags"].items().begin(), device["tags"].items().end());
    // A rack has a name and no slug.
    for (const Value& label : labels)
      machine.tags.push_back(text::replace_all(label["slug"].text_or(label["name"].text_or()), " ", "-"));
    machines.push_back(std::move(machine));
  }
  return machines;
}

std::vector<ListedMachine> machines_in_ansible(const std::string& text, const std::string& address_variable) {
  constexpr std::string_view kSource = "what `ansible-inventory --list` prints";
  const Value root = parse_inventory(text, kSource);
  if (!root["_meta"]["hostvars"].is_object())
    fail(error(ErrorKind::usage, "it has no _meta.hostvars").advise("give it {}", kSource));
  Holders groups_of;
  Holders parents;
  for (const auto& [group, content] : root.members()) {
    for (const Value& host : content["hosts"].items()) groups_of[ansible_text(host)].push_back(group);
    for (const Value& child : content["children"].items()) parents[ansible_text(child)].push_back(group);
  }
  std::map<std::string, std::string> addresses;
  for (const auto& [host, variables] : root["_meta"]["hostvars"].members()) {
    addresses[host] = ansible_text(variables[address_variable]);
    groups_of.try_emplace(host);
  }
  std::vector<ListedMachine> machines;
  for (const auto& [host, groups] : groups_of) {
    ListedMachine machine{"host", host, addresses[host], "", with_parents(groups, parents)};
    if (machine.redfish.empty())
      machine.flaw =
          fmt::format("it has no {} as plain text; --address-var names another variable", address_variable);
    if (machine.redfish.find("{{") != std::string::npos)
      machine.flaw =
          fmt::format("its {} is a template, which ansible-inventory does not fill in", address_variable);
    machines.push_back(std::move(machine));
  }
  return machines;
}

}  // namespace rh::cli
