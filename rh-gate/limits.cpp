#include "rh-gate/limits.hpp"

#include "common/base/file.hpp"

namespace rh::gate {
namespace {

constexpr std::size_t kFileBytes = 16 * 1024 * 1024;

json::Value load(const std::string& path) {
  if (!file_exists(path)) return json::Object{};
  Result<json::Value> dispatches = json::parse(read_file(path, kFileBytes).value());
  if (!dispatches)
    fail(ErrorKind::refused,
         "{} is damaged, so limits cannot be checked; an administrator can remove it to count anew", path);
  return std::move(*dispatches);
}

}  // namespace

void Limits::apply(std::vector<const policy::Grant*> grants, bool count) const {
  std::erase_if(grants, [](const policy::Grant* grant) { return !grant->limit; });
  if (grants.empty()) return;
  make_folders(state_dir_).value();
  const Fd lock = lock_file(state_dir_ + "/limits.lock").value();
  const std::string path = state_dir_ + "/limits.json";
  json::Value dispatches = load(path);
  const std::int64_t second = now().time_since_epoch().count();
  for (const policy::Grant* grant : grants) {
    const std::int64_t window = std::chrono::ceil<std::chrono::seconds>(grant->limit->per).count();
    json::Array recent = dispatches[text::lower(grant->name)].items();
    std::erase_if(recent, [&](const json::Value& time) { return time.integer() < second - window; });
    if (recent.size() >= grant->limit->count) {
      const std::int64_t free_at = recent[recent.size() - grant->limit->count].integer().value() + window + 1;
      fail(ErrorKind::refused,
           "grant '{}' has reached its limit of {} writes in {}; the next is possible at {}", grant->name,
           grant->limit->count, format_duration(grant->limit->per),
           format_time(Time(std::chrono::seconds(free_at))));
    }
    recent.emplace_back(second);
    dispatches.set(text::lower(grant->name), std::move(recent));
  }
  if (count) replace_file(path, dispatches.dump()).value();
}

}  // namespace rh::gate
