#include "rh-read/capture/capture.hpp"

#include "rh-read/clean.hpp"

namespace rh::capture {

json::Value take(reader::TargetReader& reader, const reader::Call& call,
                 const std::function<void(json::Value)>& emit) {
  const targets::Target& target = reader.target();
  if (!target.redfish)
    fail(error(ErrorKind::unsupported, "{} has only IPMI, and a capture holds a Redfish tree", target.name)
             .advise("give it a `redfish:` address"));
  for (const std::string& warning : reader.warnings())
    emit(json::Object{{"warning", reader::clean(warning)}});

  Tree tree = crawl(reader.redfish_client(), call, [&](std::size_t read) {
    emit(json::Object{{"read", read}});
  });
  const std::size_t replaced = anonymise(tree, target, reader.password().reveal());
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
