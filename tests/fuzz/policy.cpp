#include "policy/decide.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {

void try_input(const std::string& input) {
  const auto policy =
      policy::Policy::parse(input, "p", [](policy::Principal::Kind, const std::string&) { return 1; });
  const targets::Target target{.name = "a", .tags = {"lab"}, .allow = parse_classes({"all"})};
  for (const plan::Action action : values_of<plan::Action>()) {
    const plan::Operation operation{.target = "a", .action = action, .image = "https://images.example.net/a"};
    promise(!decide(policy, {{2, {2}}, target, operation, target.allow, Mode::local})
                 .allowed());  // no name means 2
    const policy::Verdict verdict = decide(policy, {{1, {1}}, target, operation, target.allow, Mode::local});
    promise(verdict.allowed() == !verdict.granted_by.empty());
  }
}

}  // namespace rh::fuzz
