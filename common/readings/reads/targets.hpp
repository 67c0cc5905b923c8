#pragma once

#include "common/calls/gate_calls.hpp"
#include "common/readings/read.hpp"

namespace rh::readings {

// The gate answers this one.
struct Targets : calls::ListedTarget {
  static constexpr std::string_view kName = "targets";
  static constexpr Source kSource = Source::no_driver;
  using Filters = NoFilters;
  static Read declare();
};
BOOST_DESCRIBE_STRUCT(Targets, (calls::ListedTarget), ())

inline Read Targets::declare() {
  using Listed = calls::ListedTarget;
  return {
      .place = 10,
      .summary = "List the targets, and the writes that you can use now",
      .examples = {"targets", "--allow power targets tag:lab"},
      .tool = {"list_targets", "List machines",
               "List the machines: name, BMC addresses, tags, and in `writes` the kinds of change that you "
               "can ask for. Use it to find a name or a tag. It contacts no BMC."},
      .layout = layout<Listed, Listed>(
          std::identity(), {},
          {column<&Listed::redfish>("REDFISH"), column<&Listed::ipmi>("IPMI"), column<&Listed::tags>("TAGS"),
           column<&Listed::allow>("ALLOWS"), column<&Listed::writes>("USABLE NOW")}),
      .metrics = metrics<Listed>([](Metrics& out, const Listed& target) {
        out.add("target_info", "A target in targets.yaml.",
                labels<&Listed::redfish, &Listed::ipmi, &Listed::tags>(target), 1);
      })};
}

}  // namespace rh::readings
