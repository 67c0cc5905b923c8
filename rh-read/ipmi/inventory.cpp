#include "rh-read/ipmi/inventory.hpp"

#include <map>

namespace rh::reader::ipmi {
namespace {

using rmcp::low_byte;
using rmcp::number_at;
using rmcp::Privilege;

constexpr Byte kThisChannel = 0x0E;

}  // namespace

readings::Account read_account(Client& client, const std::string& user, readings::Notes& notes) {
  readings::Account account{.user = user};
  const auto grant = [&](Privilege level, const char* source) {
    account.role = name_of(level);
    account.privileges = {account.role};
    account.can_control = level >= Privilege::oper;
    account.source = source;
    return account;
  };
  if (const std::optional<Error>& doubt = client.doubt()) {
    account.doubt = "the account's privileges are unknown: " + doubt->cause;
    notes.push_back("the account's privileges are unknown: " + doubt->message());
    return account;
  }
  if (client.privilege() < Privilege::oper)
    return grant(Privilege::user, "IPMI: the BMC refused the Operator level");

  const Answer session = client.fetch(kSessionInfo, {0});
  const Answer access =
      session.has(4) ? client.fetch(kUserAccess, {kThisChannel, low_byte(session.data[3] & 0x3F)}) : session;
  const auto limit = static_cast<Privilege>(number_at(access.data, 3) & 0x0F);
  if (!access.has(4) || limit == Privilege::none || limit > Privilege::oem) {
    account.can_control = true;
    account.source = "IPMI: the BMC granted the Operator level";
    return account;
  }
  if (limit < Privilege::oper) {
    notes.push_back(
        fmt::format("the BMC lists this account at the {} level, yet granted it an Operator session: "
                    "it may not enforce the limit",
                    name_of(limit)));
  }
  return grant(limit, "IPMI Get User Access");
}

std::string firmware_version(View device) {
  return fmt::format("{}.{:02x}", number_at(device, 2) & 0x7F, number_at(device, 3));
}

bool is_updating(View device) {
  return (number_at(device, 2) & 0x80) != 0;
}

Vendor vendor_of(View device, const Fru& fru) {
  static const std::map<std::uint32_t, Vendor> makers{
      {11, Vendor::hpe},       {674, Vendor::dell},  {10876, Vendor::supermicro},
      {19046, Vendor::lenovo}, {47196, Vendor::hpe}, {47488, Vendor::supermicro}};
  const auto found = makers.find(number_at(device, 6, 3) & 0xFFFFF);
  if (found != makers.end()) return found->second;
  return parse_enum<Vendor>(text::split(fru.manufacturer.value_or(""), ' ').front())
      .value_or(Vendor::generic);
}

}  // namespace rh::reader::ipmi
