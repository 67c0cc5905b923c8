#include "rh-read/verdict.hpp"

#include <algorithm>

#include "common/base/crypto.hpp"

namespace rh::reader {
namespace {

using targets::Target;

// Operators keep ids in their files, so what goes into one must not change between releases.
std::string words_of(const readings::Problem& problem) {
  return fmt::format("{}\n{}\n{}\n{}", name_of(problem.part), is_alarm(problem.health),
                     problem.origin.empty() ? problem.component : problem.origin,
                     problem.serial.value_or(""));
}

std::string id_from(const std::string& words, int use) {
  return sha256_hex(fmt::format("{}\n{}", words, use)).substr(0, targets::kProblemIdDigits);
}

void give_ids(std::vector<readings::Problem>& problems) {
  std::map<std::string, int> uses;
  std::set<std::string> taken;
  for (readings::Problem& problem : problems) {
    const std::string words = words_of(problem);
    while (problem.id.empty() || !taken.insert(problem.id).second) problem.id = id_from(words, uses[words]++);
  }
}

const targets::Acknowledgement* acknowledgement_of(const std::string& id, Health health,
                                                   const Target& target) {
  const auto found = std::ranges::find_if(target.acknowledged, [&](const targets::Acknowledgement& one) {
    return one.problem == id && health <= one.health && now() < one.until;
  });
  return found != target.acknowledged.end() ? &*found : nullptr;
}

void apply_ignore(const Target& target, readings::Problem& problem) {
  if (const auto* known = acknowledgement_of(problem.id, problem.health, target)) {
    problem.ignored = true;
    problem.reason = Text(known->reason);
    problem.until = known->until;
    return;
  }
  if (!target.ignore.contains(problem.part)) return;
  std::vector<std::string> counted;
  for (const HealthPart part : problem.also_hides) {
    if (!target.ignore.contains(part)) counted.emplace_back(name_of(part));
  }
  problem.ignored = counted.empty();
  if (!problem.ignored)
    problem.detail += fmt::format("; this also hides {}, which `ignore:` does not name", text::join(counted));
}

}  // namespace

bool is_acknowledged(const readings::Problem& problem, const Target& target) {
  return !target.acknowledged.empty() &&
         acknowledgement_of(id_from(words_of(problem), 0), problem.health, target) != nullptr;
}

void pass_verdict(readings::HealthReport& report, const Target& target) {
  if (report.limited) {
    report.notes.emplace_back(
        "IPMI shows sensors and fault lights only, so a failed drive, card or module can go unseen");
  }
  report.overall = Health::ok;
  give_ids(report.problems);
  for (readings::Problem& problem : report.problems) {
    apply_ignore(target, problem);
    if (!problem.ignored) report.overall = worst(report.overall, problem.health);
  }
  std::ranges::stable_sort(report.problems, std::greater(),
                           [](const readings::Problem& one) { return std::pair(!one.ignored, one.health); });
}

}  // namespace rh::reader
