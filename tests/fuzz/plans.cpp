// An operation from a caller, joined with a reader's answer, as the gate joins them.
#include "common/calls/prepared.hpp"
#include "common/plan/receipt.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {

void try_input(const std::string& input) {
  const json::Value value = json::parse(input).or_throw();
  std::ignore = json::parse_as<plan::Receipt>(input);
  const auto prepared = json::decode<plan::Prepared>(value);
  const plan::Plan plan{json::decode<plan::Operation>(value["operation"]), prepared.choices, prepared.etag};
  targets::Target target{.name = "a",
                         .redfish = Origin::parse("h"),
                         .ipmi = Endpoint{"h", 1},
                         .allow = parse_classes({"all"}),
                         .session_auth = true};
  if (plan.choices.via == Protocol::redfish) target.system = target.manager = "1";
  const auto request_for = [&](const plan::Plan& one) {
    return plan::check(one, target, Mode::local).or_throw().request(plan::CheckedPlan::Credentials::masked);
  };
  const plan::Request request = request_for(plan);
  const auto* http = std::get_if<plan::HttpRequest>(&request);
  if (http == nullptr) return;
  const std::string line = http->path + http->body.dump();
  promise(text::printable(line) == line);
  const auto again = std::get<plan::HttpRequest>(request_for(json::decode<plan::Plan>(json::encode(plan))));
  promise(again.method == http->method && again.path + again.body.dump() == line);
  if (plan::class_of(plan.operation.action) == WriteClass::power)
    promise(text::lower(http->path).starts_with("/redfish/v1/systems/1/actions/"));
}

}  // namespace rh::fuzz
