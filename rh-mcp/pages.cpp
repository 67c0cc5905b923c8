#include "rh-mcp/pages.hpp"

#include <algorithm>

#include "common/base/random.hpp"
#include "rh-mcp/limits.hpp"

namespace rh::mcp {
namespace {

using json::Value;

constexpr std::int64_t kLargestLimit = 10'000;
constexpr std::size_t kShownWarnings = 4;
constexpr std::size_t kWarningCharacters = 250;
constexpr std::size_t kEndingBytes = 400;  // all that follows `results`

bool is_about_paging(std::string_view argument) {
  return argument == "cursor" || argument == "limit" || argument == "max_chars";
}

// A cursor may come alone, or with the arguments of the call that gave it.
bool asks_the_same(const Value& first, const Value& again) {
  const std::vector<std::string> words = target_words(again);
  if (!words.empty() && words != target_words(first) &&
      !(target_words(first).empty() && words == std::vector<std::string>{"all"}))
    return false;
  return std::ranges::all_of(again.members(), [&](const json::Member& given) {
    const auto& [key, value] = given;
    return is_about_paging(key) || key.starts_with("target") || first[key] == value ||
           (first[key].is_null() && value.boolean() == false);
  });
}

std::vector<std::string> few_of(const std::vector<std::string>& warnings) {
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(warnings.size(), kShownWarnings); ++i)
    shown.push_back(text::printable(warnings[i], kWarningCharacters));
  if (warnings.size() > shown.size())
    shown.push_back(fmt::format("and {} more", warnings.size() - shown.size()));
  return shown;
}

}  // namespace

std::vector<Parameter> Pages::parameters() {
  return {{"cursor", "From a truncated result: gives the next page of that same reading."},
          {.name = "limit",
           .description = "At most this many items on a page.",
           .type = Type::integer,
           .most = kLargestLimit},
          {.name = "max_chars",
           .description = fmt::format("The size of a page. Default {}.", limits::kPageBytes),
           .type = Type::integer,
           .least = limits::kPageBytes,
           .most = limits::kLargestPageBytes}};
}

Outcome Pages::page(const Kept& kept, std::size_t from, const Value& arguments) {
  const Taken& taken = *kept.taken;
  const auto size = [&](std::string_view key, std::size_t otherwise) {
    const auto given = (arguments.has(key) ? arguments : taken.arguments)[key].integer();
    return given ? static_cast<std::size_t>(*given) : otherwise;
  };
  Value body = json::Object{{"read_at", format_time(taken.read_at)}};
  if (from > 0) body.set("age_seconds", (now() - taken.read_at).count());
  body.set("summary", taken.summary);
  if (from == 0 && !taken.warnings.empty()) body.set("warnings", few_of(taken.warnings));

  const std::size_t room = size("max_chars", limits::kPageBytes) - body.dump().size() - kEndingBytes;
  Page page = taken.snapshot.page({from, size("limit", SIZE_MAX), room});
  const std::size_t left = taken.snapshot.rows() - page.end;
  body.set("results", std::move(page.results)).set("truncated", left > 0);
  if (left > 0) {
    const std::size_t problems = std::max(taken.snapshot.problem_rows(), page.end) - page.end;
    body.set("remaining", left).set("cursor", fmt::format("{}-{}", kept.handle, page.end));
    // Only these summaries count what the order is made from; a log stays newest first.
    const bool all_well = problems == 0 && taken.summary.has("overall");
    if (problems > 0 || all_well) body.set("problems_remaining", problems);
    body.set("next",
             fmt::format("{}Call {} with this cursor for the rest.",
                         all_well ? "Every problem has been shown; what remains is OK. " : "", taken.tool));
  }
  return {taken.snapshot.all_failed() ? Outcome::Kind::failed : Outcome::Kind::done, std::move(body)};
}

Outcome Pages::first(Taken taken) {
  const std::size_t bytes = taken.snapshot.bytes();
  Kept kept{random_handle(), uptime(), bytes, std::make_shared<const Taken>(std::move(taken))};
  Outcome outcome = page(kept, 0, {});
  const std::scoped_lock lock(mutex_);
  if (outcome.body["truncated"].is_true()) kept_.push_back(std::move(kept));
  drop_old();
  return outcome;
}

Outcome Pages::next(std::string_view tool, const Value& arguments) {
  const std::vector<std::string> parts = text::split(arguments["cursor"].text_or(), '-');
  const auto from = static_cast<std::size_t>(text::parse_integer(parts.back()).value_or(0));
  std::unique_lock lock(mutex_);
  drop_old();
  const auto found = std::ranges::find(kept_, parts.front(), &Kept::handle);
  if (found == kept_.end() || parts.size() != 2 || from == 0 || from >= found->taken->snapshot.rows()) {
    fail(error(ErrorKind::usage, "this cursor is unknown or has expired (one lasts up to {})",
               format_duration(limits::kCursorLife))
             .advise("call {} without it for a new reading", tool));
  }
  const Kept kept = *found;
  std::rotate(found, found + 1, kept_.end());
  lock.unlock();
  if (kept.taken->tool != tool || !asks_the_same(kept.taken->arguments, arguments)) {
    fail(error(ErrorKind::usage, "this cursor continues a call of {} with other arguments", kept.taken->tool)
             .advise("give it alone to that tool, or leave it out"));
  }
  return page(kept, from, arguments);
}

void Pages::drop_old() {
  std::erase_if(kept_, [](const Kept& kept) { return uptime() - kept.since > limits::kCursorLife; });
  std::size_t bytes = 0;
  for (const Kept& kept : kept_) bytes += kept.bytes;
  for (; kept_.size() > limits::kKeptReadings || bytes > limits::kKeptBytes; kept_.pop_front())
    bytes -= kept_.front().bytes;
}

}  // namespace rh::mcp
