#include <algorithm>

#include "common/selection/selection.hpp"

namespace rh::targets {
namespace {

constexpr std::size_t kMostPatterns = 1000;  // each is compared with every name

using Chosen = std::set<const Target*>;

// `pieces` are what stands between the stars.
bool fits(std::string_view name, const std::vector<std::string>& pieces) {
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (std::size_t i = 1; i + 1 < pieces.size(); ++i) {
    const std::size_t at = name.find(pieces[i]);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

// With no sign in front. What is exactly a name or a tag means that.
Chosen matches_of(const Fleet& fleet, const std::string& word, std::size_t& patterns_left) {
  Chosen chosen;
  const auto add = [&](const std::string& pattern) {
    if (patterns_left-- == 0)
      fail(error(ErrorKind::limit, "over {} patterns in one read", kMostPatterns).advise("use a tag"));
    if (const auto exact = select(fleet, {pattern}).targets;
        !exact.empty() || pattern.find('*') == std::string::npos)
      return chosen.insert(exact.begin(), exact.end());
    const bool of_tags = pattern.starts_with("tag:");
    const std::vector<std::string> pieces = text::split(text::trim(pattern.substr(of_tags ? 4 : 0)), '*');
    const auto is_fit = [&](const std::string& name) { return fits(text::lower(name), pieces); };
    for (const Target& target : fleet.all()) {
      if (of_tags ? std::ranges::any_of(target.tags, is_fit) : is_fit(target.name)) chosen.insert(&target);
    }
  };
  if (word.find('*') == std::string::npos) {
    add(word);
  } else {
    for_each_in_range(word, add).or_throw();
  }
  return chosen;
}

}  // namespace

Selection select_by_patterns(const Fleet& fleet, const std::vector<std::string>& words) {
  std::vector<std::string> plain;
  std::optional<Chosen> matched;
  Chosen left_out;
  std::size_t patterns_left = kMostPatterns;
  for (const std::string& given : words) {
    const std::string word = text::lower(text::trim(given));
    const bool has_sign = word.starts_with('!') || word.starts_with('&');
    if ((!has_sign && word.find('*') == std::string::npos) || fleet.named(word) != nullptr) {
      plain.push_back(given);
      continue;
    }
    const Chosen chosen = matches_of(fleet, word.substr(has_sign ? 1 : 0), patterns_left);
    if (chosen.empty())
      fail(error(ErrorKind::unknown_target, "'{}' matches no target, so nothing was read",
                 text::printable(text::mask_url_secrets(given), 80))
               .advise(Remedy::list_targets, "`rackhands targets` lists them"));
    if (!has_sign && !matched) matched.emplace();
    for (const Target& target : fleet.all()) {
      const bool is_in = chosen.contains(&target);
      if (!has_sign && is_in) matched.value().insert(&target);
      if (has_sign && is_in == word.starts_with('!')) left_out.insert(&target);
    }
  }
  Selection selection = matched && plain.empty() ? Selection() : select(fleet, plain);
  Chosen all = matched.value_or(Chosen());
  all.insert(selection.targets.begin(), selection.targets.end());
  selection.targets.clear();
  std::ranges::set_difference(all, left_out, std::back_inserter(selection.targets));
  if (selection.targets.empty() && selection.misses.empty() && !all.empty())
    fail(error(ErrorKind::unknown_target, "the words with & and ! leave no target")
             .advise("leave one of them out"));
  return selection;
}

}  // namespace rh::targets
