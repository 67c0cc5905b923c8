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
  const json::Value vendors =
      daemons.reader().call(json::Object{{"call", "vendors"}}, until_interrupted()).or_throw()["vendors"];
  if (call.json()) {
    print_json(vendors);
    return Exit::done;
  }
  Table table({"VENDOR", "TOPIC", "DETAIL"});
  for (const json::Value& one : vendors.items()) {
    const json::Value& tested = one["tested_against"];
    table.add({{one["vendor"].text_or(), Colour::bold}, {"chosen by"}, {one["chosen_by"].text_or()}});
    for (const json::Value& habit : one["differences"].items())
      table.add({{}, {habit["topic"].text_or()}, {habit["detail"].text_or()}});
    table.add({{}, {"captures"}, {text::join(tested["captures"].texts())}});
    table.add({{}, {"simulated"}, {text::join(tested["mockups"].texts())}});
  }
  table.print();
  print("\nTested against captures, which hold only reads, and simulators; never against real hardware.\n");
  return Exit::done;
}

}  // namespace rh::cli
