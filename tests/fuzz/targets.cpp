#include "common/targets/targets.hpp"

#include "common/selection/selection.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {

void try_input(const std::string& input) {
  const auto fleet = targets::Fleet::parse(input, "/t", Mode::local);
  for (const targets::Target& target : fleet.all()) {
    promise(text::printable(target.name) == target.name);
    promise(select(fleet, {target.name}).targets == std::vector{&target});
    promise(!target.redfish || Origin::parse(target.redfish->url()) == target.redfish);
    promise(!target.control || target.control->from != targets::PasswordFrom::text);
  }
}

}  // namespace rh::fuzz
