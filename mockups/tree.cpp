#include "mockups/tree.hpp"

#include <Poco/Exception.h>
#include <Poco/URI.h>

#include <algorithm>
#include <span>

namespace rh::mock {
namespace {

constexpr std::size_t kCachedAnswers = 10'000;

// A capture keeps the body of a failed request, but not its status.
int status_of(const json::Value& body) {
  if (!body.has("error")) return 200;
  const std::string error = body["error"].dump();
  const auto says = [&](std::string_view word) { return text::icontains(error, word); };
  if (says("InsufficientPrivilege") || says("License")) return 403;
  if (says("ResourceMissing") || says("NotFound")) return 404;
  if (says("NotAllowed")) return 405;
  return says("InternalError") ? 500 : 400;
}

json::Value patch_at(json::Value target, std::span<const std::string> pointer, const json::Value& change) {
  if (pointer.empty()) return merge_patch(std::move(target), change);
  const std::string& step = pointer.front();
  const bool removes = pointer.size() == 1 && change.is_null();
  if (target.has(step)) {
    return removes ? target.erase(step)
                   : target.set(step, patch_at(target[step], pointer.subspan(1), change));
  }
  const std::int64_t index = text::parse_integer(step).value_or(-1);
  if (index < 0 || index >= std::ssize(target.items())) fail(ErrorKind::usage, "no '{}' to patch", step);
  const auto item = target.edit_items().begin() + index;
  if (removes) {
    target.edit_items().erase(item);
  } else {
    *item = patch_at(*item, pointer.subspan(1), change);
  }
  return target;
}

}  // namespace

std::string unescape(const std::string& text) {
  if (text.find('%') == std::string::npos) return text;
  try {
    std::string plain;
    Poco::URI::decode(text, plain);
    return plain;
  } catch (const Poco::SyntaxException&) {
    return text;
  }
}

std::string key_of(const std::string& path) {
  const std::size_t query = std::min(path.find('?'), path.size());
  std::string key = path;
  if (query > 1 && key[query - 1] == '/') key.erase(query - 1, 1);
  return unescape(key);
}

std::string link_in(const json::Value& object) {
  return object["@odata.id"].text_or();
}

json::Value link_to(const std::string& path) {
  return json::Object{{"@odata.id", path}};
}

json::Value merge_patch(json::Value target, const json::Value& patch) {
  if (!patch.is_object()) return patch;
  target.edit_members();
  for (const json::Member& member : patch.members()) {
    if (member.second.is_null()) {
      target.erase(member.first);
    } else {
      target.set(member.first, merge_patch(target[member.first], member.second));
    }
  }
  return target;
}

std::optional<Response> AnswerCache::find(const std::string& target) {
  const std::lock_guard lock(mutex_);
  const auto found = answers_.find(target);
  if (found == answers_.end()) return std::nullopt;
  return found->second;
}

void AnswerCache::keep(const std::string& target, const Response& response) {
  const std::lock_guard lock(mutex_);
  if (answers_.size() < kCachedAnswers) answers_.emplace(target, response);
}

Tree::Tree(json::Value resources) {
  for (json::Member& member : resources.edit_members()) put(member.first, std::move(member.second));
  loaded_ = std::make_shared<const Resources>(std::exchange(changed_, {}));
}

const Resource* Tree::find(const std::string& path) const {
  const std::string key = key_of(path);
  if (const auto found = changed_.find(key); found != changed_.end()) return found->second.get();
  const auto found = loaded_->find(key);
  return found == loaded_->end() ? nullptr : found->second.get();
}

const json::Value& Tree::operator[](const std::string& path) const {
  static const json::Value kNothing;
  const Resource* resource = find(path);
  return resource != nullptr ? resource->body : kNothing;
}

const json::Value& Tree::follow(const json::Value& link) const {
  return (*this)[link_in(link)];
}

std::vector<std::string> Tree::paths() const {
  std::vector<std::string> all;
  for (const auto& entry : *loaded_) {
    if (!changed_.contains(entry.first)) all.push_back(entry.first);
  }
  for (const auto& entry : changed_) {
    if (entry.second) all.push_back(entry.first);
  }
  return all;
}

void Tree::put(const std::string& path, json::Value body, std::optional<int> status) {
  const int answer = status ? *status : status_of(body);
  changed_[key_of(path)] = std::make_shared<const Resource>(Resource{std::move(body), answer});
  drop_cache();
}

void Tree::remove(const std::string& path) {
  changed_[key_of(path)] = nullptr;
  drop_cache();
}

void Tree::update(const std::string& path, json::Value body) {
  const json::Value& old = (*this)[path];
  if (body == old) return;
  if (const std::string tag = body["@odata.etag"].text_or();
      !tag.empty() && body["@odata.etag"] == old["@odata.etag"]) {
    body.set("@odata.etag",
             fmt::format("{}\"{:x}\"", tag.starts_with("W/") ? "W/" : "", std::hash<std::string>{}(tag)));
  }
  put(path, std::move(body));
}

void Tree::patch(const std::string& path, const json::Value& change) {
  const std::size_t hash = path.find('#');
  const std::string resource = path.substr(0, hash);
  if (find(resource) == nullptr)
    fail(error(ErrorKind::usage, "no resource {} to patch", resource).advise("'put' adds one"));
  std::vector<std::string> pointer;
  if (hash != std::string::npos) pointer = text::split(path.substr(hash + 1), '/');
  std::erase(pointer, "");
  if (pointer.empty() && change.is_null()) return remove(resource);
  update(resource, patch_at((*this)[resource], pointer, change));
}

void Tree::set_members(const std::string& collection, json::Array members) {
  json::Value body = (*this)[collection];
  body.set("Members@odata.count", members.size());
  body.set("Members", std::move(members));
  update(collection, std::move(body));
}

}  // namespace rh::mock
