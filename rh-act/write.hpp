// What a worker does once it is confined: one write, at most once, on sockets that are already connected.
#pragma once

#include <vector>

#include "common/https/trust.hpp"
#include "common/plan/plan.hpp"
#include "common/plan/receipt.hpp"
#include "common/secret/vault.hpp"

namespace rh::act {

struct Job {
  const targets::Target& target;
  plan::CheckedPlan plan;
  std::string username;
  secret::Secret password;
  https::Trust trust;
  secret::BmcKey bmc_key;  // only for a write over IPMI
};

// What a write has shown of the password. The values are the worker's exit codes.
enum class Login {
  unknown = 0,
  worked = 73,
  server_error = 74,    // a 500 or no answer, which is how a few BMCs take a wrong password
  write_denied = 75,    // a 400 or 403 that may be about the password, or about the request
  session_denied = 76,  // a 400 or 403 for a login, which holds nothing but the account
  rejected = 77,
};

struct WorkerResult {
  plan::Receipt receipt;
  Login login = Login::unknown;
};

inline WorkerResult not_sent(const Error& cause) {
  return {plan::Receipt::of(plan::Delivery::not_sent, cause),
          cause.kind == ErrorKind::auth ? Login::rejected : Login::unknown};
}

// One socket; with a session three, to log in, to write and to log out.
WorkerResult write_redfish(const Job& job, const plan::HttpRequest& request, std::vector<Fd> sockets);
WorkerResult write_ipmi(const Job& job, const plan::IpmiRequest& request, Fd socket);

}  // namespace rh::act
