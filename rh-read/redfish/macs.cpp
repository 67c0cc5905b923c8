#include "rh-read/redfish/macs.hpp"

#include <algorithm>

#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/part_kinds.hpp"

namespace rh::redfish {
namespace {

// Nothing for a placeholder, or for an address of another size, such as InfiniBand's.
Text mac_of(const Value& written) {
  constexpr std::size_t kDigits = 12;
  std::string digits = text::lower(text_of(written).value_or(""));
  std::erase_if(digits, [](char letter) { return letter == ':' || letter == '-' || letter == '.'; });
  if (digits.size() != kDigits || digits.find_first_not_of("0123456789abcdef") != std::string::npos ||
      digits == std::string(kDigits, '0') || digits == std::string(kDigits, 'f'))
    return std::nullopt;
  for (std::size_t at = kDigits - 2; at > 0; at -= 2) digits.insert(at, ":");
  return digits;
}

// Of an interface, a function or a port. The one in use comes first.
readings::Words macs_in(const Value& resource) {
  readings::Words macs;
  const auto add = [&](const Value& written) {
    if (Text mac = mac_of(written)) macs.push_back(std::move(*mac));
  };
  for (const Value* holder : {&resource, &resource["Ethernet"]}) {
    for (const char* key : {"MACAddress", "MacAddress", "PermanentMACAddress"}) add((*holder)[key]);
    for (const char* key : {"AssociatedMACAddresses", "AssociatedNetworkAddresses"})
      std::ranges::for_each((*holder)[key].items(), add);
  }
  return macs;
}

class Addresses {
 public:
  Addresses(const Machine& machine, std::vector<Piece>& pieces, readings::Words& notes)
      : machine_(machine), tree_(machine.tree), pieces_(pieces), notes_(notes) {}

  void read() {
    leave_out_the_bmcs();
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (pieces_[i].part.kind == PartKind::nic) read_card(i);
    }
    for (const Resource& system : machine_.systems.members) {
      for (const Resource& interface : listed(tree_.members(system["EthernetInterfaces"], {kAddress})))
        add_interface(system, interface);
    }
    Listing{.gaps = gaps_}.note_gap("MAC addresses", notes_);
  }

 private:
  static constexpr std::string_view kAddress = "MACAddress|PermanentMACAddress";
  static constexpr std::size_t kTheBmc = SIZE_MAX;

  std::vector<Resource> listed(Listing listing) {
    if (!listing.not_offered) gaps_.insert(gaps_.end(), listing.gaps.begin(), listing.gaps.end());
    return std::move(listing.members);
  }

  // A port that the BMC shares may show the BMC's address too.
  void leave_out_the_bmcs() {
    for (const Resource& manager : listed(tree_.members(tree_.root()["Managers"], {"EthernetInterfaces"}))) {
      for (const Resource& interface : listed(tree_.members(manager["EthernetInterfaces"], {kAddress}))) {
        for (const std::string& mac : macs_in(*interface)) owners_.emplace(mac, kTheBmc);
      }
    }
  }

  void give(std::size_t owner, const readings::Words& macs) {
    for (const std::string& mac : macs) {
      if (owners_.emplace(mac, owner).second) pieces_[owner].part.macs.push_back(mac);
    }
  }

  void read_card(std::size_t index) {
    for (const std::string& path : pieces_[index].paths) cards_.emplace(path, index);
    for (const Value* body : pieces_[index].bodies) {
      const Resource card{.body = body};
      for (const Value& port : card["PhysicalPorts"].items()) give(index, macs_in(port));
      const Listing functions = functions_of(tree_, card);
      for (const Resource& function : listed(functions)) give(index, macs_in(*function));
      if (functions.pending || !pieces_[index].part.macs.empty()) continue;
      for (const Resource& port : listed(ports_of(tree_, card))) give(index, macs_in(*port));
    }
  }

  [[nodiscard]] std::optional<std::size_t> card_of(const Resource& interface,
                                                   const readings::Words& macs) const {
    for (const std::string& mac : macs) {
      if (const auto owner = owners_.find(mac); owner != owners_.end()) return owner->second;
    }
    const Value& several = interface["Links"]["NetworkDeviceFunctions"];
    const std::string function = tree_.key(
        several.items().empty() ? interface["Links"]["NetworkDeviceFunction"] : several.items().front());
    const auto card = cards_.find(function.substr(0, function.find("/NetworkDeviceFunctions/")));
    return card != cards_.end() ? std::optional(card->second) : std::nullopt;
  }

  void add_interface(const Resource& system, const Resource& interface) {
    const readings::Words macs = macs_in(*interface);
    Piece piece = interface_from(interface);
    if (macs.empty() || piece.absent) return;
    const std::size_t owner = card_of(interface, macs).value_or(pieces_.size());
    if (owner == kTheBmc) return;
    if (owner == pieces_.size()) pieces_.emplace_back(std::move(piece)).place = machine_.place_of(system);
    give(owner, macs);
  }

  const Machine& machine_;
  ResourceTree& tree_;
  std::vector<Piece>& pieces_;
  readings::Words& notes_;
  std::vector<Error> gaps_;
  std::unordered_map<std::string, std::size_t> owners_;  // of each address
  std::unordered_map<std::string, std::size_t> cards_;   // by path
};

}  // namespace

void add_macs(const Machine& machine, std::vector<Piece>& pieces, readings::Words& notes) {
  Addresses(machine, pieces, notes).read();
}

}  // namespace rh::redfish
