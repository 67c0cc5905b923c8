#include "rh-read/capture/capture.hpp"

#include "rh-read/clean.hpp"

namespace rh::capture {

json::Value take(reader::Station& station, const reader::Call& call,
                 const std::function<void(json::Value)>& emit) {
  const targets::Target& target = station.target();
  if (!target.redfish)
    fail(ErrorKind::unsupported,
         "{} has only IPMI, and a capture holds a Redfish tree; give it a `redfish:` address", target.name);
  for (const std::string& warning : station.warnings())
    emit(json::Object{{"warning", reader::clean(warning)}});

  Tree tree = crawl(station.redfish_client(), call, [&](std::size_t read) {
    emit(json::Object{{"read", read}});
  });
  const std::size_t replaced = anonymise(tree, target, station.password().reveal());
  for (auto& [path, body] : tree.resources) {
    json::Value event = json::Object{{"path", path}};
    event.set("body", std::move(body));
    emit(std::move(event));
  }
  json::Value answer = json::Object{{"target", target.name},
                                    {"resources", tree.resources.size()},
                                    {"failed", tree.failed},
                                    {"replaced", replaced},
                                    {"gaps", tree.gaps}};
  reader::clean(answer);
  return answer;
}

}  // namespace rh::capture
