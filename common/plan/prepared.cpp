#include "common/plan/prepared.hpp"

namespace rh::plan {
namespace {

constexpr std::size_t kLongestLabel = 100;
constexpr std::size_t kLongestSentence = 400;
constexpr std::size_t kMostWarnings = 8;

std::string clean(const json::Value& value, std::size_t longest) {
  return text::printable(text::mask_url_secrets(value.text_or()), longest);
}

}  // namespace

json::Value Prepared::to_json() const {
  json::Value running;
  if (updates) {
    running = json::Array{};
    for (const Update& update : *updates)
      running.push(json::Object{{"id", update.id}, {"name", update.name}});
  }
  return json::Object{{"route", route.to_json()},
                      {"etag", etag},
                      {"model", model},
                      {"state", state},
                      {"updates", running},
                      {"fallback_reason", fallback_reason},
                      {"pin", pin ? pin->text() : ""},
                      {"warnings", warnings}};
}

Prepared Prepared::from_json(const json::Value& value) {
  Prepared prepared{.route = Route::from_json(value["route"]),
                    .etag = text_field(value, "etag", 256),
                    .model = clean(value["model"], kLongestLabel),
                    .state = clean(value["state"], kLongestSentence),
                    .fallback_reason = clean(value["fallback_reason"], kLongestSentence),
                    .pin = Fingerprint::parse(value["pin"].text_or())};
  if (value["updates"].is_array()) prepared.updates.emplace();
  for (const json::Value& update : value["updates"].items()) {
    prepared.updates->push_back({clean(update["id"], kLongestLabel), clean(update["name"], kLongestLabel)});
  }
  for (const json::Value& warning : value["warnings"].items()) {
    if (prepared.warnings.size() < kMostWarnings)
      prepared.warnings.push_back(clean(warning, kLongestSentence));
  }
  return prepared;
}

}  // namespace rh::plan
