#include "rh-cli/commands/read.hpp"

#include <algorithm>

#include "rh-cli/output/layout.hpp"
#include "rh-cli/output/prometheus.hpp"
#include "rh-cli/output/remarks.hpp"
#include "rh-cli/shell/interrupt.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

using client::Entry;
using client::Reading;
using client::Remark;

constexpr auto kObjectWhenAlone =
    name_list("sensors", "events", "firmware", "boot", "vmedia", "tasks", "task");

// By the words alone, so that a script gets one shape however many targets a tag has today.
bool names_one_target(const Call& call, const Reading& reading) {
  if (call.words.size() != 1 || reading.entries.size() != 1) return false;
  const std::string word = text::lower(text::trim(call.words[0]));
  return word != "all" && !word.starts_with("tag:") && word.find('[') == std::string::npos;
}

void print_entries(const Call& call, const std::string& what, const Reading& reading) {
  json::Array list;
  for (const Entry& entry : reading.entries) list.push_back(entry.to_json());
  const bool alone = std::ranges::count(kObjectWhenAlone, what) > 0 && names_one_target(call, reading);
  print_json(alone ? std::move(list[0]) : json::Value(std::move(list)));
}

// What --json holds in the entry itself.
void add_notes(const Entry& entry, std::vector<Remark>& remarks) {
  const auto note = [&](std::string words) {
    remarks.push_back({Remark::Kind::notice, entry.target, std::move(words)});
  };
  if (!entry.fallback_reason.empty()) note("read over IPMI: " + entry.fallback_reason);
  for (std::string& words : entry.data["notes"].texts()) note(std::move(words));
}

bool was_cut_short(const Entry& entry, const Reading& reading) {
  return entry.error && reading.cut_short && entry.error->message() == reading.cut_short->message();
}

}  // namespace

Reading fetch(Call& call, const std::string& what, json::Value options) {
  std::ignore = call.format();
  const client::ReadRequest request{.what = what,
                                    .targets = call.words,
                                    .options = std::move(options),
                                    .via = call.choice<Protocol>("via"),
                                    .parallel = call.count("parallel"),
                                    .trace = call.verbose()};
  const bool lists = what == "targets";
  const launch::Daemons& daemons = call.daemons(lists ? launch::Need::listing : launch::Need::reads);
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
            if (remark.kind == Remark::Kind::trace) say(Label::trace, remark.line());
          }};
  Reading reading = lists ? client::list_targets(daemons.gate(), call.words, call.setup().allow,
                                                 until_interrupted(), listener)
                          : client::read(daemons.reader(), request, until_interrupted(), listener);
  if (reading.cut_short && reading.entries.empty()) fail(*reading.cut_short);
  return reading;
}

void say_asides(const Call& call, const Reading& reading) {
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
      say(Label::error, Remark{.target = entry.target, .text = entry.error->message()}.line());
    }
  }
  if (reading.cut_short) {
    say(Label::error, fmt::format("{} of {} targets were not read: {}", missing, reading.entries.size(),
                                  reading.cut_short->message()));
  }
}

Exit present(const Call& call, const std::string& what, const Reading& reading) {
  const Layout& layout = layout_of(what);
  Reading asides{.remarks = {}};
  switch (call.format()) {
    case Format::json:
      print_entries(call, what, reading);
      break;
    case Format::csv:
      print_csv(layout, reading.entries);
      break;
    case Format::prometheus:
      print(prometheus_text(what, reading.entries));
      break;
    case Format::table:
      print_table(layout, reading.entries);
      for (const Entry& entry : reading.entries) {
        if (!entry.error && !layout.list.empty() && entry.data[layout.list].items().empty())
          asides.remarks.push_back({Remark::Kind::notice, entry.target, std::string(layout.when_empty)});
      }
      say_asides(call, asides);
  }
  say_asides(call, reading);
  return exit_of(reading);
}

Exit exit_of(const Reading& reading) {
  if (reading.cut_short)
    return reading.cut_short->kind == ErrorKind::cancelled ? Exit::interrupted : Exit::error;
  const bool failed =
      std::ranges::any_of(reading.entries, [](const Entry& entry) { return entry.error.has_value(); });
  return failed ? Exit::error : Exit::done;
}

Exit run_read(Call& call, const std::string& what, json::Value options) {
  return present(call, what, fetch(call, what, std::move(options)));
}

void expect_table_or_json(const Call& call) {
  if (call.format() != Format::table && call.format() != Format::json)
    fail(error(ErrorKind::usage, "--format {} is for reads", name_of(call.format()))
             .advise("use table or json here"));
}

}  // namespace rh::cli
