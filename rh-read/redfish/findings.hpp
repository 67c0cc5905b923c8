// Gathers what a BMC says is wrong, and reports each fault once, by the most specific part that shows it.
#pragma once

#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

// All that something unread stands for. It is listed under the first.
using HealthParts = std::vector<HealthPart>;

class Findings {
 public:
  struct Finding {
    readings::Problem problem;
    std::string within;  // the path of its chassis or system, where known
  };

  explicit Findings(const targets::Target& target) : ignore_(target.ignore) {}

  // A part. Nothing is kept unless its health is an alarm.
  void part(Finding finding);
  void part(HealthPart kind, std::string component, const Resource& resource, const std::string& within = "");
  void unread(const HealthParts& kinds, std::string component, const std::string& why);
  void unread(const HealthParts& kinds, std::string component, const Listing& listing);
  // A roll-up of one kind of part. It is reported when no part of that kind is as bad.
  void summary(HealthPart kind, std::string component, Health health, const std::string& detail = "");
  // Something odd, such as an empty bay, that counts only as the cause of an alarm which nothing else
  // explains.
  void suspect(Finding finding);
  // The roll-up of a chassis or a system. With `of_all`, a part anywhere can explain it.
  void whole(HealthPart kind, std::string component, const Resource& resource, bool of_all);

  [[nodiscard]] bool heard_any_health() const { return heard_; }
  std::vector<readings::Problem> conclude() &&;

 private:
  struct Whole {
    Finding finding;
    bool of_all;
  };
  bool hear(Health health);
  bool explained(Health health, const std::function<bool(const Finding&)>& counts) const;
  bool blame_suspects(const readings::Problem& alarm, const std::function<bool(const Finding&)>& counts);

  const std::set<HealthPart>& ignore_;
  std::vector<Finding> found_;
  std::vector<Finding> summaries_;
  std::vector<Finding> suspects_;
  std::vector<Whole> wholes_;
  bool heard_ = false;
};

// Why a part is not OK, as far as its Status says.
std::string cause_in(const Value& resource);

}  // namespace rh::redfish
