// A BMC's resources. A copy shares all that it has not changed, so a thousand BMCs cost little more than one.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "mockups/message.hpp"

namespace rh::mock {

inline constexpr const char* kRoot = "/redfish/v1";

// Undoes one level of percent-escapes.
std::string unescape(const std::string& text);
// The form in which paths are compared: unescaped, with no final slash.
std::string key_of(const std::string& path);
// The path inside {"@odata.id": path}, or "".
std::string link_in(const json::Value& object);
json::Value link_to(const std::string& path);
json::Value merge_patch(json::Value target, const json::Value& patch);  // RFC 7386

struct Resource {
  json::Value body;
  int status = 200;
};

// Serialised answers, shared by the trees that are still alike.
class AnswerCache {
 public:
  std::optional<Response> find(const std::string& target);
  void keep(const std::string& target, const Response& response);

 private:
  std::mutex mutex_;
  std::map<std::string, Response> answers_;
};

class Tree {
 public:
  // `resources` is an object from URL path to body.
  explicit Tree(json::Value resources);

  // What these return lasts until that path is next changed.
  [[nodiscard]] const Resource* find(const std::string& path) const;
  const json::Value& operator[](const std::string& path) const;  // null when missing
  [[nodiscard]] const json::Value& follow(const json::Value& link) const;
  [[nodiscard]] std::vector<std::string> paths() const;

  // With no status, a body with a top-level `error` gets the one that its message implies.
  void put(const std::string& path, json::Value body, std::optional<int> status = {});
  void remove(const std::string& path);
  // Puts the body back with a new ETag, if it has one.
  void update(const std::string& path, json::Value body);
  // A merge patch; null removes. The path may end in a pointer into the body, such as #/Fans/0.
  void patch(const std::string& path, const json::Value& change);
  void set_members(const std::string& collection, json::Array members);

  [[nodiscard]] AnswerCache& cache() const { return *cache_; }
  void drop_cache() { cache_ = std::make_shared<AnswerCache>(); }

 private:
  using Resources = std::map<std::string, std::shared_ptr<const Resource>>;
  std::shared_ptr<const Resources> loaded_;
  Resources changed_;  // null for one that was removed
  std::shared_ptr<AnswerCache> cache_ = std::make_shared<AnswerCache>();
};

}  // namespace rh::mock
