#include "rh-read/ipmi/client.hpp"

namespace rh::reader::ipmi {

Error Answer::error() const {
  if (!code) return rh::error(ErrorKind::timeout, "the BMC did not answer {}", command);
  if (code == rmcp::kDone)
    return rh::error(ErrorKind::protocol, "the BMC's answer to {} is too short", command);
  ErrorKind kind = ErrorKind::protocol;
  if (code == rmcp::kUnknownCommand || code == rmcp::kNotPresent) kind = ErrorKind::unsupported;
  if (code == rmcp::kPrivilegeTooLow) kind = ErrorKind::forbidden;
  if (code == rmcp::kBusy || (*code >= 0xD0 && *code <= 0xD2)) kind = ErrorKind::unavailable;
  return rh::error(kind, "the BMC answered {} with: {}", command, rmcp::describe_code(*code));
}

bool Answer::has_failed(std::size_t bytes) const {
  return !has(bytes) && code != kWrongSensorType && error().kind != ErrorKind::unsupported;
}

bool Answer::says_no_such_thing() const {
  return code == rmcp::kNotPresent || code == kOutOfRange || code == kInvalidField;
}

bool Answer::may_mean_too_long() const {
  return !code || code == 0xC7 || code == 0xC8 || code == kOutOfRange || code == 0xCA ||
         code == kInvalidField || code == 0xFF;
}

Client::Client(rmcp::Session session, const Call& call)
    : session_(std::move(session)), pipeline_(session_), call_(call) {}

void Client::ask(const Command& command, Bytes data, Handler handler, Byte lun) {
  if (cut_short_) return;
  const std::string shown = call_.trace ? text::hex(std::string(data.begin(), data.end())) : "";
  const auto deliver = [this, name = command.name, shown, handler = std::move(handler)](
                           const std::optional<rmcp::Reply>& reply, Duration took) {
    if (call_.trace) {
      const std::string outcome =
          !reply ? "no answer" : (reply->code == rmcp::kDone ? "ok" : rmcp::describe_code(reply->code));
      call_.trace(fmt::format("IPMI {}{}{}: {} in {} ms", name, shown.empty() ? "" : " ", shown, outcome,
                              took.count()));
    }
    if (!reply) return handler({name});
    handler({name, reply->code, reply->code == rmcp::kDone ? reply->data : Bytes{}});
  };
  pipeline_.queue({command.netfn, command.code, std::move(data), lun}, deliver, command.most_sends);
}

void Client::ask(const Command& command, Bytes data, Answer& into) {
  into = {command.name};
  ask(command, std::move(data), [&into](const Answer& answer) { into = answer; });
}

void Client::run() {
  if (const Status ran = pipeline_.run(call_.deadline()); !ran) cut_short_ = ran.error();
}

Answer Client::fetch(const Command& command, Bytes data) {
  Answer answer;
  ask(command, std::move(data), answer);
  run();
  return answer;
}

Error Client::why_not(const Answer& answer) const {
  return !answer.code && cut_short_ ? *cut_short_ : answer.error();
}

const Bytes& Client::require(const Answer& answer, std::size_t bytes) const {
  if (!answer.has(bytes)) fail(why_not(answer));
  return answer.data;
}

}  // namespace rh::reader::ipmi
