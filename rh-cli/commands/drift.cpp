#include "common/client/drift.hpp"

#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/layout.hpp"

namespace rh::cli {
namespace {

using client::ModelDrift;

struct Skipped {
  std::string target, error;
  ErrorKind error_kind;
};
RH_FIELDS(Skipped, target, error, error_kind)

struct DriftReport {
  std::vector<ModelDrift> models;
  std::vector<Skipped> skipped;
};
RH_FIELDS(DriftReport, models, skipped)

std::string why_no_drift(const ModelDrift& model) {
  if (model.targets.size() == 1) return "(the only one of its model)";
  return model.compared == 0 ? "(no component in common)"
                             : fmt::format("(no drift in {} components)", model.compared);
}

void print_drift_table(const std::vector<ModelDrift>& models, std::size_t most_names) {
  Table table({"MODEL", "COMPONENT", "VERSION", "TARGETS"});
  std::vector<Row> quiet;
  for (const ModelDrift& model : models) {
    if (model.drift.empty())
      quiet.push_back(
          {{model.model}, {why_no_drift(model), Colour::dim}, {}, {some_of(model.targets, most_names)}});
    for (const auto& [component, versions] : model.drift) {
      for (const auto& [version, targets] : versions)
        table.add(
            {{model.model}, {component}, {version.value_or("(not listed)")}, {some_of(targets, most_names)}});
    }
  }
  for (Row& row : quiet) table.add(std::move(row));
  if (!models.empty()) table.print();
}

void print_drift_csv(const std::vector<ModelDrift>& models) {
  std::string out = csv_line({"model", "component", "version", "target"});
  for (const ModelDrift& model : models) {
    for (const auto& [component, versions] : model.drift) {
      for (const auto& [version, targets] : versions) {
        for (const std::string& target : targets) out += csv_line({model.model, component, version, target});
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
  const client::Reading inventory = fetch(call, readings::Inventory::kName);
  client::Reading firmware = fetch(call, readings::Firmware::kName);
  DriftReport report{client::firmware_drift(inventory.entries, firmware.entries)};
  for (const client::Entry& entry : firmware.entries) {
    if (entry.error) report.skipped.push_back({entry.target, entry.error->message(), entry.error->kind});
  }
  if (call.format() == Format::json) print_json(json::encode(report));
  if (call.format() == Format::csv) print_drift_csv(report.models);
  if (call.format() == Format::table)
    print_drift_table(report.models, call.verbose() ? SIZE_MAX : kMostNamesInCell);
  firmware.remarks.insert(firmware.remarks.end(), inventory.remarks.begin(), inventory.remarks.end());
  print_warnings(call, firmware);
  return exit_of(firmware);
}

}  // namespace rh::cli
