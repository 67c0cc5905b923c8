// The URL from which a BMC is to fetch an image. Only forms that every URL parser reads alike are taken, as
// the policy must judge the same host and path that the BMC will use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/address.hpp"
#include "common/base/result.hpp"

namespace rh::plan {

inline constexpr std::size_t kLongestImageUrl = 4096;

struct ImageUrl {
  std::string scheme;  // in lower case
  Endpoint server;
  std::vector<std::string> segments;
  std::vector<std::string> secrets;  // its user info and query, whole and in pieces

  // The error never quotes the URL.
  static Result<ImageUrl> parse(std::string_view url);
  // The same scheme, host and port, and a path that starts with all of the folder's segments.
  [[nodiscard]] bool is_under(const ImageUrl& folder) const;
  // The same for a server that decodes escapes and ignores letter case.
  [[nodiscard]] bool may_be_under(const ImageUrl& folder) const;
  [[nodiscard]] std::string transfer_protocol() const;  // Redfish's word for the scheme
};

// With its credentials masked. Text that is no valid URL is not shown, as they could be anywhere in it.
std::string shown_image(std::string_view url);

std::string unescaped(const std::string& segment);

// A URL path with no step that a server could read as "up", as a separator or as a control, escaped or not.
bool is_plain_path(std::string_view path);

}  // namespace rh::plan
