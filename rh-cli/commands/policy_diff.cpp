#include "rh-cli/commands/policy_diff.hpp"

#include "common/targets/places.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/output/json_list.hpp"
#include "rh-cli/output/table.hpp"
#include "rh-cli/review/rule_text.hpp"

namespace rh::cli {
namespace {

void print_changes_json(std::string_view key, const std::vector<Change>& changes) {
  print(fmt::format("\"{}\": ", key));
  JsonList list;
  for (const Change& change : changes) {
    list.add(json::Object{{"who", change.who},
                          {"also", change.also},
                          {"may", in_short(change.forms)},
                          {"targets", target_names(change.targets)},
                          {"change", change.text}});
  }
  list.finish();
}

Row change_row(const Cell& way, const Change& change, std::size_t most_names) {
  std::string who = change.who.empty() ? "everyone" : some_of(change.who, most_names);
  if (!change.also.empty()) who += ", if also " + text::join(change.also, " or ");
  return {way,
          {who},
          {change.forms.empty() ? "-" : text::join(in_short(change.forms))},
          {change.targets.empty() ? "all" : some_targets(change.targets, most_names)},
          {change.text}};
}

Configuration configuration_in(const std::string& folder, std::optional<Mode> mode, Accounts& accounts,
                               bool is_in_force = false) {
  const ReviewedFiles files{{.mode = mode.value_or(Mode::local), .config_path = folder + "/targets.yaml"},
                            folder + "/policy.yaml",
                            is_in_force};
  if (!file_exists(files.setup.config_path) || !file_exists(*files.policy_path))
    fail(
        error(ErrorKind::usage, "{} is not a folder with a targets.yaml and a policy.yaml", in_quotes(folder))
            .advise("name one that has both"));
  return {files.fleet(), files.policy(accounts)};
}

}  // namespace

void print_diff(const Call& call, const Diff& found) {
  if (call.json()) {
    print_changes_json("wider", found.wider);
    print(",\n");
    return print_changes_json("narrower", found.narrower);
  }
  const std::size_t most_names = call.verbose() ? SIZE_MAX : kMostNamesInCell;
  Table table({"NOW", "WHO", "WRITES", "TARGETS", "CHANGE"});
  for (const Change& change : found.wider) table.add(change_row({"wider", Colour::red}, change, most_names));
  for (const Change& change : found.narrower) table.add(change_row({"narrower"}, change, most_names));
  if (found.wider.empty() && found.narrower.empty())
    return answer(Label::done, "nobody gains or loses anything");
  table.print();
  answer(found.wider.empty() ? Label::done : Label::warn,
         fmt::format("{} wider and {} narrower", found.wider.size(), found.narrower.size()));
}

Exit run_policy_diff(Call& call) {
  call.expect_words(2, 2);
  expect_table_or_json(call);
  const auto mode = call.choice<Mode>("mode");
  Accounts accounts;
  const Configuration before = configuration_in(
      call.words[0], mode, accounts, resolve_path(call.words[0] + "/targets.yaml") == places::kSystemTargets);
  const Configuration after = configuration_in(call.words[1], mode, accounts);
  const Diff found = diff(before, after, mode, now());
  if (call.json()) print("{");
  print_diff(call, found);
  if (call.json()) print("}\n");
  return found.wider.empty() ? Exit::done : Exit::not_ok;
}

}  // namespace rh::cli
