#include "rh-mcp/pages.hpp"

#include <algorithm>

#include "common/base/crypto.hpp"
#include "rh-mcp/limits.hpp"

namespace rh::mcp {

struct PageBody {
  Time read_at;
  SparseOptional<std::int64_t> age_seconds;
  json::Value summary;
  Sparse<std::vector<std::string>> warnings;
  json::Value results;
  bool truncated = false;
  SparseOptional<std::size_t> remaining, problems_remaining;
  Sparse<std::string> cursor, next;
};
RH_FIELDS(PageBody, read_at, age_seconds, summary, warnings, results, truncated, remaining, cursor,
          problems_remaining, next)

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

// Most fields are a text or null, and the form of that which every client reads is long.
bool refer_to_text(Value& schema) {
  if (schema == json::schema<Text>()) return schema = Value().set("$ref", "#/$defs/text"), true;
  bool refers = false;
  if (schema.is_object()) {
    for (auto& [key, member] : schema.edit_members()) refers = refer_to_text(member) || refers;
  }
  return refers;
}

}  // namespace

std::vector<Parameter> Pages::parameters() {
  return {{"cursor"},
          {.name = "limit", .type = Type::integer, .most = kLargestLimit},
          {.name = "max_chars",
           .type = Type::integer,
           .least = limits::kPageBytes,
           .most = limits::kLargestPageBytes}};
}

Value Pages::schema(Value data) {
  const auto object_with = [](std::string_view key, Value property) {
    return Value().set("type", "object").set("properties", Value().set(key, std::move(property)));
  };
  const bool refers = refer_to_text(data);
  const Value entry = object_with(json::key<&client::ShownEntry::data>, std::move(data));
  Value page = object_with(json::key<&PageBody::results>, Value().set("type", "array").set("items", entry));
  return refers ? page.set("$defs", Value().set("text", json::schema<Text>())) : page;
}

ToolResult Pages::page(const Kept& kept, std::size_t from, const Value& arguments) {
  const Taken& taken = *kept.taken;
  const auto size = [&](std::string_view key, std::size_t otherwise) {
    const auto given = (arguments.has(key) ? arguments : taken.arguments)[key].integer();
    return given ? static_cast<std::size_t>(*given) : otherwise;
  };
  PageBody body{.read_at = taken.read_at, .summary = taken.summary};
  if (from > 0) body.age_seconds = (now() - taken.read_at).count();
  if (from == 0) body.warnings = few_of(taken.warnings);

  const std::size_t room =
      size("max_chars", limits::kPageBytes) - json::encode(body).dump().size() - kEndingBytes;
  Page page = taken.snapshot.page({from, size("limit", SIZE_MAX), room});
  body.results = std::move(page.results);
  body.truncated = page.end < taken.snapshot.rows();
  if (body.truncated) {
    const std::size_t problems = std::max(taken.snapshot.problem_rows(), page.end) - page.end;
    body.remaining = taken.snapshot.rows() - page.end;
    body.cursor = fmt::format("{}-{}", kept.handle, page.end);
    // Only these summaries count what the order is made from; a log stays newest first.
    const bool all_well = problems == 0 && taken.summary.has(json::key<&readings::HealthReport::overall>);
    if (problems > 0 || all_well) body.problems_remaining = problems;
    body.next = fmt::format("{}Call {} with this cursor for the rest.",
                            all_well ? "Every problem has been shown; what remains is OK. " : "", taken.tool);
  }
  return {taken.snapshot.all_failed() ? ToolResult::Kind::failed : ToolResult::Kind::done,
          json::encode(std::move(body))};
}

ToolResult Pages::first(Taken taken) {
  const std::size_t bytes = taken.snapshot.bytes();
  Kept kept{random_handle(), uptime(), bytes, std::make_shared<const Taken>(std::move(taken))};
  ToolResult outcome = page(kept, 0, {});
  const std::scoped_lock lock(mutex_);
  if (outcome.body[json::key<&PageBody::truncated>].is_true()) kept_.push_back(std::move(kept));
  drop_old();
  return outcome;
}

ToolResult Pages::next(std::string_view tool, const Value& arguments) {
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
