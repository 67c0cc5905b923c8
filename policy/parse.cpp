
#include "common/targets/targets.hpp"
#include "common/users/users.hpp"
#include "common/yaml/yaml.hpp"
#include "policy/policy.hpp"

namespace rh::policy {
namespace {

using yaml::Node;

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

void grant_class(WriteClass write_class, Grant& grant) {
  for (const plan::Action action : plan::actions_of(write_class)) grant.actions.insert(action);
}

void parse_permission(const Node& word, Grant& grant) {
  const std::vector<std::string> parts = text::split(text::lower(word.text()), '.');
  const auto write_class = parse_enum<WriteClass>(parts[0]);
  if (!write_class || parts.size() > 2) {
    fail(word.mistake("'{}' is not a class ({}) or class.action", word.text(),
                      text::join(choices_of<WriteClass>()))
             .suggest(parts[0], choices_of<WriteClass>()));
  }
  if (parts.size() == 1) {
    grant_class(*write_class, grant);
  } else if (write_class == WriteClass::boot && parts[1] == "persistent") {
    grant.persistent_boot = true;
  } else {
    grant.actions.insert(word.or_reject(plan::parse_action(*write_class, parts[1])));
  }
}

void parse_target(const Node& word, Grant& grant) {
  if (const auto tag = after("tag", word)) {
    grant.tags.insert(text::lower(*tag));
  } else if (text::iequals(word.text(), "all")) {
    grant.all_targets = true;
  } else {
    if (word.text().find_first_of("* ") != std::string::npos)
      fail(word.mistake("'{}' is not a name, a range, tag:NAME or all", word.text()));
    for (const std::string& name : word.or_reject(targets::expand_range(word.text())))
      grant.targets.insert(text::lower(name));
    grant.name_selectors.push_back(word.text());
    if (grant.targets.size() > targets::kMostTargets)
      fail(word.mistake("over {} names in one grant", targets::kMostTargets).advise("use a tag"));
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

Grant parse_grant(const Node& entry, const Directory& directory) {
  entry.expect_keys({"name", "who", "may", "targets", "approvers", "limit", "images"});
  Grant grant{.name = entry.required("name").text(),
              .line = entry.line,
              .who = parse_principals(entry.required("who"), directory)};
  if (grant.name.size() > targets::kLongestName)
    fail(entry.mistake("a grant's name has at most {} bytes", targets::kLongestName));
  for (const Node& word : words_of(entry.required("may"))) parse_permission(word, grant);
  for (const Node& word : words_of(entry.required("targets"))) parse_target(word, grant);
  if (const Node* approvers = entry.find("approvers"))
    grant.approvers = parse_principals(*approvers, directory);
  if (const Node* limit = entry.find("limit")) grant.limit = parse_limit(*limit);
  if (const Node* images = entry.find("images")) {
    for (const Node& word : images->words()) grant.images.push_back(parse_image_source(word));
  }
  return grant;
}

}  // namespace

std::optional<id_t> system_directory(Principal::Kind kind, const std::string& name) {
  return kind == Principal::Kind::user ? uid_named(name) : gid_named(name);
}

std::string Grant::approvers_text() const {
  std::vector<std::string> names;
  names.reserve(approvers.size());
  for (const Principal& principal : approvers) names.push_back(principal.text());
  return text::join(names, " or ");
}

Policy Policy::parse(const std::string& text, const std::string& file, const Directory& directory) {
  const Node root = yaml::parse(text, file);
  root.expect_keys({"version", "membership", "grants"});
  if (const Node& version = root.required("version"); version.text() != "1") {
    fail(version.mistake("this release reads only `version: 1`").advise("correct it, or upgrade rackhands"));
  }
  Policy policy;
  if (const Node* membership = root.find("membership")) policy.membership = membership->choice<Membership>();
  for (const Node& entry : root.required("grants").list()) {
    if (policy.grants.size() == kMostGrants)
      fail(entry.mistake("over {} grants", kMostGrants).advise("use groups and tags"));
    Grant grant = parse_grant(entry, directory);
    for (const Grant& earlier : policy.grants) {
      if (text::iequals(earlier.name, grant.name))
        fail(entry.mistake("the grant on line {} has this name too", earlier.line).advise("rename one"));
    }
    policy.grants.push_back(std::move(grant));
  }
  return policy;
}

Policy Policy::for_local_user(uid_t uid, const ClassSet& classes) {
  Grant grant{.name = "local",
              .who = {{Principal::Kind::user, user_name(uid), uid}},
              .persistent_boot = true,
              .all_targets = true,
              .any_image = true};
  for (const WriteClass write_class : classes) grant_class(write_class, grant);
  return {{grant}};
}

}  // namespace rh::policy
