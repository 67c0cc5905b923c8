#include <algorithm>

#include "rh-read/redfish/hardware.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/macs.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {
namespace {

// A chassis with no number of its own is only a way to group things, and one may repeat a part that it holds.
void add_boards(const Machine& machine, std::vector<Piece>& pieces) {
  std::set<Text> serials;
  for (const Piece& piece : pieces) serials.insert(piece.part.serial);
  for (const Resource& chassis : machine.chassis.members) {
    Piece board = piece_from(chassis, PartKind::board, HealthPart::chassis, label("Chassis", chassis.id()));
    const bool is_new =
        board.part.serial ? serials.insert(board.part.serial).second : board.part.part_number.has_value();
    if (board.absent || !is_new) continue;
    // Its health is that of all that it holds, which `health` traces to the part.
    if (is_alarm(board.part.health) && !is_a_board(chassis)) board.part.health = Health::unknown;
    pieces.push_back(std::move(board));
  }
}

}  // namespace

readings::Parts read(ResourceTree& tree, const Query<readings::Parts>& query) {
  const Machine machine(tree);
  if (machine.systems.members.empty() && !machine.chassis.pending && machine.chassis.members.empty()) {
    machine.systems.need();
    machine.chassis.need();
    fail(ErrorKind::unsupported, "this BMC lists no system and no chassis over Redfish");
  }
  Hardware hardware = Hardware(machine, Purpose::parts).read();
  readings::Parts found{.notes = std::move(hardware.notes)};
  machine.systems.note_gap("systems", found.notes);
  machine.chassis.note_gap("chassis", found.notes);
  Pieces sensed;
  for (const Resource& chassis : machine.chassis.members) {
    if (is_absent(*chassis)) continue;
    const Text place = machine.place_of(chassis);
    const Environment environment = environment_of(machine, chassis, Purpose::parts);
    std::vector<Piece> view;
    for (const Probe& probe : environment.probes) view.emplace_back(piece_of(probe)).place = place;
    sensed.add_view(std::move(view));
    for (const Gap& gap : environment.gaps)
      hardware.gaps.push_back({gap.parts, placed(gap.what, place), gap.why});
  }
  std::ranges::move(std::move(sensed).take(), std::back_inserter(hardware.pieces));
  if (query.filters.kind.value_or(PartKind::nic) == PartKind::nic)
    add_macs(machine, hardware.pieces, found.notes);
  add_boards(machine, hardware.pieces);
  for (const Gap& gap : hardware.gaps)
    found.notes.push_back(fmt::format("{} could not be read: {}", gap.what, gap.why));
  for (Piece& piece : hardware.pieces) {
    if (!piece.replaceable) continue;
    piece.part.name = placed(piece.part.name, piece.place);
    found.parts.push_back(std::move(piece.part));
  }
  return found;
}

}  // namespace rh::redfish
