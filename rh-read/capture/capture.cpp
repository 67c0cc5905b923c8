#include "rh-read/capture/capture.hpp"

namespace rh::capture {

calls::CaptureSummary take(reader::TargetReader& reader, const reader::Call& call,
                           const std::function<void(calls::CaptureEvent)>& emit) {
  const targets::Target& target = reader.target();
  if (!target.redfish)
    fail(error(ErrorKind::unsupported, "{} has only IPMI, and a capture holds a Redfish tree", target.name)
             .advise("give it a `redfish:` address"));
  Tree tree = crawl(reader.redfish_client(), call, [&](std::size_t read) { emit({.read = read}); });
  const std::size_t replaced = anonymise(tree, target, reader.password().reveal());
  for (auto& [path, body] : tree.resources) emit({.path = path, .body = std::move(body)});
  return {target.name, tree.resources.size(), tree.failed, replaced, tree.gaps};
}

}  // namespace rh::capture
