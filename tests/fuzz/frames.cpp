// A stream of frames, the JSON inside them, and the same bytes as a BMC's body and as an audit line.
#include <sys/socket.h>

#include "common/audit/chain.hpp"
#include "common/json_repair/repair.hpp"
#include "common/wire/sockets.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {

void try_input(const std::string& input) {
  if (const auto lenient = json::parse_lenient(input))
    promise(static_cast<bool>(json::parse(lenient->dump())));
  std::ignore = audit::unseal(input);
  promise(text::printable(text::printable(input)) == text::printable(input));
  std::ignore = text::mask_url_secrets(input);
  std::ignore = parse_time(input);

  auto [ours, theirs] = wire::socket_pair(SOCK_STREAM);
  write_all(theirs.get(), input.substr(0, wire::kSmallFrameBytes)).or_throw();
  theirs.reset();
  for (;;) {
    const json::Value value =
        wire::receive_json(ours, wire::kSmallFrameBytes, Deadline(std::chrono::minutes(1))).or_throw();
    const Result<json::Value> again = json::parse(value.dump());
    promise(again && *again == value);
  }
}

}  // namespace rh::fuzz
