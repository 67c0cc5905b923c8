#include "common/rmcp/session.hpp"
#include "rh-act/write.hpp"

namespace rh::act {
namespace {

constexpr Duration kPreludeWait{2000};

rmcp::Request request_for(const plan::IpmiCommand& command) {
  return {command.netfn, command.command, command.data};
}

plan::Receipt receipt_for_code(rmcp::Byte code) {
  if (code == rmcp::kDone) return {plan::Delivery::accepted, "accepted (IPMI completion code 0x00)", code};
  // A timeout inside the BMC, no response, a duplicate and an unspecified error do not say that it did not
  // run.
  if (code == 0xC3 || code == 0xCE || code == 0xCF || code == 0xFF)
    return {plan::Delivery::unknown, "sent, but the BMC answered: " + rmcp::describe_code(code), code};
  return {plan::Delivery::rejected, "rejected: " + rmcp::describe_code(code), code};
}

}  // namespace

WorkerResult write_ipmi(const Job& job, const plan::IpmiRequest& request, Fd socket) {
  const plan::Action action = job.plan->operation.action;
  const Duration timeout = job.target.timeout;
  const auto level = request.needs_administrator ? rmcp::Privilege::administrator : rmcp::Privilege::oper;
  Result<rmcp::Session> session = rmcp::Session::open(
      {std::move(socket), job.target.ipmi->text(), timeout},
      {job.username, job.password.reveal(), level, level, job.bmc_key.reveal()}, Deadline(timeout));
  if (!session) return not_sent(session.error());

  if (action == plan::Action::check_login) {  // a read, which may be sent again
    const Result<rmcp::Reply> reply = session->ask(request_for(request.write), Deadline(timeout));
    return reply ? WorkerResult{receipt_for_code(reply->code)} : not_sent(reply.error());
  }
  if (request.prelude)
    std::ignore =
        session->send_once(request_for(*request.prelude), Deadline(std::min(kPreludeWait, timeout)));
  const Result<std::optional<rmcp::Reply>> sent =
      session->send_once(request_for(request.write), Deadline(timeout));
  if (!sent) return not_sent(sent.error());
  if (*sent) return {receipt_for_code((*sent)->code)};
  return {
      {plan::Delivery::unknown, action == plan::Action::reset
                                    ? "sent once, and no answer came, as is usual when a BMC restarts at once"
                                    : "sent once, but no answer came"}};
}

}  // namespace rh::act
