#include "common/writes/goal.hpp"

#include "common/plan/image_url.hpp"

namespace rh::writes {
namespace {

using plan::Proof;

bool says(const Text& value, std::string_view word) {
  return text::iequals(value.value_or(""), word);
}

// BMCs show an image with or without its server, login and query.
std::string file_name(std::string_view url) {
  url = url.substr(0, url.find('?'));
  return plan::unescaped(std::string(url.substr(url.rfind('/') + 1)));
}

bool boot_is_set(const plan::Operation& operation, const Observation& seen) {
  if (!says(seen.override_target, word_of(operation.action))) return false;
  // Over IPMI some BMCs read back the device alone.
  return !sets_boot_device(operation.action) || !seen.persistent ||
         (seen.persistent == operation.persistent && (!operation.mode || seen.boot_mode == operation.mode));
}

}  // namespace

Offer offer_for(const plan::Operation& operation) {
  return offer_of(class_of(operation.action).value());
}

bool is_goal(const plan::Operation& operation, const Observation& seen) {
  switch (const Proof proof = spec_of(operation.action).proof) {
    case Proof::state_on:
    case Proof::state_off:
      return says(seen.*offer_for(operation).on_or_off, proof == Proof::state_on ? "On" : "Off");
    case Proof::boot_override:
      return boot_is_set(operation, seen);
    case Proof::empty_slot:
      return seen.inserted == false;
    case Proof::full_slot:
      return seen.inserted == true && seen.image && file_name(*seen.image) == file_name(operation.image);
    case Proof::none:
    case Proof::new_boot:
    case Proof::bmc_restart:
    case Proof::task:
      break;
  }
  return false;
}

bool contradicts(const plan::Operation& operation, const Observation& seen) {
  const Proof proof = spec_of(operation.action).proof;
  if (is_goal(operation, seen) || offer_for(operation).takes_time) return false;
  if (proof == Proof::state_on || proof == Proof::state_off)
    return (seen.*offer_for(operation).on_or_off).has_value();
  if (proof == Proof::empty_slot) return seen.inserted == true;
  if (proof == Proof::full_slot) return seen.inserted == false || seen.image;
  if (proof != Proof::boot_override || !seen.override_target) return false;
  plan::Operation as_far_as_shown = operation;
  if (!seen.boot_mode) as_far_as_shown.mode.reset();
  return !boot_is_set(as_far_as_shown, seen);
}

bool holds_unnamed_image(const plan::Operation& operation, const Observation& seen) {
  return spec_of(operation.action).proof == Proof::full_slot && seen.inserted == true && !seen.image;
}

}  // namespace rh::writes
