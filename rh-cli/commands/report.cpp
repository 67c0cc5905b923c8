#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/layout.hpp"

namespace rh::cli {
namespace {

using readings::Report;

// A ticket leaves the site, so it does not name the account.
readings::Layout layout_for_ticket(std::string_view part) {
  readings::Layout layout = readings::read_named(part).layout;
  for (readings::Column& column : layout.columns) {
    if (column.name.starts_with(json::key<&readings::Inventory::account>)) column.title.clear();
  }
  return layout;
}

std::string_view heading_of(std::string_view part) {
  if (part == readings::Events::kName) return "Recent events that are not OK";
  if (part == readings::Tasks::kName) return "Tasks that did not complete";
  if (part == readings::VirtualMedia::kName) return "Inserted media";
  return readings::read_named(part).tool.title;
}

// Notes belong to the report, so they too go to standard output.
void print_notes(const client::Entry& entry) {
  for (const std::string& note : client::notes_of(entry)) answer(Label::note, note);
}

void print_part(const client::Entry& whole, std::string_view part) {
  print(fmt::format("\n== {} ==\n", heading_of(part)));
  const client::Entry entry{.target = whole.target, .via = whole.via, .data = whole.data[part]};
  if (entry.data.is_null()) return print("not read\n");
  const readings::Layout layout = layout_for_ticket(part);
  lines_of(layout, entry).empty() ? print("none\n") : print_table(layout, {entry}, /*of_fleet=*/false, false);
  print_notes(entry);
}

void print_report(const client::Entry& entry) {
  print(fmt::format("Report on {}, read at {}{}\n", entry.target, format_time(now()),
                    entry.via == calls::Via::ipmi ? " over IPMI" : ""));
  print_notes(entry);
  json::for_each_field<Report>([&]<auto Field>() {
    if (json::key<Field> != json::key<&Report::notes>) print_part(entry, json::key<Field>);
  });
}

}  // namespace

Exit run_report(Call& call) {
  call.expect_words(1, 1);
  if (call.format() != Format::table && !call.json())
    fail(error(ErrorKind::usage, "a report has no form as {}", name_of(call.format()))
             .advise("use table or json"));
  client::Reading reading = fetch(call, Report::kName);
  if (call.json()) return present(call, Report::kName, reading);
  for (client::Entry& entry : reading.entries) {
    if (!entry.data.is_null()) print_report(entry);
    entry.data = {};
  }
  print_warnings(call, reading);
  return exit_of(reading);
}

}  // namespace rh::cli
