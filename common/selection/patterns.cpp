#include <algorithm>

#include "common/selection/selection.hpp"

namespace rh::targets {
namespace {

constexpr std::size_t kMostScans = 256;  // of the whole fleet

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
  return pieces.size() == 1 ? name.empty() : name.ends_with(pieces.back());
}

// The targets of words in lower case and with no sign, within the limits of one read.
class Matcher {
 public:
  explicit Matcher(const Fleet& fleet) : fleet_(fleet) {}

  Chosen match(const std::string& word) {
    if (word.starts_with("tag:")) {
      const std::string tag(text::trim(word.substr(4)));
      Chosen exact = those([&](const Target& one) { return one.has_tag(tag); });
      if (!exact.empty()) return exact;
      const auto is_fit = [pieces = text::split(tag, '*')](const std::string& one) {
        return fits(one, pieces);
      };
      return those([&](const Target& one) { return std::ranges::any_of(one.tags, is_fit); });
    }
    Chosen chosen;
    for_each_in_range(word == "all" ? "*" : word, [&](const std::string& name) {
      add_named(name, chosen);
    }).or_throw();
    return chosen;
  }

  Chosen those(const std::function<bool(const Target&)>& is_wanted) {
    if (++scans_ > kMostScans)
      fail(error(ErrorKind::limit, "too many patterns in one read").advise("use a tag"));
    Chosen chosen;
    for (const Target& target : fleet_.all()) {
      if (is_wanted(target)) chosen.insert(chosen.end(), &target);
    }
    return chosen;
  }

 private:
  void add_named(const std::string& name, Chosen& chosen) {
    if (++names_ > 2 * kMostTargets)
      fail(error(ErrorKind::limit, "too many names in one read").advise("use a tag"));
    if (const Target* target = fleet_.named(name)) chosen.insert(target);
    if (name.find('*') == std::string::npos) return;
    const std::vector<std::string> pieces = text::split(name, '*');
    chosen.merge(those([&](const Target& one) { return fits(text::lower(one.name), pieces); }));
  }

  const Fleet& fleet_;
  std::size_t scans_ = 0;
  std::size_t names_ = 0;
};

}  // namespace

Selection select_by_patterns(const Fleet& fleet, const std::vector<std::string>& words) {
  Matcher matcher(fleet);
  std::vector<std::string> plain;
  Chosen wanted;
  Chosen left_out;
  for (const std::string& given : words) {
    const std::string word = text::lower(text::trim(given));
    const bool has_sign = word.starts_with('!') || word.starts_with('&');
    if ((!has_sign && word.find('*') == std::string::npos) || fleet.named(word) != nullptr) {
      plain.push_back(given);
      continue;
    }
    Chosen chosen = matcher.match(word.substr(has_sign ? 1 : 0));
    if (chosen.empty()) {
      fail(error(ErrorKind::unknown_target, "'{}' matches no target, so nothing was read",
                 text::printable(text::mask_url_secrets(given), 80))
               .advise(Remedy::list_targets, "`rackhands targets` lists them"));
    }
    if (word.starts_with('&'))
      chosen = matcher.those([&](const Target& one) { return !chosen.contains(&one); });
    (has_sign ? left_out : wanted).merge(chosen);
  }
  Selection selection = plain.empty() && !wanted.empty() ? Selection() : select(fleet, plain);
  wanted.insert(selection.targets.begin(), selection.targets.end());
  selection.targets.clear();
  std::ranges::set_difference(wanted, left_out, std::back_inserter(selection.targets));
  if (selection.targets.empty() && selection.misses.empty() && !wanted.empty())
    fail(error(ErrorKind::unknown_target, "the words with & and ! leave no target")
             .advise("leave one of them out"));
  return selection;
}

}  // namespace rh::targets
