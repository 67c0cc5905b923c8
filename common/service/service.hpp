// How each of the three daemons starts and stops, in either mode.
#pragma once

#include <functional>
#include <span>

#include "common/options/options.hpp"
#include "common/targets/targets.hpp"
#include "common/wire/sockets.hpp"

namespace rh::service {

inline constexpr std::string_view kGateUser = "rackhands-gate";  // as the package makes it

struct Service {
  wire::Daemon daemon;
  Options options;
  Mode mode;  // local when a front end passed a control socket
  std::string socket_dir;
  std::string targets_path, targets_text;
  targets::Fleet fleet;
  Fd stop;  // readable after SIGTERM or SIGINT
  std::optional<wire::Listener> listener;

  // In system mode it fails when another user could have changed this configuration file.
  void check_trusted(const std::string& path) const;
  [[nodiscard]] std::string known_bmcs_path() const;  // checked in the same way
  // Whether being able to read /etc could give this process a password that writes.
  [[nodiscard]] bool shares_secrets_in_etc() const;
  // Call it last before confinement: a socket that is there means a daemon that is ready.
  const wire::Listener& listen();
};

// Makes the process undumpable, loads targets.yaml and runs `body`. A failure is printed and the exit is 2;
// in local mode every caller gets it as its answer instead.
int run(wire::Daemon daemon, std::span<char*> argv, std::string_view about, std::span<const Flag> own_flags,
        const std::function<void(Service&)>& body);

}  // namespace rh::service
