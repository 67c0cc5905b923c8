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

struct ModelPolicy {
  std::vector<ModelGrant> grants;
  bool current = false;
  Words unresolved;  // such as "group:2"
};

struct ModelQuestion {
  std::string user;
  Words groups;
  std::optional<Words> listed_groups;  // nothing when the lookup fails
  Words tags, target_allows, enabled;
  std::string target, write_class, action, image;
  bool persistent;
  std::string then;
};

// Nothing for a refusal; else the grants whose conditions apply.
using Answer = std::optional<std::set<std::string>>;

class Model {
 public:
  Model(const ModelPolicy& policy, const ModelQuestion& question) : policy_(policy), q_(question) {}

  [[nodiscard]] Answer answer() const {
    if (!has(q_.enabled, q_.write_class) || !has(q_.target_allows, q_.write_class)) return std::nullopt;
    bool permitted = false;
    std::set<std::string> binding;
    for (const ModelGrant& grant : policy_.grants) {
      permitted = permitted || permits(grant);
      if ((grant.approvers.empty() && !grant.limited) || !is_about_the_write(grant)) continue;
      const bool named =
          names(grant, q_.groups) || (!is_root() && names(grant, q_.listed_groups.value_or(Words{})));
      const bool for_a_group = text::join(grant.who).find("group:") != std::string::npos;
      if (!named && !is_root() && !q_.listed_groups && for_a_group) return std::nullopt;
      const bool in_doubt =
          std::ranges::any_of(grant.who, [&](const auto& one) { return has(policy_.unresolved, one); });
      if (named || (in_doubt && !is_root())) binding.insert(grant.name);
    }
    return permitted ? Answer(binding) : std::nullopt;
  }

 private:
  [[nodiscard]] bool is_root() const { return q_.user == "0"; }

  [[nodiscard]] bool names(const ModelGrant& grant, const Words& groups) const {
    Words own{"user:" + q_.user};
    for (const std::string& group : groups) own.push_back("group:" + group);
    return std::ranges::any_of(
        own, [&](const auto& one) { return has(grant.who, one) && !has(policy_.unresolved, one); });
  }

  [[nodiscard]] bool covers(const ModelGrant& grant) const {
    return has(grant.targets, "all") || has(grant.targets, q_.target) ||
           std::ranges::any_of(q_.tags, [&](const auto& tag) { return has(grant.targets, "tag:" + tag); });
  }

  [[nodiscard]] bool lists_action(const ModelGrant& grant) const {
    return has(grant.may, q_.write_class) || has(grant.may, q_.write_class + "." + q_.action);
  }

  [[nodiscard]] bool lists_image(const ModelGrant& grant) const {
    return q_.image.empty() || std::ranges::any_of(grant.images, [&](const auto& source) {
             return q_.image.starts_with(source);
           });
  }

  [[nodiscard]] bool permits(const ModelGrant& grant) const {
    Words groups = q_.groups;
    if (policy_.current && !is_root())
      std::erase_if(groups,
                    [&](const auto& group) { return !has(q_.listed_groups.value_or(Words{}), group); });
    return names(grant, groups) && covers(grant) && lists_action(grant) && lists_image(grant) &&
           (!q_.persistent || has(grant.may, "boot.persistent"));
  }

  [[nodiscard]] bool is_about_the_write(const ModelGrant& grant) const {
    const bool only_persistence =
        has(grant.may, "boot.persistent") && !has(grant.may, "boot") && !has(grant.may, "boot.pxe");
    return covers(grant) && ((q_.persistent && only_persistence) ||
                             (lists_action(grant) && (grant.images.empty() || lists_image(grant))));
  }

  const ModelPolicy& policy_;
  const ModelQuestion& q_;
};

Policy parse(const ModelPolicy& model) {
  std::string file =
      fmt::format("version: 1\nmembership: {}\ngrants:\n", model.current ? "current" : "session");
  for (const ModelGrant& grant : model.grants) {
    file += fmt::format("  - name: {}\n    who: [{}]\n    may: [{}]\n    targets: [{}]\n    images: [{}]\n",
                        grant.name, text::join(grant.who), text::join(grant.may), text::join(grant.targets),
                        text::join(grant.images));
    if (!grant.approvers.empty()) file += fmt::format("    approvers: [{}]\n", text::join(grant.approvers));
    if (grant.limited) file += "    limit: {count: 3, per: 1h}\n";
  }
  return Policy::parse(file, "policy.yaml",
                       [&](Principal::Kind kind, const std::string& name) -> std::optional<id_t> {
                         if (has(model.unresolved, Principal{kind, name}.text())) return std::nullopt;
                         return std::stoul(name);
                       });
}

Caller caller_of(const ModelQuestion& q) {
  const auto ids = [](const Words& names) {
    std::vector<gid_t> numbers;
    for (const std::string& name : names) numbers.push_back(static_cast<gid_t>(std::stoul(name)));
    return numbers;
  };
  Caller caller{static_cast<uid_t>(std::stoul(q.user)), ids(q.groups), Error{ErrorKind::unavailable, "down"}};
  if (q.listed_groups) caller.listed_groups = ids(*q.listed_groups);
  return caller;
}

plan::Operation operation_of(const ModelQuestion& q) {
  const WriteClass write_class = parse_enum<WriteClass>(q.write_class).value();
  return {.target = q.target,
          .action = plan::parse_action(write_class, q.action).or_throw(),
          .persistent = q.persistent,
          .image = q.image,
          .then = q.then.empty() ? std::nullopt : parse_enum<plan::Action>(q.then)};
}

Answer real_answer(const Policy& policy, const ModelQuestion& q) {
  const targets::Target target{.name = q.target, .tags = q.tags, .allow = parse_classes(q.target_allows)};
  const Caller caller = caller_of(q);
  const plan::Operation operation = operation_of(q);
  const Verdict verdict = decide(policy, {caller, target, operation, parse_classes(q.enabled), Mode::local});
  EXPECT_EQ(verdict.allowed(), !verdict.grants.empty());
  EXPECT_FALSE(verdict.refusal ? verdict.refusal->cause.empty() : verdict.granted_by.empty());
  if (!verdict.allowed()) return std::nullopt;
  const ClassSet usable = permitted_classes(policy, caller, target, Time{});
  EXPECT_TRUE(usable.contains(plan::class_of(operation.action).value()));
  std::set<std::string> binding;
  for (const Grant* grant : verdict.grants) {
    if (grant->has_conditions()) binding.insert(grant->name);
  }
  return binding;
}

const Words kPeople{"user:0", "user:1", "user:2", "group:1", "group:2", "group:3"};
const Words kImages{"https://h/x",  "https://h/ok/x", "https://h/okay/x",
                    "https://hh/x", "http://i/x",     "https://i/x"};

class Dice {
 public:
  ModelPolicy policy(std::size_t grants) {
    ModelPolicy made{.current = one_in(2), .unresolved = some(kPeople, 8)};
    while (made.grants.size() < grants) made.grants.push_back(grant(made.grants.size()));
    return made;
  }

  ModelGrant grant(std::size_t number) {
    Words permissions = choices_of<WriteClass>();
    permissions.insert(permissions.end(),
                       {"power.on", "power.restart", "boot.pxe", "boot.persistent", "virtual-media.eject"});
    return {fmt::format("g{}", number),
            at_least_one(kPeople),
            at_least_one(permissions),
            at_least_one({"all", "a", "b", "tag:a", "tag:lab"}),
            some(kPeople, 8),
            some({"https://h/", "https://h/ok/", "https://i/"}, 3),
            one_in(4)};
  }

  ModelQuestion question(const std::string& write_class = "") {
    const Words classes = choices_of<WriteClass>();
    const Words groups = some({"1", "2", "3"}, 2);
    ModelQuestion q{pick({"0", "1", "2", "3"}),
                    groups,
                    one_in(3) ? some({"1", "2", "3"}, 2) : groups,
                    some({"a", "lab"}, 2),
                    one_in(5) ? some(classes, 2) : classes,
                    one_in(5) ? some(classes, 2) : classes,
                    pick({"a", "b", "lab"}),
                    write_class.empty() ? pick(classes) : write_class};
    if (one_in(8)) q.listed_groups.reset();
    q.action = pick(plan::action_names(parse_enum<WriteClass>(q.write_class).value()));
    if (q.action == "update" || q.action == "insert") q.image = pick(kImages);
    q.persistent = q.write_class == "boot" && q.action != "none" && one_in(2);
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

// Whether `harsher` is refused, or keeps every condition that `milder` has.
bool keeps_conditions(const Answer& harsher, const Answer& milder) {
  return !harsher || (milder && std::ranges::includes(*harsher, *milder));
}

TEST(Policy, APlanOfSeveralStepsNeedsEachPermittedAndKeepsEveryCondition) {
  Dice dice;
  int permitted = 0;
  for (int round = 0; round < 300; ++round) {
    const ModelPolicy model = dice.policy(8);
    const Policy policy = parse(model);
    for (std::size_t i = 0; i < 20; ++i) {
      ModelQuestion whole = dice.question("boot");
      ModelQuestion insert = whole, power = whole;
      insert.write_class = "virtual-media", insert.action = "insert", insert.image = kImages[i % 2];
      power.write_class = "power", power.action = Words{"on", "restart", "force-restart", "cycle"}[i / 2 % 4];
      insert.persistent = power.persistent = false;
      Answer expected = std::set<std::string>{};
      for (const ModelQuestion& step : {insert, whole, power}) {
        Answer own = Model(model, step).answer();
        own&& expected ? expected->merge(*own) : expected.reset();
      }
      whole.image = insert.image, whole.then = power.action;
      ASSERT_EQ(real_answer(policy, whole), expected);
      permitted += expected ? 1 : 0;
    }
  }
  EXPECT_GT(permitted, 500);
}

TEST(Policy, AgreesWithANaiveModelAndAFurtherGrantLiftsNothing) {
  Dice dice;
  std::map<bool, int> verdicts;
  for (int round = 0; round < 80; ++round) {
    ModelPolicy model = dice.policy(0);
    for (std::size_t count = 0; count < 6; ++count) {
      const Policy before = parse(model);
      model.grants.push_back(dice.grant(count));
      const Policy after = parse(model);
      for (int i = 0; i < 20; ++i) {
        const ModelQuestion question = dice.question();
        const Answer earlier = real_answer(before, question);
        const Answer later = real_answer(after, question);
        ASSERT_EQ(later, Model(model, question).answer());
        ASSERT_TRUE(count > 0 || !earlier);
        ASSERT_TRUE(!earlier || keeps_conditions(later, earlier));
        ++verdicts[later.has_value()];
      }
    }
  }
  EXPECT_GT(std::min(verdicts[true], verdicts[false]), 1000);
}

TEST(Policy, G12ThePersistentFormShedsNoCondition) {
  Dice dice;
  int with_conditions = 0;
  for (int round = 0; round < 200; ++round) {
    const Policy policy = parse(dice.policy(6));
    for (int i = 0; i < 40; ++i) {
      ModelQuestion question = dice.question("boot");
      if (!question.persistent) continue;
      const Answer persistent = real_answer(policy, question);
      question.persistent = false;
      const Answer once = real_answer(policy, question);
      ASSERT_TRUE(keeps_conditions(persistent, once));
      with_conditions += persistent && !once->empty() ? 1 : 0;
    }
  }
  EXPECT_GT(with_conditions, 100);
}

TEST(Policy, G12NoImageShedsAConditionOfAGrantThatListsNoSource) {
  Dice dice;
  int with_conditions = 0;
  for (int round = 0; round < 200; ++round) {
    const ModelPolicy model = dice.policy(6);
    // Lets every image through, so that each has an answer to compare.
    ModelPolicy open = model;
    open.grants.push_back(
        {"open", {"user:0", "user:1", "user:2", "user:3"}, {"firmware"}, {"all"}, {}, kImages});
    const Policy policy = parse(open);
    for (int i = 0; i < 10; ++i) {
      ModelQuestion question = dice.question("firmware");
      Answer first = real_answer(policy, question);
      if (!first) continue;
      for (const ModelGrant& grant : model.grants) {
        if (!grant.images.empty()) first->erase(grant.name);  // the one exception
      }
      for (const std::string& image : kImages) {
        question.image = image;
        ASSERT_TRUE(keeps_conditions(real_answer(policy, question), first));
      }
      with_conditions += first->empty() ? 0 : 1;
    }
  }
  EXPECT_GT(with_conditions, 100);
}

TEST(Policy, G11NoUnresolvedNameAndNoFailedLookupFreesAWrite) {
  Dice dice;
  int changed = 0;
  for (int round = 0; round < 60; ++round) {
    const ModelPolicy model = dice.policy(6);
    const Policy whole = parse(model);
    for (const std::string& name : kPeople) {
      ModelPolicy worse = model;
      worse.unresolved.push_back(name);
      const Policy in_doubt = parse(worse);
      for (int i = 0; i < 20; ++i) {
        ModelQuestion question = dice.question();
        if (question.user == "0") continue;  // root is the way in when names fail, so none of them binds it
        const Answer before = real_answer(whole, question);
        const Answer after = real_answer(in_doubt, question);
        ASSERT_TRUE(keeps_conditions(after, before));
        question.listed_groups.reset();
        ASSERT_TRUE(keeps_conditions(real_answer(whole, question), before));
        changed += after != before ? 1 : 0;
      }
    }
  }
  EXPECT_GT(changed, 100);
}

TEST(Policy, G11NoUnresolvedNameAndNoFailedLookupLetsAnyoneApprove) {
  Dice dice;
  int approvals = 0;
  for (int round = 0; round < 200; ++round) {
    Policy policy = parse(dice.policy(1));
    for (int i = 0; i < 20; ++i) {
      ModelQuestion question = dice.question();
      const auto may_approve = [&](std::optional<id_t> agents) {
        policy.agents = {{Principal::Kind::group, "agents", agents}};
        return !why_cannot_approve(policy, policy.grants[0], 9, caller_of(question));
      };
      if (question.user == "0") continue;
      const bool approves = may_approve(3);
      ASSERT_FALSE(approves &&
                   (has(question.groups, "3") || has(question.listed_groups.value_or(Words{"3"}), "3")));
      ASSERT_FALSE(may_approve(std::nullopt));
      approvals += approves ? 1 : 0;
    }
  }
  EXPECT_GT(approvals, 50);
}

std::string problem_in(const std::string& grant_lines) {
  const auto policy =
      attempt([&] { return Policy::parse("version: 1\ngrants:\n  - name: a\n" + grant_lines, "p"); });
  return policy ? "" : policy.error().message();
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

TEST(Policy, AnUnknownNamePermitsNobodyNotRoot) {
  const Policy policy = Policy::parse(
      "version: 1\ngrants: [{name: a, who: [user:no-such-user, group:no-such-group], may: power, targets: "
      "all}]",
      "p");
  EXPECT_FALSE(surely_among({0, {0}}, policy.grants[0].who, Membership::session));
}

}  // namespace
}  // namespace rh::policy
