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

std::vector<Error> Target::warnings() const {
  std::vector<Error> out;
  const auto warn = [&](const std::string& cause, const char* advice) {
    out.push_back(Error{ErrorKind::config, cause, advice}.within(name));
  };
  if (account.from == PasswordFrom::text)
    warn("its password stands in " + account.where, "use password_env or password_file");
  if (control && control->from == account.from && control->source == account.source)
    warn("the reader holds the control password, as both accounts take it from " + account.source,
         "give each its own");
  if (redfish && !redfish->tls) {
    warn("http:// is neither encrypted nor verified", "use https://");
  } else if (unverified()) {
    warn("its certificate is not checked (insecure)", "pin it with tls_fingerprint");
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
