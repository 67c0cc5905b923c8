#include "rh-read/redfish/resource_tree.hpp"

#include <algorithm>
#include <unordered_set>

#include "rh-read/redfish/limits.hpp"

namespace rh::redfish {
namespace {

// `href` is from before Redfish 1.0, and iLO 4 still writes it.
std::string_view uri_in(const Value& link) {
  return first_of(link.text(), link["@odata.id"].text(), link["href"].text()).value_or("");
}

// A task's error is its outcome, and some BMCs wrap Success in one.
bool admits_an_error(const Value& body) {
  if (body["error"].is_null() || body.has("TaskState") || body.has("JobState")) return false;
  bool success = false;
  for (const Value* message : messages_in(body)) {
    const std::string key = message_key(*message);
    if (!is_any_of(key, {"Success", "GeneralError", "ExtendedInfo", ""})) return true;
    success = success || key == "Success";
  }
  return !success;
}

std::optional<Error> error_inside(const Resource& resource) {
  if (!admits_an_error(*resource)) return std::nullopt;
  const std::vector<const Value*> messages = messages_in(*resource);
  return error(ErrorKind::protocol, "{} came with an error ({})", resource.path,
               messages.empty() ? "" : message_text(*messages.front()).value_or(""));
}

std::vector<std::string> each_once(const std::vector<std::string>& paths) {
  std::unordered_set<std::string_view> seen;
  std::vector<std::string> once;
  for (const std::string& path : paths) {
    if (once.size() < limits::kRememberedRequests && seen.insert(path).second) once.push_back(path);
  }
  once.shrink_to_fit();
  return once;
}

}  // namespace

std::optional<Error> loop_at(const Resource& page, const Resource& first) {
  if (page["Members"].items().empty() || next_link(*page).empty() || count_of(first["Members@odata.count"]))
    return std::nullopt;
  return error(ErrorKind::protocol, "the pages of {} repeat, and it gives no count", first.path);
}

std::optional<Error> flaw_of(const Resource& page) {
  if (auto inside = error_inside(page)) return inside;
  if (!page["Members"].is_array() && count_of(page["Members@odata.count"]) != 0)
    return error(ErrorKind::protocol, "{} has no list of members", page.path);
  return std::nullopt;
}

bool says_there_is_none(const Error& error) {
  return error.kind == ErrorKind::not_found || error.kind == ErrorKind::unsupported;
}

void not_yet() {
  fail(ErrorKind::internal, "a resource was used before it had come");
}

const Value& Resource::operator*() const {
  static const Value nothing;
  return body != nullptr ? *body : nothing;
}

std::string Resource::id() const {
  return text_of((*this)["Id"]).value_or(last_step(path));
}

std::string Resource::name() const {
  return identity_of((*this)["Name"]).value_or(id());
}

const Resource& Resource::need(std::string_view what) const {
  if (pending) not_yet();
  if (error) fail(*error);
  if (body == nullptr) fail(ErrorKind::unsupported, "this BMC offers no {} over Redfish", what);
  return *this;
}

Text Listing::gap() const {
  if (gaps.empty()) return std::nullopt;
  return gaps.front().message() + (gaps.size() > 1 ? fmt::format(" (and {} more)", gaps.size() - 1) : "");
}

void Listing::note_gap(std::string_view what, readings::Words& notes) const {
  if (const Text why = gap()) notes.push_back(fmt::format("not all {} could be read: {}", what, *why));
}

const Listing& Listing::need() const {
  if (pending) not_yet();
  if (members.empty() && !gaps.empty()) fail(gaps.front());
  return *this;
}

// A need may be a choice of two fields: "Reading|Status".
bool is_whole(const Value& member, Needs needs) {
  const auto has = [&](std::string_view key) {
    return member.has(key) && !(member[key].is_object() && member[key].members().empty());
  };
  const auto has_either = [&](std::string_view keys) {
    const std::size_t bar = keys.find('|');
    return has(keys.substr(0, bar)) || (bar != std::string_view::npos && has(keys.substr(bar + 1)));
  };
  if (!member.has("Id") && !member.has("Name")) return false;
  if (admits_an_error(member)) return false;
  return is_absent(member) ||
         std::ranges::all_of(needs, has_either);  // an empty bay has nothing more to tell
}

std::string next_link(const Value& page) {
  return page["Members@odata.nextLink"].text_or(page["@odata.nextLink"].text_or());
}

void ResourceTree::run(const std::function<void()>& read, const std::string& kind) {
  std::unique_lock lock(paths_.mutex);
  if (!kind.empty()) fetcher_.expect(paths_.requests[kind]);
  lock.unlock();
  for (bool looked_again = false;;) {
    const std::size_t seen = fetcher_.arrivals();
    requested_ = {std::string(kRootPath)};
    pending_ = 0;
    recalled_ = missed_ = false;
    const Status ended = attempt([&] { read(); });
    if (pending_ > 0) {
      fetcher_.wait(seen);
      continue;
    }
    fetcher_.check();
    lock.lock();
    if (recalled_ && missed_ && !std::exchange(looked_again, true)) {
      paths_.links.clear();
      lock.unlock();
      continue;
    }
    if (!kind.empty()) paths_.requests[kind] = ended ? each_once(requested_) : std::vector<std::string>();
    ended.or_throw();
    return;
  }
}

Resource ResourceTree::request(const std::string& path, const std::string& query) {
  const std::string& asked = requested_.emplace_back(query.empty() ? path : with_query(path, query));
  Resource resource{.path = key_of(path), .reply = fetcher_.ask(asked)};
  if (resource.reply == nullptr) {
    resource.pending = true;
    ++pending_;
  } else if (resource.reply->error) {
    resource.error = resource.reply->error;
    missed_ = missed_ || resource.error->kind == ErrorKind::not_found;
  } else {
    resource.body = &resource.reply->body;
    if (!resource["Members"].is_array()) resource.error = error_inside(resource);  // flaw_of() judges a page
  }
  if (resource.error) ++gaps_;
  return resource;
}

const Value& ResourceTree::root() {
  if (root_ == nullptr) root_ = request(std::string(kRootPath)).need("root").body;
  return *root_;
}

std::string_view ResourceTree::expand_query() {
  const Value& offer = root()["ProtocolFeaturesSupported"]["ExpandQuery"];
  if (paths_.rejects_expand) return "";
  if (offer["NoLinks"].is_true()) return "$expand=.";
  return offer["ExpandAll"].is_true() ? "$expand=*" : "";
}

bool ResourceTree::can_expand() {
  return !expand_query().empty();
}

std::string ResourceTree::key(const Value& link) const {
  if (uri_in(link).empty()) return "";
  const Result<std::string> path = path_for(uri_in(link), client_.origin());
  return path ? key_of(*path) : "";
}

Resource ResourceTree::get(const Value& link, Expand expand) {
  if (uri_in(link).empty()) return {};
  const Result<std::string> path = path_for(uri_in(link), client_.origin());
  if (!path) {
    ++gaps_;
    return {.path = text::printable(uri_in(link), 120), .error = path.error()};
  }
  if (expand == Expand::no || !can_expand()) return request(*path);

  Resource expanded = request(*path, std::string(expand_query()));
  if (!expanded.error) return expanded;
  Resource plain = request(*path);
  const int status = expanded.reply->status;
  if (plain && (status == 400 || status == 404 || status == 405 || status == 501))
    paths_.rejects_expand = true;
  return plain;
}

Resource ResourceTree::follow(const Value& link, Needs needs) {
  return is_whole(link, needs) ? Resource{.path = key(link), .body = &link} : get(link);
}

// A collection that came inside its parent is used unless one request can bring several members.
Resource ResourceTree::first_page(const Value& link, Needs needs) {
  const auto lacking = std::ranges::count_if(link["Members"].items(),
                                             [&](const Value& member) { return !is_whole(member, needs); });
  if (link["Members"].is_array() && lacking <= 1) return {.path = key(link), .body = &link};
  return get(link, Expand::yes);
}

void ResourceTree::add_member(const Value& link, Needs needs, Listing& listing) {
  Resource member = follow(link, needs);
  listing.pending = listing.pending || member.pending;
  if (member.error || (!member && !member.pending))
    listing.gaps.push_back(member.error.value_or(Error{ErrorKind::protocol, "a listed member has no link"}));
  if (member) listing.members.push_back(std::move(member));
}

Listing ResourceTree::members(const Value& collection_link, Needs needs) {
  Listing listing = read_pages(collection_link, needs);
  gaps_ += listing.gaps.size();
  return listing;
}

Listing ResourceTree::read_pages(const Value& collection_link, Needs needs) {
  const Resource first = first_page(collection_link, needs);
  Listing listing{.linked = first || !first.path.empty(),
                  .not_offered = !first && first.error && says_there_is_none(*first.error)};
  std::unordered_set<std::string> seen;
  std::size_t listed = 0;
  const auto stop = [&](std::size_t limit, std::string_view what) {
    listing.gaps.push_back(
        error(ErrorKind::limit, "{} was cut short at the limit of {} {}", first.path, limit, what));
    return listing;
  };
  Resource page = first;
  for (std::size_t pages = 1; page; ++pages) {
    if (const auto flaw = flaw_of(page)) listing.gaps.push_back(*flaw);
    const std::size_t before = listed;
    for (const Value& link : page["Members"].items()) {
      // With its fragment: members may be parts of one resource.
      if (!uri_in(link).empty() && !seen.insert(key_of(uri_in(link))).second) continue;
      if (++listed > limits::kMembers) return stop(limits::kMembers, "members");
      add_member(link, needs, listing);
    }
    const std::string next = next_link(*page);
    if (next.empty()) break;
    if (listed == before && pages > 1) {
      if (const auto loop = loop_at(page, first)) listing.gaps.push_back(*loop);
      break;
    }
    if (pages == limits::kPages) return stop(limits::kPages, "pages");
    page = get(next);
  }
  if (page.pending) return {.linked = true, .pending = true};
  if (!page && page.error) listing.gaps.push_back(*page.error);
  const auto promised = static_cast<std::size_t>(count_of(first["Members@odata.count"]).value_or(0));
  if (listing.gaps.empty() && promised > std::max(listed, first["Members"].items().size()))
    listing.gaps.push_back(
        error(ErrorKind::protocol, "{} lists {} of its {} members", first.path, listed, promised));
  return listing;
}

Listing ResourceTree::each(const Value& links, Needs needs) {
  Listing listing{.linked = links.is_array()};
  std::unordered_set<std::string> seen;
  for (const Value& link : links.items()) {
    if (seen.size() == limits::kMembers) {
      listing.gaps.push_back(
          error(ErrorKind::limit, "a list was cut short at the limit of {} links", limits::kMembers));
      break;
    }
    if (seen.insert(key_of(uri_in(link))).second) add_member(link, needs, listing);
  }
  gaps_ += listing.gaps.size();
  return listing;
}

Listing ResourceTree::each_present(const readings::Words& paths) {
  // Bare paths hold no body, so no member points into this array.
  Listing listing = each(json::Array(paths.begin(), paths.end()), {});
  std::erase_if(listing.gaps, says_there_is_none);
  listing.linked = !listing.members.empty();
  return listing;
}

std::string ResourceTree::recall(const std::string& name, IfNone if_none,
                                 const std::function<std::string()>& find) {
  std::unique_lock lock(paths_.mutex);
  if (const auto known = paths_.links.find(name);
      known != paths_.links.end() && uptime() - known->second.learnt < limits::kPathCache) {
    recalled_ = true;
    return known->second.path;
  }
  lock.unlock();
  const std::size_t unanswered = pending_ + gaps_;
  const std::size_t requests = requested_.size();
  std::string path = find();
  if (pending_ + gaps_ != unanswered || (path.empty() && if_none == IfNone::look_again)) return path;
  requested_.resize(requests);  // the next read will not need them
  lock.lock();
  if (paths_.links.size() >= limits::kRememberedRequests) paths_.links.clear();
  paths_.links[name] = {path, uptime()};
  return path;
}

}  // namespace rh::redfish
