#include "rh-read/ipmi/fru_device.hpp"
#include "rh-read/ipmi/measure.hpp"
#include "rh-read/ipmi/reads.hpp"
#include "rh-read/ipmi/states.hpp"

namespace rh::reader::ipmi {
namespace {

constexpr std::size_t kMostFruDevices = 256;
constexpr int kMostPartSessions = 3;

// What the sensors of a device's entity say of it.
struct Condition {
  readings::Health health = readings::Health::unknown;
  bool absent = false;
};

struct Device {
  FruLocator locator;
  Condition condition;

  [[nodiscard]] bool is_main() const { return locator.device == 0 && locator.lun == 0; }
  [[nodiscard]] std::string name() const {
    if (!locator.name.empty()) return locator.name;
    return is_main() ? "System board" : fmt::format("FRU {}", locator.device);
  }
};

// A temperature within its limits does not vouch for a part. Only a sensor of the part's own status does.
Condition condition_of(const Entity& entity, const std::vector<Measured>& sensors) {
  using readings::Health;
  Condition condition;
  Health worst_seen = Health::ok;
  bool vouched = false;
  for (const Measured& one : sensors) {
    if (one.record->entity != entity || one.sight == Measured::Sight::none) continue;
    const Byte type = one.record->sensor_type;
    const bool is_status =
        one.record->reading_type == kSensorSpecificType &&
        (type == kProcessor || type == kPowerSupply || type == kMemory || type == kDriveSlot);
    vouched = vouched || (is_status && !one.part_absent);
    condition.absent = condition.absent || one.part_absent;
    worst_seen = worst(worst_seen, one.sensor.health);
  }
  if (vouched || is_alarm(worst_seen)) condition.health = worst_seen;
  return condition;
}

class PartList {
 public:
  // The main device, and each one that the SDR names.
  void find_devices(Client& client, Catalogue& catalogue) {
    Answer chassis;
    client.ask(kChassisStatus, {}, chassis);
    catalogue.refresh(client);
    for (const std::string& defect : catalogue.defects()) note("parts may be missing: " + defect);
    const std::optional<Error>& failure = catalogue.failure();
    if (failure && failure->kind != ErrorKind::unsupported && catalogue.defects().empty())
      note("parts may be missing: " + failure->message());
    for (const Record& record : fetch_locators(client, catalogue.fru_locators())) add_device(record, client);
    if (!elsewhere_.empty())
      note("not read, as they are behind another controller or on a bare bus: " + text::join(elsewhere_));
    if (catalogue.defects().empty()) judge(client, catalogue.sensors(), chassis);
  }

  // Until all are read, or the BMC falls silent.
  void read_devices(Client& client) {
    for (; !done() && !client.cut_short(); ++next_) add_part(devices_[next_], client);
    stopped_by_ = client.cut_short();
  }

  [[nodiscard]] bool done() const { return next_ == devices_.size(); }

  readings::Parts finish() {
    if (report_.parts.empty() && stopped_by_) fail(*stopped_by_);
    if (report_.parts.empty() && first_failure_) fail(*first_failure_);
    if (!done()) {
      note(fmt::format("{} of {} FRU devices were not read: {}", devices_.size() - next_, devices_.size(),
                       stopped_by_ ? stopped_by_->message() : ""));
    }
    note("IPMI shows only the parts that have a FRU device, and no firmware, size or MAC address");
    return std::move(report_);
  }

 private:
  void note(std::string words) { report_.notes.push_back(std::move(words)); }

  std::vector<Record> fetch_locators(Client& client, std::vector<RecordId> ids) {
    if (ids.size() > kMostFruDevices) {
      note(fmt::format("only the first {} of {} FRU devices were read", kMostFruDevices, ids.size()));
      ids.resize(kMostFruDevices);
    }
    Store store(client, Store::Kind::fru_locators);
    std::vector<Record> records;
    records.reserve(ids.size());  // the handlers refer to them
    for (const RecordId id : ids) {
      Record& into = records.emplace_back(Record{.id = id, .failure = Answer{kGetSdr.name}});
      store.fetch(id, [&into](const Record& record, bool whole) {
        if (whole) into = record;
      });
    }
    client.run();
    return records;
  }

  void add_device(const Record& record, const Client& client) {
    const std::optional<FruLocator> locator = record.failure ? std::nullopt : FruLocator::from(record.bytes);
    if (!locator) {
      return note(fmt::format("a part may be missing: record {} {}", record.id,
                              record.failure
                                  ? "could not be read: " + client.why_not(*record.failure).message()
                                  : "is too short to locate a FRU device"));
    }
    if (!locator->is_bmcs_own) return elsewhere_.push_back(locator->name);
    const auto known = std::ranges::find_if(devices_, [&](const Device& other) {
      return other.locator.device == locator->device && other.locator.lun == locator->lun;
    });
    if (known == devices_.end()) return devices_.push_back({*locator});
    if (known->locator.name.empty()) known->locator = *locator;
  }

  // BMCs hang any sensor on a board, and some give many devices one entity. Neither says which part is meant.
  [[nodiscard]] bool has_own_sensors(const Entity& entity) const {
    return entity.kind() != readings::PartKind::board &&
           std::ranges::count(devices_, entity, [](const Device& one) { return one.locator.entity; }) == 1;
  }

  void judge(Client& client, std::vector<SensorRecord> sensors, const Answer& chassis) {
    std::erase_if(sensors, [&](const SensorRecord& sensor) { return !has_own_sensors(sensor.entity); });
    const std::vector<Measured> measured = measure(client, sensors, chassis, LiveLimits::where_they_decide);
    for (Device& device : devices_) device.condition = condition_of(device.locator.entity, measured);
  }

  void add_part(const Device& device, Client& client) {
    const FruReading reading = read_fru_device(client, device.locator);
    const Fru& fru = reading.fru;
    // The main device's product area describes the whole machine, which `inventory` shows.
    const FruMarks& marks = device.is_main() && fru.board != FruMarks{} ? fru.board : fru;
    const bool has_marks = marks != FruMarks{};
    // A supply that has died takes its FRU device with it, and is the very part to list.
    const bool failed = is_alarm(device.condition.health);
    if (!failed && (reading.absent || (device.condition.absent && !has_marks))) return;
    if (reading.failure) {
      note(fmt::format("{}: {}", device.name(), reading.failure->message()));
      if (!first_failure_) first_failure_ = reading.failure;
      if (!has_marks && !failed) return;
    } else {
      for (const std::string& flaw : fru.notes) note(fmt::format("{}: {}", device.name(), flaw));
    }
    const Entity& entity = device.locator.entity;
    report_.parts.push_back({.kind = device.locator.is_spd ? readings::PartKind::memory : entity.kind(),
                             .name = device.name(),
                             .location = entity.location_of(device.locator.name),
                             .manufacturer = marks.manufacturer,
                             .model = marks.model,
                             .part_number = marks.part_number,
                             .serial = marks.serial,
                             .health = device.condition.health});
  }

  std::vector<Device> devices_{Device{}};
  std::size_t next_ = 0;
  std::vector<std::string> elsewhere_;
  std::optional<Error> first_failure_, stopped_by_;
  readings::Parts report_;
};

}  // namespace

readings::Parts read(Bmc& bmc, const Query<readings::Parts>& /*query*/) {
  PartList list;
  bool has_time = false;
  {
    Client client = bmc.log_in(rmcp::Privilege::user);
    list.find_devices(client, bmc.catalogue);
    list.read_devices(client);
    has_time = !client.deadline().over();
  }
  // One device that never answers ends its session, and must not hide those after it.
  for (int sessions = 1; !list.done() && has_time && sessions < kMostPartSessions; ++sessions) {
    const Status resumed = attempt([&] {
      Client client = bmc.log_in(rmcp::Privilege::user);
      list.read_devices(client);
      has_time = !client.deadline().over();
    });
    if (!resumed) break;
  }
  return list.finish();
}

}  // namespace rh::reader::ipmi
