// Learns a tree's identifiers from the fields that hold them, and then replaces them wherever they stand.
#include <algorithm>
#include <unordered_set>

#include "rh-read/capture/capture.hpp"
#include "rh-read/capture/stand_ins.hpp"
#include "rh-read/redfish/fields.hpp"

namespace rh::capture {
namespace {

using json::Value;
using redfish::is_any_of;
using redfish::mentions_any;

enum class Field {
  other,
  serial,
  sku,
  hex,
  host,
  domain,
  server,
  user,
  secret,
  version,
  message,
  arguments,
  term
};

// Vendors put their own words first, as in ChassisServiceTag or Users.2.UserName, and a number last.
Field field_named(std::string_view key) {
  std::string word = text::lower(key);
  std::erase_if(word, [](char letter) { return letter < 'a' || letter > 'z'; });
  const auto ends = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return word.ends_with(ending); });
  };
  if (ends({"password", "passphrase", "secret", "token", "community", "communityname", "communitynames",
            "communitystring", "encryptionkey", "authenticationkey", "privatekey", "hostkey", "licensekey",
            "signingkeys", "keystring", "keytab", "fingerprint", "vkey"}))
    return Field::secret;
  if (ends({"serialnumber", "serialnum", "serialno", "serial", "servicetag", "assettag", "ppid", "nodeid",
            "servicecode", "entitlementid", "serviceidentification", "identificationnumber", "nqn", "iqn",
            "initiatorname", "iscsiname"}) ||
      key.ends_with("SN"))
    return Field::serial;
  if (ends({"uuid", "guid", "duid", "wwn", "wwpn", "wwnn", "wwid", "eui", "mac", "macaddr", "macaddress",
            "macaddresses", "sasaddress", "durablename", "engineid", "uniqueidentifier", "networkaddresses"}))
    return Field::hex;
  if (ends({"hostname", "fqdn", "racname", "commonname", "servername", "dnsname"})) return Field::host;
  if (ends({"domain", "domainname", "domains"})) return Field::domain;
  if (ends({"username", "loginname", "remoteuser", "createdby", "email", "emailaddress", "contactname"}) ||
      word == "user")
    return Field::user;
  if (ends({"address", "addresses", "addr", "ip", "gateway", "dns", "ntp", "server", "servers", "destination",
            "destinations", "host", "alternativenames"}))
    return Field::server;
  if (mentions_any(word, {"version", "revision", "firmware"})) return Field::version;
  if (word == "sku") return Field::sku;
  if (word == "message") return Field::message;
  if (word == "messageargs") return Field::arguments;
  if (mentions_any(word, {"role", "priv", "allowablevalues"}) ||
      ends({"state", "health", "type", "manufacturer", "vendor"}))
    return Field::term;
  return Field::other;
}

// The letters of a user name, from `at` on, without a sentence's full stop.
std::string_view word_at(std::string_view text, std::size_t at) {
  std::size_t end = at;
  while (alnum_at(text, end) || (end > at && alnum_at(text, end + 1) && only(text.substr(end, 1), "._-@\\")))
    ++end;
  return text.substr(at, end - at);
}

using OnText = std::function<void(Field, std::string_view key, const std::string& text)>;

void for_each_text(const Value& value, std::string_view key, const OnText& visit) {
  for (const Value& item : value.items()) for_each_text(item, key, visit);
  for (const auto& [name, member] : value.members()) {
    visit(Field::other, "", name);
    for_each_text(member, name, visit);
  }
  if (const auto text = redfish::identity_of(value)) visit(field_named(key), key, *text);
}

class Learner {
 public:
  Learner(const json::Object& resources, StandIns& stand_ins) : stand_ins_(stand_ins) {
    for (const auto& [path, body] : resources) {
      for_each_text(body, "", [&](Field field, std::string_view key, const std::string& text) {
        const bool is_property = key.empty() && text[0] >= 'A' && text[0] <= 'Z' && text[1] >= 'a';
        if ((is_property || field == Field::term) && text.find_first_of(kDigits) == std::string::npos)
          terms_.insert(text::lower(text));
      });
    }
  }

  void learn(Field field, std::string_view key, const std::string& text) {
    learn_shapes(field, text);
    if (!key.starts_with('@')) learn_url_host(text);
    if (field == Field::message) learn_login(text);
    if (field == Field::user) add(Kind::user, text);
    if (field == Field::secret && !is_everyday(text)) add(Kind::secret, text);
    if (field == Field::host) learn_host(text);
    if ((field == Field::domain || field == Field::server) && is_dns_name(text)) add(Kind::host, text);
    if (field == Field::server && text.find('@') != std::string::npos) add(Kind::user, text);
    if (field == Field::hex && stand_ins_.add_hex(text)) return;
    constexpr std::size_t kServiceTag = 7;  // which Dell gives as the SKU
    const bool is_tag = field == Field::sku && text.size() == kServiceTag && word_at(text, 0) == text;
    if ((field == Field::serial || field == Field::hex || is_tag) && text.size() > 2 &&
        !terms_.contains(text::lower(text)))
      add(Kind::serial, text);
  }

 private:
  // A word that Redfish or a log uses for something else.
  [[nodiscard]] bool is_everyday(std::string_view word) const {
    return terms_.contains(text::lower(word)) ||
           is_any_of(word, {"root",       "admin",     "administrator", "operator", "user",    "username",
                            "guest",      "anonymous", "test",          "default",  "system",  "service",
                            "server",     "host",      "localhost",     "node",     "manager", "monitor",
                            "monitoring", "support",   "redfish",       "ipmi",     "bios",    "idrac",
                            "public",     "private",   "password",      "internal", "local",   "enabled",
                            "disabled"});
  }

  void add(Kind kind, std::string_view name) { stand_ins_.add(kind, name, is_everyday(name)); }

  void learn_shapes(Field field, std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (const std::size_t length = hex_identifier_at(text, at)) {
        stand_ins_.add_hex(text.substr(at, length));
        at += length;
      } else if (field == Field::version || field == Field::server || field == Field::host) {
        const std::optional<IpAddress> address = ip_address_at(text, at);
        if (!address) continue;
        field == Field::version ? stand_ins_.add_version(*address) : stand_ins_.add_address(*address);
        at += address->length;
      }
    }
  }

  // The name and the domain each turn up alone too.
  void learn_host(std::string_view name) {
    if (name.ends_with('.')) name.remove_suffix(1);
    if (name.find(':') != std::string_view::npos || (only(name, "0123456789.") && !only(name, kDigits)))
      return;
    const std::size_t dot = is_dns_name(name) ? name.find('.') : name.size();
    add(Kind::host, name.substr(0, dot));
    if (dot < name.size()) add(Kind::host, is_dns_name(name.substr(dot + 1)) ? name.substr(dot + 1) : name);
  }

  void learn_url_host(std::string_view text) {
    const std::string masked = text.find("://") != std::string_view::npos ? text::mask_url_secrets(text) : "";
    for (std::size_t at = masked.find("://"); at != std::string::npos; at = masked.find("://", at + 1)) {
      const std::string_view rest = std::string_view(masked).substr(at + 3);
      const std::string_view authority = rest.substr(0, rest.find_first_of("/ "));
      const std::string_view host = word_at(authority, authority.rfind('@') + 1);
      if (is_dns_name(host) && !host.starts_with("www.") && !host.ends_with("dmtf.org"))
        add(Kind::host, host);
    }
  }

  // A log also names users who are gone, who come from a directory, or whom this account may not list.
  void learn_login(std::string_view message) {
    const std::string lower = text::lower(message);
    for (const std::string_view cue :
         {"logged in using ", "log in for ", "login attempt alert for ", "the session for ",
          "login: ", "logout: ", "login id: ", "userid is ", "by user ", " by: "}) {
      if (const std::size_t at = lower.find(cue); at != std::string::npos) {
        const std::string_view name = word_at(message, at + cue.size());
        if (!only(name, "0123456789.")) add(Kind::user, name);
      }
    }
  }

  StandIns& stand_ins_;
  std::unordered_set<std::string> terms_;
};

class Rewriter {
 public:
  explicit Rewriter(StandIns& stand_ins) : stand_ins_(stand_ins) {}

  void rewrite_resource(json::Member& resource) {
    in_account_ = resource.first.find(kAccounts) != std::string::npos;
    resource.first = rewrite_path(resource.first);
    rewrite(resource.second, "", Speaks::of_nobody);
  }

 private:
  // Whether `root` in a message is the user, or a PCIe root port.
  enum class Speaks { of_nobody, perhaps_of_users, of_users };
  static constexpr std::string_view kAccounts = "/Accounts";

  [[nodiscard]] const StandIns::Name* user_named(std::string_view word) const {
    const StandIns::Name* name = stand_ins_.find(word);
    return name != nullptr && name->kind == Kind::user ? name : nullptr;
  }

  [[nodiscard]] Speaks subject_of(const Value& entry) const {
    const std::string said = entry["Message"].text_or() + " " + entry["MessageId"].text_or();
    if (mentions_any(said, {"login", "log in", "logged", "logon", "logout", "log out", "user", "account",
                            "session", "password", "authenticat"}))
      return Speaks::of_users;
    const auto is_user = [&](const std::string& word) { return user_named(word) != nullptr; };
    const bool perhaps =
        mentions_any(said, {" by "}) || std::ranges::any_of(entry["MessageArgs"].texts(), is_user);
    return perhaps ? Speaks::perhaps_of_users : Speaks::of_nobody;
  }

  void rewrite(Value& value, std::string_view key, Speaks speaks) {
    if (value.is_array()) {
      for (Value& item : value.edit_items()) rewrite(item, key, speaks);
    } else if (value.is_object()) {
      const Speaks subject = subject_of(value);
      for (auto& [name, member] : value.edit_members()) {
        rewrite(member, name, subject);
        name = rewrite_path(name);
      }
    } else if (const auto text = value.text()) {
      value = rewrite_text(*text, key, speaks);
    } else if (const auto number = value.integer(); number && holds_names(field_named(key))) {
      if (const StandIns::Name* name = stand_ins_.find(std::to_string(*number))) value = name->stand_in;
    }
  }

  static bool holds_names(Field field) {
    return field == Field::serial || field == Field::hex || field == Field::host || field == Field::user ||
           field == Field::secret;
  }

  std::string rewrite_text(std::string_view text, std::string_view key, Speaks speaks) {
    if (text.find("-----BEGIN") != std::string_view::npos ||
        text.find(" AAAA") != std::string_view::npos)  // PEM, or SSH
      return std::string(kRemoved);
    const Field field = field_named(key);
    if (const StandIns::Name* name = stand_ins_.find(text::trim(text))) {
      const bool is_own_id = in_account_ && (key == "Id" || key == "Name");
      // Redfish's own words have capitals.
      const bool is_plain_user = name->kind == Kind::user && field == Field::other && key != "Id" &&
                                 key != "Name" && text == text::lower(text) && !only(text, kDigits);
      if (holds_names(field) || is_plain_user || (is_own_id && name->kind == Kind::user))
        return name->stand_in;
    }
    const std::string out = rewrite_path(text::mask_url_secrets(text), field == Field::version);
    return field == Field::message || field == Field::arguments ? without_users(out, speaks) : out;
  }

  // Of any text that may be a path. An account's id may be its user's name.
  std::string rewrite_path(std::string_view text, bool is_version = false) {
    std::string out = stand_ins_.rewrite(text, is_version);
    const std::size_t accounts = out.find(kAccounts);
    const std::size_t at = accounts + kAccounts.size() + 1;
    if (accounts == std::string::npos || at >= out.size()) return out;
    if (const StandIns::Name* user = user_named(word_at(out, at)))
      out.replace(at, user->spelling.size(), user->stand_in);
    return out;
  }

  // Those whose names are too short or too common to be replaced everywhere.
  [[nodiscard]] std::string without_users(std::string_view message, Speaks speaks) const {
    std::string out;
    for (std::size_t at = 0; at < message.size();) {
      const std::string_view word = alnum_at(message, at) ? word_at(message, at) : message.substr(at, 1);
      const StandIns::Name* user = user_named(word);
      const bool is_meant =
          user != nullptr && !text::iequals(word, "user") &&
          (speaks == Speaks::of_users || (speaks == Speaks::perhaps_of_users && word == user->spelling));
      out += is_meant ? std::string_view(user->stand_in) : word;
      at += word.size();
    }
    return out;
  }

  StandIns& stand_ins_;
  bool in_account_ = false;
};

}  // namespace

std::size_t anonymise(Tree& tree, const targets::Target& target, std::string_view password) {
  StandIns stand_ins;
  Learner learner(tree.resources, stand_ins);
  const OnText learn = std::bind_front(&Learner::learn, &learner);
  for (const auto& [path, body] : tree.resources) {
    learn(Field::other, "", path);
    for_each_text(body, "", learn);
  }
  learn(Field::host, "", target.redfish.value().endpoint.host);
  learn(Field::user, "", target.account.username);
  if (target.control) learn(Field::user, "", target.control->username);
  learn(Field::secret, "", std::string(password));

  Rewriter rewriter(stand_ins);
  for (json::Member& resource : tree.resources) rewriter.rewrite_resource(resource);
  return stand_ins.size();
}

}  // namespace rh::capture
