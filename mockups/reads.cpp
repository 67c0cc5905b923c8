#include "mockups/reads.hpp"

#include <algorithm>

namespace rh::mock {
namespace {

constexpr std::size_t kAll = std::string::npos;
constexpr std::size_t kEndlessPage = 50;

struct Query {
  std::size_t skip = 0;
  std::size_t top = kAll;
  char expand = 0;          // '.', '~' or '*'
  std::string expand_text;  // carried into the next link
};

[[noreturn]] void unsupported(const std::string& name) {
  reject(501, "QueryNotSupported", fmt::format("This service does not support {}.", name));
}

[[noreturn]] void bad_value(const std::string& name, const std::string& value) {
  reject(400, "QueryParameterValueFormatError", fmt::format("'{}' is no valid value for {}.", value, name));
}

char parse_expand(const Setup& setup, const std::string& value) {
  const Expand mode = setup.settings.expand;
  if (mode == Expand::ignore) return 0;
  const json::Value& offer = setup.tree[kRoot]["ProtocolFeaturesSupported"]["ExpandQuery"];
  const char form = value.empty() ? '?' : value.front();
  const char* flag = form == '.' ? "NoLinks" : (form == '~' ? "Links" : "ExpandAll");
  if (mode == Expand::off || mode == Expand::reject || !offer[flag].is_true()) unsupported("that $expand");
  if (form != '.' && form != '~' && form != '*') bad_value("$expand", value);
  if (value.size() == 1) return form;
  const std::int64_t most = offer["Levels"].is_true() ? offer["MaxLevels"].integer().value_or(1) : 0;
  for (std::int64_t levels = 1; levels <= most; ++levels) {
    if (value == fmt::format("{}($levels={})", form, levels)) return form;
  }
  bad_value("$expand", value);
}

std::size_t parse_count(const std::string& name, const std::string& value, std::int64_t least) {
  const std::int64_t count = text::parse_integer(value).value_or(-1);
  if (count < least) bad_value(name, value);
  return static_cast<std::size_t>(count);
}

Query parse_query(const Setup& setup, const std::string& text) {
  Query query;
  const Skip skip = setup.settings.skip;
  for (const std::string& pair : text::split(text, '&')) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    const std::string name = unescape(pair.substr(0, equals));
    const std::string value = unescape(pair.substr(std::min(equals + 1, pair.size())));
    if (name == "$expand") {
      query.expand = parse_expand(setup, value);
      query.expand_text = "&" + pair;
    } else if (name == "$skip" || name == "$top") {
      if (skip == Skip::reject) unsupported(name);
      if (skip == Skip::ignore) continue;
      (name == "$skip" ? query.skip : query.top) = parse_count(name, value, name == "$top" ? 1 : 0);
    } else if (name == "from") {
      query.skip = parse_count(name, value, 0);
    } else if (name.starts_with('$')) {
      // More than was selected is still a true answer.
      if (name != "$select" || !setup.tree[kRoot]["ProtocolFeaturesSupported"]["SelectQuery"].is_true()) {
        unsupported(name);
      }
    }
  }
  return query;
}

json::Value page_of(const Settings& settings, const std::string& path, const json::Value& body,
                    const Query& query) {
  const json::Array& all = body["Members"].items();
  const std::size_t first = std::min(query.skip, all.size());
  const std::size_t wanted = std::min(query.top, all.size() - first);
  const std::size_t count = settings.page_size == 0 ? wanted : std::min(wanted, settings.page_size);
  if (count == all.size()) return body;

  json::Value page;
  for (const json::Member& member : body.members()) {
    if (member.first != "Members") page.set(member.first, member.second);
  }
  const auto begin = all.begin() + static_cast<std::ptrdiff_t>(first);
  page.set("Members", json::Array(begin, begin + static_cast<std::ptrdiff_t>(count)));
  if (count < wanted) {
    // A BMC that takes no $skip still pages, by a parameter of its own.
    const std::string top = query.top == kAll ? "" : fmt::format("&$top={}", wanted - count);
    page.set("Members@odata.nextLink",
             fmt::format("{}?{}={}{}{}", path, settings.skip == Skip::on ? "$skip" : "from", first + count,
                         top, query.expand_text));
  }
  return page;
}

void expand_links(const Setup& setup, json::Value& value, char form, bool in_links) {
  if (value.is_array()) {
    for (json::Value& item : value.edit_items()) expand_links(setup, item, form, in_links);
  } else if (value.members().size() == 1 && value.has("@odata.id")) {
    const std::string path = link_in(value);
    const Resource* target = setup.tree.find(path);
    if (target == nullptr || target->status != 200 || form == (in_links ? '.' : '~')) return;
    if (setup.settings.expand == Expand::thin) {
      value.set("Status", json::Object{});
    } else {
      value = page_of(setup.settings, path, target->body, {});
    }
  } else if (value.is_object()) {
    for (json::Member& member : value.edit_members()) {
      if (!member.first.starts_with('@'))
        expand_links(setup, member.second, form, in_links || member.first == "Links");
    }
  }
}

// Log entries are often kept only inside their collection.
const json::Value& inline_member(const Tree& tree, const std::string& path) {
  const std::string key = key_of(path);
  for (const json::Value& member : tree[key.substr(0, key.rfind('/'))]["Members"].items()) {
    if (member.members().size() > 1 && key_of(link_in(member)) == key) return member;
  }
  reject(404, "ResourceMissingAtURI", fmt::format("There is no resource at {}.", path));
}

Response render(const Setup& setup, const Request& request) {
  const Settings& settings = setup.settings;
  // A capture keeps later pages under their query.
  const Resource* resource = setup.tree.find(request.path + "?" + request.query);
  const Query query = resource != nullptr ? Query{} : parse_query(setup, request.query);
  if (resource == nullptr) resource = setup.tree.find(request.path);
  if (resource != nullptr && resource->status >= 400) return json_response(resource->status, resource->body);

  json::Value body =
      page_of(settings, request.path,
              resource != nullptr ? resource->body : inline_member(setup.tree, request.path), query);
  if (query.expand != 0) expand_links(setup, body, query.expand, false);
  if (settings.expand == Expand::off && body["ProtocolFeaturesSupported"].has("ExpandQuery")) {
    body.set("ProtocolFeaturesSupported",
             json::Value(body["ProtocolFeaturesSupported"]).erase("ExpandQuery"));
  }
  const json::Value tag = body["@odata.etag"];
  if (tag.text() && (settings.etags == Etags::header || settings.etags == Etags::none))
    body.erase("@odata.etag");
  Response response = json_response(resource != nullptr ? resource->status : 200, body);
  if (tag.text() && (settings.etags == Etags::header || settings.etags == Etags::both)) {
    response.headers["ETag"] = tag.text_or();
  }
  return response;
}

}  // namespace

Response read(const Setup& setup, const Request& request) {
  const std::string target = request.path + "?" + request.query;
  if (std::optional<Response> known = setup.tree.cache().find(target)) return std::move(*known);
  Response response = render(setup, request);
  setup.tree.cache().keep(target, response);
  return response;
}

Response endless_page(const Request& request) {
  const std::string path = key_of(request.path);
  const std::size_t page = request.query.starts_with("page=")
                               ? parse_count("page", text::split(request.query.substr(5), '&').front(), 0)
                               : 0;
  json::Array members;
  for (std::size_t i = 1; i <= kEndlessPage; ++i) members.push_back(log_entry(path, page * kEndlessPage + i));
  return json_response(200,
                       json::Object{{"@odata.id", path},
                                    {"Members", std::move(members)},
                                    {"Members@odata.nextLink", fmt::format("{}?page={}", path, page + 1)}});
}

}  // namespace rh::mock
