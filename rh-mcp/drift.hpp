#pragma once

#include "common/client/reads.hpp"

namespace rh::mcp {

struct CommonVersion {
  Text version;
  std::size_t machines = 0;
};
RH_FIELDS(CommonVersion, version, machines)

struct OwnVersion {
  std::string component;
  Text version;
  bool differs = false;
  std::vector<CommonVersion> commonest;
};
RH_FIELDS(OwnVersion, component, version, differs, commonest)

struct OwnDrift {
  std::string model;
  std::size_t machines = 0, compared = 0;
  std::vector<OwnVersion> drift;
  readings::Notes notes;
};
RH_FIELDS(OwnDrift, model, machines, compared, drift, notes)

// The `firmware` reading with each target's data replaced by its OwnDrift. One entry a target pages like any
// read, where lists of a thousand names would not.
client::Reading as_drift(const client::Reading& inventory, client::Reading firmware);

}  // namespace rh::mcp

RH_MEANING(rh::mcp::OwnVersion::differs, "This machine is not on the commonest version.");
RH_MEANING(rh::mcp::OwnDrift::machines, "With drift: how many of this model were read.");
RH_MEANING(rh::mcp::OwnDrift::compared, "With drift: components that two or more of them list.");
