// Follows every link from the root, a batch at a time, so that the order of replies changes nothing.
#include <algorithm>
#include <deque>
#include <unordered_set>

#include "rh-read/capture/capture.hpp"
#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/resource_tree.hpp"
#include "rh-read/workers.hpp"

namespace rh::capture {
namespace {

using json::Value;
using redfish::is_any_of;
using redfish::Reply;
namespace limits = redfish::limits;

constexpr std::size_t kMostResources = 10'000;
constexpr std::size_t kMostUnanswered = 16;  // in a row
constexpr std::size_t kBatch = 16;

// These are large, alike on every machine, or private. Reading a task's monitor can end it.
bool is_left_out(std::string_view path) {
  const std::string bare = text::lower(path.substr(0, path.find('?')));
  const auto is_skipped = [](const std::string& step) {
    return step.find("dump") != std::string::npos || step.starts_with("taskmon") ||
           is_any_of(step,
                     {"..", "$metadata", "odata", "JsonSchemas", "Schemas", "SchemaStore", "Registries",
                      "RegistryStore", "ResourceDirectory", "Sessions", "Actions", "attachment", "SSE",
                      "Certificates", "SecureBootDatabases", "Licenses", "DellLicenses", "MetricReports"});
  };
  return !bare.starts_with(redfish::kRootPath) || std::ranges::any_of(text::split(bare, '/'), is_skipped) ||
         is_any_of(bare.substr(bare.rfind('.') + 1), {"xml", "json", "gz", "tgz", "zip", "bin"});
}

bool is_log(std::string_view path) {
  return text::icontains(path, "/Entries") || text::icontains(path, "/Logs/");
}

Value error_body(const Reply& reply) {
  if (reply.body.has("error")) return reply.body;
  const Error& cause = reply.error.value();
  std::string_view code = "InternalError";
  if (cause.kind == ErrorKind::not_found) code = "ResourceMissingAtURI";
  if (cause.kind == ErrorKind::forbidden) code = "InsufficientPrivilege";
  return json::Object{
      {"error", json::Object{{"code", fmt::format("Base.1.0.{}", code)}, {"message", cause.message()}}}};
}

class Crawl : boost::noncopyable {
 public:
  Crawl(redfish::Client& client, const reader::Call& call) : client_(client), read_(client.begin(call)) {}
  ~Crawl() { client_.rest(); }

  Tree run(const std::function<void(std::size_t)>& on_progress) {
    const Request root{std::string(redfish::kRootPath)};
    Reply first = client_.get(root.path, read_);
    if (first.error) fail(*first.error);
    seen_.insert(redfish::key_of(root.path));
    store(root, std::move(first));
    while (!waiting_.empty() || !logs_.empty()) {
      if (const auto reached = limit_reached()) {
        tree_.gaps.push_back(
            fmt::format("{}, with {} links still to read", *reached, waiting_.size() + logs_.size()));
        break;
      }
      fetch_batch(waiting_.empty() ? logs_ : waiting_);
      on_progress(tree_.resources.size());
    }
    if (lost_ > 0) tree_.gaps.push_back(fmt::format("{} of its requests got no answer", lost_));
    return std::move(tree_);
  }

 private:
  struct Request {
    std::string path;
    std::size_t page = 1;
  };

  [[nodiscard]] std::optional<std::string> limit_reached() const {
    const auto at = [](auto limit, std::string_view what) {
      return fmt::format("it stopped at the limit of {} {}", limit, what);
    };
    if (tree_.resources.size() >= kMostResources) return at(kMostResources, "resources");
    if (bytes_ > limits::kBytesPerRead) return at(limits::kBytesPerRead, "bytes");
    if (values_ > limits::kValuesPerRead) return at(limits::kValuesPerRead, "JSON values");
    if (read_.call.deadline().remaining() == Duration::zero()) return at(kLongestCapture.count(), "minutes");
    if (unanswered_ >= kMostUnanswered) return "the BMC stopped answering";
    return std::nullopt;
  }

  void fetch_batch(std::deque<Request>& queue) {
    const std::size_t count = std::min({kBatch, queue.size(), kMostResources - tree_.resources.size()});
    std::vector<Reply> replies(count);
    reader::side_by_side(count, limits::kConnections,
                         [&](std::size_t index) { replies[index] = client_.get(queue[index].path, read_); });
    for (Reply& reply : replies) {
      const Request request = std::move(queue.front());
      queue.pop_front();
      store(request, std::move(reply));
    }
  }

  void store(const Request& request, Reply reply) {
    if (reply.error) {
      const ErrorKind kind = reply.error->kind;
      if (kind == ErrorKind::auth || kind == ErrorKind::certificate || kind == ErrorKind::cancelled)
        fail(*reply.error);
      reply.body = error_body(reply);
      ++tree_.failed;
    }
    lost_ += reply.status == 0 ? 1 : 0;
    unanswered_ = reply.status == 0 ? unanswered_ + 1 : 0;
    bytes_ += reply.bytes;
    follow_links(reply.body, request);
    tree_.resources.emplace_back(redfish::key_of(request.path), std::move(reply.body));
  }

  void follow_links(Value& value, const Request& from) {
    ++values_;
    if (value.is_array()) {
      for (Value& item : value.edit_items()) follow_links(item, from);
    }
    if (!value.is_object()) return;
    // A log's page mostly holds its entries whole, and one request for each would take minutes.
    if (value.has("Message") && is_log(from.path) && redfish::is_whole(value, {}))
      seen_.insert(redfish::key_of(value["@odata.id"].text_or()));
    for (auto& [key, member] : value.edit_members()) {
      if (key == "@odata.id" || key == "@Redfish.ActionInfo" || key == "href") follow(member, 1);
      if (key.ends_with("@odata.nextLink")) follow(member, from.page + 1);
      follow_links(member, from);
    }
  }

  // Also makes a link to this BMC relative, so that it holds wherever the capture is served.
  void follow(Value& link, std::size_t page) {
    const std::string given = link.text_or();
    const Result<std::string> path = redfish::path_for(given, client_.origin());
    if (!path) return;
    if (given.find("//") < given.find(redfish::kRootPath))
      link = *path + given.substr(std::min(given.find('#'), given.size()));
    if (is_left_out(*path) || !seen_.insert(redfish::key_of(*path)).second) return;
    if (page > limits::kPages) {
      return tree_.gaps.push_back(fmt::format("{} was cut short at the limit of {} pages",
                                              path->substr(0, path->find('?')), limits::kPages));
    }
    (is_log(*path) ? logs_ : waiting_).push_back({*path, page});
  }

  redfish::Client& client_;
  redfish::Client::Read read_;
  Tree tree_;
  std::deque<Request> waiting_;
  std::deque<Request> logs_;  // last, so that a limit cuts a long log and not the hardware
  std::unordered_set<std::string> seen_;
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
  std::size_t lost_ = 0;
  std::size_t unanswered_ = 0;
};

}  // namespace

Tree crawl(redfish::Client& client, const reader::Call& call,
           const std::function<void(std::size_t)>& on_progress) {
  return Crawl(client, call).run(on_progress);
}

}  // namespace rh::capture
