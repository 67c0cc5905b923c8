#include "common/selection/selection.hpp"

namespace rh::targets {
namespace {

constexpr std::size_t kMissesWithSuggestions = 20;  // each one compares with every name
constexpr std::size_t kMissesListed = 1000;         // the rest are one more entry, with their count

using ByTag = std::map<std::string, std::vector<const Target*>>;

Error no_such_tag(const std::string& tag, const ByTag& by_tag, bool suggest) {
  std::vector<std::string> tags;
  for (auto one = by_tag.begin(); suggest && one != by_tag.end(); ++one) tags.push_back(one->first);
  return error(ErrorKind::unknown_target, "no target has the tag '{}'", text::printable(tag, 80))
      .advise(Remedy::list_targets, "`rackhands targets` lists the tags")
      .suggest(tag, tags);
}

}  // namespace

Selection select(const Fleet& fleet, const std::vector<std::string>& words) {
  Selection selection;
  std::set<const Target*> chosen;  // addresses in one vector sort in the file's order
  ByTag by_tag;
  for (const Target& target : fleet.all()) {
    for (const std::string& tag : target.tags) by_tag[tag].push_back(&target);
  }
  std::size_t expanded = 0;
  std::size_t missed = 0;
  const auto miss = [&](const std::string& word, const auto& cause) {
    if (++missed <= kMissesListed)
      selection.misses.push_back(
          {text::printable(word, kLongestName), cause(missed <= kMissesWithSuggestions)});
  };
  const auto choose_name = [&](const std::string& name) {
    if (++expanded > 2 * kMostTargets)
      fail(error(ErrorKind::limit, "over {} names in one read", 2 * kMostTargets).advise("use a tag or all"));
    if (const Target* target = fleet.named(name)) {
      chosen.insert(target);
    } else {
      miss(name, [&](bool suggest) { return suggest ? fleet.find(name).error() : no_such_target(name); });
    }
  };
  const auto choose_tag = [&](const std::string& word, const std::string& tag) {
    const auto found = by_tag.find(text::lower(tag));
    if (found == by_tag.end())
      return miss(word, [&](bool suggest) { return no_such_tag(tag, by_tag, suggest); });
    chosen.insert(found->second.begin(), found->second.end());
  };
  std::set<std::string> seen;
  for (const std::string& given : words.empty() ? std::vector<std::string>{"all"} : words) {
    const std::string word(text::trim(given));
    if (!seen.insert(text::lower(word)).second) continue;
    if (text::iequals(word, "all")) {
      for (const Target& target : fleet.all()) chosen.insert(&target);
    } else if (text::lower(word).starts_with("tag:")) {
      choose_tag(word, std::string(text::trim(word.substr(4))));
    } else {
      for_each_in_range(word, choose_name).or_throw();
    }
  }
  if (missed > kMissesListed) {
    selection.misses.push_back(
        {"…", error(ErrorKind::unknown_target, "{} more names match no target", missed - kMissesListed)
                  .advise(Remedy::list_targets, "`rackhands targets` lists them")});
  }
  selection.targets.assign(chosen.begin(), chosen.end());
  return selection;
}

std::vector<std::string> Selection::names() const {
  std::vector<std::string> all;
  all.reserve(targets.size() + misses.size());
  for (const Target* target : targets) all.push_back(target->name);
  for (const Miss& miss : misses) all.push_back(text::mask_url_secrets(miss.word));
  return all;
}

}  // namespace rh::targets
