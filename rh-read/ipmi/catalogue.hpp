// A BMC's sensor records, kept between calls for as long as it says that they are unchanged.
#pragma once

#include "rh-read/ipmi/store.hpp"

namespace rh::reader::ipmi {

class Catalogue {
 public:
  // Costs one round trip when nothing has changed. Runs all else that is queued.
  void refresh(Client& client);

  [[nodiscard]] const std::vector<SensorRecord>& sensors() const { return sensors_; }
  // The records that locate FRU devices. Only `parts` needs more of them than their ids.
  [[nodiscard]] const std::vector<RecordId>& fru_locators() const { return fru_locators_; }
  // Why sensors may be missing. A catalogue with a defect is read again at the next call.
  [[nodiscard]] const std::vector<std::string>& defects() const { return defects_; }
  // Why there is no sensor at all.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

 private:
  void load(Client& client, std::size_t count);

  std::vector<SensorRecord> sensors_;
  std::vector<RecordId> fru_locators_;
  std::vector<std::string> defects_;
  std::optional<Error> failure_;
  Bytes stamp_;
  Duration expires_{};
};

}  // namespace rh::reader::ipmi
