#include "common/calls/prepared.hpp"

namespace rh::plan {
namespace {

constexpr std::size_t kLongestLabel = 100;
constexpr std::size_t kLongestSentence = 400;
constexpr std::size_t kMostWarnings = 8;

void clean(std::string& text, std::size_t longest) {
  text = text::printable(text::mask_url_secrets(text), longest);
}

}  // namespace

void Updates::miss(Sight how, const std::string& why) {
  if (how <= sight) return;
  sight = how;
  cause = why;
}

void Prepared::set_firmware_updates(const Updates& seen) {
  updates = json::encode(seen.running);
  tasks_hidden = seen.sight == Updates::Sight::hidden ? Text(seen.cause) : std::nullopt;
  tasks_unread = seen.sight == Updates::Sight::unread ? Text(seen.cause) : std::nullopt;
}

Updates Prepared::firmware_updates() const {
  if (!updates.is_array()) return {.cause = "the reader said nothing of them"};
  Updates seen{json::decode<std::vector<Update>>(updates), Updates::Sight::whole};
  for (Update& update : seen.running) {
    clean(update.id, kLongestLabel);
    clean(update.name, kLongestLabel);
  }
  if (tasks_hidden) seen.miss(Updates::Sight::hidden, *tasks_hidden);
  if (tasks_unread) seen.miss(Updates::Sight::unread, *tasks_unread);
  clean(seen.cause, kLongestSentence);
  return seen;
}

void Prepared::vet() {
  std::ignore = firmware_updates();  // fails now on a list of anything else
  clean(model, kLongestLabel);
  clean(state, kLongestSentence);
  clean(fallback_reason, kLongestSentence);
  if (armed_override) clean(*armed_override, kLongestSentence);
  if (armed_media) clean(*armed_media, kLongestSentence);
  warnings.resize(std::min(warnings.size(), kMostWarnings));
  for (std::string& warning : warnings) clean(warning, kLongestSentence);
}

}  // namespace rh::plan
