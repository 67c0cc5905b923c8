// An operation from a caller, joined with a reader's answer, as the gate joins them.
#include "common/plan/prepared.hpp"
#include "common/plan/receipt.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {

void try_input(const std::string& input) {
  const json::Value value = json::parse(input).or_throw();
  std::ignore = plan::Receipt::from_json(value);
  const plan::Prepared prepared = plan::Prepared::from_json(value);
  const plan::Plan plan{plan::Operation::from_json(value["operation"]), prepared.route, prepared.etag};
  targets::Target target{.name = "a",
                         .redfish = Origin::parse("h"),
                         .ipmi = Endpoint{"h", 1},
                         .allow = parse_classes({"all"}),
                         .session_auth = true};
  if (plan.route.via == Protocol::redfish) target.system = target.manager = "1";
  plan::check(plan, target, Mode::local).or_throw();

  const plan::ShownRequest shown = plan::show(plan);
  for (const std::string& line : shown.lines) promise(text::printable(line) == line);
  promise(plan::show(plan::Plan::from_json(plan.to_json())).lines == shown.lines);
  if (plan.route.via == Protocol::redfish && plan::class_of(plan.operation.action) == WriteClass::power) {
    promise(text::lower(shown.path).starts_with("/redfish/v1/systems/1/actions/"));
  }
}

}  // namespace rh::fuzz
