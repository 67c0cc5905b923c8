#include "rh-read/redfish/actions.hpp"

#include <algorithm>

#include "common/plan/image_url.hpp"
#include "rh-read/redfish/machine.hpp"

namespace rh::redfish {

OfferedAction::OfferedAction(ResourceTree& tree, const Resource& resource, std::string_view name,
                             std::string_view what)
    : action_(action_of(resource, name)), what_(what), info_(tree.get(action_["@Redfish.ActionInfo"])) {
  const Text target = text_of(action_["target"]);
  if (!target) fail(ErrorKind::unsupported, "this BMC offers no {} over Redfish", what);
  path_ = path_for(*target, tree.client().origin()).or_throw();
  if (info_.pending) not_yet();
  // A link that leads nowhere says nothing. Any other failure may hide a list of values, or a required
  // parameter.
  const bool has_own_list = !action_["ResetType@Redfish.AllowableValues"].items().empty();
  if (info_.error && info_.error->kind != ErrorKind::not_found && !has_own_list) fail(*info_.error);
}

const Value& OfferedAction::described(std::string_view parameter) const {
  static const Value nothing;
  for (const Value& one : info_["Parameters"].items()) {
    if (is_word(one["Name"], parameter)) return one;
  }
  return nothing;
}

std::optional<std::vector<std::string>> OfferedAction::allowed(std::string_view parameter) const {
  const Value& own = action_[fmt::format("{}@Redfish.AllowableValues", parameter)];
  const Value& list = own.items().empty() ? described(parameter)["AllowableValues"] : own;
  return list.is_array() || own.is_array() ? std::optional(list.texts()) : std::nullopt;
}

bool OfferedAction::takes(std::string_view parameter) const {
  return described(parameter).is_object() || allowed(parameter);
}

bool OfferedAction::needs(std::string_view parameter) const {
  return flag_of(described(parameter)["Required"]) == true;
}

bool OfferedAction::wants(std::string_view parameter) const {
  const auto values = allowed(parameter);
  return flag_of(described(parameter)["Required"]).value_or(values && !values->empty());
}

void OfferedAction::check_needs_only(std::initializer_list<std::string_view> parameters) const {
  for (const Value& one : info_["Parameters"].items()) {
    const std::string name = one["Name"].text_or();
    if (needs(name) && !is_any_of(name, parameters))
      fail(ErrorKind::unsupported, "this BMC's {} requires {}, which rackhands does not send", what_, name);
  }
}

void OfferedAction::check_protocol(std::string_view parameter, const std::string& image) const {
  const std::vector<std::string> offered = allowed(parameter).value_or(std::vector<std::string>{});
  const std::string wanted = plan::ImageUrl::parse(image).or_throw().transfer_protocol();
  if (!offered.empty() &&
      std::ranges::none_of(offered, [&](const std::string& one) { return text::iequals(one, wanted); }))
    fail(error(ErrorKind::unsupported, "this BMC cannot fetch an image by {}", wanted)
             .advise("it offers: {}", text::join(offered)));
}

std::optional<std::string> variant_among(plan::Action action,
                                         const std::optional<std::vector<std::string>>& allowed) {
  for (const std::string& variant : plan::variants_of(action)) {
    if (!allowed || std::ranges::count(*allowed, variant) > 0) return variant;
  }
  return std::nullopt;
}

void not_offered(plan::Action action, const std::vector<std::string>& allowed) {
  std::vector<std::string> choices;
  for (const plan::Action other : plan::actions_of(plan::class_of(action).value())) {
    if (other == plan::Action::none || variant_among(other, allowed)) choices.emplace_back(word_of(other));
  }
  if (choices.empty()) {
    fail(ErrorKind::unsupported, "this BMC does not offer {} over Redfish, only: {}", word_of(action),
         allowed.empty() ? "nothing" : text::join(allowed));
  }
  fail(error(ErrorKind::unsupported, "this BMC does not offer {} over Redfish", word_of(action))
           .advise("it offers: {}", text::join(choices)));
}

Resource fetch_to_patch(ResourceTree& tree, const std::string& path, plan::Prepared& prepared) {
  Resource resource = tree.get(path).need(path);
  prepared.choices.path = resource.path;
  prepared.etag = resource.reply->etag.empty() ? resource["@odata.etag"].text_or() : resource.reply->etag;
  if (prepared.etag.find_first_not_of("W/\" ") == std::string::npos) prepared.etag.clear();
  return resource;
}

}  // namespace rh::redfish
