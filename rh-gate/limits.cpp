#include "rh-gate/limits.hpp"

#include "rh-gate/state_file.hpp"

namespace rh::gate {
namespace {

using Dispatches = std::map<std::string, std::vector<std::int64_t>>;  // for each grant, in seconds since 1970

std::string limits_path(const Context& context) {
  return context.state_dir + "/limits.json";
}

Dispatches with_one_more(const Context& context, const policy::Grants& limited) {
  auto dispatches = load_state<Dispatches>(limits_path(context), "limits cannot be checked");
  const std::int64_t second = context.clock.now().time_since_epoch().count();
  for (const policy::Grant* grant : limited) {
    const std::int64_t window = std::chrono::ceil<std::chrono::seconds>(grant->limit->per).count();
    std::vector<std::int64_t>& recent = dispatches[text::lower(grant->name)];
    std::erase_if(recent, [&](std::int64_t time) { return time < second - window; });
    if (recent.size() >= grant->limit->count) {
      const Time free_at{std::chrono::seconds(recent[recent.size() - grant->limit->count] + window + 1)};
      Error full = error(ErrorKind::refused, "grant '{}' has reached its limit of {} writes in {}",
                         grant->name, grant->limit->count, format_duration(grant->limit->per));
      full.retry_at = free_at;
      fail(full.advise(Remedy::by_caller, "the next is possible at {}", format_time(free_at)));
    }
    recent.push_back(second);
  }
  return dispatches;
}

}  // namespace

void check_limits(const Context& context, const policy::Grants& limited) {
  if (!limited.empty()) with_one_more(context, limited);
}

void count_dispatch(const Context& context, const policy::Grants& limited) {
  if (!limited.empty())
    replace_file(limits_path(context), json::encode(with_one_more(context, limited)).dump()).or_throw();
}

}  // namespace rh::gate
