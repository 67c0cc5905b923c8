// The forms that a single write can take: its action, whether it is persistent, and its image.
#pragma once

#include "policy/policy.hpp"

namespace rh::cli {

using Forms = std::vector<plan::Operation>;

class FormSamples {
 public:
  // These policies give any image the verdict of one of the samples, or a stricter one.
  explicit FormSamples(std::initializer_list<const policy::Policy*> policies);

  // With each sample image, if it takes an image and has none. Otherwise just itself.
  [[nodiscard]] Forms with_images(const plan::Operation& operation) const;
  [[nodiscard]] Forms of(plan::Action action) const;  // the persistent form too
  [[nodiscard]] Forms all() const;

 private:
  std::set<std::string> images_;
};

std::string source_text(const plan::ImageUrl& source);
// As in a grant: "power", "boot.pxe", "boot.pxe (persistent)". A class stands for all of its actions.
std::vector<std::string> in_short(const Forms& forms);
std::vector<std::string> in_short(const policy::ActionList& list);

}  // namespace rh::cli
