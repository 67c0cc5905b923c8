#include "rh-read/doctor.hpp"

#include <netdb.h>

#include <algorithm>
#include <array>

#include "common/net/dial.hpp"
#include "common/plan/plan.hpp"
#include "rh-read/reads.hpp"
#include "rh-read/redfish/resource_tree.hpp"

namespace rh::reader {
namespace {

using calls::Check;
using calls::CheckStatus;

std::string look_up(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &hints, &found)) {
    fail(error(ErrorKind::unreachable, "cannot look up the name {} ({})", host, gai_strerror(code))
             .advise("check its spelling and DNS"));
  }
  std::array<char, NI_MAXHOST> address{};
  getnameinfo(found->ai_addr, found->ai_addrlen, address.data(), address.size(), nullptr, 0, NI_NUMERICHOST);
  freeaddrinfo(found);
  return host == address.data() ? host + " is an address" : fmt::format("{} is {}", host, address.data());
}

std::string_view voucher_of(const https::Trust& trust, const targets::Target& target, bool pinned_now) {
  if (target.tls_fingerprint) return "matches tls_fingerprint";
  if (trust.pin) return "matches the pin in known_bmcs";
  if (trust.authorities) return "is signed by a CA in ca_file";
  return pinned_now ? "was seen for the first time, and is now pinned"
                    : "is signed by one of the system's CAs";
}

// The step to blame for a read that failed.
Check check_behind(ErrorKind kind, Protocol via) {
  if (kind == ErrorKind::auth) return Check::login;
  if (kind == ErrorKind::forbidden) return Check::privilege;
  if (kind == ErrorKind::config) return Check::configuration;
  if (kind == ErrorKind::certificate || kind == ErrorKind::tls) return Check::certificate;
  if (via == Protocol::redfish) return Check::redfish;
  return kind == ErrorKind::unreachable || kind == ErrorKind::timeout ? Check::port : Check::ipmi;
}

class Examination {
 public:
  Examination(TargetReader& reader, Certificates& certificates)
      : reader_(reader), target_(reader.target()), certificates_(certificates) {}

  std::vector<calls::DoctorStep> run(std::optional<Protocol> only, const Call& call) {
    const bool redfish = target_.redfish && only != Protocol::ipmi;
    const bool ipmi = target_.ipmi && only != Protocol::redfish;
    if (over(std::nullopt, [&] { check_settings(redfish || ipmi); })) return std::move(checks_);

    const Call first = ipmi ? call.keeping_back_a_third() : call;
    const auto cause = redfish ? over(Protocol::redfish, [&] { check_redfish(first); }) : std::nullopt;
    if (!ipmi) return std::move(checks_);
    over(Protocol::ipmi, [&] {
      if (cause == Check::login || cause == Check::certificate)
        return add(Check::ipmi, CheckStatus::skipped, "not tried, so that the password is not sent again");
      check_ipmi(call);
    });
    return std::move(checks_);
  }

 private:
  // Runs steps until one throws, and gives that one.
  std::optional<Check> over(std::optional<Protocol> via, const std::function<void()>& steps) {
    via_ = via;
    const Status ended = attempt([&] { steps(); });
    if (ended) return std::nullopt;
    if (ended.error().kind == ErrorKind::cancelled) fail(ended.error());
    add(step_, CheckStatus::failed, ended.error());
    return step_;
  }

  void add(Check check, CheckStatus status, const std::string& detail, const std::string& fix = "") {
    checks_.push_back({target_.name, check, via_, status, detail, fix.empty() ? Text() : fix});
  }
  void add(Check check, CheckStatus status, const Error& problem) {
    add(check, status, problem.cause, problem.advice);
  }
  void pass(const std::string& message) { add(step_, CheckStatus::ok, message); }

  void check_settings(bool has_address) {
    step_ = Check::configuration;
    for (const Error& warning : reader_.warnings()) add(step_, CheckStatus::warning, warning);
    std::ignore = reader_.password();
    if (!has_address)
      fail(error(ErrorKind::config, "it has no address for that protocol")
               .advise("give it one, or leave out --via"));
  }

  void check_redfish(const Call& call) {
    const Origin& origin = target_.redfish.value();
    step_ = Check::name;
    pass(look_up(origin.endpoint.host));
    step_ = Check::port;
    Fd socket =
        net::dial(origin.endpoint, net::Transport::tcp, call.deadline().at_most(target_.timeout)).or_throw();
    pass(origin.endpoint.text() + " takes connections");
    check_certificate(std::move(socket), call);

    on_driver(call, [&](Driver& /*driver*/, const Call& own) {
      redfish::PathCache paths;
      redfish::ResourceTree tree(reader_.redfish_client(), paths, own, target_);
      const std::string version =
          tree.run_until_fetched([&] { return tree.root()["RedfishVersion"].text_or(); });
      add(Check::redfish, CheckStatus::ok, fmt::format("it speaks {}", text::trim("Redfish " + version)));
    });
    check_account(call);
    check_clock(call);
  }

  void check_certificate(Fd socket, const Call& call) {
    step_ = Check::certificate;
    const Origin& origin = target_.redfish.value();
    const https::Trust trust = certificates_.trust_for(target_, call);
    const auto versions = target_.tls_legacy ? https::TlsVersions::legacy : https::TlsVersions::current;
    const https::Connection connection = https::Connection::open(std::move(socket), origin, versions, trust,
                                                                 call.deadline().at_most(target_.timeout))
                                             .or_throw();
    if (target_.unverified())
      return add(step_, CheckStatus::skipped, origin.tls ? "`insecure` is set" : "plain HTTP has none");
    pass(fmt::format("it {}", voucher_of(trust, target_, certificates_.known_pin(target_).has_value())));
  }

  void check_ipmi(const Call& call) {
    step_ = Check::name;
    pass(look_up(target_.ipmi.value().host));
    check_account(call);
    if (!clock_seen_) check_clock(call);
  }

  void on_driver(const Call& call, const TargetReader::Work& work) {
    const std::optional<Error> problem = reader_.run(via_, call, work).error;
    if (!problem) return;
    step_ = check_behind(problem->kind, via_.value());
    fail(*problem);
  }

  void check_account(const Call& call) {
    readings::Inventory inventory;
    on_driver(call,
              [&](Driver& driver, const Call& own) { inventory = driver.read<readings::Inventory>(own); });
    if (via_ == Protocol::ipmi)
      add(Check::ipmi, CheckStatus::ok, target_.ipmi.value().text() + " speaks IPMI 2.0");
    const std::string& user = target_.account.username;
    const std::string model = inventory.model.value_or("the machine");
    if (user.empty()) return add(Check::login, CheckStatus::ok, model + " can be read with no login");
    add(Check::login, CheckStatus::ok, fmt::format("'{}' logged in to {}", user, model));
    check_privilege(inventory.account);
  }

  void check_privilege(const readings::Account& account) {
    step_ = Check::privilege;
    const std::string separate = "give the target a `control:` account";
    if (const auto warning = account_warning(account, target_))
      return add(step_, CheckStatus::failed, *warning);
    if (!account.can_control) {
      return add(step_, CheckStatus::unknown,
                 account.doubt.empty() ? "the BMC does not show this account's privileges" : account.doubt,
                 "look at its role on the BMC's own pages");
    }
    if (target_.allow.empty() || target_.control)
      return pass(fmt::format("the role {} cannot power the machine off", account.role));
    if (*account.can_control)
      return add(step_, CheckStatus::warning, "one account both reads and writes", separate);
    add(step_, CheckStatus::failed,
        fmt::format("`allow:` turns on writes, which the role {} cannot make", account.role), separate);
  }

  void check_clock(const Call& call) {
    readings::Text fault;
    const Attempt asked =
        reader_.run(via_, call, [&](Driver& driver, const Call& own) { fault = driver.clock_fault(own); });
    if (asked.error) return add(Check::clock, CheckStatus::unknown, *asked.error);
    clock_seen_ = true;
    if (!fault) return add(Check::clock, CheckStatus::ok, "it agrees with this machine's");
    add(Check::clock, CheckStatus::failed, *fault, "set it or turn on NTP, or its log's times will mislead");
  }

  TargetReader& reader_;
  const targets::Target& target_;
  Certificates& certificates_;
  std::vector<calls::DoctorStep> checks_;
  std::optional<Protocol> via_;
  Check step_ = Check::configuration;  // the one under way
  bool clock_seen_ = false;
};

std::vector<Protocol> protocols_for_writes(const targets::Target& target, Mode mode) {
  std::vector<Protocol> open;
  for (const Protocol via : values_of<Protocol>()) {
    const plan::RequestChoices choices{.via = via,
                                       .path = via == Protocol::redfish ? "/redfish/v1/Systems" : ""};
    if (plan::check({{.target = target.name}, choices}, target, mode)) open.emplace_back(via);
  }
  return open;
}

}  // namespace

calls::DoctorReport examine(TargetReader& reader, Certificates& certificates, Mode mode,
                            std::optional<Protocol> only, const Call& call) {
  return {Examination(reader, certificates).run(only, call), protocols_for_writes(reader.target(), mode)};
}

}  // namespace rh::reader
