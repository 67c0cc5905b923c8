#include "common/plan/operation.hpp"

#include <algorithm>

#include "common/plan/image_url.hpp"

namespace rh::plan {
namespace {

constexpr std::size_t kLongestArgument = 16 * 1024;
constexpr std::size_t kLongestId = 256;
constexpr std::size_t kLongestShownTarget = 300;

bool is_listed(const std::string& list, std::string_view word) {
  return !word.empty() && std::ranges::any_of(text::split(list, ','), [&](const std::string& given) {
    return text::iequals(text::trim(given), word);
  });
}

}  // namespace

std::vector<Operation> Operation::steps() const {
  if (class_of(action) != WriteClass::boot) return {*this};
  std::vector<Operation> all;
  if (!image.empty())
    all.push_back({.target = target, .action = Action::insert, .image = image, .via = via, .slot = slot});
  all.push_back({.target = target, .action = action, .persistent = persistent, .mode = mode, .via = via});
  if (then) all.push_back({.target = target, .action = *then, .via = via});
  all.back().despite_task = despite_task;
  all.back().despite_budget = despite_budget;
  return all;
}

std::string Operation::armed_after(std::size_t held, std::size_t tried) const {
  const std::vector<Operation> all = steps();
  // A boot uses up an override that is for one time.
  const bool may_have_booted = then && !persistent && tried >= all.size();
  std::vector<std::string> armed;
  for (std::size_t i = 0; i < std::min(tried, all.size()); ++i) {
    const std::string_view verb = i < held ? "stays" : "may be";
    if (all[i].action == Action::insert)
      armed.push_back(fmt::format("the image {} {} inserted", shown_image(image), verb));
    if (sets_boot_device(all[i].action) && (!may_have_booted || held != all.size()))
      armed.push_back(fmt::format("the {} boot override {} {} armed{}",
                                  persistent ? "persistent" : "one-time", word_of(action), verb,
                                  may_have_booted ? " until the host boots" : ""));
  }
  if (armed.empty()) return "nothing of this plan stays armed";
  return text::join(armed, " and ");
}

bool Operation::is_despite(std::string_view task_id) const {
  return is_listed(despite_task, task_id);
}

bool Operation::is_despite_budget(std::string_view name) const {
  return is_listed(despite_budget, name);
}

Operation Operation::without_credentials() const {
  Operation masked = *this;
  if (!image.empty()) masked.image = shown_image(image);
  return masked;
}

std::string Operation::text() const {
  std::vector<std::string> words;
  if (const auto write_class = class_of(action)) words.emplace_back(name_of(*write_class));
  if (action != Action::reset) words.emplace_back(word_of(action));
  words.push_back(text::printable(target, kLongestShownTarget));
  if (!image.empty()) words.push_back("from " + shown_image(image));
  if (!slot.empty()) words.push_back("in slot " + text::printable(slot));
  if (persistent) words.emplace_back("persistently");
  if (mode) words.push_back(fmt::format("in {} mode", name_of(*mode)));
  if (then) words.push_back(fmt::format("then {}", word_of(*then)));
  if (!despite_task.empty()) words.push_back("despite task " + text::printable(despite_task));
  if (!despite_budget.empty()) words.push_back("despite budget " + text::printable(despite_budget));
  return text::join(words, " ");
}

void Operation::vet() const {
  json::expect_at_most(kLongestArgument, json::key<&Operation::target>, target);
  json::expect_at_most(kLongestArgument, json::key<&Operation::image>, image);
  json::expect_at_most(kLongestId, json::key<&Operation::despite_task>, despite_task);
  json::expect_at_most(kLongestId, json::key<&Operation::despite_budget>, despite_budget);
  json::expect_at_most(kLongestId, json::key<&Operation::slot>, slot);
  const bool is_boot = class_of(action) == WriteClass::boot;
  if ((persistent || mode) && !sets_boot_device(action))
    fail(error(ErrorKind::usage, "persistent and mode go only with a boot device").advise("leave them out"));
  if (image.empty() == takes_image(action) && !is_boot)
    fail(ErrorKind::usage, "{} {} image URL", word_of(action), takes_image(action) ? "needs an" : "takes no");
  if (!slot.empty() && class_of(steps().front().action) != WriteClass::virtual_media)
    fail(error(ErrorKind::usage, "a slot goes only with virtual media")
             .advise("leave it out, or give an image"));
  if (then && !(is_boot && boots_host(*then)))
    fail(ErrorKind::usage, "only a boot override can be followed, and only by an action that boots the host");
}

}  // namespace rh::plan
