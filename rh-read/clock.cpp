#include "rh-read/clock.hpp"

#include <algorithm>

#include "common/net/dial.hpp"
#include "rh-read/ipmi/sel.hpp"
#include "rh-read/ipmi/visit.hpp"
#include "rh-read/redfish/machine.hpp"

namespace rh::reader {

readings::Text redfish_clock_fault(Station& station, const Call& call) {
  redfish::Layout layout;
  redfish::Walk walk(station.redfish_client(), layout, call, station.target());
  const Time before = now();
  const json::Value shown = walk.settle([&] {
    readings::Notes unused;
    const redfish::Listing managers = managers_of(walk, host_to_read(walk, unused)).need();
    return managers.members.empty() ? json::Value() : managers.members.front()["DateTime"];
  });
  if (!redfish::text_of(shown)) fail(ErrorKind::unsupported, "the BMC does not show its time");
  const std::optional<ParsedTime> time = redfish::time_of(shown);
  if (!time)
    return fmt::format("the BMC's clock is not set: it reads {}", text::printable(shown.text_or(), 40));
  // The BMC looked at its clock at some moment of the read.
  const auto skew = time->time - std::clamp(time->time, before, std::max(before, now()));
  if (std::chrono::abs(skew) <= ipmi::kLargestSkew) return std::nullopt;
  return fmt::format("the BMC's clock reads {}, {} {} this machine's{}", format_time(time->time),
                     format_duration(std::chrono::round<std::chrono::minutes>(std::chrono::abs(skew))),
                     skew.count() > 0 ? "ahead of" : "behind",
                     time->zone_assumed ? ", or keeps local time and names no zone" : "");
}

readings::Text ipmi_clock_fault(const Station& station, const Call& call) {
  const targets::Target& target = station.target();
  const Endpoint& bmc = target.ipmi.value();
  rmcp::Link link(net::dial(bmc, net::Transport::udp, call.deadline).value(), bmc.text(), target.timeout);
  const rmcp::Login login{target.account.username, station.password().reveal(), rmcp::Privilege::user};
  ipmi::Visit visit(rmcp::Session::open(std::move(link), login, call.deadline).value(), call);
  ipmi::Answer offset;
  visit.ask(ipmi::kSelUtcOffset, {}, offset);
  const ipmi::Answer time = visit.fetch(ipmi::kSelTime);
  const readings::Text note = ipmi::SelClock::from(visit.require(time, 4), offset.data, now()).note;
  return note ? readings::Text(note->substr(0, note->find(';'))) : std::nullopt;
}

}  // namespace rh::reader
