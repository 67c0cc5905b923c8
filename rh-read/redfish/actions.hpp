// What an action takes, as its resource or its ActionInfo says, and the parts of `prepare` for each class.
#pragma once

#include "common/calls/prepared.hpp"
#include "common/writes/writes.hpp"
#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

class OfferedAction {
 public:
  // Ends the run until its ActionInfo has come. Fails as `unsupported` when the resource lacks the action.
  OfferedAction(ResourceTree& tree, const Resource& resource, std::string_view name, std::string_view what);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Nothing when the BMC gives no list.
  [[nodiscard]] std::optional<std::vector<std::string>> allowed(std::string_view parameter) const;
  [[nodiscard]] bool takes(std::string_view parameter) const;
  [[nodiscard]] bool needs(std::string_view parameter) const;
  // It is required, or has a list of values and is not called optional. Many BMCs fail without such a one.
  [[nodiscard]] bool wants(std::string_view parameter) const;
  // Fails as `unsupported` when the BMC requires any other parameter.
  void check_needs_only(std::initializer_list<std::string_view> parameters) const;
  // Fails as `unsupported` when the BMC lists its protocols, and the image's is not among them.
  void check_protocol(std::string_view parameter, const std::string& image) const;

 private:
  [[nodiscard]] const Value& described(std::string_view parameter) const;

  const Value& action_;
  std::string what_;
  std::string path_;
  Resource info_;
};

// The best word for the action that the BMC lists; with no list, the standard one.
std::optional<std::string> variant_among(plan::Action action,
                                         const std::optional<std::vector<std::string>>& allowed);
// Fails as `unsupported`, naming the actions of this class that the BMC does offer.
[[noreturn]] void not_offered(plan::Action action, const std::vector<std::string>& allowed);
// The resource, from a request of its own, so that the ETag is its own too.
Resource fetch_to_patch(ResourceTree& tree, const std::string& path, plan::Prepared& prepared);

void prepare_boot(ResourceTree& tree, const Resource& host, const plan::StepRequest& request,
                  plan::Prepared& prepared);
void prepare_media(ResourceTree& tree, const Resource& host, const plan::StepRequest& request,
                   plan::Prepared& prepared);
void prepare_light(ResourceTree& tree, const Resource& host, plan::Action action, plan::Prepared& prepared);
writes::Observation observe_boot(ResourceTree& tree, plan::Action action, const std::string& patched);
writes::Observation observe_media(const Resource& slot);
writes::Observation observe_power(ResourceTree& tree, const Resource& system);
std::optional<Time> last_reset_of(const Resource& resource);

Resource manager_to_reset(ResourceTree& tree);
Resource manager_despite_error(const Resource& manager);
void expect_one_manager(ResourceTree& tree);

}  // namespace rh::redfish
