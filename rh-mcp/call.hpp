// One `tools/call`, from its arrival to its answer.
#pragma once

#include <condition_variable>
#include <mutex>

#include "common/base/time.hpp"
#include "rh-mcp/alarm.hpp"
#include "rh-mcp/rpc.hpp"

namespace rh::mcp {

// What a stateless client sends back when it repeats a call that ended in a question.
struct Reply {
  std::string state;
  json::Value answer;
};
inline constexpr std::string_view kQuestionKey = "confirm";

class Call {
 public:
  // `respond` takes the response, which may be part of a batch; `send` takes all else.
  Call(json::Value id, const json::Value& params, Client client, Duration client_timeout, Send send,
       Send respond);

  [[nodiscard]] const json::Value& id() const { return id_; }
  [[nodiscard]] const Client& client() const { return client_; }
  [[nodiscard]] const std::optional<Reply>& reply() const { return reply_; }

  // A call shares out its client's timeout: it starts within a half, BMCs get three quarters, and it is
  // answered within eleven twelfths.
  [[nodiscard]] bool too_late_to_start() const;
  [[nodiscard]] Duration read_budget() const;
  [[nodiscard]] Deadline deadline() const;

  void progress(std::size_t done, std::size_t total, std::string_view message);
  // Sends `elicitation/create` and waits. Gives the client's whole response, or nothing if none came within
  // three quarters of the client's timeout, which leaves time for the write.
  std::optional<json::Value> ask(json::Value form);
  void finish(const json::Value& response);

  // From the thread that reads the client's messages.
  [[nodiscard]] bool is_open() const;
  void offer_response(const json::Value& response);
  void expect_no_response();
  void interrupt();  // ends its waits; it still answers
  void cancel();     // the same, and it says nothing more

 private:
  [[nodiscard]] Duration until_twelfth(int twelfths) const;

  json::Value id_;
  json::Value progress_token_;
  std::optional<Reply> reply_;
  Client client_;
  Duration client_timeout_;
  Duration start_ = uptime();
  Duration next_progress_{};
  Send send_;
  Send respond_;
  Alarm interrupted_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool open_ = true;
  bool may_get_response_ = true;
  json::Value question_id_;
  std::optional<json::Value> response_;
};

}  // namespace rh::mcp
