#include "rh-cli/review/forms.hpp"

#include <algorithm>
#include <map>

#include "policy/decide.hpp"

namespace rh::cli {

// A source permits by its exact spelling, and binds by any. So where one lies in another only by a different
// spelling, an image can be permitted by the outer and bound by the inner, and needs a sample of its own.
FormSamples::FormSamples(std::initializer_list<const policy::Policy*> policies) {
  std::map<std::string, plan::ImageUrl> sources;
  std::set<std::string> folders;
  for (const policy::Policy* policy : policies) {
    for (const policy::Grant& grant : policy->grants) {
      for (const plan::ImageUrl& source : grant.images) sources.emplace(source_text(source), source);
    }
  }
  for (const auto& [url, source] : sources) {
    for (const std::string& segment : source.segments) folders.insert(text::lower(plan::unescaped(segment)));
  }
  std::string file = "IMAGE";
  while (folders.contains(text::lower(file))) file += '_';

  for (const auto& [url, inner] : sources) {
    images_.insert(url + file);
    for (const auto& [outer_url, outer] : sources) {
      if (outer.server != inner.server || inner.is_under(outer) || !inner.may_be_under(outer)) continue;
      plan::ImageUrl respelt = inner;
      std::ranges::copy(outer.segments, respelt.segments.begin());
      images_.insert(source_text(respelt) + file);
    }
  }
  if (images_.empty()) images_.insert("https://anywhere.invalid/IMAGE");
}

Forms FormSamples::with_images(const plan::Operation& operation) const {
  if (!plan::takes_image(operation.action) || !operation.image.empty()) return {operation};
  Forms forms;
  for (const std::string& image : images_) forms.emplace_back(operation).image = image;
  return forms;
}

Forms FormSamples::of(plan::Action action) const {
  Forms forms = with_images({.action = action});
  if (plan::sets_boot_device(action)) forms.push_back({.action = action, .persistent = true});
  return forms;
}

Forms FormSamples::all() const {
  Forms forms;
  for (const WriteClass write_class : values_of<WriteClass>()) {
    for (const plan::Action action : plan::actions_of(write_class))
      std::ranges::move(of(action), std::back_inserter(forms));
  }
  return forms;
}

std::string source_text(const plan::ImageUrl& source) {
  const std::uint16_t usual_port = plan::ImageUrl::parse(source.scheme + "://host/").or_throw().server.port;
  std::string url = fmt::format("{}://{}/", source.scheme, source.server.text(usual_port));
  for (const std::string& segment : source.segments) url += segment + "/";
  return url;
}

std::vector<std::string> in_short(const Forms& forms) {
  std::map<WriteClass, std::size_t> plain_forms;
  for (const plan::Operation& form : forms)
    plain_forms[class_of(form.action).value()] += !form.persistent && form.image.empty() ? 1 : 0;
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const plan::Operation& form : forms) {
    const WriteClass write_class = class_of(form.action).value();
    const auto is_persistent = [](const plan::Operation& one) { return one.persistent; };
    const bool whole =
        plain_forms[write_class] == plan::actions_of(write_class).size() &&
        (!form.persistent || std::ranges::count_if(forms, is_persistent) ==
                                 std::ranges::count_if(values_of<plan::Action>(), plan::sets_boot_device));
    std::string name = whole ? std::string(name_of(write_class)) : policy::permission_name(form.action);
    if (form.persistent) name += " (persistent)";
    if (!form.image.empty()) name += " from " + form.image;
    if (seen.insert(name).second) names.push_back(std::move(name));
  }
  return names;
}

std::vector<std::string> in_short(const policy::ActionList& list) {
  Forms forms;
  for (const plan::Action action : list.actions) forms.push_back({.action = action});
  std::vector<std::string> names = in_short(forms);
  if (list.persistent_boot) names.emplace_back("boot.persistent");
  return names;
}

}  // namespace rh::cli
