#include <algorithm>

#include "common/targets/targets.hpp"

namespace rh::targets {
namespace {

constexpr std::size_t kMissesWithSuggestions = 20;  // each one compares with every name
constexpr std::size_t kLongestNumber = 9;

// The brackets of an IPv6 address hold colons, so they are no range.
std::size_t find_range(std::string_view pattern) {
  for (std::size_t open = pattern.find('['); open != std::string_view::npos;
       open = pattern.find('[', open + 1)) {
    const std::size_t close = pattern.find_first_not_of("0123456789-, ", open + 1);
    if (close != std::string_view::npos && pattern[close] == ']') return open;
  }
  return std::string_view::npos;
}

std::vector<const Target*> with_tag(const Fleet& fleet, std::string_view tag) {
  std::vector<const Target*> found;
  std::set<std::string> tags;
  for (const Target& target : fleet.all()) {
    if (target.has_tag(tag)) found.push_back(&target);
    tags.insert(target.tags.begin(), target.tags.end());
  }
  if (!found.empty()) return found;
  const std::string hint = text::did_you_mean(tag, {tags.begin(), tags.end()});
  fail(ErrorKind::unknown_target, "no target has the tag '{}'{}", text::printable(tag, 80),
       hint.empty() ? "; `rackhands targets` lists the tags" : hint);
}

Error no_such_target(std::string_view name, const std::string& hint) {
  return error(ErrorKind::unknown_target, "no target is named '{}'{}", text::printable(name, 80),
               hint.empty() ? "; `rackhands targets` lists them" : hint);
}

}  // namespace

Result<std::vector<std::string>> expand_range(std::string_view pattern) {
  const std::size_t open = find_range(pattern);
  if (open == std::string_view::npos) return std::vector{std::string(pattern)};
  const std::size_t close = pattern.find(']', open);
  const auto bad = [&](std::string_view why) {
    return error(ErrorKind::usage, "'{}' {}; write a range as in db-[01-12]", text::printable(pattern, 80),
                 why);
  };
  if (pattern.size() > 4 * kLongestName) return bad("is too long");
  if (find_range(pattern.substr(close)) != std::string_view::npos) return bad("has more than one range");
  std::vector<std::string> names;
  for (const std::string& span : text::split(pattern.substr(open + 1, close - open - 1), ',')) {
    const std::vector<std::string> ends = text::split(text::replace_all(span, " ", ""), '-');
    const auto first = text::parse_integer(ends.front());
    const auto last = text::parse_integer(ends.back());
    if (ends.size() > 2 || ends.back().size() > kLongestNumber || !first || !last || *first > *last) {
      return bad("does not count upwards");
    }
    if (names.size() + static_cast<std::size_t>(*last - *first) >= kMostTargets) {
      return bad(fmt::format("gives over {} names", kMostTargets));
    }
    for (std::int64_t number = *first; number <= *last; ++number) {
      names.push_back(fmt::format("{}{:0{}}{}", pattern.substr(0, open), number, ends.front().size(),
                                  pattern.substr(close + 1)));
    }
  }
  return names;
}

Result<const Target*> Fleet::find(std::string_view name) const {
  const auto found = by_name_.find(text::lower(text::trim(name)));
  if (found != by_name_.end()) return &targets_[found->second];
  std::vector<std::string> names;
  names.reserve(targets_.size());
  for (const Target& target : targets_) names.push_back(target.name);
  return no_such_target(name, text::did_you_mean(name, names));
}

Selection Fleet::select(const std::vector<std::string>& words) const {
  Selection selection;
  std::set<const Target*> chosen;  // addresses in one vector sort in the file's order
  std::size_t expanded = 0;
  const auto choose_name = [&](const std::string& name) {
    if (++expanded > 2 * kMostTargets)
      fail(ErrorKind::limit, "over {} names in one read; use a tag or all", 2 * kMostTargets);
    if (const auto found = by_name_.find(text::lower(name)); found != by_name_.end()) {
      chosen.insert(&targets_[found->second]);
    } else {
      const bool suggest = selection.misses.size() < kMissesWithSuggestions;
      selection.misses.push_back(
          {text::printable(name, kLongestName), suggest ? find(name).error() : no_such_target(name, "")});
    }
  };
  std::set<std::string> seen;
  for (const std::string& given : words.empty() ? std::vector<std::string>{"all"} : words) {
    const std::string word(text::trim(given));
    if (!seen.insert(text::lower(word)).second) continue;
    if (text::iequals(word, "all")) {
      for (const Target& target : targets_) chosen.insert(&target);
    } else if (!text::lower(word).starts_with("tag:")) {
      for (const std::string& name : expand_range(word).value()) choose_name(name);
    } else if (const auto tagged = attempt([&] { return with_tag(*this, text::trim(word.substr(4))); })) {
      chosen.insert(tagged->begin(), tagged->end());
    } else {
      selection.misses.push_back({text::printable(word, kLongestName), tagged.error()});
    }
  }
  selection.targets.assign(chosen.begin(), chosen.end());
  return selection;
}

}  // namespace rh::targets
