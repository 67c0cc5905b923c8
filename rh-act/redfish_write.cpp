#include <algorithm>

#include "common/https/redfish.hpp"
#include "common/plan/image_url.hpp"
#include "rh-act/answer.hpp"
#include "rh-act/write.hpp"

namespace rh::act {
namespace {

constexpr std::string_view kToken = "X-Auth-Token";
constexpr std::size_t kAnswerBytes = 256 * 1024;
constexpr std::size_t kShortestBlankedWord = 3;  // of an image URL; blanking "1" would only garble the text

class RedfishWrite {
 public:
  RedfishWrite(const Job& job, std::vector<Fd> sockets)
      : job_(job),
        bmc_(*job.target.redfish),
        sockets_(std::move(sockets)),
        auth_(https::basic_auth(job.username, job.password.reveal())) {
    secrets_ = {auth_.second.substr(auth_.second.find(' ') + 1), std::string(job.password.reveal())};
    const std::string quoted = json::Value(job.password.reveal()).dump();  // as a login spells it
    secrets_.push_back(quoted.substr(1, quoted.size() - 2));
    if (const auto image = plan::ImageUrl::parse(job.plan->operation.image)) {
      for (const std::string& word : image->secrets) {
        if (word.size() >= kShortestBlankedWord)
          secrets_.insert(secrets_.end(), {word, plan::unescaped(word)});
      }
    }
  }

  WorkerResult run(const plan::HttpRequest& request) {
    const std::optional<WorkerResult> turned_away =
        job_.plan->choices.login_path.empty() ? std::nullopt : log_in();
    WorkerResult outcome = turned_away ? *turned_away : write(request);
    if (auth_.first == kToken) outcome.login = Login::worked;
    if (plan::is_session_path(session_.substr(0, session_.find('?')))) log_out();
    // The longest go first, as one secret may be a part of another.
    std::ranges::sort(secrets_, std::greater(), &std::string::size);
    for (const std::string& secret : secrets_) {
      plan::Receipt& receipt = outcome.receipt;
      receipt.message = text::replace_all(receipt.message, secret, "***");
      if (receipt.problem) receipt.problem->cause = text::replace_all(receipt.problem->cause, secret, "***");
    }
    return outcome;
  }

 private:
  // Each request has a connection of its own, so none can meet a stale one. The last one serves again only
  // where the BMC has hung up on the spare socket, as one that takes a single connection does.
  Status connect(const Deadline& deadline) {
    Fd socket = std::move(sockets_.at(used_++));
    if (connection_ && connection_->reusable() && Deadline({}, socket.get()).aborted()) return kOk;
    connection_.reset();
    const auto versions = job_.target.tls_legacy ? https::TlsVersions::legacy : https::TlsVersions::current;
    return attempt([&] {
      connection_ =
          https::Connection::open(std::move(socket), bmc_, versions, job_.trust, deadline).or_throw();
    });
  }

  // Nothing when the write can follow. Where the BMC has no session to give, Basic auth stays in place.
  std::optional<WorkerResult> log_in() {
    const json::Value login = json::Object{{"UserName", job_.username}, {"Password", job_.password.reveal()}};
    const Deadline deadline(job_.target.timeout);
    if (const Status connected = connect(deadline); !connected) return not_sent(connected.error());
    const Result<https::Response> response = connection_.value().exchange(
        {HttpMethod::post, job_.plan->choices.login_path, {}, login.dump(), kAnswerBytes}, deadline);
    if (!response) return WorkerResult{not_sent(response.error()).receipt, Login::server_error};
    const int status = response->status;
    if (const auto token = response->header(kToken); token && status / 100 == 2) {
      auth_ = {std::string(kToken), *token};
      secrets_.push_back(*token);
      session_ = location_of(*response, bmc_);
    }
    if (status < 400 || status == 429 || status == 503 || https::offers_no_session(*response))
      return std::nullopt;
    const Login denied = status == 400 || status == 403 ? Login::session_denied : Login::server_error;
    const plan::Receipt answer = receipt_for(*response, bmc_);
    const Error cause =
        answer.problem.value_or(Error{ErrorKind::auth, answer.message}).within("the login failed");
    return WorkerResult{not_sent(cause).receipt, status == 401 ? Login::rejected : denied};
  }

  void log_out() {
    const Deadline deadline(job_.target.timeout);
    if (connect(deadline))
      std::ignore =
          connection_.value().exchange({HttpMethod::remove, session_, {auth_}, {}, kAnswerBytes}, deadline);
  }

  WorkerResult write(const plan::HttpRequest& planned) {
    https::Request request{planned.method, planned.path, {}, std::nullopt, kAnswerBytes};
    if (!job_.username.empty()) request.headers.push_back(auth_);
    if (!planned.body.is_null()) request.body = planned.body.dump();
    if (planned.method == HttpMethod::patch && !job_.plan->etag.empty())
      request.headers.emplace_back("If-Match", job_.plan->etag);

    const Deadline deadline(job_.target.timeout);
    if (const Status connected = connect(deadline); !connected) return not_sent(connected.error());
    const Result<https::Response> response = connection_.value().exchange(request, deadline);
    if (response) return answered(*response);
    if (response.error().kind == ErrorKind::usage) return not_sent(response.error());
    return {{plan::Delivery::unknown, "sent, but " + response.error().cause}};
  }

  [[nodiscard]] WorkerResult answered(const https::Response& response) const {
    plan::Receipt receipt = receipt_for(response, bmc_);
    // A task that has the password in its name cannot be followed without spreading it.
    std::string link = link_in(response);
    if (link.starts_with("http")) link.erase(0, link.find('/', link.find("//") + 2));  // the host is not kept
    for (const std::string& form : {link, plan::unescaped(link), receipt.task_uri}) {
      for (const std::string& secret : {secrets_[0], secrets_[1]}) {
        if (!secret.empty() && form.find(secret) != std::string::npos) receipt.task_uri.clear();
      }
    }
    // Nor can one whose query repeats the token or a secret of the image.
    const std::string query = plan::unescaped(link.substr(std::min(link.find('?'), link.size())));
    for (const std::string& secret : secrets_) {
      if (!secret.empty() && query.find(secret) != std::string::npos) receipt.task_uri.clear();
    }
    return {receipt, login_shown_by(response)};
  }

  const Job& job_;
  Origin bmc_;
  std::vector<Fd> sockets_;
  std::size_t used_ = 0;
  std::optional<https::Connection> connection_;
  https::Header auth_;
  std::vector<std::string> secrets_;  // the password in Base64 and plain, then the rest
  std::string session_;
};

}  // namespace

WorkerResult write_redfish(const Job& job, const plan::HttpRequest& request, std::vector<Fd> sockets) {
  return RedfishWrite(job, std::move(sockets)).run(request);
}

}  // namespace rh::act
