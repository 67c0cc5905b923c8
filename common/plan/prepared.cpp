#include "common/plan/prepared.hpp"

namespace rh::plan {
namespace {

constexpr std::size_t kLongestLabel = 100;
constexpr std::size_t kLongestSentence = 400;
constexpr std::size_t kMostWarnings = 8;

std::string clean(const json::Value& value, std::size_t longest) {
  return text::printable(text::mask_url_secrets(value.text_or()), longest);
}

Updates updates_in(const json::Value& value) {
  using Sight = Updates::Sight;
  if (!value["updates"].is_array()) return {.cause = "the reader said nothing of them"};
  Updates updates{.sight = Sight::whole};
  for (const json::Value& update : value["updates"].items())
    updates.running.push_back({clean(update["id"], kLongestLabel), clean(update["name"], kLongestLabel)});
  for (const auto& [key, sight] :
       {std::pair("tasks_hidden", Sight::hidden), {"tasks_unread", Sight::unread}}) {
    if (!value[key].is_null()) updates.miss(sight, clean(value[key], kLongestSentence));
  }
  return updates;
}

}  // namespace

void Updates::miss(Sight how, const std::string& why) {
  if (how <= sight) return;
  sight = how;
  cause = why;
}

json::Value Prepared::to_json() const {
  json::Array running;
  for (const Updates::Update& update : updates.running)
    running.emplace_back(json::Object{{"id", update.id}, {"name", update.name}});
  const auto cause_if = [&](Updates::Sight sight) {
    return updates.sight == sight ? json::Value(updates.cause) : json::Value();
  };
  return json::Object{{"route", route.to_json()},
                      {"etag", etag},
                      {"model", model},
                      {"state", state},
                      {"updates", running},
                      {"tasks_hidden", cause_if(Updates::Sight::hidden)},
                      {"tasks_unread", cause_if(Updates::Sight::unread)},
                      {"fallback_reason", fallback_reason},
                      {"pin", pin ? pin->text() : ""},
                      {"warnings", warnings}};
}

Prepared Prepared::from_json(const json::Value& value) {
  Prepared prepared{.route = Route::from_json(value["route"]),
                    .etag = text_field(value, "etag", 256),
                    .model = clean(value["model"], kLongestLabel),
                    .state = clean(value["state"], kLongestSentence),
                    .updates = updates_in(value),
                    .fallback_reason = clean(value["fallback_reason"], kLongestSentence),
                    .pin = Fingerprint::parse(value["pin"].text_or())};
  for (const json::Value& warning : value["warnings"].items()) {
    if (prepared.warnings.size() < kMostWarnings)
      prepared.warnings.push_back(clean(warning, kLongestSentence));
  }
  return prepared;
}

}  // namespace rh::plan
