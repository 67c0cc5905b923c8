// All parts share one tree, so each resource is fetched once, and they go side by side.
#include "rh-read/report.hpp"

#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {

readings::Report read(ResourceTree& tree, const Query<readings::Report>& /*query*/) {
  const auto read_part = [&](const auto& query) { return read(tree, query); };
  reader::ReportParts parts = tree.run_until_fetched(
      [&] {
        tree.root();
        reader::ReportParts found;
        found.add_all_but_events(read_part);
        return found;
      },
      std::string(readings::Report::kName));
  parts.add<&readings::Report::events>(read_part);
  return std::move(parts).finish();
}

}  // namespace rh::redfish
