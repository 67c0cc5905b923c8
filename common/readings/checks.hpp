// The words of `rackhands doctor`, which the reader and the command line share.
#pragma once

#include "common/base/names.hpp"

namespace rh::readings {

BOOST_DEFINE_ENUM_CLASS(Check, configuration, daemons, name, port, certificate, redfish, ipmi, login,
                        privilege, clock, control)

BOOST_DEFINE_ENUM_CLASS(Verdict, ok, skipped, unknown, warning, failed)

}  // namespace rh::readings
