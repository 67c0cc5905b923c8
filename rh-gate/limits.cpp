#include "rh-gate/limits.hpp"

#include <algorithm>

#include "common/base/file.hpp"
#include "rh-gate/state_file.hpp"

namespace rh::gate {
namespace {

bool is_list_of_times(const json::Value& times) {
  return times.is_array() && std::ranges::all_of(times.items(), [](const json::Value& time) {
           return time.integer().has_value();
         });
}

}  // namespace

void Limits::apply(std::vector<const policy::Grant*> grants, bool count) const {
  std::erase_if(grants, [](const policy::Grant* grant) { return !grant->limit; });
  if (grants.empty()) return;
  const std::string path = state_dir_ + "/limits.json";
  json::Value dispatches = load_state(path, "limits cannot be checked", is_list_of_times);
  const std::int64_t second = now().time_since_epoch().count();
  for (const policy::Grant* grant : grants) {
    const std::int64_t window = std::chrono::ceil<std::chrono::seconds>(grant->limit->per).count();
    json::Array recent = dispatches[text::lower(grant->name)].items();
    std::erase_if(recent, [&](const json::Value& time) { return time.integer() < second - window; });
    if (recent.size() >= grant->limit->count) {
      const std::int64_t free_at = recent[recent.size() - grant->limit->count].integer().value() + window + 1;
      fail(error(ErrorKind::refused, "grant '{}' has reached its limit of {} writes in {}", grant->name,
                 grant->limit->count, format_duration(grant->limit->per))
               .advise("the next is possible at {}", format_time(Time(std::chrono::seconds(free_at)))));
    }
    recent.emplace_back(second);
    dispatches.set(text::lower(grant->name), std::move(recent));
  }
  if (count) replace_file(path, dispatches.dump()).or_throw();
}

}  // namespace rh::gate
