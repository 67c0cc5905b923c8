#include "rh-cli/commands/read.hpp"

#include <algorithm>

#include "rh-cli/commands.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/output/layout.hpp"
#include "rh-cli/output/nagios.hpp"
#include "rh-cli/output/remarks.hpp"
#include "rh-cli/shell/interrupt.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

using client::Entry;
using client::Reading;
using client::Remark;
using client::RemarkKind;

// By the words alone, so that a script gets one shape however many targets a tag has today.
bool names_one_target(const Call& call, const Reading& reading) {
  if (call.words.size() != 1 || reading.entries.size() != 1) return false;
  const std::string word = text::lower(text::trim(call.words[0]));
  const bool is_pattern =
      word.find_first_of("*&!") != std::string::npos && !text::iequals(word, reading.entries[0].target);
  return word != "all" && !word.starts_with("tag:") && word.find('[') == std::string::npos && !is_pattern;
}

void print_entries(const std::vector<Entry>& entries, bool alone) {
  json::Array list;
  for (const Entry& entry : entries) list.push_back(json::encode(client::shown(entry)));
  print_json(alone ? std::move(list[0]) : json::Value(std::move(list)));
}

// What --json holds in the entry itself.
void add_notes(const Entry& entry, std::vector<Remark>& remarks) {
  const auto note = [&](std::string words) {
    remarks.push_back({RemarkKind::notice, entry.target, std::move(words)});
  };
  if (!entry.fallback_reason.empty()) note("read over IPMI: " + entry.fallback_reason);
  for (std::string& words : client::notes_of(entry)) note(std::move(words));
}

json::Value filter_value(const Call& call, const readings::Filter& filter) {
  using Type = readings::Filter::Type;
  const std::string flag = flag_for(filter);
  const Text word = call.options.get(flag);
  if (!word || filter.type == Type::flag) return word ? json::Value(true) : json::Value();
  if (filter.accepts != nullptr && !filter.accepts(*word)) Call::reject_choice(flag, *word, filter.choices);
  if (filter.type == Type::count) return call.count(flag);
  return filter.type == Type::time ? json::encode(call.time(flag)) : word;
}

bool was_cut_short(const Entry& entry, const Reading& reading) {
  return entry.error && reading.cut_short && entry.error->message() == reading.cut_short->message();
}

bool is_ok(const readings::Layout& layout, const Entry& entry) {
  return !entry.error && std::ranges::all_of(lines_of(layout, entry), [](const readings::Line& line) {
    return line.rank == Health::ok;
  });
}

// In a verdict, --problems leaves out whole machines.
std::vector<Entry> all_but_ok(const readings::Layout& layout, const std::vector<Entry>& entries) {
  std::vector<Entry> others;
  std::ranges::copy_if(entries, std::back_inserter(others),
                       [&](const Entry& entry) { return !is_ok(layout, entry); });
  return others;
}

}  // namespace

Reading fetch(Call& call, std::string_view what, json::Value options) {
  if (call.format() == Format::nagios && call.command->name != readings::HealthReport::kName)
    fail(error(ErrorKind::usage, "--format nagios is only for health").advise("use table, json or csv here"));
  const client::ReaderRequest request{.what = std::string(what),
                                      .targets = call.words,
                                      .options = std::move(options),
                                      .via = call.choice<Protocol>("via"),
                                      .parallel = call.count("parallel"),
                                      .trace = call.verbose()};
  const bool lists = what == readings::Targets::kName;
  const launch::Daemons& daemons = call.daemons(lists ? launch::Need::gate : launch::Need::reads);
  Progress progress("reading");
  std::size_t failed = 0;
  const client::ReadListener listener{
      .on_entry =
          [&](const Entry& entry, std::size_t arrived, std::size_t total) {
            failed += entry.error ? 1U : 0U;
            progress.set(fmt::format("read {} of {}{}; Ctrl-C shows what has arrived", arrived, total,
                                     failed > 0 ? fmt::format(", {} failed", failed) : ""));
          },
      .on_start = [&](std::size_t total) { progress.set(fmt::format("read 0 of {}", total)); },
      .on_remark =
          [](const Remark& remark) {
            if (remark.kind == RemarkKind::trace) say(Label::trace, client::line_of(remark));
          }};
  Reading reading = lists ? client::list_targets(daemons.gate(), call.words, call.setup().allow,
                                                 until_interrupted(), listener)
                          : client::read(daemons.reader(), request, until_interrupted(), listener);
  if (reading.cut_short && reading.entries.empty()) fail(*reading.cut_short);
  return reading;
}

void print_warnings(const Call& call, const Reading& reading) {
  if (output_closed()) return;
  std::vector<Remark> remarks = reading.remarks;
  if (!call.json()) {
    for (const Entry& entry : reading.entries) add_notes(entry, remarks);
  }
  say_remarks(remarks, call.verbose());
  std::size_t missing = 0;
  for (const Entry& entry : reading.entries) {
    if (was_cut_short(entry, reading)) {
      ++missing;
    } else if (entry.error) {
      say(Label::error, client::line_of({.target = entry.target, .text = entry.error->message()}));
    }
  }
  if (reading.cut_short) {
    say(Label::error, fmt::format("{} of {} targets were not read: {}", missing, reading.entries.size(),
                                  reading.cut_short->message()));
  }
}

Exit present(const Call& call, std::string_view what, const Reading& reading) {
  return present(call, readings::read_named(what), reading);
}

Exit present(const Call& call, const readings::Read& read, const Reading& reading) {
  const readings::Layout& layout = call.options.has("summary") ? read.summary_layout : read.layout;
  const bool hides_ok = layout.style.is_verdict && call.options.has("problems");
  const std::vector<Entry> others = hides_ok ? all_but_ok(layout, reading.entries) : std::vector<Entry>();
  const std::vector<Entry>& shown = hides_ok ? others : reading.entries;
  Reading asides{.remarks = {}};
  switch (call.format()) {
    case Format::json:
      print_entries(shown, read.object_when_alone && names_one_target(call, reading));
      break;
    case Format::csv:
      print_csv(layout, shown);
      break;
    case Format::prometheus:
      print_metrics(read, shown);
      break;
    case Format::nagios:
      print_warnings(call, reading);
      return print_nagios(reading.entries);
    case Format::table:
      print_table(layout, shown, reading.entries.size() > 1, call.verbose());
      if (layout.total != nullptr && (reading.entries.size() > 1 || hides_ok))
        print(layout.total(client::outcomes_of(reading.entries)) + "\n");
      for (const Entry& entry : reading.entries) {
        if (!entry.error && !layout.style.when_empty.empty() && lines_of(layout, entry).empty())
          asides.remarks.push_back({RemarkKind::notice, entry.target, std::string(layout.style.when_empty)});
      }
      print_warnings(call, asides);
  }
  print_warnings(call, reading);
  return exit_of(reading);
}

Exit exit_of(const Reading& reading) {
  if (reading.cut_short)
    return reading.cut_short->kind == ErrorKind::cancelled ? Exit::interrupted : Exit::error;
  const bool failed =
      std::ranges::any_of(reading.entries, [](const Entry& entry) { return entry.error.has_value(); });
  return failed ? Exit::error : Exit::done;
}

Exit run_read(Call& call, std::string_view what, json::Value options) {
  return present(call, what, fetch(call, what, std::move(options)));
}

Exit run_plain_read(Call& call) {
  if (call.options.has("baseline") || call.options.has("print-baseline")) return run_baseline(call);
  if (call.options.has("summary") && (call.options.has("kind") || call.options.has("problems")))
    call.reject("--summary goes with no other filter");
  if (call.options.has(std::string(json::key<&readings::Firmware::Filters::drift>))) return run_drift(call);
  const readings::Read& read = readings::read_named(call.command->name);
  json::Value options = json::Object{};
  for (const readings::Filter& filter : read.filters) options.set(filter.name, filter_value(call, filter));
  const Reading reading = fetch(call, read.name, options);
  if (!read.layout.style.is_verdict) return present(call, read.name, reading);
  if (reading.entries.empty())
    fail(error(ErrorKind::config, "there are no targets to check").advise("add one to targets.yaml"));
  const Exit exit = present(call, read.name, reading);
  const bool all_ok =
      std::ranges::all_of(reading.entries, [&](const Entry& entry) { return is_ok(read.layout, entry); });
  return exit == Exit::done && !all_ok ? Exit::not_ok : exit;
}

void expect_table_or_json(const Call& call) {
  if (call.format() != Format::table && call.format() != Format::json)
    fail(error(ErrorKind::usage, "--format {} is for reads", name_of(call.format()))
             .advise("use table or json here"));
}

}  // namespace rh::cli
