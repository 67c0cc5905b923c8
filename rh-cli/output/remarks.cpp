#include "rh-cli/output/remarks.hpp"

#include <map>
#include <set>

#include "rh-cli/shell/console.hpp"

namespace rh::cli {
namespace {

using client::Remark;

constexpr std::size_t kMostAlike = 8;
constexpr std::size_t kShownOfMany = 3;

// Addresses, fingerprints and line numbers all hold a digit.
std::string likeness(const Remark& remark) {
  const std::string line = client::line_of(remark);
  std::string key(1, static_cast<char>(remark.kind));
  for (const std::string& word : text::split(line, ' ')) {
    const bool names_target = !remark.target.empty() && word.find(remark.target) != std::string::npos;
    if (!names_target && word.find_first_of("0123456789") == std::string::npos) key += word + " ";
  }
  return key;
}

}  // namespace

void say_remarks(const std::vector<Remark>& remarks, bool unfolded) {
  std::set<std::string> seen;
  std::map<std::string, std::size_t> group_of;
  std::vector<std::vector<const Remark*>> groups;
  for (const Remark& remark : remarks) {
    if (!seen.insert(client::line_of(remark)).second) continue;
    const auto [place, is_new] = group_of.emplace(likeness(remark), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&remark);
  }
  for (const auto& group : groups) {
    const Label label = group.front()->kind == client::RemarkKind::warning ? Label::warn : Label::note;
    const std::size_t shown = unfolded || group.size() <= kMostAlike ? group.size() : kShownOfMany;
    for (std::size_t i = 0; i < shown; ++i) say(label, client::line_of(*group[i]));
    if (shown < group.size())
      say(label, fmt::format("and {} more like these; -v shows all", group.size() - shown));
  }
}

}  // namespace rh::cli
