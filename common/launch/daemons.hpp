// A front end's way to the reader and the gate. In local mode it starts them, and the actor, as children.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "common/calls/daemon_client.hpp"
#include "common/launch/setup.hpp"

namespace rh::launch {

// The gate alone is enough to list targets, and for approvals.
enum class Need { reads, gate, reads_and_gate, writes };

// A front end that re-executes itself takes these beside kFlags.
inline constexpr std::array kInheritedFlags{Flag{"reader-fd", "FD", ""}, Flag{"gate-fd", "FD", ""}};

// They choose the trusted CAs and the algorithms, so local daemons must not be started without them.
inline constexpr auto kOpenSslVariables =
    name_list("SSL_CERT_FILE", "SSL_CERT_DIR", "OPENSSL_CONF", "OPENSSL_MODULES");

class Daemons {
 public:
  // Local mode: fails on a bad targets.yaml. Each child gets only its own passwords, and all of them are
  // then wiped from this process's environment, so call it once.
  Daemons(const Setup& setup, Need need);
  // The control sockets that reexecute() left open, if this is the process that it started.
  static std::optional<Daemons> inherited(const Options& options);

  [[nodiscard]] const wire::DaemonClient& reader() const { return *reader_; }
  [[nodiscard]] const wire::DaemonClient& gate() const { return *gate_; }

  // Local mode: starts this program again with an empty environment and fresh memory. The new process gets
  // `options`, the control sockets, and the classes of `setup` as --allow.
  [[noreturn]] void reexecute(const Setup& setup, Options options) const;

 private:
  Daemons() = default;
  void start(const Setup& setup, Need need);

  // Ends after the control sockets have closed. The children first finish any write in flight and log out.
  struct WaitsForChildren {
    ~WaitsForChildren();
  };
  std::unique_ptr<WaitsForChildren> children_;
  std::optional<wire::DaemonClient> reader_;
  std::optional<wire::DaemonClient> gate_;
};

}  // namespace rh::launch
