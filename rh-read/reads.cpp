#include "rh-read/reads.hpp"

#include "rh-read/summary.hpp"
#include "rh-read/verdict.hpp"

namespace rh::reader {
namespace {

using targets::Target;

// What is added to the findings of either driver.
void finish(readings::HealthReport& report, const Target& target) {
  pass_verdict(report, target);
}

void finish(readings::Sensors& found, const Target& /*target*/) {
  summarise(found);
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
    if constexpr (requires(Data found) { found.keep(filters); }) {
      whole.narrow = [filters](json::Value data) {
        auto found = json::decode<Data>(std::move(data));
        found.keep(filters);
        return json::encode(std::move(found));
      };
    }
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
