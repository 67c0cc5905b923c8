#include "rh-read/ipmi/reads.hpp"

namespace rh::reader::ipmi {

readings::Parts read(Bmc& /*bmc*/, const Query<readings::Parts>& /*query*/) {
  fail(ErrorKind::unsupported, "parts are not read over this protocol");
}

}  // namespace rh::reader::ipmi
