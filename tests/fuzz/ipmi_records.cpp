// The same bytes as a FRU image, and as a sensor's record with a reading and a log entry at its end.
#include <cmath>

#include "rh-read/ipmi/fru.hpp"
#include "rh-read/ipmi/sel.hpp"
#include "rh-read/ipmi/verdict.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {

void try_input(const std::string& input) {
  using namespace reader::ipmi;
  const Bytes bytes(input.begin(), input.end());
  const Bytes last = rmcp::slice(bytes, bytes.size() - std::min(bytes.size(), kSelEntryBytes));
  std::ignore = fru_bytes_needed(bytes);
  const std::string model = decode_fru(bytes).model.value_or("");
  promise(text::repair_utf8(model) == model);

  const std::string part_number = decode_spd(bytes).part_number.value_or("");
  promise(text::repair_utf8(part_number) == part_number);
  if (const auto locator = FruLocator::from(bytes)) std::ignore = locator->entity.location_of(locator->name);

  std::vector<SensorRecord> records = decode_sdr(bytes).value_or(std::vector<SensorRecord>{});
  tell_namesakes_apart(records);
  for (const SensorRecord& record : records) {
    const Sample sample{{"", rmcp::kDone, rmcp::slice(last, 12)},
                        Limits::from_reply(last),
                        {{rmcp::low_byte(rmcp::number_at(last, 12)), last}}};
    promise(std::isfinite(interpret(record, sample).sensor.reading.value_or(0)));
  }
  promise(!SelDecoder(records, SelClock::from(last, bytes, Time{})).decode(1, last).message.empty());
}

}  // namespace rh::fuzz
