#pragma once

#include "common/readings/read.hpp"

namespace rh::readings {

BOOST_DEFINE_ENUM_CLASS(PartKind, cpu, gpu, memory, drive, nic, psu, fan, pcie, board)

struct Part {
  PartKind kind = PartKind::board;
  std::string name;
  Text location, manufacturer, model, part_number, serial, firmware;
  Health health = Health::unknown;
  Text state;
  Count size_bytes;
  Words macs;  // the host's, in lower case with colons
};
RH_FIELDS(Part, kind, name, location, manufacturer, model, part_number, serial, firmware, health, state,
          size_bytes, macs)

struct Parts {
  static constexpr std::string_view kName = "parts";
  static constexpr Source kSource = Source::redfish_or_ipmi;
  struct Filters {
    std::optional<PartKind> kind;
    bool problems = false;
  };

  std::vector<Part> parts;  // by kind
  Notes notes;

  void keep(const Filters& filters) {
    std::erase_if(parts, [&](const Part& one) {
      return (filters.kind && one.kind != filters.kind) || (filters.problems && !is_alarm(one.health));
    });
    std::ranges::stable_sort(parts, {}, &Part::kind);
  }
};
RH_FIELDS(Parts, parts, notes)
RH_FIELDS(Parts::Filters, kind, problems)

inline void add_metrics(Metrics& out, const Parts& found) {
  for (const Part& one : found.parts) {
    const Labels own = out.part(labels<&Part::kind, &Part::name, &Part::location>(one));
    out.add_health("part", own, one.health);
    Labels all = labels<&Part::model, &Part::part_number, &Part::serial, &Part::firmware>(one);
    all.insert(all.begin(), own.begin(), own.end());
    out.add("part_info", "What the part is.", all, 1);
  }
}

// A module's size is a power of two, and a card has addresses in place of a size.
inline Cell size_or_macs(const Part& one) {
  if (!one.macs.empty()) return {text::join(one.macs, " ")};
  if (!one.size_bytes) return {};
  if (one.kind == PartKind::drive) return drive_size(one.size_bytes);
  return measure(static_cast<double>(*one.size_bytes) / (1 << 30), "GiB");
}

inline void declare(Declaration<Parts>& read) {
  read.place = 45;
  read.summary = "Show what is in the machine, with serials, part numbers and MACs";
  read.examples = {"parts db-01 --problems", "parts tag:prod --kind memory --format csv"};
  read.tool = {"get_parts", "Parts",
               "Replaceable parts with location, serial, part number, firmware and, where the BMC lists "
               "them, MAC addresses. Narrow it by kind or problems."};
  read.filters = {filter<&Parts::Filters::kind>("show only this kind", "Only parts of this kind."),
                  only_problems<&Parts::Filters::problems>()};
  // clang-format off
  const std::vector columns{
      column<&Part::kind>("KIND"), column<&Part::name>("NAME"), column<&Part::location>("LOCATION"),
      column<&Part::manufacturer>(), column<&Part::model>("MODEL"), column<&Part::part_number>("PART NUMBER"),
      column<&Part::serial>("SERIAL"), column<&Part::firmware>("FIRMWARE"), column<&Part::health>("HEALTH"),
      column<&Part::state>(), column<&Part::size_bytes>("SIZE OR MACS", size_or_macs), column<&Part::macs>()};
  // clang-format on
  read.rows<Part>(&Parts::parts,
                  {.when_empty = "no parts to show", .dropped_if_narrow = {"FIRMWARE", "MODEL"}}, columns,
                  [](const Part& one) { return one.health; });
}

}  // namespace rh::readings
