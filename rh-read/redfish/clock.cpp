#include <algorithm>

#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {

Text read_clock_fault(ResourceTree& tree, Time asked_at) {
  readings::Notes unused;
  const Listing managers = managers_of(tree, host_to_read(tree, unused)).need();
  const Value shown = managers.members.empty() ? Value() : managers.members.front()["DateTime"];
  if (!text_of(shown)) fail(ErrorKind::unsupported, "the BMC does not show its time");
  const std::optional<ParsedTime> time = time_of(shown);
  if (!time)
    return fmt::format("the BMC's clock is not set: it reads {}", text::printable(shown.text_or(), 40));
  // The BMC looked at its clock at some moment of the read.
  const auto skew = time->time - std::clamp(time->time, asked_at, std::max(asked_at, now()));
  if (std::chrono::abs(skew) <= reader::kLargestSkew) return std::nullopt;
  return fmt::format("the BMC's clock reads {}, {} {} this machine's{}", format_time(time->time),
                     format_duration(std::chrono::round<std::chrono::minutes>(std::chrono::abs(skew))),
                     skew.count() > 0 ? "ahead of" : "behind",
                     time->zone_assumed ? ", or keeps local time and names no zone" : "");
}

}  // namespace rh::redfish
