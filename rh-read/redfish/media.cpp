#include <algorithm>

#include "common/plan/image_url.hpp"
#include "rh-read/redfish/actions.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/redfish/reads.hpp"
#include "rh-read/redfish/vendor.hpp"

namespace rh::redfish {
namespace {

constexpr std::string_view kInsert = "VirtualMedia.InsertMedia";
constexpr std::string_view kEject = "VirtualMedia.EjectMedia";

// The first cause that may hide a slot. A slot that is listed and plainly not served hides nothing.
std::optional<Error> doubt_in(const Listing& listing) {
  const auto gap =
      std::ranges::find_if(listing.gaps, [](const Error& one) { return one.kind != ErrorKind::not_found; });
  return gap != listing.gaps.end() ? std::optional(*gap) : std::nullopt;
}

// A BMC that has slots in both places shows the same devices twice.
Listing slots_of(ResourceTree& tree, const Resource& host) {
  Listing slots = tree.members(host["VirtualMedia"], {"Inserted"});
  if (slots.pending) not_yet();
  if (!slots.members.empty()) return slots;
  if (const auto doubt = doubt_in(slots)) fail(*doubt);
  const Listing managers = managers_of(tree, host).need();
  if (!managers.members.empty() && (*managers.members.front()).has("VirtualMedia"))
    slots = tree.members(managers.members.front()["VirtualMedia"], {"Inserted"});
  if (slots.pending) not_yet();
  if (const auto doubt = doubt_in(managers)) slots.gaps.push_back(*doubt);
  if (slots.members.empty() && slots.gaps.empty())
    fail(ErrorKind::unsupported, "this BMC offers no virtual media over Redfish");
  return slots.need();
}

// The name of an image that was ejected may stay behind.
readings::Slot slot_from(const Resource& slot) {
  const Text image = identity_of(slot["Image"]);
  const readings::MaybeBool inserted =
      first_of(flag_of(slot["Inserted"]), image ? readings::MaybeBool(true) : std::nullopt);
  return {.id = slot.id(),
          .name = identity_of(slot["Name"]),
          .media_types = slot["MediaTypes"].texts(),
          .inserted = inserted,
          .image = inserted == true ? first_of(image, identity_of(slot["ImageName"])) : std::nullopt,
          .write_protected = flag_of(slot["WriteProtected"]),
          .connected_via = text_of(slot["ConnectedVia"])};
}

bool is_full(const Resource& slot) {
  return slot_from(slot).inserted == true;
}

std::string describe(const Resource& slot) {
  const readings::MaybeBool inserted = slot_from(slot).inserted;
  if (inserted != true)
    return fmt::format("slot {} {}", slot.id(), inserted ? "empty" : "in an unknown state");
  return fmt::format("slot {} holding {}", slot.id(), slot_from(slot).image.value_or("an image"));
}

// A slot that names no types may take any.
bool takes(const Resource& slot, std::initializer_list<std::string_view> types) {
  const std::vector<std::string> own = slot["MediaTypes"].texts();
  return own.empty() ||
         std::ranges::any_of(own, [&](const std::string& type) { return is_any_of(type, types); });
}

bool takes_discs(const Resource& slot) {
  return takes(slot, {"CD", "DVD"});
}

bool has_action(const Resource& slot, std::string_view name) {
  return action_of(slot, name).is_object();
}

void prefer_network_slots(std::vector<Resource>& slots, const Profile& profile) {
  prefer(slots, [&](const Resource& slot) { return slot.id().starts_with(profile.network_slots); });
}

Resource slot_to_fill(std::vector<Resource> slots, const std::string& image, const Profile& profile) {
  const std::vector<std::string> steps = plan::ImageUrl::parse(image).or_throw().segments;
  const std::string file = steps.empty() ? "" : text::lower(steps.back());
  const bool is_disk = file.ends_with(".img") || file.ends_with(".ima");
  if (is_disk) prefer(slots, [](const Resource& slot) { return takes(slot, {"USBStick", "Floppy"}); });
  if (!is_disk) std::erase_if(slots, std::not_fn(takes_discs));
  if (slots.empty()) fail(ErrorKind::unsupported, "this BMC has no virtual CD or DVD slot");
  prefer_network_slots(slots, profile);
  // A slot with actions may stop offering the insertion while it is full.
  prefer(slots, [](const Resource& slot) { return has_action(slot, is_full(slot) ? kEject : kInsert); });
  prefer(slots, std::not_fn(is_full));
  if (is_full(slots.front()))
    fail(error(ErrorKind::refused, "no slot for this image is free ({})", describe(slots.front()))
             .advise(Remedy::by_caller, "eject first"));
  return slots.front();
}

Resource slot_named(const std::vector<Resource>& slots, const std::string& id, bool to_fill) {
  const auto slot = std::ranges::find_if(
      slots, [&](const Resource& one) { return text::iequals(last_step(one.path), id); });
  if (slot == slots.end())
    fail(error(ErrorKind::refused, "this BMC has no slot '{}'", id)
             .advise(Remedy::by_caller, "it has: {}", text::join(ids_of(slots))));
  if (to_fill && is_full(*slot))
    fail(error(ErrorKind::refused, "that slot is not free ({})", describe(*slot))
             .advise(Remedy::by_caller, "eject first"));
  return *slot;
}

// Stream leaves the image where it is, and needs no room on the BMC.
plan::TransferMethod method_among(const std::vector<std::string>& offered) {
  const auto offers = [&](std::string_view word) { return std::ranges::count(offered, word) > 0; };
  return offers("Upload") && !offers("Stream") ? plan::TransferMethod::Upload : plan::TransferMethod::Stream;
}

void prepare_insert(const OfferedAction& action, const std::string& image, plan::RequestChoices& choices) {
  action.check_needs_only({"Image", "Inserted", "WriteProtected", "TransferProtocolType", "TransferMethod"});
  action.check_protocol("TransferProtocolType", image);
  choices.send_protocol = action.wants("TransferProtocolType");
  choices.send_inserted = action.needs("Inserted");
  choices.send_write_protected = action.needs("WriteProtected");
  if (action.wants("TransferMethod"))
    choices.transfer_method =
        method_among(action.allowed("TransferMethod").value_or(std::vector<std::string>{}));
}

Resource slot_to_empty(std::vector<Resource> slots, const Profile& profile) {
  prefer(slots, is_full);
  prefer(slots, takes_discs);
  prefer_network_slots(slots, profile);
  return slots.front();
}

}  // namespace

readings::VirtualMedia read(ResourceTree& tree, const Query<readings::VirtualMedia>& /*query*/) {
  readings::VirtualMedia found;
  const Listing slots = slots_of(tree, host_to_read(tree, found.notes));
  slots.note_gap("slots", found.notes);
  for (const Resource& slot : slots.members) found.slots.push_back(slot_from(slot));
  return found;
}

void prepare_media(ResourceTree& tree, const Resource& host, const plan::StepRequest& request,
                   plan::Prepared& prepared) {
  const plan::Operation operation = request.step();
  const Profile& profile = profile_of(tree);
  const Listing slots = slots_of(tree, host);
  const bool insert = operation.action == plan::Action::insert;
  const Result<Resource> chosen = attempt([&] {
    if (!operation.slot.empty()) return slot_named(slots.members, operation.slot, insert);
    return insert ? slot_to_fill(slots.members, operation.image, profile)
                  : slot_to_empty(slots.members, profile);
  });
  // The slot that is wanted may be the one that could not be read.
  const bool may_be_another = !chosen || (!insert && operation.slot.empty() && !is_full(*chosen));
  if (const auto doubt = doubt_in(slots); doubt && may_be_another) fail(*doubt);
  const Resource& slot = chosen.or_throw();
  if (slot["Inserted"].is_null() && slot["Image"].is_null())
    reader::refuse_unless_last(request, "what its slot holds");
  prepared.state = describe(slot);
  slots.note_gap("slots", prepared.warnings);
  for (const Resource& other : slots.members) {
    if (other.path != slot.path && is_full(other))
      prepared.warnings.push_back(describe(other) + " stays as it is");
  }
  plan::RequestChoices& choices = prepared.choices;
  if (!has_action(slot, kInsert) && !has_action(slot, kEject)) {
    choices.by_patch = true;
    choices.send_inserted = profile.takes_image_alone == nullptr || !profile.takes_image_alone(tree.root());
    choices.send_write_protected = choices.send_inserted;
    fetch_to_patch(tree, slot.path, prepared);
    return;
  }
  if (!insert && !is_full(slot) && !has_action(slot, kEject))
    fail(ErrorKind::refused, "there is nothing to eject: {} is empty",
         operation.slot.empty() ? "every slot" : "that slot");
  const OfferedAction action(tree, slot, insert ? kInsert : kEject, insert ? "insertion of media" : "eject");
  choices.path = action.path();
  if (insert) prepare_insert(action, operation.image, choices);
}

writes::Observation observe_media(const Resource& slot) {
  const readings::Slot now = slot_from(slot);
  return {.inserted = now.inserted, .image = now.image};
}

}  // namespace rh::redfish
