#include "common/plan/image_url.hpp"

#include <Poco/String.h>
#include <Poco/URI.h>

#include <algorithm>
#include <array>

namespace rh::plan {
namespace {

struct Scheme {
  std::string_view name;
  std::uint16_t port;
};
constexpr std::array kSchemes{Scheme{"https", 443}, Scheme{"http", 80},  Scheme{"ftp", 21},
                              Scheme{"sftp", 22},   Scheme{"scp", 22},   Scheme{"tftp", 69},
                              Scheme{"nfs", 2049},  Scheme{"cifs", 445}, Scheme{"smb", 445}};

Error bad_url(std::string_view why) {
  return error(ErrorKind::refused, "the image URL {}", why);
}

void add_secrets(std::vector<std::string>& secrets, std::string_view part, char separator) {
  secrets.emplace_back(part);
  for (const std::string& piece : text::split(part, separator))
    secrets.push_back(piece.substr(piece.find('=') + 1));
}

}  // namespace

bool is_plain_path(std::string_view path) {
  const std::string lower = text::lower(path);
  const auto holds = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  constexpr auto kBanned = name_list("/..", "/./", "//", "\\", "?", "#", "\"", "%2e", "%2f", "%5c", "%25",
                                     "%0", "%1", "%7f", "%c0", "%c1", "%u");
  return text::is_visible_ascii(path) && !path.ends_with("/.") &&
         std::none_of(kBanned.begin(), kBanned.end(), holds);
}

std::string unescaped(const std::string& segment) {
  const Result<std::string> plain = attempt([&] {
    std::string decoded;
    Poco::URI::decode(segment, decoded);
    return decoded;
  });
  return plain ? *plain : segment;  // a stray % stands for itself
}

Result<ImageUrl> ImageUrl::parse(std::string_view url) {
  if (url.size() > kLongestImageUrl)
    return bad_url(fmt::format("is over {} bytes long; use a shorter one", kLongestImageUrl));
  if (!text::is_visible_ascii(url) || url.find_first_of("\\#\"") != std::string_view::npos) {
    return bad_url("holds a space, a control, a letter outside ASCII or one of \\ # \"; percent-encode it");
  }
  const std::size_t colon = url.find("://");
  ImageUrl image{.scheme = text::lower(url.substr(0, colon))};
  const auto* scheme =
      std::find_if(kSchemes.begin(), kSchemes.end(), [&](Scheme one) { return one.name == image.scheme; });
  if (colon == std::string_view::npos || scheme == kSchemes.end()) {
    return bad_url(
        "must start with https://, http://, ftp://, sftp://, scp://, tftp://, nfs://, cifs:// or smb://");
  }
  url.remove_prefix(colon + 3);
  if (const std::size_t at = url.find('@'); at < url.find_first_of("/?")) {
    add_secrets(image.secrets, url.substr(0, at), ':');
    url.remove_prefix(at + 1);
  }
  if (url.find('@') != std::string_view::npos)
    return bad_url("has an @ that could be read two ways; percent-encode @, / and ? in a login or a path");
  if (const std::size_t query = url.find('?'); query != std::string_view::npos) {
    // Elsewhere all that follows would be more of the path, which the policy has not judged.
    if (!image.scheme.starts_with("http"))
      return bad_url("has a ?, but only http:// and https:// have a query; leave it out");
    add_secrets(image.secrets, url.substr(query + 1), '&');
    url = url.substr(0, query);
  }
  const std::size_t slash = std::min(url.find('/'), url.size());
  const auto server = Endpoint::parse(url.substr(0, slash), scheme->port);
  if (!server) return bad_url("has no valid host and port; correct them");
  if (!is_plain_path(url.substr(slash)))
    return bad_url("has .., // or an escaped separator in its path; give the plain path");
  image.server = *server;
  image.segments = text::split(url.substr(slash), '/');
  std::erase(image.segments, "");
  return image;
}

bool ImageUrl::is_under(const ImageUrl& folder) const {
  return scheme == folder.scheme && server == folder.server && segments.size() >= folder.segments.size() &&
         std::equal(folder.segments.begin(), folder.segments.end(), segments.begin());
}

bool ImageUrl::may_be_under(const ImageUrl& folder) const {
  const auto as_served = [](ImageUrl url) {
    for (std::string& segment : url.segments) segment = text::lower(unescaped(segment));
    return url;
  };
  return as_served(*this).is_under(as_served(folder));
}

std::string ImageUrl::transfer_protocol() const {
  return scheme == "smb" ? "CIFS" : Poco::toUpper(scheme);
}

std::string shown_image(std::string_view url) {
  return ImageUrl::parse(url) ? text::mask_url_secrets(url) : "(not a valid URL)";
}

}  // namespace rh::plan
