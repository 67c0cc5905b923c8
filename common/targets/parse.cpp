#include <algorithm>

#include "common/base/file.hpp"
#include "common/targets/targets.hpp"
#include "common/yaml/yaml.hpp"

namespace rh::targets {
namespace {

using namespace std::chrono_literals;
using yaml::Node;

constexpr Duration kLongestTimeout = 10min;
constexpr Duration kLongestWait = 24h;
// Part of the file format: a word added here would stop a released file from loading.
constexpr auto kReservedNames =
    name_list("all", "on", "off", "force-off", "restart", "force-restart", "cycle", "nmi", "insert", "eject");
constexpr auto kPasswordKeys = name_list("password_env", "password_file", "password");

const std::vector<std::string>& target_keys() {
  static const std::vector<std::string> keys{
      "name",         "redfish",       "ipmi",         "tags",      "allow",           "username",
      "password_env", "password_file", "password",     "control",   "tls_fingerprint", "ca_file",
      "insecure",     "tls_legacy",    "session_auth", "system",    "manager",         "vendor",
      "timeout",      "wait_timeout",  "ipmi_writes",  "boot_mode", "ignore",          "ipmi_key_file"};
  return keys;
}

// A map with another one behind it: a target and the defaults, or their two `control:` maps.
struct Layers {
  const Node* own;
  const Node* defaults;

  [[nodiscard]] const Node* find(std::string_view key) const {
    const Node* value = own != nullptr ? own->find(key) : nullptr;
    return value == nullptr && defaults != nullptr ? defaults->find(key) : value;
  }
  [[nodiscard]] bool flag(std::string_view key) const { return find(key) != nullptr && find(key)->boolean(); }
  [[nodiscard]] std::vector<Node> words(std::string_view key) const {
    return find(key) != nullptr ? find(key)->words() : std::vector<Node>{};
  }
};

std::string path_in(const Node& node) {
  return resolve_path(node.text(), folder_of(*node.file));
}

const Node* password_key(const Node* map) {
  const Node* found = nullptr;
  for (const std::string_view key : kPasswordKeys) {
    const Node* node = map != nullptr ? map->find(key) : nullptr;
    if (node != nullptr && found != nullptr)
      fail(node->mistake("both {} and {} are set", found->key, key).advise("keep one"));
    if (node != nullptr) found = node;
  }
  return found;
}

Account parse_account(Layers keys, const Node& entry, bool inline_allowed) {
  Account account{.where = entry.where()};
  if (const Node* username = keys.find("username")) {
    account.username = username->text();
    if (account.username.find(':') != std::string::npos)
      fail(username->mistake("a user name cannot hold a colon"));
  }
  if (const Node* key_file = keys.find("ipmi_key_file")) account.ipmi_key_file = path_in(*key_file);
  const Node* password = password_key(keys.own);
  if (password == nullptr) password = password_key(keys.defaults);
  if (password == nullptr) return account;
  if (account.username.empty())
    fail(entry.mistake("there is a password but no user").advise("add 'username:'"));
  account.where = password->where();
  account.source = password->text();
  if (password->key == "password_file") {
    account.from = PasswordFrom::file;
    account.source = path_in(*password);
  } else if (password->key == "password_env") {
    account.from = PasswordFrom::variable;
    // The value is not quoted back: it may be a password in the wrong place.
    if (text::lower(account.source).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") !=
        std::string::npos) {
      fail(password->mistake(
          "password_env takes only the name of a variable, such as BMC_PASSWORD, with no $"));
    }
  } else {
    if (!inline_allowed)
      fail(password->mistake("an inline password is refused under control: and in system mode")
               .advise("use password_file"));
    account.from = PasswordFrom::text;
    account.source = password->scalar;
  }
  return account;
}

std::optional<Account> parse_control(Layers keys) {
  const Node* control = keys.find("control");
  if (control == nullptr) return std::nullopt;
  const Layers layers{keys.own->find("control"),
                      keys.defaults != nullptr ? keys.defaults->find("control") : nullptr};
  for (const Node* map : {layers.own, layers.defaults}) {
    if (map != nullptr)
      map->expect_keys({"username", "password_env", "password_file", "password", "ipmi_key_file"});
  }
  Account account = parse_account(layers, *control, false);
  if (account.from == PasswordFrom::nowhere)
    fail(control->mistake("control needs a username, and password_file or password_env"));
  return account;
}

std::optional<std::string> parse_id(const Node* node) {
  if (node == nullptr) return std::nullopt;
  std::string id = node->text();
  if (id.ends_with('/')) id.pop_back();
  id.erase(0, id.rfind('/') + 1);
  if (id.empty()) fail(node->mistake("{} takes an id, such as Node0", node->key));
  return id;
}

void parse_tls(Layers keys, Target& target) {
  if (const Node* pin = keys.find("tls_fingerprint")) {
    target.tls_fingerprint = Fingerprint::parse(pin->text());
    if (!target.tls_fingerprint)
      fail(pin->mistake("tls_fingerprint must be a SHA-256, 64 hex digits")
               .advise("`rackhands tls-fingerprint` prints it"));
  }
  if (const Node* ca_file = keys.find("ca_file")) target.ca_file = path_in(*ca_file);
  // A target's own `insecure: true` is meant for that target, so it beats a CA file of the defaults.
  const Layers own{keys.own, nullptr};
  if (own.flag("insecure") && own.find("ca_file") == nullptr) target.ca_file.reset();
  target.insecure = keys.flag("insecure") && !target.tls_fingerprint && !target.ca_file;
  target.tls_legacy = keys.flag("tls_legacy");
}

Acknowledgement parse_acknowledgement(const Node& entry) {
  entry.expect_keys({"problem", "health", "until", "reason"});
  Acknowledgement known{text::lower(entry.required("problem").text()),
                        entry.required("health").choice<Health>(), entry.required("until").time(),
                        entry.required("reason").text(), entry.where()};
  if (known.problem.size() != kProblemIdDigits ||
      known.problem.find_first_not_of("0123456789abcdef") != std::string::npos)
    fail(entry.mistake("'{}' is not a problem's id", known.problem)
             .advise("`rackhands health -v` shows each"));
  if (known.health == Health::ok)
    fail(entry.mistake("no problem is OK").advise("give the health that it has"));
  return known;
}

// All of a target but its name and addresses.
Target parse_settings(Layers keys, Mode mode) {
  Target target{.where = keys.own->where()};
  for (const Node& tag : keys.words("tags")) {
    if (tag.text().find(' ') != std::string::npos)
      fail(tag.mistake("the tag '{}' has a space", tag.text()).advise("put commas between tags"));
    if (!target.has_tag(tag.text())) target.tags.push_back(text::lower(tag.text()));
  }
  for (const Node& word : keys.words("allow"))
    target.allow.merge(word.or_reject(attempt([name = word.text()] { return parse_classes({name}); })));
  for (const Node& entry : keys.words("ignore")) {
    if (entry.kind == Node::Kind::map) {
      target.acknowledged.push_back(parse_acknowledgement(entry));
    } else {
      target.ignore.insert(entry.choice<HealthPart>());
    }
  }
  target.account = parse_account(keys, *keys.own, mode == Mode::local);
  target.control = parse_control(keys);
  if (target.control && !target.control->ipmi_key_file)
    target.control->ipmi_key_file = target.account.ipmi_key_file;
  parse_tls(keys, target);
  target.session_auth = keys.flag("session_auth");
  target.ipmi_writes = keys.flag("ipmi_writes");
  target.system = parse_id(keys.find("system"));
  target.manager = parse_id(keys.find("manager"));
  if (const Node* node = keys.find("vendor")) target.vendor = node->choice<Vendor>();
  if (const Node* node = keys.find("boot_mode")) target.boot_mode = node->choice<BootMode>();
  if (const Node* node = keys.find("timeout")) target.timeout = node->duration(kLongestTimeout);
  if (const Node* node = keys.find("wait_timeout")) target.wait_timeout = node->duration(kLongestWait);
  return target;
}

// One address for each of `count` names, or none.
std::vector<std::string> addresses(const Node* node, std::size_t count) {
  if (node == nullptr) return {};
  if (node->text().find('@') != std::string::npos)
    fail(node->mistake("{} cannot hold a login", node->key).advise("use username: and password_env:"));
  std::vector<std::string> values = node->or_reject(expand_range(node->text()));
  if (values.size() != count) {
    fail(node->mistake("{} gives {} addresses for {} names", node->key, values.size(), count)
             .advise("make both ranges the same length"));
  }
  return values;
}

void check_name(const Node& node, const std::string& name) {
  const std::string word = text::lower(name);
  if (std::find(kReservedNames.begin(), kReservedNames.end(), word) != kReservedNames.end() ||
      word.starts_with("tag:")) {
    fail(node.mistake("'{}' has a meaning in commands, so it cannot name a target", name)
             .advise("choose another name"));
  }
  if (name.size() > kLongestName || name.starts_with('-') ||
      name.find_first_of(" ,/[]*") != std::string::npos) {
    fail(node.mistake("'{}' cannot name a target", name)
             .advise("use at most {} bytes, none of , / [ ] * or a space, and no - at the start",
                     kLongestName));
  }
}

std::vector<Target> parse_entry(const Node& entry, const Node* defaults, Mode mode) {
  entry.expect_keys(target_keys());
  const Layers keys{&entry, defaults};
  const Node& name = entry.required("name");
  const std::vector<std::string> names = name.or_reject(expand_range(name.text()));
  const std::vector<std::string> redfish = addresses(keys.find("redfish"), names.size());
  const std::vector<std::string> ipmi = addresses(keys.find("ipmi"), names.size());
  if (redfish.empty() && ipmi.empty())
    fail(entry.mistake("{} has no address", name.text()).advise("add 'redfish:' or 'ipmi:'"));

  std::vector<Target> targets(names.size(), parse_settings(keys, mode));
  for (std::size_t i = 0; i < names.size(); ++i) {
    check_name(name, names[i]);
    targets[i].name = names[i];
    if (!redfish.empty()) targets[i].redfish = Origin::parse(redfish[i]);
    if (!ipmi.empty()) targets[i].ipmi = Endpoint::parse(ipmi[i], kIpmiPort);
    if (!redfish.empty() && !targets[i].redfish) {
      fail(keys.find("redfish")
               ->mistake("'{}' is not a Redfish address", redfish[i])
               .advise("write https://HOST or https://HOST:PORT, with no leading zeros in an IP address"));
    }
    if (!ipmi.empty() && !targets[i].ipmi) {
      fail(keys.find("ipmi")
               ->mistake("'{}' is not an IPMI address", ipmi[i])
               .advise("write HOST or HOST:PORT, with no leading zeros in an IP address"));
    }
  }
  return targets;
}

}  // namespace

Fleet Fleet::parse(const std::string& text, const std::string& file, Mode mode) {
  const Node root = yaml::parse(text, file, file == kCommandLine ? yaml::Lines::unnamed : yaml::Lines::named);
  root.expect_keys({"targets", "defaults", "audit_log"});
  const Node* defaults = root.find("defaults");
  if (defaults != nullptr && defaults->kind == Node::Kind::empty) defaults = nullptr;
  if (defaults != nullptr) defaults->expect_keys(target_keys());

  Fleet fleet;
  for (const Node& entry : root.required("targets").list()) {
    for (Target& target : parse_entry(entry, defaults, mode)) fleet.add(std::move(target));
  }
  if (const Node* log = root.find("audit_log"))
    fleet.audit_log_ = text::iequals(log->text(), "off") ? "off" : path_in(*log);
  return fleet;
}

void Fleet::add(Target target) {
  const auto [known, is_new] = by_name_.emplace(text::lower(target.name), targets_.size());
  if (!is_new) {
    fail(error(ErrorKind::config, "{}: the name '{}' is already used at {}", target.where, target.name,
               targets_[known->second].where)
             .advise("give each target its own"));
  }
  if (targets_.size() == kMostTargets)
    fail(error(ErrorKind::config, "{}: over {} targets", target.where, kMostTargets)
             .advise("split the fleet"));
  targets_.push_back(std::move(target));
}

Result<std::string> read_targets_file(const std::string& path) {
  Result<std::string> text = read_file(path, yaml::kFileBytes);
  if (text || file_exists(path)) return text;
  return error(ErrorKind::config, "there is no {}", path)
      .advise("list your BMCs there, or name one with --host URL --user NAME");
}

}  // namespace rh::targets
