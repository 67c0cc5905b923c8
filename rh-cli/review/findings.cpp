#include "rh-cli/review/findings.hpp"

#include "common/json_output/output.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {

void Findings::add(std::vector<std::string>& list, const std::string& message) {
  if (seen_.insert(message).second) list.push_back(message);
}

void Findings::attempt(const std::function<void()>& check) {
  if (const Status passed = rh::attempt(check); !passed) error(passed.error().message());
}

json::Value Findings::as_json(Mode mode) const {
  return json::printable(json::Object{
      {"ok", errors.empty()}, {"mode", mode}, {"files", files}, {"errors", errors}, {"warnings", warnings}});
}

void Findings::print(const Call& call, Mode mode) const {
  if (call.json()) return print_json(as_json(mode));
  for (const std::string& message : errors) answer(Label::error, message);
  for (const std::string& message : warnings) answer(Label::warn, message);
  answer(errors.empty() ? Label::done : Label::failed,
         fmt::format("{} and {} in {}, by the rules of {} mode", counted(errors.size(), "error"),
                     counted(warnings.size(), "warning"), text::join(files), name_of(mode)));
}

}  // namespace rh::cli
