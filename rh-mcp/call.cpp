#include "rh-mcp/call.hpp"

#include <atomic>

#include "rh-mcp/limits.hpp"

namespace rh::mcp {
namespace {

// Keeps only what a confirmation reads, so that a queued call stays small.
std::optional<Reply> reply_in(const json::Value& params) {
  if (!params.has("inputResponses") && !params.has("requestState")) return std::nullopt;
  const auto clipped = [](const json::Value& value) {
    return std::string(value.text().value_or("").substr(0, 2 * limits::kIdBytes));
  };
  const json::Value& answer = params["inputResponses"][kQuestionKey];
  if (!answer.is_object()) return Reply{};
  return Reply{clipped(params["requestState"]),
               json::Object{{"action", clipped(answer["action"])},
                            {"content", json::Value().set("name", clipped(answer["content"]["name"]))}}};
}

}  // namespace

Call::Call(json::Value id, const json::Value& params, Client client, Duration client_timeout, Send send,
           Send respond)
    : id_(std::move(id)),
      client_(client),
      client_timeout_(client_timeout),
      send_(std::move(send)),
      respond_(std::move(respond)) {
  if (const json::Value& token = params["_meta"]["progressToken"]; is_id(token)) progress_token_ = token;
  if (client.revision == Revision::stateless) reply_ = reply_in(params);
}

Duration Call::until_twelfth(int twelfths) const {
  return std::max(start_ + client_timeout_ * twelfths / 12 - uptime(), Duration::zero());
}

bool Call::too_late_to_start() const {
  return until_twelfth(6) == Duration::zero();
}

Duration Call::read_budget() const {
  return until_twelfth(9);
}

Deadline Call::deadline() const {
  return Deadline(until_twelfth(11), interrupted_.fd());
}

void Call::progress(std::size_t done, std::size_t total, std::string_view message) {
  if (progress_token_.is_null() || (done < total && uptime() < next_progress_)) return;
  next_progress_ = uptime() + limits::kProgressPause;
  json::Value params = json::Object{{"progressToken", progress_token_}, {"progress", done}, {"total", total}};
  if (client_.revision > Revision::first) params.set("message", text::printable(message, limits::kIdBytes));
  const std::scoped_lock lock(mutex_);
  if (open_) send_(notification("notifications/progress", std::move(params)));
}

std::optional<json::Value> Call::ask(json::Value form) {
  static std::atomic<std::size_t> questions = 0;
  std::unique_lock lock(mutex_);
  if (!may_get_response_) return std::nullopt;
  question_id_ = fmt::format("{}-{}", kQuestionKey, ++questions);
  send_(notification("elicitation/create", std::move(form)).set("id", question_id_));
  // A client that has given up on the call tells its agent that it failed, and need not tell us.
  changed_.wait_for(lock, std::min<Duration>(limits::kQuestionWait, until_twelfth(9)),
                    [&] { return response_ || !may_get_response_; });
  if (!response_)
    send_(notification("notifications/cancelled", json::Value().set("requestId", question_id_)));
  question_id_ = {};
  return std::exchange(response_, std::nullopt);
}

void Call::finish(const json::Value& response) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(open_, false)) respond_(response);
  respond_ = {};  // a batch leaves when its last call lets go
}

bool Call::is_open() const {
  const std::scoped_lock lock(mutex_);
  return open_;
}

void Call::offer_response(const json::Value& response) {
  const std::scoped_lock lock(mutex_);
  if (question_id_.is_null() || response["id"] != question_id_ || response_ || !may_get_response_) return;
  response_ = response;
  changed_.notify_all();
}

void Call::expect_no_response() {
  const std::scoped_lock lock(mutex_);
  may_get_response_ = false;
  changed_.notify_all();
}

void Call::interrupt() {
  interrupted_.raise();
  expect_no_response();
}

void Call::cancel() {
  {
    const std::scoped_lock lock(mutex_);
    open_ = false;
  }
  interrupt();
}

}  // namespace rh::mcp
