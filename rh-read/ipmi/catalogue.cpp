#include "rh-read/ipmi/catalogue.hpp"

namespace rh::reader::ipmi {
namespace {

constexpr std::size_t kMostRecords = 4096;
// Bounds the harm of a BMC that changes its records and not their time stamps.
constexpr Duration kLongestKept = std::chrono::minutes(15);

}  // namespace

void Catalogue::refresh(Client& client) {
  Answer device;
  client.ask(kDeviceId, {}, device);
  const Answer info = client.fetch(kSdrInfo);
  // The count, the free space, the times of the last addition and erasure, and the firmware's version.
  const Bytes stamp = rmcp::join({rmcp::slice(info.data, 1, 12), device.data});
  if (info.has(13) && stamp == stamp_ && uptime() < expires_ && !failure_ && defects_.empty()) return;

  *this = {};
  if (!info.has(3)) {
    failure_ = client.why_not(info);
    return;
  }
  load(client, rmcp::number_at(info.data, 1, 2));
  stamp_ = stamp;
  expires_ = uptime() + kLongestKept;
  if (!sensors_.empty()) return;
  failure_ = client.cut_short().value_or(
      defects_.empty() ? Error{ErrorKind::unsupported, "the BMC's SDR repository lists no sensor"}
                       : Error{ErrorKind::protocol, defects_.front()});
}

void Catalogue::load(Client& client, std::size_t count) {
  Store::Chain chain = Store(client, Store::Kind::sdr).tree(count, kMostRecords);
  std::size_t broken = 0;
  for (const Record& record : chain.records) {
    if (rmcp::number_at(record.bytes, 3) == kFruLocatorType) fru_locators_.push_back(record.id);
    if (const auto decoded = decode_sdr(record.bytes)) {
      sensors_.insert(sensors_.end(), decoded->begin(), decoded->end());
    } else if (++broken == 1) {
      chain.defects.push_back(fmt::format("record {} is too short to be a sensor's", record.id));
    }
  }
  tell_namesakes_apart(sensors_);
  if (broken > 1) chain.defects.push_back(fmt::format("{} records in all are too short", broken));
  for (const std::string& defect : chain.defects) defects_.push_back("sensor records: " + defect);
}

}  // namespace rh::reader::ipmi
