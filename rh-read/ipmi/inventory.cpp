#include "rh-read/ipmi/inventory.hpp"

#include <bit>
#include <map>

namespace rh::reader::ipmi {
namespace {

using rmcp::low_byte;
using rmcp::number_at;
using rmcp::Privilege;

constexpr int kMostTimesBusy = 5;
constexpr Byte kFruBusy = 0x81, kThisChannel = 0x0E;

// Reads the start of the main FRU, side by side once one piece has shown how much the BMC takes.
class FruImage {
 public:
  FruImage(Client& client, bool in_words) : client_(client), in_words_(in_words) {}

  Bytes read(std::size_t size) {
    Bytes image;
    for (std::size_t end = std::min(size, piece_); image.size() < end && !failure_;) {
      for (std::size_t at = image.size(); at < end; at += piece_) ask(at, std::min(piece_, end - at));
      client_.run();
      failure_ = failure_ ? failure_ : client_.cut_short();
      for (auto piece = pieces_.extract(image.size()); piece; piece = pieces_.extract(image.size()))
        image.insert(image.end(), piece.mapped().begin(), piece.mapped().end());
      end = std::min(size, fru_bytes_needed(image));
    }
    return image;
  }

  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

 private:
  void ask(std::size_t offset, std::size_t count) {
    Command command = kReadFru;
    if (count > std::max(longest_received_, 2 * kSmallestPiece)) command.most_sends = kProbeSends;
    const std::size_t place = in_words_ ? offset / 2 : offset;
    client_.ask(command, {0, low_byte(place), low_byte(place >> 8), low_byte(count)},
                [this, offset, count](const Answer& answer) { take(answer, offset, count); });
  }

  void take(const Answer& answer, std::size_t offset, std::size_t count) {
    const std::size_t claimed = number_at(answer.data, 0) * (in_words_ ? 2 : 1);
    const Bytes bytes = rmcp::slice(answer.data, 1, std::min(claimed, count));
    std::size_t got = bytes.size();
    if (in_words_ && got < count) got -= got % 2;
    if (got > 0) {
      pieces_[offset] = rmcp::slice(bytes, 0, got);
      longest_received_ = std::max(longest_received_, got);
      if (got < count) ask(offset + got, count - got);
    } else if (answer.code == kFruBusy && ++times_busy_ <= kMostTimesBusy) {
      (void)client_.deadline().sleep(Duration(30) * times_busy_);
      ask(offset, count);
    } else if (answer.may_mean_too_long() && count > std::max(kSmallestPiece, longest_received_)) {
      piece_ = std::min(piece_, std::bit_floor(count - 1));
      ask(offset, piece_);  // read() asks for the rest in its next round
    } else {
      failure_ = answer.error();
    }
  }

  Client& client_;
  bool in_words_;
  std::size_t piece_ = 32;
  std::size_t longest_received_ = 0;
  int times_busy_ = 0;
  std::map<std::size_t, Bytes> pieces_;  // by offset
  std::optional<Error> failure_;
};

}  // namespace

Fru read_fru(Client& client) {
  const Answer info = client.fetch(kFruInfo, {0});
  if (!info.has(3)) return {.notes = {"FRU: " + client.why_not(info).message()}};
  FruImage image(client, (info.data[2] & 1) != 0);
  const Bytes bytes = image.read(number_at(info.data, 0, 2));
  Fru fru = decode_fru(bytes);
  if (image.failure())
    fru.notes = {fmt::format("FRU, after {} bytes: {}", bytes.size(), image.failure()->message())};
  return fru;
}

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
