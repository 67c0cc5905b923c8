#include "common/base/terms.hpp"

#include "common/base/result.hpp"

namespace rh {

ClassSet parse_classes(const std::vector<std::string>& words) {
  constexpr auto kAll = values_of<WriteClass>();
  ClassSet classes;
  for (const std::string& word : text::split(text::join(words, ","), ',')) {
    if (const auto one = parse_enum<WriteClass>(word)) {
      classes.insert(*one);
    } else if (text::iequals(text::trim(word), "all")) {
      classes.insert(kAll.begin(), kAll.end());
    } else if (!text::trim(word).empty()) {
      fail(error(ErrorKind::usage, "'{}' is not a write class ({} or all)", text::printable(word, 40),
                 text::join(choices_of<WriteClass>()))
               .suggest(word, choices_of<WriteClass>()));
    }
  }
  return classes;
}

std::vector<std::string> class_names(const ClassSet& classes) {
  std::vector<std::string> names;
  for (const WriteClass one : classes) names.emplace_back(name_of(one));
  return names;
}

}  // namespace rh
