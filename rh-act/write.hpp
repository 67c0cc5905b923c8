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
  plan::Plan plan;
  std::string username;
  secret::Secret password;
  https::Trust trust;
};

// What a write has shown of the password. `doubtful`: it failed in a way that a wrong password also can.
// The values are the worker's exit codes.
enum class Login { untold = 0, worked = 75, doubtful = 76, rejected = 77 };

struct Outcome {
  plan::Receipt receipt;
  Login login = Login::untold;
};

inline Outcome not_sent(const Error& cause) {
  return {{plan::Delivery::not_sent, cause.message},
          cause.kind == ErrorKind::auth ? Login::rejected : Login::untold};
}

// One socket; with a session three, to log in, to write and to log out.
Outcome write_redfish(const Job& job, const plan::HttpRequest& request, std::vector<Fd> sockets);
Outcome write_ipmi(const Job& job, const plan::IpmiRequest& request, Fd socket);

}  // namespace rh::act
