// One read's view of a BMC's resources.
//
// A read is a plain function that follows links. A resource that has not come yet is `pending`: asking for it
// sends the request, and the function goes on to its siblings. run_until_fetched() runs the function again as
// replies come, and returns the result of the first run that met nothing pending. So requests go side by side
// without callbacks, and the answer does not depend on the order in which they end.
#pragma once

#include <map>

#include "rh-read/redfish/fields.hpp"
#include "rh-read/redfish/transport/fetcher.hpp"
#include "rh-read/redfish/transport/links.hpp"

namespace rh::redfish {

struct Resource {
  std::string path;              // empty when there was no link
  const Value* body = nullptr;   // null unless it was read
  std::optional<Error> error;    // why it could not be, or why the body may lack something
  const Reply* reply = nullptr;  // null when it came inside another resource
  bool pending = false;

  explicit operator bool() const { return body != nullptr; }
  const Value& operator*() const;  // JSON's null unless it was read
  const Value& operator[](std::string_view key) const { return (**this)[key]; }
  [[nodiscard]] std::string id() const;
  [[nodiscard]] std::string name() const;
  // Ends this run of the read unless the resource is there. `what` names it when nothing links to it.
  const Resource& need(std::string_view what) const;
};

struct Listing {
  std::vector<Resource> members;  // those that were read
  std::vector<Error> gaps;        // why these may not be all
  bool linked = false;
  bool pending = false;
  bool not_offered = false;  // the one gap is the BMC's word that there is no such collection

  // One sentence for all the gaps, or nothing when it is complete.
  [[nodiscard]] Text gap() const;
  void note_gap(std::string_view what, readings::Words& notes) const;
  // Ends this run of the read while it is pending, or when it has gaps and no member.
  const Listing& need() const;
};

// As opposed to an error that leaves it open.
bool says_there_is_none(const Error& error);

// The fields without which a member that came inside its collection is fetched by itself.
using Needs = std::initializer_list<std::string_view>;
bool is_whole(const Value& member, Needs needs);
std::string next_link(const Value& page);
// Why a page of a collection that came cannot be taken as whole.
std::optional<Error> flaw_of(const Resource& page);
// For a page that brought nothing new. Where such pages go round, only a count shows that none is missing.
std::optional<Error> loop_at(const Resource& page, const Resource& first);

// Where a BMC keeps things, from one read to the next. It holds no reading.
struct PathCache {
  struct Link {
    std::string path;
    Duration learnt;
  };
  std::mutex mutex;
  std::map<std::string, std::vector<std::string>> requests;  // what each kind of read needed last time
  std::map<std::string, Link> links;
  std::atomic<bool> rejects_expand = false;
};

enum class Expand { no, yes };
enum class IfNone { remember, look_again };

class ResourceTree {
 public:
  ResourceTree(Client& client, PathCache& paths, const reader::Call& call, const targets::Target& target)
      : client_(client), paths_(paths), target_(target), fetcher_(client, call) {}

  // With a `kind`, all that this kind of read needed last time is requested at once.
  template <typename Read>
  auto run_until_fetched(const Read& read, const std::string& kind = "") {
    std::optional<decltype(read())> result;
    run([&] { result.emplace(read()); }, kind);
    return std::move(result).value();
  }

  const Value& root();  // ends this run until it is there
  // `link` is a {"@odata.id": …} object or a bare URI.
  Resource get(const Value& link, Expand expand = Expand::no);
  // The same, unless the link already holds the resource.
  Resource follow(const Value& link, Needs needs);
  Listing members(const Value& collection_link, Needs needs);
  Listing each(const Value& links, Needs needs);  // of an array
  // Of those that are there. A link may outlive its part, and only a collection counts them.
  Listing each_present(const readings::Words& paths);
  // The link that `find` gives, or gave a short while ago. It is looked up again after any 404, and
  // is not kept if `find` met a gap.
  std::string recall(const std::string& name, IfNone if_none, const std::function<std::string()>& find);

  [[nodiscard]] bool has_asked(const Value& link) { return fetcher_.has_asked(key(link)); }
  // Frees a page that is of no more use. See Fetcher::forget.
  void forget(const Reply* page, std::size_t still_held) { fetcher_.forget(page, still_held); }

  [[nodiscard]] std::string key(const Value& link) const;  // for comparing; "" for no link
  [[nodiscard]] bool can_expand();
  [[nodiscard]] bool is_waiting() const { return pending_ > 0; }  // so this run will be repeated
  [[nodiscard]] const targets::Target& target() const { return target_; }
  [[nodiscard]] Client& client() const { return client_; }

 private:
  void run(const std::function<void()>& read, const std::string& kind);
  Resource request(const std::string& path, const std::string& query = "");
  Resource first_page(const Value& link, Needs needs);
  Listing read_pages(const Value& collection_link, Needs needs);
  void add_member(const Value& link, Needs needs, Listing& listing);
  std::string_view expand_query();

  Client& client_;
  PathCache& paths_;
  const targets::Target& target_;
  Fetcher fetcher_;
  const Value* root_ = nullptr;
  // Of the current run.
  std::vector<std::string> requested_;
  std::size_t pending_ = 0;
  std::size_t gaps_ = 0;
  bool recalled_ = false;
  bool missed_ = false;
};

// Ends this run of the read, which is repeated once more has come.
[[noreturn]] void not_yet();

}  // namespace rh::redfish
