#include "policy/parse.hpp"

namespace rh::policy {
namespace {

using yaml::Node;

constexpr std::chrono::hours kLongestApprovalWait{24};
constexpr std::chrono::hours kLongestApproval{1};

// An empty list is refused: `approvers: []` could mean "nobody can" or "nobody needs to".
std::vector<Node> words_of(const Node& list) {
  std::vector<Node> words = list.words();
  if (words.empty())
    fail(list.mistake("{} is empty", list.key).advise("name at least one, or remove the line"));
  return words;
}

// What follows "prefix:" in a word. With a space after the colon, YAML reads the word as a map.
std::optional<std::string> after(std::string_view prefix, const Node& word) {
  if (const Node* value = word.find(prefix); value != nullptr && word.children.size() == 1)
    return value->text();
  if (word.kind == Node::Kind::map) return std::nullopt;
  const std::string whole = word.text();
  const std::size_t colon = whole.find(':');
  if (colon == std::string::npos || !text::iequals(text::trim(whole.substr(0, colon)), prefix))
    return std::nullopt;
  if (colon + 1 == whole.size()) fail(word.mistake("a name must follow '{}'", whole));
  return std::string(text::trim(whole.substr(colon + 1)));
}

void add_action(const Node& word, ActionList& list) {
  const std::vector<std::string> parts = text::split(text::lower(word.text()), '.');
  const auto write_class = parse_enum<WriteClass>(parts[0]);
  if (!write_class || parts.size() > 2) {
    fail(word.mistake("'{}' is not a class ({}) or class.action", word.text(),
                      text::join(choices_of<WriteClass>()))
             .suggest(parts[0], choices_of<WriteClass>()));
  }
  if (parts.size() == 1) {
    for (const plan::Action action : plan::actions_of(*write_class)) list.actions.insert(action);
  } else if (write_class == WriteClass::boot && parts[1] == "persistent") {
    list.persistent_boot = true;
  } else {
    list.actions.insert(word.or_reject(plan::parse_action(*write_class, parts[1])));
  }
}

Limit parse_limit(const Node& limit) {
  limit.expect_keys({"count", "per"});
  const auto count = text::parse_integer(limit.required("count").text());
  if (!count || *count < 1 || *count > kHighestCount)
    fail(limit.required("count").mistake("count must be a number from 1 to {}", kHighestCount));
  return {static_cast<std::size_t>(*count), limit.required("per").duration(kLongestWindow)};
}

plan::ImageUrl parse_image_source(const Node& word) {
  plan::ImageUrl source = word.or_reject(plan::ImageUrl::parse(word.text()));
  if (!source.secrets.empty() || word.text().find('*') != std::string::npos) {
    fail(word.mistake("an image source is a scheme, a host and a folder, with no login, query or *")
             .advise("remove those"));
  }
  return source;
}

Rule parse_rule(const Node& entry, const Directory& directory) {
  Rule rule{entry.required("name").text(), entry.line};
  if (rule.name.size() > targets::kLongestName)
    fail(entry.mistake("a rule's name has at most {} bytes", targets::kLongestName));
  if (const Node* who = entry.find("who")) rule.who = parse_principals(*who, directory);
  rule.targets = parse_scope(entry.required("targets"));
  return rule;
}

void parse_approval(const Node& entry, const Directory& directory, Grant& grant) {
  const Node* wait = entry.find("approval_wait");
  const Node* lasts = entry.find("approval_lasts");
  if (entry.find("approvers") == nullptr && wait == nullptr && lasts == nullptr) return;
  grant.approvers = parse_principals(entry.required("approvers"), directory);
  if (wait != nullptr) grant.approval_wait = wait->duration(kLongestApprovalWait);
  if (lasts != nullptr) grant.approval_lasts = lasts->duration(kLongestApproval);
}

Grant parse_grant(const Node& entry, const Directory& directory) {
  entry.expect_keys({"name", "who", "may", "targets", "approvers", "approval_wait", "approval_lasts", "limit",
                     "require_reason", "until", "images"});
  std::ignore = entry.required("who");
  Grant grant{parse_rule(entry, directory), parse_actions(entry.required("may"))};
  parse_approval(entry, directory, grant);
  if (const Node* limit = entry.find("limit")) grant.limit = parse_limit(*limit);
  if (const Node* reason = entry.find("require_reason")) grant.require_reason = reason->boolean();
  if (const Node* until = entry.find("until")) grant.until = until->time();
  if (const Node* images = entry.find("images")) {
    for (const Node& word : images->words()) grant.images.push_back(parse_image_source(word));
  }
  return grant;
}

Deny parse_deny(const Node& entry, const Directory& directory) {
  entry.expect_keys({"name", "who", "actions", "targets"});
  return {parse_rule(entry, directory), parse_actions(entry.required("actions"))};
}

Budget parse_budget(const Node& entry, const Directory& directory) {
  entry.expect_keys({"name", "who", "targets", "max_down", "settle", "override"});
  Budget budget{parse_rule(entry, directory)};
  if (budget.name.find(',') != std::string::npos)
    fail(entry.mistake("a budget's name has no comma").advise("rename it"));
  const Node& most = entry.required("max_down");
  std::string digits = most.text();
  budget.in_percent = digits.ends_with('%');
  if (budget.in_percent) digits.pop_back();
  const std::int64_t number = text::parse_integer(text::trim(digits)).value_or(0);
  if (number < 1 || (budget.in_percent && number > 100))
    fail(most.mistake("max_down must be a whole number of 1 or more, or from 1% to 100%"));
  budget.max_down = static_cast<std::size_t>(number);
  budget.settle = entry.required("settle").duration(kLongestWindow);
  if (const Node* overriders = entry.find("override"))
    budget.overriders = parse_principals(*overriders, directory);
  return budget;
}

template <typename Kind>
std::vector<Kind> parse_rules(const Node& list, const Directory& directory,
                              Kind (*parse_one)(const Node&, const Directory&)) {
  std::vector<Kind> rules;
  for (const Node& entry : list.list()) {
    if (rules.size() == kMostRules)
      fail(entry.mistake("over {} entries in {}", kMostRules, list.key).advise("use groups and tags"));
    Kind rule = parse_one(entry, directory);
    for (const Rule& earlier : rules) {
      if (text::iequals(earlier.name, rule.name))
        fail(entry.mistake("the entry on line {} has this name too", earlier.line).advise("rename one"));
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace

std::vector<Principal> parse_principals(const Node& list, const Directory& directory) {
  std::vector<Principal> principals;
  for (const Node& word : words_of(list)) {
    const auto user = after("user", word);
    const auto name = user ? user : after("group", word);
    if (!name) fail(word.mistake("each entry of {} must be user:NAME or group:NAME", list.key));
    const auto kind = user ? Principal::Kind::user : Principal::Kind::group;
    principals.push_back({kind, *name, directory(kind, *name), word.line});
  }
  return principals;
}

ActionList parse_actions(const Node& list) {
  ActionList actions;
  for (const Node& word : words_of(list)) add_action(word, actions);
  return actions;
}

Scope parse_scope(const Node& list) {
  Scope scope;
  for (const Node& word : words_of(list)) {
    const auto tag = after("tag", word);
    word.or_reject(scope.add(tag ? "tag:" + *tag : word.text()));
  }
  return scope;
}

Policy Policy::parse(const std::string& text, const std::string& file, const Directory& directory) {
  const Node root = yaml::parse(text, file);
  root.expect_keys({"version", "membership", "grants", "deny", "budgets", "tests"});
  if (const Node& version = root.required("version"); version.text() != "1") {
    fail(version.mistake("this release reads only `version: 1`").advise("correct it, or upgrade rackhands"));
  }
  Policy policy{parse_rules(root.required("grants"), directory, parse_grant)};
  if (const Node* denies = root.find("deny")) policy.denies = parse_rules(*denies, directory, parse_deny);
  if (const Node* budgets = root.find("budgets"))
    policy.budgets = parse_rules(*budgets, directory, parse_budget);
  if (const Node* membership = root.find("membership")) policy.membership = membership->choice<Membership>();
  return policy;
}

}  // namespace rh::policy
