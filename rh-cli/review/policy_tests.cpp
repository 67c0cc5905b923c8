#include "rh-cli/review/policy_tests.hpp"

#include <algorithm>

#include "policy/parse.hpp"
#include "rh-cli/review/forms.hpp"
#include "rh-cli/review/rule_text.hpp"

namespace rh::cli {
namespace {

constexpr std::size_t kMostTargetsNamed = 5;

PolicyTest parse_test(const yaml::Node& entry, Accounts& accounts) {
  entry.expect_keys({"name", "who", "actions", "targets", "expect"});
  const yaml::Node* name = entry.find("name");
  const yaml::Node& who = entry.required("who");
  PolicyTest test{
      {name != nullptr ? name->text() : "", entry.line, policy::parse_principals(who, accounts.directory()),
       policy::parse_scope(entry.required("targets"))},
      policy::parse_actions(entry.required("actions")),
      entry.required("expect").choice<Expectation>()};
  if (std::ranges::count(test.who, Accounts::Kind::user, &policy::Principal::kind) > 1)
    fail(who.mistake("a test is about one caller, so it names at most one user")
             .advise("write a test for each"));
  return test;
}

policy::Caller tested_caller(const PolicyTest& test) {
  policy::Caller caller = Accounts::anyone();
  std::vector<gid_t> groups;
  for (const policy::Principal& one : test.who) {
    if (one.kind == Accounts::Kind::user) caller = Accounts::caller_for(one);
    if (one.kind == Accounts::Kind::group) groups.push_back(one.id.value());
  }
  return Accounts::in_groups(groups, caller);
}

// The forms of each action that the test names.
std::vector<Forms> tested_actions(const PolicyTest& test, const FormSamples& samples) {
  std::vector<Forms> actions;
  for (const plan::Action action : values_of<plan::Action>()) {
    if (test.actions.contains(action)) actions.push_back(samples.of(action));
    if (test.persistent_boot && plan::sets_boot_device(action))
      actions.push_back({{.action = action, .persistent = true}});
  }
  return actions;
}

struct Tried {
  const plan::Operation* form = nullptr;
  Expectation came = Expectation::refused;
  policy::Verdict verdict;
};

Tried freest_of(const Forms& forms, const std::function<policy::Verdict(const plan::Operation&)>& ask) {
  Tried freest;
  for (const plan::Operation& form : forms) {
    policy::Verdict verdict = ask(form);
    const Expectation permitted = verdict.approvals.empty() ? Expectation::allowed : Expectation::approval;
    const Expectation came = verdict.allowed() ? permitted : Expectation::refused;
    if (freest.form == nullptr || came > freest.came) freest = {&form, came, std::move(verdict)};
  }
  return freest;
}

std::string what_came(const Tried& tried, const ReviewedFiles& files) {
  const auto named = [&](const policy::Grants& grants) {
    std::vector<std::string> names;
    for (const policy::Grant* grant : grants)
      names.push_back(fmt::format("grant '{}' ({})", grant->name, files.where(grant->line)));
    return text::join(names, " and ");
  };
  const policy::Verdict& verdict = tried.verdict;
  if (verdict.refusal) return "is refused: " + verdict.refusal->cause;
  const std::string permitted = "is permitted by " + named(verdict.granted_by);
  if (verdict.approvals.empty()) return permitted + ", with no approval";
  return permitted + ", with the approval of " + named(verdict.approvals);
}

}  // namespace

std::vector<PolicyTest> parse_tests(const ReviewedFiles& files, Accounts& accounts) {
  const std::string& path = files.policy_path.value();
  const yaml::Node root = yaml::parse(files.text_of(path), path);
  const yaml::Node* list = root.find("tests");
  std::vector<PolicyTest> tests;
  if (list == nullptr) return tests;
  if (list->list().size() > policy::kMostRules)
    fail(list->mistake("over {} entries in tests", policy::kMostRules).advise("use groups and tags"));
  for (const yaml::Node& entry : list->list()) tests.push_back(parse_test(entry, accounts));
  return tests;
}

std::vector<std::string> failures_of(const PolicyTest& test, const Inquiry& inquiry,
                                     const ReviewedFiles& files) {
  const policy::Caller caller = tested_caller(test);
  const policy::Policy own = part_for(caller, inquiry.policy());
  const std::vector<Forms> actions = tested_actions(test, FormSamples({&own}));
  policy::Targets covered = inquiry.all_targets();
  std::erase_if(covered, [&](const targets::Target* target) { return !test.targets.covers(*target); });

  std::map<std::pair<std::string, std::string>, policy::Targets>
      failed;  // by the writes, and what came of them
  for (const policy::Targets& kind : inquiry.kinds_for(caller, covered)) {
    std::map<std::string, Forms> wrong;
    for (const Forms& forms : actions) {
      const Tried tried = freest_of(forms, [&](const plan::Operation& form) {
        return policy::decide(own, inquiry.question(caller, *kind.front(), form));
      });
      if (tried.came != test.expect) wrong[what_came(tried, files)].push_back(*tried.form);
    }
    for (const auto& [came, forms] : wrong) {
      std::vector<std::string> writes;
      for (const plan::Operation& form : forms) writes.push_back(in_short(Forms{form}).front());
      std::ranges::copy(kind, std::back_inserter(failed[{text::join(writes), came}]));
    }
  }
  std::vector<std::string> lines;
  lines.reserve(failed.size());
  for (const auto& [how, targets] : failed) {
    lines.push_back(fmt::format("fails: it expects `{}` for {}, but {} on {} {}", name_of(test.expect),
                                text::join(texts_of(test.who), " + "), how.first,
                                some_targets(targets, kMostTargetsNamed), how.second));
  }
  return lines;
}

}  // namespace rh::cli
