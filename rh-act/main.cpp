// rh-act: verifies a signed plan, and forks a worker for it. It has one thread, so that a fork is safe.
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/base/crypto.hpp"
#include "common/https/connection.hpp"
#include "common/sandbox/sandbox.hpp"
#include "common/targets/places.hpp"
#include "common/users/users.hpp"
#include "rh-act/accounts.hpp"
#include "rh-act/worker.hpp"

namespace rh::act {
namespace {

constexpr std::size_t kMostWorkers = 128;
constexpr std::chrono::seconds kGateWait{5};
constexpr std::array kFlags{
    Flag{"plan-key", "FILE", "the key that rh-gate signs with (default /etc/rackhands/plan.key)"},
    Flag{"gate-user", "USER", "the only user that is answered (default rackhands-gate)"},
    Flag{"plan-key-fd", "FD", ""}};

uid_t gate_uid(const service::Service& service) {
  if (service.mode == Mode::local) return geteuid();
  const std::string name = service.options.get("gate-user").value_or(std::string(service::kGateUser));
  const auto uid = uid_named(name);
  if (!uid)
    fail(error(ErrorKind::config, "there is no user '{}'", name)
             .advise("name the user that runs rh-gate with --gate-user"));
  return *uid;
}

plansig::Key plan_key(const service::Service& service, secret::Vault& vault) {
  if (const auto from_gate = service.options.descriptor("plan-key-fd"))
    return plansig::Key::receive(vault, Fd(*from_gate));
  return plansig::Key::from_file(vault, service.options.get("plan-key").value_or(places::kSystemPlanKey));
}

Fd watch_children() {
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGALRM, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

bool is_write(const plan::Plan& plan) {
  return plan.operation.action != plan::Action::check_login;
}

class Actor {
 public:
  explicit Actor(const service::Service& service)
      : gate_(gate_uid(service)),
        accounts_(service, vault_),
        key_(plan_key(service, vault_)),
        child_ended_(watch_children()) {}

  // Told to stop, it takes no new plan and lets every worker finish.
  void serve(const wire::Listener& listener, const Fd& stop) {
    for (bool open = true; open || !running_.empty();) {
      std::array fds{pollfd{child_ended_.get(), POLLIN, 0}, pollfd{open ? stop.get() : -1, POLLIN, 0},
                     pollfd{open ? listener.fd() : -1, POLLIN, 0}};
      poll(fds.data(), fds.size(), -1);
      reap();
      if (fds[1].revents != 0) open = false;
      if (!open || fds[2].revents == 0) continue;
      std::optional<Fd> connection = listener.accept();
      open = connection.has_value();
      if (open) take_plan(std::move(*connection));
    }
  }

 private:
  struct Running {
    Worker worker;
    const targets::Target& target;
    plan::Plan plan;
    Fd gate;
  };

  void take_plan(Fd gate) {
    if (const auto peer = wire::peer_of(gate); !peer || peer->uid != gate_) return;
    const Status started = attempt([&] {
      const Deadline deadline(kGateWait);
      const std::string challenge = random_bytes(plansig::kChallengeBytes);
      wire::send_frame(gate, challenge, deadline).or_throw();
      const std::string message = wire::receive_frame(gate, wire::kSmallFrameBytes, deadline).or_throw();
      const Job job = accounts_.job_for(key_.verify(message, challenge).or_throw());
      if (running_.size() == kMostWorkers)
        fail(error(ErrorKind::limit, "{} writes are already in flight", kMostWorkers).advise("try again"));
      // The gate's lock ends when the gate dies, and a worker can outlive it.
      for (const auto& [pid, other] : running_) {
        if (other.target.is_same_machine(job.target) && is_write(other.plan) == is_write(*job.plan))
          fail(error(ErrorKind::refused, "another write to {} is in flight", job.target.name)
                   .advise(Remedy::by_caller, "look at the machine once it has ended"));
      }
      Worker worker = Worker::start(job);
      const pid_t pid = worker.pid();
      running_.emplace(pid, Running{std::move(worker), job.target, *job.plan, std::move(gate)});
    });
    if (!started)
      std::ignore =
          wire::send_frame(gate, json::encode(not_sent(started.error()).receipt).dump(), Deadline(kGateWait));
  }

  void reap() {
    signalfd_siginfo signal{};
    std::ignore = read(child_ended_.get(), &signal, sizeof signal);
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto ended = running_.extract(pid);
      if (!ended) continue;
      const Worker::Ending ending = ended.mapped().worker.ending(status);
      accounts_.note(ended.mapped().target, ended.mapped().plan, ending.login);
      std::ignore = wire::send_frame(ended.mapped().gate, ending.receipt, Deadline(kGateWait));
    }
  }

  secret::Vault vault_;
  uid_t gate_;
  Accounts accounts_;
  plansig::Key key_;
  Fd child_ended_;
  std::map<pid_t, Running> running_;
};

void run(service::Service& service) {
  Actor actor(service);
  https::prepare_tls();
  const wire::Listener& listener = service.listen();
  sandbox::confine(sandbox::Role::actor, sandbox::Files().for_host_names(service.shares_secrets_in_etc()));
  actor.serve(listener, service.stop);
}

}  // namespace
}  // namespace rh::act

int main(int argc, char** argv) {
  return rh::service::run(
      rh::wire::Daemon::actor, {argv, argv + argc},
      "rh-act: holds the control passwords, and carries out plans that rh-gate has signed", rh::act::kFlags,
      rh::act::run);
}
