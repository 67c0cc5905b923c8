#include "rh-mcp/drift.hpp"
#include "rh-mcp/limits.hpp"
#include "rh-mcp/pages.hpp"
#include "rh-mcp/tools.hpp"
#include "rh-mcp/wording.hpp"

namespace rh::mcp {
namespace {

using json::Value;

using readings::Filter;
using readings::Read;

constexpr std::int64_t kMostCounted = 10'000;
constexpr std::string_view kDrift = json::key<&readings::Firmware::Filters::drift>;
constexpr std::string_view kSummary = json::key<&readings::Sensors::Filters::summary>;
constexpr std::string_view kProblems = json::key<&readings::HealthReport::Filters::problems>;

std::string argument_for(const Filter& filter) {
  return std::string(filter.required_as.empty() ? filter.name : filter.required_as);
}

std::vector<Parameter> parameters_of(const Read& read) {
  std::vector<Parameter> parameters{{"target", "A name, db-* or tag:X."},
                                    {.name = "targets", .type = Type::array}};
  if (read.needs_target) parameters[0] = {.name = "target", .required = true};
  for (const Filter& filter : read.filters) {
    constexpr std::array kTypes{Type::boolean, Type::string, Type::integer, Type::string};
    const bool required = !filter.required_as.empty();
    parameters.push_back({argument_for(filter), filter.tool_help,
                          kTypes.at(static_cast<std::size_t>(filter.type)), required, filter.choices, 1,
                          kMostCounted});
  }
  if (read.name != readings::Targets::kName)
    parameters.push_back({.name = "via", .choices = choices_of<Protocol>()});
  for (Parameter& parameter : Pages::parameters()) parameters.push_back(std::move(parameter));
  return parameters;
}

Value output_schema(const Read& read) {
  Value data = read.schema();
  if (std::ranges::count(read.filters, kDrift, &Filter::name) > 0) {
    json::for_each_field<OwnDrift>(
        [&]<auto Field>() { data = with_property(data, json::key<Field>, json::schema_of<Field>()); });
  }
  // Each part of a report has the schema of its own tool.
  if (read.name == readings::Report::kName) data = Value().set("type", "object");
  return Pages::schema(with_property(data, json::key<&OwnDrift::notes>, json::schema<readings::Notes>()));
}

std::string moment_of(const std::string& since) {
  if (const auto age = parse_duration(since))
    return format_time(now() - std::chrono::floor<std::chrono::seconds>(*age));
  if (const auto moment = parse_time(since)) return format_time(moment->time);
  fail(ErrorKind::usage, "since must be an age such as 24h or a time such as 2026-10-12T08:00:00Z, not {}",
       in_quotes(since));
}

client::ReaderRequest request_of(const Read& read, const Value& arguments, const Call& call) {
  client::ReaderRequest request{.what = std::string(read.name),
                                .targets = target_words(arguments),
                                .via = arguments["via"].as<Protocol>(),
                                .budget_ms = call.read_budget().count()};
  for (const Filter& filter : read.filters) {
    const Value& given = arguments[argument_for(filter)];
    request.options.set(
        filter.name, filter.type == Filter::Type::time && given.text() ? moment_of(given.text_or()) : given);
    // Whoever asks for a page of 100 entries does not mean a reading of 30.
    if (filter.type == Filter::Type::count && given.is_null() &&
        arguments["limit"].number() > readings::EventFilters::kUsual)
      request.options.set(filter.name, arguments["limit"]);
  }
  return request;
}

// Turns entries into sheets as they arrive, so that a large reading is never held as a tree.
class Sheets {
 public:
  explicit Sheets(std::string_view counted) : counted_(counted) {}

  void take(const client::Entry& entry) {
    Sheet sheet(entry, counted_);
    if (keeps_entries) entries.push_back(entry);
    if (bytes_ + sheet.bytes > limits::kReadingBytes) {
      sheet = Sheet({.target = entry.target,
                     .via = entry.via,
                     .error = error(ErrorKind::limit, "left out, as the reading grew too large")
                                  .advise("ask for fewer targets, or narrow it")},
                    counted_);
    }
    bytes_ += sheet.bytes;
    by_target_.insert_or_assign(entry.target, std::move(sheet));
  }

  // Moves each remark into its target's sheet, or else into `general`.
  std::vector<Sheet> in_order(const client::Reading& reading, std::vector<std::string>& general) {
    for (const client::Remark& remark : reading.remarks) {
      const auto own = by_target_.find(remark.target);
      own == by_target_.end() ? general.push_back(client::line_of(remark)) : own->second.warn(remark.text);
    }
    std::vector<Sheet> sheets;
    for (const client::Entry& entry : reading.entries) {
      auto arrived = by_target_.extract(entry.target);
      sheets.push_back(arrived ? std::move(arrived.mapped()) : Sheet(entry, counted_));
    }
    return sheets;
  }

  bool keeps_entries = false;  // for a total, where they are small
  std::vector<client::Entry> entries;

 private:
  std::string_view counted_;
  std::map<std::string, Sheet> by_target_;
  std::size_t bytes_ = 0;
};

client::Reading read_into(Sheets& sheets, const Backend& backend, const client::ReaderRequest& request,
                          Call& call) {
  const auto on_entry = [&](const client::Entry& entry, std::size_t arrived, std::size_t total) {
    sheets.take(entry);
    call.progress(arrived, total, entry.target);
  };
  const client::ReadListener listener{.on_entry = on_entry, .keep_data = false};
  return request.what == readings::Targets::kName
             ? client::list_targets(backend.gate, request.targets, backend.allow, call.deadline(), listener)
             : client::read(backend.reader, request, call.deadline(), listener);
}

// Two reads. The first gets half of the time, so that a silent BMC leaves some for the second.
client::Reading read_drift_into(Sheets& sheets, const Backend& backend, const client::ReaderRequest& request,
                                Call& call) {
  std::size_t steps = 0;
  const auto read = [&](std::string_view what, Duration budget) {
    const auto on_entry = [&](const client::Entry& entry, std::size_t /*arrived*/, std::size_t total) {
      call.progress(++steps, 2 * total, entry.target);
    };
    return client::read(backend.reader,
                        {.what = std::string(what),
                         .targets = request.targets,
                         .via = request.via,
                         .budget_ms = budget.count()},
                        call.deadline(), {.on_entry = on_entry});
  };
  client::Reading inventory = read(readings::Inventory::kName, call.read_budget() / 2);
  if (inventory.entries.empty()) return inventory;
  client::Reading reading = as_drift(inventory, read(readings::Firmware::kName, call.read_budget()));
  for (const client::Entry& entry : reading.entries) sheets.take(entry);
  return reading;
}

ToolResult run_read(const Backend& backend, Pages& pages, const Read& read, const Value& arguments,
                    Call& call) {
  if (arguments.has("cursor")) return pages.next(read.tool.name, arguments);
  const client::ReaderRequest request = request_of(read, arguments, call);
  const Time started = now();
  const bool drift = arguments[kDrift].is_true();
  const std::string_view counted = drift ? json::key<&OwnDrift::model> : read.tool.counted;
  Sheets sheets(counted);
  sheets.keeps_entries = arguments[kSummary].is_true();
  const client::Reading reading = (drift ? read_drift_into : read_into)(sheets, backend, request, call);
  if (reading.entries.empty() && reading.cut_short) return ToolResult::failed(for_model(*reading.cut_short));
  std::vector<std::string> warnings;
  Snapshot snapshot(sheets.in_order(reading, warnings));
  Value summary = snapshot.summary(counted);
  if (sheets.keeps_entries) {
    sheets.entries.resize(reading.entries.size());  // those that never came lack their figures too
    summary.set("total", read.summary_layout.total(client::outcomes_of(sheets.entries)));
  }
  if (read.layout.style.is_verdict && arguments[kProblems].is_true()) snapshot.hide_ok();
  return pages.first({std::string(read.tool.name), arguments, started, std::move(summary),
                      std::move(warnings), std::move(snapshot)});
}

}  // namespace

std::vector<Tool> read_tools(const Backend& backend) {
  const auto pages = std::make_shared<Pages>();
  std::vector<Tool> tools;
  for (const Read& read : readings::all_reads()) {
    if (read.tool.name.empty()) continue;
    tools.push_back({read.tool.name, read.tool.title, std::string(read.tool.description), parameters_of(read),
                     output_schema(read), std::nullopt,
                     [backend, pages, &read](const Value& arguments, Call& call) {
                       return run_read(backend, *pages, read, arguments, call);
                     }});
  }
  return tools;
}

}  // namespace rh::mcp
