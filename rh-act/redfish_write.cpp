#include "common/plan/image_url.hpp"
#include "rh-act/answer.hpp"
#include "rh-act/write.hpp"

namespace rh::act {
namespace {

constexpr std::size_t kAnswerBytes = 256 * 1024;
constexpr std::size_t kShortestBlankedWord = 3;  // of an image URL; blanking "1" would only garble the text
constexpr int kUnauthorized = 401;

class RedfishWrite {
 public:
  RedfishWrite(const Job& job, std::vector<Fd> sockets)
      : job_(job),
        bmc_(*job.target.redfish),
        sockets_(std::move(sockets)),
        auth_(https::basic_auth(job.username, job.password.reveal())) {
    secrets_ = {auth_.second.substr(auth_.second.find(' ') + 1), std::string(job.password.reveal())};
    if (const auto image = plan::ImageUrl::parse(job.plan.operation.image)) {
      for (const std::string& word : image->secrets) {
        if (word.size() >= kShortestBlankedWord) secrets_.push_back(word);
      }
    }
  }

  Outcome run(const plan::HttpRequest& request) {
    const Status ready = job_.plan.route.login_path.empty() ? Status(kOk) : log_in();
    Outcome outcome = ready ? write(request) : not_sent(ready.error());
    if (plan::is_session_path(session_)) std::ignore = exchange({https::Method::remove, session_, {auth_}});
    for (const std::string& secret : secrets_) {
      outcome.receipt.message = text::replace_all(outcome.receipt.message, secret, "***");
    }
    // A task that has the password in its name cannot be followed without spreading it.
    for (const std::string& secret : {secrets_[0], secrets_[1]}) {
      if (!secret.empty() && outcome.receipt.task_uri.find(secret) != std::string::npos)
        outcome.receipt.task_uri.clear();
    }
    return outcome;
  }

 private:
  // Each request has a connection of its own, so none can meet a stale one.
  Result<https::Connection> connect(const Deadline& deadline) {
    const auto versions = job_.target.tls_legacy ? https::TlsVersions::legacy : https::TlsVersions::current;
    return https::Connection::open(std::move(sockets_.at(used_++)), bmc_, versions, job_.trust, deadline);
  }

  Result<https::Response> exchange(https::Request request) {
    const Deadline deadline(job_.target.timeout);
    Result<https::Connection> connection = connect(deadline);
    request.max_body = kAnswerBytes;
    return connection ? connection->exchange(request, deadline) : connection.error();
  }

  // Where the BMC gives no session, Basic auth stays in place.
  Status log_in() {
    const json::Value login = json::Object{{"UserName", job_.username}, {"Password", job_.password.reveal()}};
    const Result<https::Response> response =
        exchange({https::Method::post, job_.plan.route.login_path, {}, login.dump()});
    if (!response) return response.error();
    if (response->status == kUnauthorized)
      return Error{ErrorKind::auth, "the login was " + receipt_for(*response, bmc_).message};
    if (const auto token = response->header("X-Auth-Token"); token && response->status / 100 == 2) {
      auth_ = {"X-Auth-Token", *token};
      secrets_.push_back(*token);
      session_ = location_of(*response, bmc_);
    }
    return kOk;
  }

  Outcome write(const plan::HttpRequest& planned) {
    https::Request request{parse_enum<https::Method>(name_of(planned.method)).value(),
                           planned.path,
                           {},
                           std::nullopt,
                           kAnswerBytes};
    if (!job_.username.empty()) request.headers.push_back(auth_);
    if (!planned.body.is_null()) request.body = planned.body.dump();
    if (planned.method == plan::HttpMethod::patch && !job_.plan.etag.empty())
      request.headers.emplace_back("If-Match", job_.plan.etag);

    const Deadline deadline(job_.target.timeout);
    Result<https::Connection> connection = connect(deadline);
    if (!connection) return not_sent(connection.error());
    const Result<https::Response> response = connection->exchange(request, deadline);
    if (response)
      return {receipt_for(*response, bmc_),
              response->status == kUnauthorized && auth_.first == "Authorization"};
    if (response.error().kind == ErrorKind::usage) return not_sent(response.error());
    const std::string& cause = response.error().message;
    return {{plan::Delivery::unknown, "sent, but " + cause.substr(0, cause.find(';'))}};
  }

  const Job& job_;
  Origin bmc_;
  std::vector<Fd> sockets_;
  std::size_t used_ = 0;
  https::Header auth_;
  std::vector<std::string> secrets_;  // the password in Base64 and plain, then the rest
  std::string session_;
};

}  // namespace

Outcome write_redfish(const Job& job, const plan::HttpRequest& request, std::vector<Fd> sockets) {
  return RedfishWrite(job, std::move(sockets)).run(request);
}

}  // namespace rh::act
