#include "rh-cli/review/baseline.hpp"

#include "common/client/drift.hpp"
#include "common/yaml/yaml.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/layout.hpp"

namespace rh::cli {
namespace {

struct Comparison {
  std::string model;
  bool in_baseline = false;
  std::vector<Difference> differs;
  readings::Notes notes;
  Sparse<bool> incomplete;  // so a second component of one name may differ unseen
};
RH_FIELDS(Comparison, model, in_baseline, differs, notes, incomplete)

// One for each difference, and one for a machine that has none.
struct ComparisonRow {
  std::string model, result;
  Text name, version, expected;
};
RH_FIELDS(ComparisonRow, model, result, name, version, expected)

constexpr std::string_view kMatches = "matches";

std::vector<ComparisonRow> comparison_rows(const Comparison& found) {
  std::vector<ComparisonRow> rows;
  rows.reserve(found.differs.size());
  for (const Difference& one : found.differs)
    rows.push_back({found.model, one.version ? "differs" : "missing", one.name, one.version,
                    text::join(one.expected, " or ")});
  if (found.incomplete) rows.push_back({found.model, "not all was read"});
  if (rows.empty())
    rows.push_back({found.model, std::string(found.in_baseline ? kMatches : "model not in the baseline")});
  return rows;
}

readings::Read comparison_read() {
  using R = ComparisonRow;
  using readings::column;
  readings::Declaration<Comparison> read;
  read.object_when_alone = true;
  read.rows<R>(comparison_rows, {.dropped_if_narrow = {"MODEL"}},
               {column<&R::model>("MODEL"), column<&R::result>("RESULT"), column<&R::name>("COMPONENT"),
                column<&R::version>("VERSION"), column<&R::expected>("EXPECTED")},
               [](const R& row) { return row.result == kMatches ? Health::ok : Health::warning; });
  return read;
}

void check_baseline_flags(const Call& call) {
  const bool prints = call.options.has("print-baseline");
  if (call.options.has("drift") || (prints && call.options.has("baseline")))
    call.reject("give only one of --drift, --baseline and --print-baseline");
  if (prints && call.format() != Format::table) call.reject("--print-baseline prints only YAML");
  if (call.format() == Format::prometheus) call.reject("--baseline has no metrics");
}

}  // namespace

Exit run_baseline(Call& call) {
  check_baseline_flags(call);
  std::optional<Baseline> baseline;
  if (const Text path = call.options.get("baseline"))
    baseline = Baseline::parse(read_file(*path, yaml::kFileBytes).or_throw(), *path);
  const client::Reading inventory = fetch(call, readings::Inventory::kName);
  client::Reading reading = fetch(call, readings::Firmware::kName);
  if (reading.entries.empty())
    fail(error(ErrorKind::config, "there are no targets to compare").advise("add one to targets.yaml"));
  reading.remarks.insert(reading.remarks.end(), inventory.remarks.begin(), inventory.remarks.end());
  const std::vector<Text> models = client::models_of(inventory.entries, reading.entries);

  std::vector<ModelAndFirmware> machines;
  bool all_match = true;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const Text& model = models[i];
    json::Value& data = reading.entries[i].data;
    if (!model) {
      data = {};
      continue;
    }
    ModelAndFirmware machine{*model, json::decode<readings::Firmware>(data)};
    if (!baseline) {
      machines.push_back(std::move(machine));
      continue;
    }
    const auto differs = baseline->compare(machine);
    all_match = all_match && differs && differs->empty() && !machine.firmware.incomplete;
    data = json::encode(Comparison{*model, differs.has_value(), differs.value_or(std::vector<Difference>()),
                                   machine.firmware.notes, machine.firmware.incomplete});
  }
  if (!baseline) {
    const std::string yaml = Baseline::commonest_in(machines).yaml();
    print(yaml);
    print_warnings(call, reading);
    if (yaml.empty())
      fail(ErrorKind::unsupported, "no machine gave both its model and a version, so there is no baseline");
    return exit_of(reading);
  }
  const Exit exit = present(call, comparison_read(), reading);
  return exit == Exit::done && !all_match ? Exit::not_ok : exit;
}

}  // namespace rh::cli
