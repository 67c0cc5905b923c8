#include "rh-read/reads.hpp"

#include <algorithm>

#include "common/base/crypto.hpp"

namespace rh::reader {
namespace {

using readings::Health;
using targets::Target;

void apply_ignore(const Target& target, readings::Problem& problem) {
  if (!target.ignore.contains(problem.part)) return;
  std::vector<std::string> counted;
  for (const HealthPart part : problem.also_hides) {
    if (!target.ignore.contains(part)) counted.emplace_back(name_of(part));
  }
  problem.ignored = counted.empty();
  if (!problem.ignored)
    problem.detail += fmt::format("; this also hides {}, which `ignore:` does not name", text::join(counted));
}

// Operators keep ids in their files, so what goes into one must not change between releases.
void give_ids(std::vector<readings::Problem>& problems) {
  constexpr std::size_t kDigits = 6;
  std::map<std::string, int> uses;
  std::set<std::string> taken;
  for (readings::Problem& problem : problems) {
    const std::string words =
        fmt::format("{}\n{}\n{}\n{}", name_of(problem.part), is_alarm(problem.health),
                    problem.origin.empty() ? problem.component : problem.origin, problem.serial.value_or(""));
    while (problem.id.empty() || !taken.insert(problem.id).second)
      problem.id = sha256_hex(fmt::format("{}\n{}", words, uses[words]++)).substr(0, kDigits);
  }
}

// What the target's own settings add to a driver's findings.
void finish(readings::HealthReport& report, const Target& target) {
  if (report.limited) {
    report.notes.emplace_back(
        "IPMI shows sensors and fault lights only, so a failed drive, card or module can go unseen");
  }
  report.overall = Health::ok;
  give_ids(report.problems);
  for (readings::Problem& problem : report.problems) {
    apply_ignore(target, problem);
    if (!problem.ignored) report.overall = worst(report.overall, problem.health);
  }
  std::ranges::stable_sort(report.problems, std::greater(),
                           [](const readings::Problem& one) { return std::pair(!one.ignored, one.health); });
}

void finish(readings::Inventory& found, const Target& target) {
  if (const auto warning = account_warning(found.account, target)) found.account.warning = warning->message();
}

void finish(readings::Report& report, const Target& target) {
  if (report.health) finish(*report.health, target);
  if (report.inventory) finish(*report.inventory, target);
}

template <typename Data>
Read read_of(const json::Value& options) {
  using Filters = typename Data::Filters;
  const auto fetch_with = [](Filters filters) {
    return [query = readings::Query<Data>{std::move(filters)}](Driver& driver, const Call& call,
                                                               const Target& target) {
      Data found = driver.read(call, query);
      if constexpr (requires { finish(found, target); }) finish(found, target);
      if constexpr (requires { found.keep(query.filters); }) found.keep(query.filters);
      return json::encode(std::move(found));
    };
  };
  const auto filters = json::decode<Filters>(options);
  const std::string asked = json::encode(filters).dump();
  if constexpr (requires { Filters::kOnlyHide; }) {
    Read whole{std::string(Data::kName), fetch_with({})};
    if (asked == json::encode(Filters{}).dump()) return whole;
    whole.narrow = [filters](json::Value data) {
      auto found = json::decode<Data>(std::move(data));
      found.keep(filters);
      return json::encode(std::move(found));
    };
    return whole;
  }
  return {fmt::format("{} {}", Data::kName, asked), fetch_with(filters)};
}

}  // namespace

std::optional<Error> account_warning(const readings::Account& account, const Target& target) {
  if (account.can_control != true || (!target.allow.empty() && !target.control)) return std::nullopt;
  return error(ErrorKind::config, "the account '{}', which only reads{}, could power the machine off",
               account.user.value_or(target.account.username), target.control ? "" : " here")
      .advise("give it a read-only role");
}

Read read_named(std::string_view what, const json::Value& options) {
#define RH_TRY(Data)                                                                           \
  if (what == readings::Data::kName && readings::Data::kSource != readings::Source::no_driver) \
    return read_of<readings::Data>(options);
  RH_FOR_EACH_READ(RH_TRY)
  fail(ErrorKind::usage, "there is no read '{}'", text::printable(what, 40));
}

}  // namespace rh::reader
