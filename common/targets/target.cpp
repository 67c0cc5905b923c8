#include <algorithm>

#include "common/json/json.hpp"
#include "common/targets/targets.hpp"

namespace rh::targets {

bool Target::has_tag(std::string_view tag) const {
  return std::find(tags.begin(), tags.end(), text::lower(tag)) != tags.end();
}

// On their usual ports both protocols lead to the host's one BMC. Another port may be forwarded to any.
std::set<std::string> Target::bmc_keys() const {
  std::set<std::string> keys;
  if (redfish) keys.insert(Origin{redfish->endpoint.canonical(), redfish->tls}.authority());
  if (ipmi) keys.insert(ipmi->canonical().text(kIpmiPort) + (ipmi->port == kIpmiPort ? "" : " over IPMI"));
  return keys;
}

bool Target::is_same_machine(const Target& other) const {
  const std::set<std::string> keys = bmc_keys();
  return may_be_system(other.system_key()) &&
         std::ranges::any_of(other.bmc_keys(), [&](const std::string& key) { return keys.contains(key); });
}

std::vector<std::string> Target::warnings() const {
  std::vector<std::string> out;
  if (account.from == PasswordFrom::text) {
    out.push_back(
        fmt::format("{}: its password stands in {}; use password_env or password_file", name, account.where));
  }
  if (control && control->from == account.from && control->source == account.source) {
    out.push_back(fmt::format(
        "{}: the reader holds the control password, as both accounts take it from {}; give each its own",
        name, account.source));
  }
  if (redfish && !redfish->tls) {
    out.push_back(fmt::format("{}: http:// is neither encrypted nor verified; use https://", name));
  } else if (unverified()) {
    out.push_back(
        fmt::format("{}: its certificate is not checked (insecure); pin it with tls_fingerprint", name));
  }
  return out;
}

std::string Target::write_settings() const {
  return json::Value(json::Array{name, redfish ? redfish->url() : "", ipmi ? ipmi->text() : "",
                                 class_names(allow), control ? control->username : account.username,
                                 control.has_value(), tls_fingerprint ? tls_fingerprint->text() : "", ca_file,
                                 insecure, tls_legacy, session_auth, ipmi_writes, system, manager, boot_mode})
      .dump();
}

}  // namespace rh::targets
