#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/shell/interrupt.hpp"

namespace rh::cli {

// The drivers describe themselves. A reader of its own, with no target, needs no configuration.
Exit run_vendors(Call& call) {
  call.expect_words(0, 0);
  expect_table_or_json(call);
  const launch::Daemons daemons({.config_path = std::string(targets::kCommandLine), .one_off = "targets: []"},
                                launch::Need::reads);
  const calls::ReaderRequest request{.call = calls::ReaderCall::vendors};
  const auto vendors =
      client::ask<std::vector<calls::VendorNotes>>(daemons.reader(), request, until_interrupted()).or_throw();
  if (call.json()) {
    print_json(json::encode(vendors));
    return Exit::done;
  }
  Table table({"VENDOR", "TOPIC", "DETAIL"});
  for (const calls::VendorNotes& one : vendors) {
    table.add({{std::string(name_of(one.vendor)), Colour::bold}, {"chosen by"}, {one.chosen_by}});
    for (const calls::VendorHabit& habit : one.differences) table.add({{}, {habit.topic}, {habit.detail}});
    table.add({{}, {"captures"}, {text::join(one.tested_against.captures)}});
    table.add({{}, {"simulated"}, {text::join(one.tested_against.mockups)}});
  }
  table.print();
  print("\nTested against captures, which hold only reads, and simulators; never against real hardware.\n");
  return Exit::done;
}

}  // namespace rh::cli
