#include "rh-mcp/drift.hpp"

#include <map>

#include "common/client/drift.hpp"

namespace rh::mcp {
namespace {

using json::Object;
using json::Value;

constexpr std::size_t kListedVersions = 8;

void add_component(const Value& component, std::map<std::string, Value>& drift_of) {
  const json::Array& versions = component["versions"].items();
  Value commonest = json::Array{};
  for (std::size_t i = 0; i < std::min(versions.size(), kListedVersions); ++i) {
    commonest.push(
        Object{{"version", versions[i]["version"]}, {"machines", versions[i]["targets"].items().size()}});
  }
  for (const Value& held : versions) {
    for (const std::string& target : held["targets"].texts()) {
      drift_of[target].push(Object{{"component", component["component"]},
                                   {"version", held["version"]},
                                   {"differs", &held != versions.data()},
                                   {"commonest", commonest}});
    }
  }
}

}  // namespace

client::Reading as_drift(const client::Reading& inventory, client::Reading firmware) {
  const Value report = client::firmware_drift(inventory.entries, firmware.entries);
  std::map<std::string, Value> drift_of;
  std::map<std::string, const Value*> model_of;
  std::map<std::string, Error> skipped;
  for (const Value& model : report["models"].items()) {
    for (const std::string& target : model["targets"].texts()) model_of[target] = &model;
    for (const Value& component : model["drift"].items()) add_component(component, drift_of);
  }
  for (const Value& one : report["skipped"].items()) {
    skipped[one["target"].text_or()] = {one["error_kind"].as<ErrorKind>().value_or(ErrorKind::internal),
                                        one["error"].text_or()};
  }
  for (client::Entry& entry : firmware.entries) {
    const Value notes = std::exchange(entry.data, {})["notes"];
    if (skipped.contains(entry.target)) {
      entry.error = skipped[entry.target];
      continue;
    }
    const Value& model = *model_of.at(entry.target);
    entry.data = Object{{"model", model["model"]},
                        {"machines", model["targets"].items().size()},
                        {"compared", model["compared"]},
                        {"drift", drift_of[entry.target].items()}};
    if (!notes.is_null()) entry.data.set("notes", notes);
  }
  return firmware;
}

}  // namespace rh::mcp
