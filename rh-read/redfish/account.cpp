// What the account that reads could do.
#include <algorithm>

#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

bool controls_power(const std::string& privilege) {
  return privilege == "ConfigureComponents" || privilege == "Supervisor" ||
         mentions_any(privilege, {"PowerAndReset", "PowerRestart", "PowerControl", "ServerControl"});
}

const Resource* find_named(const Listing& listing, std::string_view key, const std::string& name) {
  const auto& all = listing.members;
  auto found = std::ranges::find_if(all, [&](const Resource& one) { return one[key].text() == name; });
  if (found == all.end())
    found = std::ranges::find_if(all, [&](const Resource& one) { return is_word(one[key], name); });
  return found != all.end() ? &*found : nullptr;
}

Resource role_of(ResourceTree& tree, const Resource& service, const Resource& account) {
  if (Resource linked = tree.get(account["Links"]["Role"]); linked || linked.pending) return linked;
  const Listing roles = tree.members(service["Roles"], {"AssignedPrivileges"});
  const Resource* role = find_named(roles, "Id", account["RoleId"].text_or());
  return role != nullptr ? *role : Resource{};
}

}  // namespace

readings::Account read_account(ResourceTree& tree, readings::Notes& notes) {
  const std::string& user = tree.target().account.username;
  if (user.empty()) return {};
  readings::Account rights{.user = user};
  const Resource service = tree.get(tree.root()["AccountService"]);
  const Listing accounts = tree.members(service["Accounts"], {"UserName"});
  const Resource* account = find_named(accounts, "UserName", user);
  if (account == nullptr) {
    const Text why = service.error ? service.error->cause : accounts.gap();
    notes.push_back(rights.doubt =
                        "the account's privileges are unknown: " + why.value_or("the BMC does not list it"));
    return rights;
  }
  rights.role = text_of((*account)["RoleId"]).value_or(rights.role);
  if (const auto read_flags = profile_of(tree).account) read_flags(*account, rights);
  if (rights.can_control) return rights;

  const Resource role = role_of(tree, service, *account);
  if (role["AssignedPrivileges"].is_array()) {
    rights.privileges = role["AssignedPrivileges"].texts();
    std::ranges::move(role["OemPrivileges"].texts(), std::back_inserter(rights.privileges));
    rights.can_control = std::ranges::any_of(rights.privileges, controls_power);
    rights.source = role.path;
    return rights;
  }
  notes.push_back(rights.doubt = fmt::format("the privileges of the role {} could not be read", rights.role));
  // Redfish fixes what these two may do. No name proves that a role may not.
  if (is_any_of(rights.role, {"Administrator", "Operator"})) {
    rights.can_control = true;
    rights.source = "the standard role's name";
  }
  return rights;
}

}  // namespace rh::redfish
