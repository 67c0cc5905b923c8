// The real parser and decision, against a naive model that works on the words of the file.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "policy/decide.hpp"

namespace rh::policy {
namespace {

using Words = std::vector<std::string>;

bool has(const Words& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

struct ModelGrant {
  std::string name;
  Words who, may, targets, approvers, images;
  bool limited;
};

struct ModelQuestion {
  std::string user;
  Words groups, tags, target_allows, enabled;
  std::string target, write_class, action, image;
  bool persistent;
};

bool model_matches(const ModelGrant& grant, const ModelQuestion& q) {
  bool who = has(grant.who, "user:" + q.user);
  for (const std::string& group : q.groups) who = who || has(grant.who, "group:" + group);
  bool where = has(grant.targets, "all") || has(grant.targets, q.target);
  for (const std::string& tag : q.tags) where = where || has(grant.targets, "tag:" + tag);
  bool from = q.image.empty();
  for (const std::string& source : grant.images) from = from || q.image.starts_with(source);
  const bool what = has(grant.may, q.write_class) || has(grant.may, q.write_class + "." + q.action);
  return who && where && from && what && (!q.persistent || has(grant.may, "boot.persistent"));
}

Policy parse(const std::vector<ModelGrant>& grants) {
  std::string file = "version: 1\ngrants:\n";
  for (const ModelGrant& grant : grants) {
    file += fmt::format("  - name: {}\n    who: [{}]\n    may: [{}]\n    targets: [{}]\n    images: [{}]\n",
                        grant.name, text::join(grant.who), text::join(grant.may), text::join(grant.targets),
                        text::join(grant.images));
    if (!grant.approvers.empty()) file += fmt::format("    approvers: [{}]\n", text::join(grant.approvers));
    if (grant.limited) file += "    limit: {count: 3, per: 1h}\n";
  }
  return Policy::parse(file, "policy.yaml",
                       [](Principal::Kind, const std::string& name) { return std::stoul(name); });
}

// The matching grants' names, each with what it demands.
Words real_answer(const Policy& policy, const ModelQuestion& q) {
  const targets::Target target{.name = q.target, .tags = q.tags, .allow = parse_classes(q.target_allows)};
  Caller caller{static_cast<uid_t>(std::stoul(q.user)), {}};
  for (const std::string& group : q.groups) caller.groups.push_back(static_cast<gid_t>(std::stoul(group)));
  const plan::Operation operation{q.target, parse_enum<plan::Action>(q.action).value(), q.persistent,
                                  std::nullopt, q.image};
  const Verdict verdict = decide(policy, {caller, target, operation, parse_classes(q.enabled), Mode::local});
  EXPECT_EQ(verdict.allowed, !verdict.grants.empty());
  EXPECT_FALSE(verdict.reason.empty());
  const ClassSet usable = usable_classes(policy, caller, target, parse_classes(q.enabled), Mode::local);
  EXPECT_TRUE(!verdict.allowed || usable.contains(plan::class_of(operation.action).value()));
  Words demands;
  for (const Grant* grant : verdict.grants)
    demands.push_back(
        fmt::format("{} {} {}", grant->name, grant->approvers.size(), grant->limit.has_value()));
  return demands;
}

Words model_answer(const std::vector<ModelGrant>& grants, const ModelQuestion& q) {
  Words demands;
  for (const ModelGrant& grant : grants) {
    if (has(q.enabled, q.write_class) && has(q.target_allows, q.write_class) && model_matches(grant, q)) {
      demands.push_back(fmt::format("{} {} {}", grant.name, grant.approvers.size(), grant.limited));
    }
  }
  return demands;
}

class Dice {
 public:
  ModelGrant grant(std::size_t number) {
    const Words people{"user:1", "user:2", "group:1", "group:2", "group:3"};
    Words permissions = choices_of<WriteClass>();
    permissions.insert(permissions.end(),
                       {"power.on", "power.restart", "boot.pxe", "boot.persistent", "virtual-media.eject"});
    return {fmt::format("g{}", number),
            at_least_one(people),
            at_least_one(permissions),
            at_least_one({"all", "a", "b", "tag:a", "tag:lab"}),
            some(people, 4),
            some({"https://h/", "https://h/ok/", "https://i/"}, 2),
            one_in(2)};
  }

  ModelQuestion question() {
    const Words classes = choices_of<WriteClass>();
    ModelQuestion q{pick({"1", "2", "3"}),
                    some({"1", "2", "3"}, 2),
                    some({"a", "lab"}, 2),
                    one_in(5) ? some(classes, 2) : classes,
                    one_in(5) ? some(classes, 2) : classes,
                    pick({"a", "b", "lab"}),
                    pick(classes)};
    q.action = pick(plan::action_names(parse_enum<WriteClass>(q.write_class).value()));
    if (q.action == "update" || q.action == "insert")
      q.image = pick({"https://h/x", "https://h/ok/x", "https://h/okay/x", "https://hh/x", "http://i/x"});
    q.persistent = q.write_class == "boot" && one_in(2);
    return q;
  }

 private:
  bool one_in(unsigned n) { return random_() % n == 0; }
  std::string pick(const Words& words) { return words[random_() % words.size()]; }
  Words some(Words words, unsigned n) {
    std::erase_if(words, [&](const std::string&) { return !one_in(n); });
    return words;
  }
  Words at_least_one(const Words& words) {
    Words chosen = some(words, 3);
    chosen.push_back(pick(words));
    return chosen;
  }
  std::mt19937 random_{7};
};

TEST(Policy, AgreesWithANaiveModelAndAFurtherGrantLiftsNothing) {
  Dice dice;
  std::map<bool, int> verdicts;
  for (int round = 0; round < 60; ++round) {
    std::vector<ModelGrant> grants;
    for (std::size_t count = 0; count < 5; ++count) {
      const Policy before = parse(grants);
      grants.push_back(dice.grant(count));
      const Policy after = parse(grants);
      for (int i = 0; i < 20; ++i) {
        const ModelQuestion question = dice.question();
        const Words earlier = real_answer(before, question);
        const Words later = real_answer(after, question);
        ASSERT_EQ(later, model_answer(grants, question));
        ASSERT_TRUE(count > 0 || earlier.empty());
        ASSERT_TRUE(std::includes(later.begin(), later.end(), earlier.begin(), earlier.end()));
        ++verdicts[later.empty()];
      }
    }
  }
  EXPECT_GT(std::min(verdicts[true], verdicts[false]), 1000);
}

std::string problem_in(const std::string& grant_lines) {
  const auto policy =
      attempt([&] { return Policy::parse("version: 1\ngrants:\n  - name: a\n" + grant_lines, "p"); });
  return policy ? "" : policy.error().message;
}

TEST(Policy, EachErrorNamesItsLine) {
  const std::string good = "    who: [user:root]\n    may: [power]\n    targets: [all]\n";
  EXPECT_EQ(problem_in(good), "");
  EXPECT_EQ(problem_in("    Who: [User: root]\r\n    MAY: Power.On, boot\r\n    targets: [ Tag: Lab ]\r\n"),
            "");
  for (const char* line :
       {"approvers: []", "approvers:", "approvers: [sre]", "approvers: ['group:']",
        "limit:", "limit: {count: 0, per: 1h}", "limit: {count: 3}", "limit: {count: 3, per: 60}",
        "images: [images.example.net]", "images: ['https://u:p@h/']", "images: ['https://h/a/../']",
        "images: ['https://h/*']", "may: [boot]", "limits: {}"}) {
    EXPECT_TRUE(problem_in(good + "    " + line + "\n").starts_with("p:7: ")) << line;
  }
  for (const char* may :
       {"all", "power.pxe", "power.check-login", "power.on.x", "power.persistent", "pwer"}) {
    EXPECT_TRUE(problem_in(text::replace_all(good, "power", may)).starts_with("p:5: ")) << may;
  }
  EXPECT_TRUE(problem_in(good + "  - name: A\n" + good).starts_with("p:7: "));
  EXPECT_FALSE(attempt([] { return Policy::parse("version: 2\ngrants: []\n", "p"); }));
}

TEST(Policy, AnUnknownNameMatchesNobodyNotRoot) {
  const Policy policy = Policy::parse(
      "version: 1\ngrants: [{name: a, who: [user:no-such-user, group:no-such-group], may: power, targets: "
      "all}]",
      "p");
  EXPECT_FALSE((Caller{0, {0}}.is_among(policy.grants[0].who)));
}

}  // namespace
}  // namespace rh::policy
