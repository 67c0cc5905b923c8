#include <Poco/TextConverter.h>
#include <Poco/UTF16Encoding.h>
#include <Poco/UTF8Encoding.h>

#include <algorithm>

#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/import/sources.hpp"
#include "rh-cli/output/remarks.hpp"
#include "rh-cli/output/yaml_text.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {
namespace {

constexpr std::size_t kInventoryBytes = std::size_t{256} * 1024 * 1024;

BOOST_DEFINE_ENUM_CLASS(InventoryKind, csv, netbox, ansible)

// Excel's "Unicode text" and PowerShell's `>` are UTF-16.
std::string read_inventory(const std::string& path) {
  std::string bytes = read_file(path == "-" ? "/dev/stdin" : path, kInventoryBytes).or_throw();
  if (bytes.starts_with("\xFF\xFE")) {
    const Poco::UTF16Encoding from(Poco::UTF16Encoding::LITTLE_ENDIAN_BYTE_ORDER);
    const Poco::UTF8Encoding to;
    Poco::TextConverter(from, to).convert(std::exchange(bytes, {}), bytes);
  }
  return std::string(text::without_bom(bytes));
}

// Without a prefix length, and with brackets around a bare IPv6 address.
std::string host_in(std::string_view cell) {
  std::string address(text::trim(cell));
  const std::size_t slash = address.rfind('/');
  if (slash != std::string::npos && text::parse_integer(address.substr(slash + 1))) address.erase(slash);
  const bool is_bare_ipv6 =
      std::ranges::count(address, ':') > 1 && address.find_first_of("[/") == std::string::npos;
  return is_bare_ipv6 ? "[" + address + "]" : address;
}

class Import {
 public:
  void add(ListedMachine machine) {
    const std::string place =
        machine.name.empty() ? machine.place : fmt::format("{} {}", machine.place, in_quotes(machine.name));
    const Status added = attempt([&] { take(machine, place); });
    if (added) return;
    say(Label::warn, fmt::format("{} is left out: {}", place, added.error().cause));
    ++left_out;
  }

  std::string entries;
  std::size_t left_out = 0;

 private:
  // No message quotes an address: in a row that has slipped it may be a password.
  void take(ListedMachine& machine, const std::string& place) {
    if (!machine.flaw.empty()) fail(ErrorKind::usage, "{}", machine.flaw);
    if (machine.name.empty()) fail(ErrorKind::usage, "it has no name");
    const std::string redfish = host_in(machine.redfish);
    const std::string ipmi = host_in(machine.ipmi);
    if (redfish.empty() && ipmi.empty()) fail(ErrorKind::usage, "it has no address");
    if ((!redfish.empty() && !Origin::parse(redfish)) ||
        (!ipmi.empty() && !Endpoint::parse(ipmi, targets::kIpmiPort)))
      fail(ErrorKind::usage, "its address is not a host name or an IP address, with perhaps a port");

    std::string entry = "  - name: " + yaml_text(text_of(machine.name, "name")) + "\n";
    if (!redfish.empty()) entry += "    redfish: " + yaml_text(redfish) + "\n";
    if (!ipmi.empty()) entry += "    ipmi: " + yaml_text(ipmi) + "\n";
    if (const auto tags = tags_of(machine); !tags.empty()) entry += "    tags: [" + text::join(tags) + "]\n";
    claim(parsed(entry, machine.name), place);
    entries += entry;
  }

  static std::string text_of(const std::string& cell, std::string_view what) {
    if (text::printable(cell) != cell)
      fail(ErrorKind::usage, "its {} has a line break or an invisible character, or is not UTF-8", what);
    return cell;
  }

  std::vector<std::string> tags_of(const ListedMachine& machine) {
    std::set<std::string> tags;
    for (const std::string& given : machine.tags) {
      const std::string word = text::lower(text_of(std::string(text::trim(given)), "tag"));
      const std::string tag = text::replace_all(word, " ", "-");
      if (tag != word && respelt_.insert(word).second)
        say(Label::note, fmt::format("{}: the tag {} becomes {}; commas go between tags", machine.place,
                                     in_quotes(word), in_quotes(tag)));
      if (!tag.empty()) tags.insert(yaml_text(tag));
    }
    return {tags.begin(), tags.end()};
  }

  // The rules of targets.yaml are asked, not repeated.
  static targets::Target parsed(const std::string& entry, const std::string& name) {
    const auto fleet = attempt([&] { return targets::Fleet::parse("targets:\n" + entry, "", Mode::local); });
    if (!fleet || fleet->all().size() != 1 || fleet->all().front().name != name)
      fail(ErrorKind::usage,
           "a name has none of , / [ ] * or a space, no - at its start, and is no word of a command, such as "
           "`all` or `on`");
    return fleet->all().front();
  }

  // A second name for a machine would be a way around the policy.
  void claim(const targets::Target& target, const std::string& place) {
    std::set<std::string> keys = target.bmc_keys();
    const std::string name = "name " + text::lower(target.name);
    keys.insert(name);
    for (const std::string& key : keys) {
      if (const auto first = taken_.find(key); first != taken_.end())
        fail(ErrorKind::usage, "{} has the same {}", first->second, key == name ? "name" : "address");
    }
    if (++count_ > targets::kMostTargets)
      fail(ErrorKind::limit, "there are over {} targets", targets::kMostTargets);
    for (const std::string& key : keys) taken_.emplace(key, place);
  }

  std::map<std::string, std::string> taken_;
  std::set<std::string> respelt_;
  std::size_t count_ = 0;
};

std::vector<ListedMachine> machines_in(const Call& call, InventoryKind kind, const std::string& text) {
  switch (kind) {
    case InventoryKind::csv:
      return machines_in_csv(text);
    case InventoryKind::netbox:
      return machines_in_netbox(text);
    case InventoryKind::ansible:
      break;
  }
  return machines_in_ansible(text, call.options.get("address-var").value_or("bmc_address"));
}

std::string defaults_for(const Text& user) {
  if (user) return fmt::format("defaults:\n  username: {}\n  password_env: BMC_PASSWORD\n", yaml_text(*user));
  return "defaults:\n  # Name the BMCs' read-only account, and the variable that holds its password.\n"
         "  # username: monitor\n  # password_env: BMC_PASSWORD\n";
}

}  // namespace

Exit run_import(Call& call) {
  call.expect_words(2, 2);
  const auto kind = parse_enum<InventoryKind>(call.words[0]);
  if (!kind) call.reject(in_quotes(call.words[0]) + " is not a kind of inventory");
  if (call.format() != Format::table) call.reject("import prints only YAML");
  if (call.options.has("address-var") && kind != InventoryKind::ansible)
    call.reject("--address-var is for Ansible");
  const std::string& path = call.words[1];
  const std::string text = read_inventory(path);
  Result<std::vector<ListedMachine>> machines = attempt([&] { return machines_in(call, *kind, text); });
  if (!machines) fail(machines.error().within(path));
  if (machines->size() > kMostListed)
    fail(error(ErrorKind::limit, "{} lists over {} machines", path, kMostListed).advise("split it"));
  Import import;
  for (ListedMachine& machine : *machines) import.add(std::move(machine));
  if (import.entries.empty())
    fail(error(ErrorKind::usage, "{} lists no machine that can be imported", path)
             .advise("each needs a name and an address"));
  print(defaults_for(call.options.get("user")) + "targets:\n" + import.entries);
  return import.left_out == 0 ? Exit::done : Exit::not_ok;
}

}  // namespace rh::cli
