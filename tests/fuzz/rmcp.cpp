// Datagrams from a BMC. One that knows the keys can put any bytes under a right MAC, so that is tried too.
#include "common/rmcp/packet.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rh::fuzz {

void try_input(const std::string& input) {
  using namespace rmcp;
  const Bytes bytes(input.begin(), input.end());
  std::ignore = unwrap(low_byte(number_at(bytes, 5)), bytes);
  std::ignore = decode_reply(bytes);
  ReplayWindow window;
  for (std::size_t at = 0; at < bytes.size(); at += 4) {
    std::ignore = window.admit(number_at(bytes, at, 4));
    promise(!window.admit(number_at(bytes, at, 4)));
  }
  const Bytes id{1, 2, 3, 4};
  static const std::array all_keys{Keys::derive({kSuite17, id, id}, "password"),
                                   Keys::derive({kSuite3, id, id}, "password")};
  for (const Keys& keys : all_keys) {
    std::ignore = unseal(keys, bytes);
    if (const auto opened = unseal(keys, join({bytes, keys.mac(slice(bytes, 4))})))
      std::ignore = decode_reply(opened->message);
    const Bytes message = slice(bytes, 0, 255);
    const auto again = unseal(keys, seal(keys, 1, Bytes(kBlockBytes), message));
    promise(again && again->message == message);
  }
}

}  // namespace rh::fuzz
