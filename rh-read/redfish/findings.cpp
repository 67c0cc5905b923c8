#include "rh-read/redfish/findings.hpp"

#include <algorithm>

#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/machine.hpp"
#include "rh-read/verdict.hpp"

namespace rh::redfish {
namespace {

bool is_card(const Piece& piece) {
  return piece.area == HealthPart::pcie || piece.area == HealthPart::network;
}

std::optional<Time> earliest(std::optional<Time> a, std::optional<Time> b) {
  return a && b ? std::min(a, b) : first_of(a, b);
}

// What the faults add to a problem's id, and their start.
void mark(readings::Problem& problem, const std::vector<Fault>& faults) {
  std::set<std::string> keys;
  for (const Fault& fault : faults) {
    keys.insert(fault.key);
    problem.since = earliest(problem.since, fault.since);
  }
  for (const std::string& key : keys) problem.origin += "\n" + key;
}

}  // namespace

std::string placed(std::string_view name, const Text& place) {
  return place ? fmt::format("{} ({})", name, *place) : std::string(name);
}

bool Findings::hear(Health health) {
  heard_ = heard_ || health != Health::unknown;
  return is_alarm(health);
}

Findings::Finding Findings::finding_of(const Piece& piece) {
  const readings::Part& part = piece.part;
  const std::string name =
      is_card(piece) && part.model ? fmt::format("{}, {}", part.name, *part.model) : part.name;
  // Some BMCs number the cards anew at each start, and many give all controllers and volumes one name.
  std::string own = is_card(piece) && part.serial ? "" : part.name;
  if (piece.area == HealthPart::storage && !part.serial && !piece.paths.empty())
    own += "\n" + piece.paths.front();
  Finding finding{
      .problem = {.part = piece.area,
                  .component = placed(name, piece.place),
                  .health = part.health,
                  .detail = piece.detail,
                  .serial = part.serial,
                  .part_number = part.part_number,
                  .location = part.location,
                  .origin = fmt::format("{}\n{}", piece.within.empty() ? "" : piece.within.front(), own)},
      .within = piece.within};
  for (const Value* body : piece.bodies)
    std::ranges::move(conditions_in(*body), std::back_inserter(finding.faults));
  mark(finding.problem, finding.faults);
  return finding;
}

void Findings::part(Piece piece) {
  if (hear(piece.part.health)) {
    finding_of_piece_[pieces_.size()] = found_.size();
    found_.push_back(finding_of(piece));
  }
  pieces_.push_back(std::move(piece));
}

void Findings::unread(Gap gap) {
  found_.push_back({{.part = gap.parts.front(),
                     .component = std::move(gap.what),
                     .health = Health::unknown,
                     .detail = "could not be read: " + gap.why,
                     .also_hides = {gap.parts.begin() + 1, gap.parts.end()}}});
}

void Findings::unread(const HealthParts& kinds, std::string component, const Listing& listing) {
  if (const Text gap = listing.gap()) unread({kinds, std::move(component), *gap});
}

void Findings::fault(Fault fault, HealthPart area, std::string subject) {
  if (!hear(fault.health)) return;
  Finding finding{.problem = {.part = area,
                              .component = std::move(subject),
                              .health = fault.health,
                              .detail = fault.text},
                  .faults = {std::move(fault)}};
  finding.problem.origin = text::join(finding.faults.front().names);
  mark(finding.problem, finding.faults);
  listed_.push_back(std::move(finding));
}

void Findings::summary(HealthPart kind, std::string component, Health health, const std::string& detail,
                       Scope scope) {
  if (!scope.holder.empty()) summarised_.emplace(kind, scope.holder);
  if (!hear(health)) return;
  summaries_.push_back(
      {.problem = {kind, std::move(component), health, detail.empty() ? std::string(kNoCause) : detail},
       .within = {std::move(scope.holder)},
       .about = std::move(scope.about)});
}

void Findings::suspect(const Piece& piece) {
  suspects_.push_back(finding_of(piece));
}

void Findings::whole(HealthPart kind, std::string component, const Resource& resource, bool of_all) {
  containers_.emplace(resource.path, tree_.key(resource["Links"]["ContainedBy"]));
  if (is_absent(*resource) || !hear(health_of(*resource))) return;
  Finding finding{.problem = {.part = kind,
                              .component = std::move(component),
                              .health = health_of(*resource),
                              .detail = cause_in(*resource),
                              .origin = resource.path},
                  .within = {resource.path},
                  .faults = conditions_in(*resource),
                  .of_all = of_all};
  // A board inside the machine can be replaced. The machine's own serial would point at no part.
  if (kind == HealthPart::chassis && (!of_all || is_a_board(resource))) {
    const readings::Part board = piece_from(resource, PartKind::board, kind, "").part;
    finding.problem.serial = board.serial;
    finding.problem.part_number = board.part_number;
    finding.problem.location = board.location;
  }
  wholes_.push_back(std::move(finding));
}

readings::Words Findings::with_containers(readings::Words holders) const {
  constexpr std::size_t kMost = 32;  // chassis may claim to contain each other
  for (std::size_t i = 0; i < holders.size() && holders.size() < kMost; ++i) {
    const auto outer = containers_.find(holders[i]);
    if (outer != containers_.end() && !outer->second.empty()) holders.push_back(outer->second);
  }
  return holders;
}

bool Findings::is_inside(const readings::Words& holders, const Finding& whole) const {
  return whole.of_all || std::ranges::count(with_containers(holders), whole.within.front()) > 0;
}

bool Findings::explained(Health health, const Test& counts) const {
  return std::ranges::any_of(found_,
                             [&](const Finding& one) { return one.problem.health >= health && counts(one); });
}

// False if the fault names no one part.
bool Findings::blame_part(const Fault& fault, const Finding& whole) {
  if (++traced_ > limits::kFaults) return false;
  const std::optional<std::size_t> named =
      piece_named_by(fault, pieces_, [&](const Piece& piece) { return is_inside(piece.within, whole); });
  if (!named) return false;
  if (finding_of_piece_.emplace(*named, found_.size()).second) found_.push_back(finding_of(pieces_[*named]));
  Finding& finding = found_[finding_of_piece_.at(*named)];
  readings::Problem& problem = finding.problem;
  // A part that shows an alarm itself has its id whether or not a list explains it. A further fault is news.
  const bool is_further =
      !finding.faults.empty() &&
      std::ranges::none_of(finding.faults, [&](const Fault& known) { return fault.repeats(known); });
  if (!is_alarm(pieces_[*named].part.health) || is_further) mark(problem, {fault});
  problem.since = earliest(problem.since, fault.since);
  problem.health = is_alarm(problem.health) ? worst(problem.health, fault.health) : fault.health;
  if (problem.detail.empty() || problem.detail == kNoCause) {
    problem.detail = fault.text;
  } else if (!text::icontains(problem.detail, fault.text)) {
    problem.detail += "; " + fault.text;
  }
  finding.faults.push_back(fault);
  finding.within.insert(finding.within.end(), whole.within.begin(), whole.within.end());
  return true;
}

// Those that the BMC itself marks come before those that are merely odd.
bool Findings::blame_suspects(const readings::Problem& alarm, const Test& counts) {
  const bool marked = std::ranges::any_of(
      suspects_, [&](const Finding& one) { return counts(one) && is_alarm(one.problem.health); });
  return std::erase_if(suspects_, [&](Finding one) {
           if (!counts(one) || (marked && !is_alarm(one.problem.health))) return false;
           if (!marked)
             one.problem.detail +=
                 fmt::format("; the likely reason why {} is {}", alarm.component, name_of(alarm.health));
           one.problem.health = alarm.health;
           found_.push_back(std::move(one));
           return true;
         }) > 0;
}

// An acknowledged problem explains an alarm, but must not hide a part that the BMC marks beside it.
void Findings::look_past_acknowledged(const readings::Problem& alarm, const Test& counts) {
  const auto is_open = [&](const Finding& one) {
    return counts(one) && !reader::is_acknowledged(one.problem, tree_.target());
  };
  if (!explained(alarm.health, is_open))
    blame_suspects(alarm, [&](const Finding& one) { return counts(one) && is_alarm(one.problem.health); });
}

bool Findings::is_in_scope(const Finding& finding, const Finding& summary) const {
  const HealthPart kind = summary.problem.part;
  if (finding.problem.part != kind && std::ranges::count(summary.about, finding.problem.part) == 0)
    return false;
  return summary.within.empty() || summary.within.front().empty() || is_inside(finding.within, summary) ||
         std::ranges::none_of(finding.within, [&](const std::string& holder) {
           return summarised_.contains({kind, holder});
         });
}

// BMCs repeat a part's conditions on all that holds it. False if the whole has no others.
bool Findings::report_own_conditions(Finding& whole) {
  const std::size_t repeated = std::erase_if(whole.faults, [&](const Fault& fault) {
    const auto first = std::ranges::find_if(found_, [&](const Finding& one) {
      return (!fault.origin.empty() || is_inside(one.within, whole)) && one.problem.health >= fault.health &&
             std::ranges::any_of(one.faults, [&](const Fault& other) { return fault.repeats(other); });
    });
    if (first == found_.end()) return blame_part(fault, whole);
    first->within.push_back(whole.within.front());
    return true;
  });
  whole.problem.detail = whole.faults.empty() ? std::string(kNoCause) : sentences_of(whole.faults);
  mark(whole.problem, whole.faults);
  if (whole.faults.empty()) return false;
  const auto inside = [&](const Finding& one) { return is_inside(one.within, whole); };
  if (repeated > 0 && explained(whole.problem.health, inside))
    whole.problem.health = std::ranges::max(whole.faults, {}, &Fault::health).health;
  found_.push_back(whole);
  return true;
}

void Findings::report_if_unexplained(Finding& whole) {
  readings::Problem& problem = whole.problem;
  // A part may also show as a chassis.
  const auto inside = [&](const Finding& one) {
    return is_inside(one.within, whole) || (problem.serial && one.problem.serial == problem.serial);
  };
  // An ignored part must not hide an alarm that may have other causes too.
  const auto counted = [&](const Finding& one) {
    return inside(one) && !tree_.target().ignore.contains(one.problem.part);
  };
  if (explained(problem.health, counted)) return look_past_acknowledged(problem, counted);
  if (explained(problem.health, inside)) {
    problem.detail = "the BMC gives no cause outside the ignored parts";
  } else if (blame_suspects(problem, counted)) {
    return;
  }
  found_.push_back(std::move(whole));
}

std::vector<readings::Problem> Findings::conclude() && {
  for (Finding& entry : listed_) {
    const Fault& fault = entry.faults.front();
    if (blame_part(fault, {.of_all = true})) continue;
    // Lost redundancy is the roll-up of a failed supply or fan.
    const bool is_rollup = text::icontains(fault.text, "redundan");
    if (is_rollup) entry.about = {fault.about};
    (is_rollup ? summaries_ : found_).push_back(std::move(entry));
  }
  // Inner ones first, as they may explain the outer; and of the outer, the system speaks for its chassis.
  std::multimap<std::tuple<bool, HealthPart, std::ptrdiff_t>, Finding> wholes;
  for (const Finding& one : wholes_)
    wholes.emplace(std::tuple(one.of_all, one.problem.part, -std::ssize(with_containers(one.within))), one);
  for (auto one = wholes.begin(); one != wholes.end();) {
    const bool reported = !one->second.faults.empty() && report_own_conditions(one->second);
    one = reported ? wholes.erase(one) : std::next(one);
  }
  for (Finding& summary : summaries_) {
    const auto in_scope = [&](const Finding& one) { return is_in_scope(one, summary); };
    if (explained(summary.problem.health, in_scope)) {
      look_past_acknowledged(summary.problem, in_scope);
    } else if (!blame_suspects(summary.problem, in_scope)) {
      found_.push_back(std::move(summary));
    }
  }
  for (auto& [order, whole] : wholes) report_if_unexplained(whole);
  std::vector<readings::Problem> problems;
  problems.reserve(found_.size());
  for (Finding& finding : found_) problems.push_back(std::move(finding.problem));
  return problems;
}

}  // namespace rh::redfish
