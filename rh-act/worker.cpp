#include "rh-act/worker.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "common/net/dial.hpp"
#include "common/plansig/plansig.hpp"
#include "common/sandbox/sandbox.hpp"
#include "common/wire/sockets.hpp"

namespace rh::act {
namespace {

constexpr std::size_t kSocketsForASession = 3;

std::vector<Fd> dial(const Job& job) {
  const bool redfish = job.plan->choices.via == Protocol::redfish;
  const Deadline deadline(job.target.timeout);
  std::vector<Fd> sockets(job.plan->choices.login_path.empty() ? 1 : kSocketsForASession);
  for (Fd& socket : sockets) {
    socket = (redfish ? net::dial(job.target.redfish->endpoint, net::Transport::tcp, deadline)
                      : net::dial(*job.target.ipmi, net::Transport::udp, deadline))
                 .or_throw();
  }
  return sockets;
}

// The gate's connections, other workers' channels and the terminal all go.
void keep_only(const Fd& channel, const std::vector<Fd>& sockets) {
  std::set<unsigned> kept{static_cast<unsigned>(channel.get()), UINT_MAX};
  for (const Fd& socket : sockets) kept.insert(static_cast<unsigned>(socket.get()));
  unsigned first = 0;
  for (const unsigned fd : kept) {
    if (first < fd && close_range(first, fd - 1, 0) != 0)
      fail(error(ErrorKind::config, "cannot close descriptors ({})", errno_text())
               .advise("use Linux 5.9 or later"));
    first = fd + 1;
  }
}

WorkerResult carry_out(const Job& job, const Fd& channel) {
  Result<std::vector<Fd>> sockets = attempt([&] {
    keep_only(channel, {});  // before a name server's answer is parsed
    std::vector<Fd> dialled = dial(job);
    keep_only(channel, dialled);  // whatever the resolver left open
    sandbox::confine(sandbox::Role::worker);
    return dialled;
  });
  if (!sockets) return not_sent(sockets.error());
  const plan::Request request = job.plan.request(plan::CheckedPlan::Credentials::included);
  if (const auto* http = std::get_if<plan::HttpRequest>(&request))
    return write_redfish(job, *http, std::move(*sockets));
  return write_ipmi(job, std::get<plan::IpmiRequest>(request), std::move(sockets->front()));
}

[[noreturn]] void run_child(const Job& job, const Fd& channel) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(static_cast<unsigned>(
      std::chrono::ceil<std::chrono::seconds>(plansig::worker_lifetime(job.target)).count()));
  Result<WorkerResult> outcome = attempt([&] { return carry_out(job, channel); });
  if (!outcome) _exit(1);
  outcome->receipt.vet();
  std::ignore =
      wire::send_frame(channel, json::encode(outcome->receipt).dump(), Deadline(job.target.timeout));
  _exit(static_cast<int>(outcome->login));
}

}  // namespace

Worker Worker::start(Job job) {
  secret::Vault inherited(secret::Vault::InChild::kept);
  job.password = inherited.copy(job.password.reveal());
  for (secret::Secret& key : job.bmc_key.candidates) key = inherited.copy(key.reveal());
  auto [ours, theirs] = wire::socket_pair(SOCK_STREAM);
  const pid_t pid = fork();
  if (pid < 0) fail(ErrorKind::limit, "cannot start a worker: {}", errno_text());
  if (pid == 0) run_child(job, theirs);
  return {pid, std::move(ours)};
}

Worker::Ending Worker::ending(int wait_status) const {
  const Result<std::string> receipt =
      wire::receive_frame(channel_, wire::kSmallFrameBytes, Deadline(std::chrono::seconds(1)));
  const plan::Receipt lost{plan::Delivery::unknown, "the worker ended without an answer"};
  return {receipt ? *receipt : json::encode(lost).dump(),
          WIFEXITED(wait_status) ? static_cast<Login>(WEXITSTATUS(wait_status)) : Login::unknown};
}

}  // namespace rh::act
