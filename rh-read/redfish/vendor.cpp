#include "rh-read/redfish/vendor.hpp"

#include <algorithm>

#include "rh-read/redfish/machine.hpp"

namespace rh::redfish {

const std::vector<Profile>& all_profiles() {
  static const std::vector<Profile> profiles{
      dell_profile(),
      hpe_profile(),
      lenovo_profile(),
      supermicro_profile(),
      {.vendor = Vendor::generic,
       .mockups = {"generic"},
       .captures = {"cray-ex425", "dmtf-rackmount1", "gigabyte-h262", "nvidia-gb200", "openbmc-stock"}}};
  return profiles;
}

const Profile& profile_of(ResourceTree& tree) {
  const std::vector<Profile>& profiles = all_profiles();
  const Profile& generic = profiles.back();
  const auto first = [&](const auto& fits) -> const Profile& {
    const auto found = std::ranges::find_if(profiles, fits);
    return found != profiles.end() ? *found : generic;
  };
  if (const auto named = tree.target().vendor)
    return first([&](const Profile& one) { return one.vendor == named; });

  const Value& root = tree.root();
  const Profile& marked = first([&](const Profile& one) {
    return std::ranges::any_of(one.marks, [&](std::string_view mark) {
      return is_word(root["Vendor"], mark) || root["Oem"].has(mark);
    });
  });
  if (&marked != &generic || root.has("Vendor")) return marked;

  const Listing systems = all_systems(tree);
  const std::string maker = systems.members.empty() ? "" : systems.members.front()["Manufacturer"].text_or();
  return first([&](const Profile& one) {
    return !one.manufacturer.empty() && text::icontains(maker, one.manufacturer);
  });
}

}  // namespace rh::redfish
