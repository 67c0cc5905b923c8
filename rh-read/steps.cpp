#include "rh-read/steps.hpp"

#include "common/base/crypto.hpp"
#include "common/writes/goal.hpp"
#include "common/writes/pace.hpp"

namespace rh::reader {
namespace {

using plan::Action;
constexpr std::size_t kLongestMediaText = 300;
using Verdict = plan::ReadBack::Verdict;

// Stricter than for a write that stands alone: a device without the word that it is in force, and for how
// many boots, may be left over from an earlier override.
Verdict judge(const plan::Operation& asked, const std::string& variant, const writes::Observation& seen) {
  // Cd and UsbCd are different drives.
  if (seen.override_variant && !text::iequals(*seen.override_variant, variant)) return Verdict::otherwise;
  const bool is_whole = !sets_boot_device(asked.action) || seen.persistent.has_value();
  if ((is_goal(asked, seen) && is_whole) || holds_unnamed_image(asked, seen)) return Verdict::as_asked;
  return contradicts(asked, seen) ? Verdict::otherwise : Verdict::unknown;
}

// The digest tells images apart that masking or a cut makes alike. Its key keeps it from confirming a guessed
// password.
std::string describe_media(const readings::VirtualMedia& media) {
  constexpr std::size_t kDigits = 8;
  static const std::string key = random_handle();
  std::vector<std::string> full;
  for (const readings::Slot& slot : media.slots) {
    if (slot.inserted != true) continue;
    full.push_back(fmt::format("slot {} holds {}", slot.id.value_or("?"), slot.image.value_or("an image")));
  }
  std::ranges::sort(full);
  const bool is_whole =
      media.notes.empty() &&
      std::ranges::all_of(media.slots, [](const readings::Slot& slot) { return slot.inserted.has_value(); });
  if (full.empty()) return is_whole ? "no image is inserted" : "no slot that can be read holds an image";
  const std::string words = text::join(full, " and ") + (is_whole ? "" : ", but not every slot can be read");
  const std::string shown = text::printable(text::mask_url_secrets(words), kLongestMediaText);
  return shown == words ? shown
                        : fmt::format("{} (digest {})", shown, sha256_hex(key + words).substr(0, kDigits));
}

}  // namespace

void add_armed(Driver& driver, const Call& call, plan::Prepared& prepared) {
  const auto seen = attempt([&] { return driver.observe(call, Action::pxe, prepared.choices.path); });
  if (seen && seen->override_target) prepared.armed_override = writes::describe_boot(*seen);
  const auto media = attempt([&] { return driver.read<readings::VirtualMedia>(call); });
  if (media) prepared.armed_media = describe_media(*media);
}

void add_armed_over_redfish(Driver& redfish, const Call& call, plan::Prepared& prepared) {
  const auto boot = attempt([&] { return redfish.read<readings::Boot>(call); });
  if (boot && boot->override_target && !prepared.armed_override)
    prepared.armed_override = override_in_words(*boot);
  const auto media = attempt([&] { return redfish.read<readings::VirtualMedia>(call); });
  if (media) prepared.armed_media = describe_media(*media);
}

void check_as_step(const plan::StepRequest& request, plan::Prepared& prepared) {
  const plan::Operation& whole = request.operation;
  const Action action = request.step().action;
  if (action == whole.then && prepared.state == (action == Action::on ? "On" : "Off")) {
    fail(error(ErrorKind::refused, "{} is {}, so `{}` would not boot it, and the override would stay armed",
               whole.target, prepared.state, word_of(action))
             .advise(Remedy::by_caller, "follow the override with {}",
                     action == Action::on ? "a restart" : "`on`"));
  }
  if (action == Action::insert && whole.action != action && whole.action != Action::cd &&
      whole.action != Action::usb)
    prepared.warnings.push_back(fmt::format(
        "the override is {}, so the host will not boot this image; cd would", word_of(whole.action)));
}

plan::ReadBack read_back(TargetReader& reader, const plan::StepRequest& request, const Call& call) {
  json::expect(request.sent && !request.is_last(), "a step to read back",
               "one that was sent and is followed");
  plan::Operation asked = request.step();
  if (sets_boot_device(asked.action)) asked.mode = request.sent.value().mode;
  const Deadline patience = call.deadline().at_most(reader.target().wait_timeout);
  plan::ReadBack last;
  writes::Pace pace;
  do {
    writes::Observation seen;
    const Attempt look = reader.run(request.sent.value().via, call, [&](Driver& driver, const Call& own) {
      seen = driver.observe(own, asked.action, request.sent.value().path);
    });
    if (!look.error) {
      last = {judge(asked, request.sent.value().variant, seen), writes::offer_for(asked).describe(seen)};
      if (last.verdict == Verdict::unknown) last.state += ", and the BMC does not show that it is in force";
    } else if (!call.deadline().over() || last.state.empty()) {
      last = {Verdict::unknown, "the state could not be read: " + look.error->cause};
    }
  } while (last.verdict != Verdict::as_asked && pace.pause(patience));
  return last;
}

}  // namespace rh::reader
