#include "common/client/drift.hpp"

#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/layout.hpp"

namespace rh::cli {
namespace {

std::string why_no_drift(const json::Value& model) {
  if (model["targets"].items().size() == 1) return "(the only one of its model)";
  const std::int64_t compared = model["compared"].integer().value_or(0);
  return compared == 0 ? "(no component in common)" : fmt::format("(no drift in {} components)", compared);
}

void print_drift_table(const json::Value& drift, std::size_t most_names) {
  Table table({"MODEL", "COMPONENT", "VERSION", "TARGETS"});
  std::vector<Row> quiet;
  for (const json::Value& model : drift["models"].items()) {
    const Cell name{model["model"].text_or()};
    if (model["drift"].items().empty())
      quiet.push_back(
          {name, {why_no_drift(model), Colour::dim}, {}, {some_of(model["targets"].texts(), most_names)}});
    for (const json::Value& part : model["drift"].items()) {
      for (const json::Value& version : part["versions"].items()) {
        table.add({name,
                   {part["component"].text_or()},
                   {version["version"].text_or("(not listed)")},
                   {some_of(version["targets"].texts(), most_names)}});
      }
    }
  }
  for (Row& row : quiet) table.add(std::move(row));
  if (!drift["models"].items().empty()) table.print();
}

void print_drift_csv(const json::Value& drift) {
  std::string out = csv_line({"model", "component", "version", "target"});
  for (const json::Value& model : drift["models"].items()) {
    for (const json::Value& part : model["drift"].items()) {
      for (const json::Value& version : part["versions"].items()) {
        for (const json::Value& target : version["targets"].items())
          out += csv_line({model["model"], part["component"], version["version"], target});
      }
    }
  }
  print(out);
}

}  // namespace

Exit run_drift(Call& call) {
  if (call.format() == Format::prometheus)
    fail(error(ErrorKind::usage, "--drift has no metrics")
             .advise("leave it out, and compare rackhands_firmware_info in a query"));
  const client::Reading inventory = fetch(call, "inventory");
  client::Reading firmware = fetch(call, "firmware");
  const json::Value drift = client::firmware_drift(inventory.entries, firmware.entries);
  if (call.format() == Format::json) print_json(drift);
  if (call.format() == Format::csv) print_drift_csv(drift);
  if (call.format() == Format::table) print_drift_table(drift, call.verbose() ? SIZE_MAX : kMostNamesInCell);

  // A machine that was left out must not pass for one with no drift.
  firmware.remarks.insert(firmware.remarks.end(), inventory.remarks.begin(), inventory.remarks.end());
  auto entry = firmware.entries.begin();
  for (const json::Value& skipped : drift["skipped"].items()) {
    while (entry->target != skipped["target"].text()) ++entry;
    entry->error = Error{skipped["error_kind"].as<ErrorKind>().value_or(ErrorKind::internal),
                         skipped["error"].text_or()};
  }
  say_asides(call, firmware);
  return exit_of(firmware);
}

}  // namespace rh::cli
