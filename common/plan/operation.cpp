#include "common/plan/operation.hpp"

#include <algorithm>

#include "common/plan/image_url.hpp"

namespace rh::plan {
namespace {

constexpr std::size_t kLongestArgument = 16 * 1024;
constexpr std::size_t kLongestTaskId = 256;
constexpr std::size_t kLongestShownTarget = 300;

}  // namespace

bool Operation::is_despite(std::string_view task_id) const {
  return !task_id.empty() &&
         std::ranges::any_of(text::split(despite_task, ','), [&](const std::string& given) {
           return text::iequals(text::trim(given), task_id);
         });
}

std::string Operation::text() const {
  std::vector<std::string> words;
  if (const auto write_class = class_of(action)) words.emplace_back(name_of(*write_class));
  if (action != Action::reset) words.emplace_back(word_of(action));
  words.push_back(text::printable(target, kLongestShownTarget));
  if (takes_image(action)) words.push_back("from " + shown_image(image));
  if (persistent) words.emplace_back("persistently");
  if (mode) words.push_back(fmt::format("in {} mode", name_of(*mode)));
  if (!despite_task.empty()) words.push_back("despite task " + text::printable(despite_task));
  return text::join(words, " ");
}

void Operation::vet() const {
  json::expect_at_most(kLongestArgument, json::key<&Operation::target>, target);
  json::expect_at_most(kLongestArgument, json::key<&Operation::image>, image);
  json::expect_at_most(kLongestTaskId, json::key<&Operation::despite_task>, despite_task);
  if ((persistent || mode) && !sets_boot_device(action))
    fail(error(ErrorKind::usage, "persistent and mode go only with a boot device").advise("leave them out"));
  if (image.empty() == takes_image(action))
    fail(ErrorKind::usage, "{} {} image URL", word_of(action), takes_image(action) ? "needs an" : "takes no");
}

}  // namespace rh::plan
