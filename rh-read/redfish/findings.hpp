// Gathers what a BMC says is wrong, and reports each fault once, by the most specific part that shows it.
#pragma once

#include "rh-read/redfish/fault.hpp"

namespace rh::redfish {

// All that something unread stands for. It is listed under the first.
using HealthParts = std::vector<HealthPart>;

struct Gap {
  HealthParts parts;
  std::string what;
  std::string why;
};

std::string placed(std::string_view name, const Text& place);

// What can explain a roll-up: a part of its own kind, or of these, unless that is within another holder
// that has such a roll-up itself.
struct Scope {
  HealthParts about;
  std::string holder;
};

class Findings {
 public:
  explicit Findings(const ResourceTree& tree) : tree_(tree) {}

  // It is a problem if its health is an alarm, or if a fault names it.
  void part(Piece piece);
  void unread(Gap gap);
  void unread(const HealthParts& kinds, std::string component, const Listing& listing);
  // An entry of a list of present faults. It is listed under `area` unless it names a part.
  void fault(Fault fault, HealthPart area, std::string subject);
  // A roll-up of one kind of part. It is reported when no part in its scope is as bad.
  void summary(HealthPart kind, std::string component, Health health, const std::string& detail = "",
               Scope scope = {});
  // Something odd, such as an empty bay, that counts only as the cause of an alarm which nothing else
  // explains.
  void suspect(const Piece& piece);
  // The roll-up of a chassis or a system. With `of_all`, a part anywhere can explain it.
  void whole(HealthPart kind, std::string component, const Resource& resource, bool of_all);

  [[nodiscard]] bool heard_any_health() const { return heard_; }
  std::vector<readings::Problem> conclude() &&;

 private:
  struct Finding {
    readings::Problem problem;
    readings::Words within;  // the paths of the systems and chassis that hold it
    std::vector<Fault> faults;
    HealthParts about;
    bool of_all = false;
  };
  using Test = std::function<bool(const Finding&)>;

  bool hear(Health health);
  static Finding finding_of(const Piece& piece);
  [[nodiscard]] readings::Words with_containers(readings::Words holders) const;
  [[nodiscard]] bool is_inside(const readings::Words& holders, const Finding& whole) const;
  [[nodiscard]] bool explained(Health health, const Test& counts) const;
  bool blame_part(const Fault& fault, const Finding& whole);
  bool blame_suspects(const readings::Problem& alarm, const Test& counts);
  void look_past_acknowledged(const readings::Problem& alarm, const Test& counts);
  [[nodiscard]] bool is_in_scope(const Finding& finding, const Finding& summary) const;
  bool report_own_conditions(Finding& whole);
  void report_if_unexplained(Finding& whole);

  const ResourceTree& tree_;
  std::vector<Piece> pieces_;
  std::map<std::size_t, std::size_t> finding_of_piece_;      // both by index
  std::map<std::string, std::string> containers_;            // a chassis' path, to that of the one around it
  std::set<std::pair<HealthPart, std::string>> summarised_;  // the holders that have a roll-up of a kind
  std::vector<Finding> found_;
  std::vector<Finding> listed_;
  std::vector<Finding> summaries_;
  std::vector<Finding> suspects_;
  std::vector<Finding> wholes_;
  std::size_t traced_ = 0;
  bool heard_ = false;
};

}  // namespace rh::redfish
