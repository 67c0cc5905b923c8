#pragma once

#include "common/calls/gate_calls.hpp"
#include "common/readings/read.hpp"

namespace rh::readings {

// The gate answers this one.
struct Targets : calls::ListedTarget {
  static constexpr std::string_view kName = "targets";
  static constexpr Source kSource = Source::no_driver;
  using Filters = NoFilters;
};
BOOST_DESCRIBE_STRUCT(Targets, (calls::ListedTarget), ())

inline void add_metrics(Metrics& out, const Targets& target) {
  out.add("target_info", "A target in targets.yaml.",
          labels<&Targets::redfish, &Targets::ipmi, &Targets::tags>(target), 1);
}

inline void declare(Declaration<Targets>& read) {
  using Listed = calls::ListedTarget;
  read.place = 10;
  read.summary = "List the targets, and the writes that you can use now";
  read.examples = {"targets", "--allow power targets tag:lab"};
  read.tool = {"list_targets", "List machines",
               "The machines: name, BMC addresses, tags, and in `writes` the changes that the policy lets "
               "you ask for. It contacts no BMC."};
  read.rows<Listed>(std::identity(), {},
                    {column<&Listed::redfish>("REDFISH"), column<&Listed::ipmi>("IPMI"),
                     column<&Listed::tags>("TAGS"), column<&Listed::allow>("ALLOWS"),
                     column<&Listed::writes>("USABLE NOW"), column<&Listed::frozen>("FROZEN").added()});
}

}  // namespace rh::readings
