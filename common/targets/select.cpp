#include <algorithm>
#include <functional>

#include "common/targets/targets.hpp"

namespace rh::targets {
namespace {

constexpr std::size_t kMissesWithSuggestions = 20;  // each one compares with every name
constexpr std::size_t kMissesListed = 1000;         // the rest are one more entry, with their count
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

Error no_such_target(std::string_view name) {
  return error(ErrorKind::unknown_target, "no target is named '{}'", text::printable(name, 80))
      .advise(Remedy::list_targets, "`rackhands targets` lists them");
}

// One name at a time, as a few bytes can stand for many megabytes of them.
Status for_each_in_range(std::string_view pattern, const std::function<void(std::string)>& visit) {
  const std::size_t open = find_range(pattern);
  if (open == std::string_view::npos) return visit(std::string(pattern)), kOk;
  const std::size_t close = pattern.find(']', open);
  const auto bad = [&](std::string_view why) {
    return error(ErrorKind::usage, "'{}' {}", text::printable(pattern, 80), why)
        .advise("write a range as in db-[01-12]");
  };
  if (pattern.size() > 4 * kLongestName) return bad("is too long");
  if (find_range(pattern.substr(close)) != std::string_view::npos) return bad("has more than one range");
  std::size_t count = 0;
  for (const std::string& span : text::split(pattern.substr(open + 1, close - open - 1), ',')) {
    const std::vector<std::string> ends = text::split(text::replace_all(span, " ", ""), '-');
    const auto first = text::parse_integer(ends.front());
    const auto last = text::parse_integer(ends.back());
    if (ends.size() > 2 || ends.back().size() > kLongestNumber || !first || !last || *first > *last) {
      return bad("does not count upwards");
    }
    count += static_cast<std::size_t>(*last - *first) + 1;
    if (count > kMostTargets) return bad(fmt::format("gives over {} names", kMostTargets));
    for (std::int64_t number = *first; number <= *last; ++number) {
      visit(fmt::format("{}{:0{}}{}", pattern.substr(0, open), number, ends.front().size(),
                        pattern.substr(close + 1)));
    }
  }
  return kOk;
}

}  // namespace

Result<std::vector<std::string>> expand_range(std::string_view pattern) {
  std::vector<std::string> names;
  const Status expanded =
      for_each_in_range(pattern, [&](std::string name) { names.push_back(std::move(name)); });
  if (!expanded) return expanded.error();
  return names;
}

Error Fleet::no_such_tag(const std::string& tag, bool suggest) const {
  std::vector<std::string> tags;
  for (auto one = by_tag_.begin(); suggest && one != by_tag_.end(); ++one) tags.push_back(one->first);
  return error(ErrorKind::unknown_target, "no target has the tag '{}'", text::printable(tag, 80))
      .advise(Remedy::list_targets, "`rackhands targets` lists the tags")
      .suggest(tag, tags);
}

Result<const Target*> Fleet::find(std::string_view name) const {
  const auto found = by_name_.find(text::lower(text::trim(name)));
  if (found != by_name_.end()) return &targets_[found->second];
  std::vector<std::string> names;
  names.reserve(targets_.size());
  for (const Target& target : targets_) names.push_back(target.name);
  return no_such_target(name).suggest(name, names);
}

Selection Fleet::select(const std::vector<std::string>& words) const {
  Selection selection;
  std::set<const Target*> chosen;  // addresses in one vector sort in the file's order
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
    if (const auto found = by_name_.find(text::lower(name)); found != by_name_.end()) {
      chosen.insert(&targets_[found->second]);
    } else {
      miss(name, [&](bool suggest) { return suggest ? find(name).error() : no_such_target(name); });
    }
  };
  const auto choose_tag = [&](const std::string& word, const std::string& tag) {
    const auto found = by_tag_.find(text::lower(tag));
    if (found == by_tag_.end()) return miss(word, [&](bool suggest) { return no_such_tag(tag, suggest); });
    for (const std::size_t index : found->second) chosen.insert(&targets_[index]);
  };
  std::set<std::string> seen;
  for (const std::string& given : words.empty() ? std::vector<std::string>{"all"} : words) {
    const std::string word(text::trim(given));
    if (!seen.insert(text::lower(word)).second) continue;
    if (text::iequals(word, "all")) {
      for (const Target& target : targets_) chosen.insert(&target);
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

}  // namespace rh::targets
