// Virtual media, by action and by PATCH.
#include "mockups/writes.hpp"

namespace rh::mock {
namespace {

constexpr const char* kInsert = "#VirtualMedia.InsertMedia";
constexpr const char* kEject = "#VirtualMedia.EjectMedia";

}  // namespace

Response insert_media(Tree& tree, const std::string& slot, const json::Value& body) {
  const std::string image = required_text(body, "Image");
  json::Value media = tree[slot];
  if (media["Inserted"].is_true()) reject(409, "ResourceInUse", "The slot already holds an image.");
  media.set("Image", image).set("ImageName", image.substr(image.rfind('/') + 1)).set("ConnectedVia", "URI");
  media.set("Inserted", body["Inserted"].boolean().value_or(true));
  media.set("WriteProtected", body["WriteProtected"].boolean().value_or(true));
  // Some BMCs offer the eject only while there is something to eject.
  if (json::Value actions = media["Actions"]; actions.has(kInsert) && !actions.has(kEject)) {
    actions.set(kEject, json::Object{{"target", slot + "/Actions/VirtualMedia.EjectMedia"}});
    media.set("Actions", actions);
  }
  tree.update(slot, std::move(media));
  return {};
}

Response eject_media(Setup& setup, const std::string& slot) {
  json::Value media = setup.tree[slot];
  if (!media["Inserted"].is_true()) return no_op_response(setup.settings, "The slot is empty.");
  media.set("Image", nullptr)
      .set("ImageName", nullptr)
      .set("ConnectedVia", "NotConnected")
      .set("Inserted", false);
  setup.tree.update(slot, std::move(media));
  return {};
}

Response patch_media(Setup& setup, const std::string& slot, const json::Value& body) {
  const bool inserts = !body["Image"].text_or().empty();
  if (setup.tree[slot]["Actions"].has(inserts ? kInsert : kEject)) {
    reject(405, "OperationNotAllowed", "Use this slot's actions.");
  }
  for (const json::Member& given : body.members()) {
    if (!setup.tree[slot].has(given.first)) {
      reject(400, "PropertyUnknown", fmt::format("The slot has no property {}.", given.first));
    }
  }
  if (inserts) return insert_media(setup.tree, slot, body);
  if (!body.has("Image") && body["Inserted"].boolean() != false)
    reject(400, "PropertyMissing", "Give an Image.");
  return eject_media(setup, slot);
}

}  // namespace rh::mock
