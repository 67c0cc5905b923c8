#include <functional>

#include "common/targets/targets.hpp"

namespace rh::targets {
namespace {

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

}  // namespace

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

Error no_such_target(std::string_view name) {
  return error(ErrorKind::unknown_target, "no target is named '{}'", text::printable(name, 80))
      .advise(Remedy::list_targets, "`rackhands targets` lists them");
}

Result<std::vector<std::string>> expand_range(std::string_view pattern) {
  std::vector<std::string> names;
  const Status expanded =
      for_each_in_range(pattern, [&](std::string name) { names.push_back(std::move(name)); });
  if (!expanded) return expanded.error();
  return names;
}

const Target* Fleet::named(const std::string& name) const {
  const auto found = by_name_.find(text::lower(name));
  return found != by_name_.end() ? &targets_[found->second] : nullptr;
}

Result<const Target*> Fleet::find(std::string_view name) const {
  if (const Target* target = named(std::string(text::trim(name)))) return target;
  std::vector<std::string> names;
  names.reserve(targets_.size());
  for (const Target& target : targets_) names.push_back(target.name);
  return no_such_target(name).suggest(name, names);
}

}  // namespace rh::targets
