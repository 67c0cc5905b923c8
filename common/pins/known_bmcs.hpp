// known_bmcs: a line of "host:port sha256:HEX" for each pinned certificate. # starts a comment.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/address.hpp"
#include "common/base/result.hpp"

namespace rh::targets {

class KnownBmcs {
 public:
  // A file that does not exist holds no pins. Fails on a bad line.
  static KnownBmcs load(const std::string& path);
  static KnownBmcs parse(const std::string& text, const std::string& path);
  [[nodiscard]] std::optional<Fingerprint> find(const Endpoint& bmc) const;

  static std::string line(const Endpoint& bmc, const Fingerprint& pin);
  // Pins a BMC that has no pin yet, and returns the one that holds: another process may have come first.
  // Reads only what was added since the last call. Not for several threads at once.
  Result<Fingerprint> remember(const Endpoint& bmc, const Fingerprint& pin);
  // Keeps every other line as it is.
  Status replace(const Endpoint& bmc, const Fingerprint& pin);

 private:
  void take_in(std::string_view lines);

  std::string path_;
  std::map<std::string, Fingerprint> pins_;
  std::string seen_;  // the file's text so far
};

}  // namespace rh::targets
