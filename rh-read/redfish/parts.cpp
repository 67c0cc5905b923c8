#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {

readings::Parts read(ResourceTree& /*tree*/, const Query<readings::Parts>& /*query*/) {
  fail(ErrorKind::unsupported, "parts are not read over this protocol");
}

}  // namespace rh::redfish
