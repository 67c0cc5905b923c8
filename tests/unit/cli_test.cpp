// `policy diff`, against asking the gate's decision function about every caller, write and target.
#include <gtest/gtest.h>

#include <random>

#include "policy/budgets.hpp"
#include "rh-cli/review/diff.hpp"
#include "rh-cli/review/rule_text.hpp"

namespace rh::cli {
namespace {

using Strings = std::vector<std::string>;
using Entry = std::map<std::string, std::string>;  // of a list in a YAML file
using Draft = std::map<std::string, std::vector<Entry>>;

const Strings kNames{"user:1", "user:2", "group:1", "group:2", "group:3"};
const Strings kWrites{"power", "power.on", "power.off", "boot.pxe", "boot.persistent", "firmware"};
const Strings kSources{"https://h/", "https://h/a/", "https://h/A/", "https://h/a/b/", "https://h/IMAGE/"};
const Strings kAsked{"https://h/x",     "https://h/a/x",   "https://h/A/x",     "https://h/a/b/x",
                     "https://h/A/b/x", "https://h/a/B/x", "https://h/IMAGE/x", "https://h/image/x"};
const Time kToday = parse_time("2030-01-01T00:00:00Z")->time;
const std::array kTimes{kToday, kToday + std::chrono::days(45), kToday + std::chrono::days(400)};

class Author {
 public:
  Draft draft() {
    Draft made;
    for (const auto& [list, count] : std::map<std::string, unsigned>{
             {"targets", 3}, {"grants", 2 + below(3)}, {"deny", below(2)}, {"budgets", below(3)}}) {
      for (made[list]; made[list].size() < count;) made[list].push_back(entry(list));
    }
    return made;
  }

  // Mostly one key of one entry, as in a pull request.
  void edit(Draft& draft) {
    const std::string list = pick({"targets", "grants", "grants", "deny", "budgets"});
    std::vector<Entry>& entries = draft[list];
    const Entry fresh = entry(list);
    if (entries.empty() || below(8) == 0) return entries.push_back(fresh);
    const auto chosen = entries.begin() + below(entries.size());
    if (below(8) == 0 && entries.size() > 1) return void(entries.erase(chosen));
    const auto& [key, value] = *std::next(fresh.begin(), below(fresh.size()));
    (*chosen)[key] = value;
  }

  void shuffle(Draft& draft) {
    for (auto& [list, entries] : draft) std::ranges::shuffle(entries, random_);
  }

 private:
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }
  std::string pick(const Strings& words) { return words[below(words.size())]; }
  std::string list_of(const Strings& words) { return fmt::format("[{}, {}]", pick(words), pick(words)); }
  std::string maybe(const std::string& value) { return below(3) == 0 ? value : ""; }

  Entry entry(const std::string& list) {
    const std::string name = fmt::format("n{}", ++names_);
    if (list == "targets") {
      return {{"name", name},
              {"redfish", pick({"one", "two", "three"})},
              {"system", maybe(pick({"s", "t"}))},
              {"tags", list_of({"x", "y", "z"})},
              {"allow", pick({"all", "all", "all", "power"})}};
    }
    Entry rule{
        {"name", name}, {"targets", list_of({"all", "tag:x", "tag:y", "tag:z"})}, {"who", list_of(kNames)}};
    if (list != "grants" && below(3) == 0) rule["who"] = "";
    if (list == "deny") rule["actions"] = list_of(kWrites);
    if (list == "budgets")
      rule.merge(Entry{{"max_down", pick({"1", "2", "70%"})},
                       {"settle", pick({"1m", "5m"})},
                       {"override", maybe(list_of(kNames))}});
    if (list != "grants") return rule;
    rule.merge(Entry{
        {"may", list_of(kWrites)},
        {"images", below(4) == 0 ? "" : list_of(kSources)},
        {"approvers", maybe(list_of(kNames) + maybe(", approval_lasts: 9m") + maybe(", approval_wait: 1h"))},
        {"limit", maybe(fmt::format("{{count: {}, per: {}}}", pick({"2", "3"}), pick({"1h", "2h"})))},
        {"require_reason", maybe("true")},
        {"until", maybe(pick({"2029-01-01T00:00:00Z", "2030-02-01T00:00:00Z", "2030-06-01T00:00:00Z"}))}});
    return rule;
  }

  std::mt19937 random_{16};
  int names_ = 0;
};

std::string yaml_of(const Draft& draft, const Strings& lists) {
  std::string file;
  for (const std::string& list : lists) {
    file += list + ":\n";
    for (const Entry& entry : draft.at(list)) {
      Strings pairs;
      for (const auto& [key, value] : entry) {
        if (!value.empty()) pairs.push_back(fmt::format("{}: {}", key, value));
      }
      file += "  - {" + text::join(pairs) + "}\n";
    }
  }
  return file;
}

Configuration load(const Draft& draft) {
  return {targets::Fleet::parse(yaml_of(draft, {"targets"}), "t", Mode::local),
          policy::Policy::parse("version: 1\n" + yaml_of(draft, {"grants", "deny", "budgets"}), "p")};
}

struct Someone {
  policy::Caller caller;
  Strings names;

  [[nodiscard]] bool is_one_of(const Strings& others) const {
    return std::ranges::find_first_of(names, others) != names.end();
  }
};

Someone someone(const Strings& names) {
  Someone made{{9, {}}, names};
  for (const std::string& name : names) {
    const auto id = static_cast<id_t>(name.back() - '0');
    name.starts_with("user") ? void(made.caller.uid = id) : made.caller.groups.push_back(id);
  }
  return made;
}

std::vector<Someone> everyone() {
  std::vector<Someone> all;
  for (unsigned mask = 0; mask < 1U << kNames.size(); ++mask) {
    Strings names;
    for (std::size_t i = 0; i < kNames.size(); ++i) {
      if ((mask >> i & 1U) != 0) names.push_back(kNames[i]);
    }
    if ((mask & 3U) != 3U) all.push_back(someone(names));  // nobody is two users
  }
  return all;
}

Forms every_write() {
  using plan::Action;
  Forms forms{{.action = Action::on},
              {.action = Action::off},
              {.action = Action::nmi},
              {.action = Action::pxe},
              {.action = Action::pxe, .persistent = true}};
  for (const std::string& image : kAsked) forms.push_back({.action = Action::update, .image = image});
  return forms;
}

bool is_subset(const Strings& some, const Strings& all) {
  return std::ranges::all_of(some, [&](const std::string& one) { return std::ranges::count(all, one) > 0; });
}

std::string address_of(const targets::Target& target) {
  return target.redfish.value().url() + target.system.value_or("");
}

// Whether one write by one caller is freer under `to` than under `from`.
class Oracle {
 public:
  Oracle(const Configuration& from, const Configuration& to, bool names_count)
      : from_(from), to_(to), names_count_(names_count) {}

  [[nodiscard]] bool is_freer(const Someone& who, const targets::Target& target,
                              const plan::Operation& write) const {
    const targets::Target* earlier = nullptr;
    const auto likeness = [&](const targets::Target& other) {
      return std::pair(other.name == target.name, to_.fleet.named(other.name) == nullptr);
    };
    for (const targets::Target& other : from_.fleet.all()) {
      if (address_of(other) == address_of(target) &&
          (earlier == nullptr || likeness(other) > likeness(*earlier)))
        earlier = &other;
    }
    for (const Time time : kTimes) {
      const policy::Verdict after = ask(to_, who, target, write, time);
      if (!after.allowed()) return false;
      if (earlier == nullptr || !keeps_all(ask(from_, who, *earlier, write, time), after)) return true;
    }
    return false;
  }

 private:
  static policy::Verdict ask(const Configuration& files, const Someone& who, const targets::Target& target,
                             const plan::Operation& write, Time time) {
    static const ClassSet all = parse_classes({"all"});
    return decide(files.policy, {who.caller, target, write, all, Mode::local, time, true,
                                 policy::affected_by(write.action, target, files.fleet)});
  }

  [[nodiscard]] bool keeps_all(const policy::Verdict& before, const policy::Verdict& after) const {
    const auto each_kept = [](const auto& earlier, const auto& later, const auto& is_as_strict) {
      return std::ranges::all_of(earlier, [&](const auto* old) {
        return std::ranges::any_of(later, [&](const auto* fresh) { return is_as_strict(*old, *fresh); });
      });
    };
    const auto needs_reason = [](const policy::Verdict& verdict) {
      return std::ranges::any_of(verdict.grants, &policy::Grant::require_reason);
    };
    const auto approval = [](const policy::Grant& old, const policy::Grant& fresh) {
      return is_subset(texts_of(fresh.approvers), texts_of(old.approvers)) &&
             fresh.approval_wait <= old.approval_wait && fresh.approval_lasts <= old.approval_lasts;
    };
    const auto limit = [&](const policy::Grant& old, const policy::Grant& fresh) {
      return (!names_count_ || old.name == fresh.name) && fresh.limit->count <= old.limit->count &&
             fresh.limit->per >= old.limit->per;
    };
    const auto budget = [&](const policy::Budget& old, const policy::Budget& fresh) {
      const policy::Targets was = members_of(old, from_.fleet), is = members_of(fresh, to_.fleet);
      const auto addresses = [](const policy::Targets& members) {
        Strings all;
        for (const targets::Target* member : members) all.push_back(address_of(*member));
        return all;
      };
      return most_down(fresh, is) <= most_down(old, was) && fresh.settle >= old.settle &&
             is_subset(addresses(was), addresses(is)) &&
             is_subset(texts_of(fresh.overriders), texts_of(old.overriders));
    };
    return before.allowed() && (needs_reason(after) || !needs_reason(before)) &&
           each_kept(before.approvals, after.approvals, approval) &&
           each_kept(before.limits, after.limits, limit) && each_kept(before.budgets, after.budgets, budget);
  }

  const Configuration& from_;
  const Configuration& to_;
  bool names_count_;
};

bool is_reported(const std::vector<Change>& changes, const Someone& who, const targets::Target& target,
                 const plan::Operation& write) {
  const auto is_the_write = [&](const plan::Operation& form) {
    return form.action == write.action && form.persistent == write.persistent;
  };
  return std::ranges::any_of(changes, [&](const Change& change) {
    return who.is_one_of(change.who) && (change.also.empty() || who.is_one_of(change.also)) &&
           std::ranges::count(change.targets, &target) > 0 && std::ranges::any_of(change.forms, is_the_write);
  });
}

void expect_none_missed(const std::vector<Change>& changes, const Oracle& oracle,
                        const targets::Fleet& fleet) {
  static const std::vector<Someone> callers = everyone();
  static const Forms writes = every_write();
  for (const targets::Target& target : fleet.all()) {
    for (const Someone& who : callers) {
      for (const plan::Operation& write : writes) {
        ASSERT_TRUE(is_reported(changes, who, target, write) || !oracle.is_freer(who, target, write))
            << text::join(who.names) << ": " << write.text() << " on " << target.name;
      }
    }
  }
}

void expect_true(const Change& change, const Oracle& oracle) {
  for (const Someone& who : everyone()) {
    const std::size_t names = change.also.empty() ? 1 : 2;
    if (who.names.size() != names || !who.is_one_of(change.who) ||
        (names == 2 && !who.is_one_of(change.also)))
      continue;
    for (const targets::Target* target : change.targets) {
      for (const plan::Operation& form : change.forms)
        ASSERT_TRUE(oracle.is_freer(who, *target, form)) << text::join(who.names) << ": " << change.text;
    }
  }
}

TEST(Diff, SaysAllThatBruteForceFindsAndNoMore) {
  Author author;
  std::map<std::string, int> seen;
  for (int round = 0; round < 250 && !HasFailure(); ++round) {
    const Draft first = author.draft();
    Draft second = first;
    for (int edits = 0; edits <= round % 3; ++edits) author.edit(second);
    const Strings lists{"targets", "grants", "deny", "budgets"};
    SCOPED_TRACE(yaml_of(first, lists) + "---\n" + yaml_of(second, lists));
    const Configuration before = load(first), after = load(second);
    const Diff found = diff(before, after, std::nullopt, kToday);
    const Oracle forth(before, after, true), back(after, before, false);
    expect_none_missed(found.wider, forth, after.fleet);
    expect_none_missed(found.narrower, back, before.fleet);
    for (const Change& change : found.wider) expect_true(change, forth);
    for (const Change& change : found.narrower) expect_true(change, back);
    ++seen[found.wider.empty() ? "not wider" : "wider"];
    for (const Change& change : found.wider) seen["through two names"] += change.also.empty() ? 0 : 1;
  }
  EXPECT_GT(std::min({seen["wider"], seen["not wider"], seen["through two names"]}), 30);
}

TEST(Diff, AnotherOrderIsNoChange) {
  Author author;
  for (int round = 0; round < 100; ++round) {
    const Draft first = author.draft();
    Draft second = first;
    author.shuffle(second);
    const Configuration before = load(first), after = load(second);
    const Diff found = diff(before, after, std::nullopt, kToday);
    ASSERT_EQ(found.wider.size() + found.narrower.size(), 0);
  }
}

}  // namespace
}  // namespace rh::cli
