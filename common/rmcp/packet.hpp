// RMCP+ datagrams, and the IPMI messages inside them. No I/O; each decoder takes any bytes.
#pragma once

#include <optional>
#include <string>

#include "common/rmcp/keys.hpp"

namespace rh::rmcp {

inline constexpr Byte kBmcAddress = 0x20;
inline constexpr std::size_t kTags = 64;  // rqSeq has six bits

struct Request {
  Byte netfn = 0;
  Byte command = 0;
  Bytes data;
  Byte lun = 0;
};

// Completion codes that a caller acts on.
enum Code : Byte {
  kDone = 0x00,
  kBusy = 0xC0,
  kUnknownCommand = 0xC1,
  kTimedOut = 0xC3,
  kReservationCancelled = 0xC5,
  kNotPresent = 0xCB,
  kStarting = 0xD2,
  kPrivilegeTooLow = 0xD4,
};
std::string describe_code(Byte code);  // "privilege too low (0xD4)"

struct Reply {
  Byte code = kDone;
  Bytes data;  // after the code
  Byte netfn = 0;
  Byte command = 0;
  Byte tag = 0;

  [[nodiscard]] bool answers(const Request& request, Byte request_tag) const {
    return tag == request_tag && netfn == request.netfn + 1 && command == request.command;
  }
};

Bytes encode_request(const Request& request, Byte tag);
// Only for a message that unseal() gave. Its MAC has proved it, so its two checksums are not looked at: a
// Supermicro X9 gets them wrong.
std::optional<Reply> decode_reply(View message);

// Before there is a session.
Bytes wrap(Byte payload_type, const Bytes& payload);
std::optional<Bytes> unwrap(Byte payload_type, View datagram);

// In a session: encrypted, then authenticated.
struct Unsealed {
  std::uint32_t sequence;
  Bytes message;
};
Bytes seal(const Keys& keys, std::uint32_t sequence, const Bytes& iv, Bytes message);
std::optional<Unsealed> unseal(const Keys& keys, View datagram);

// Admits each session sequence number once, and none that is 32 or more behind the highest.
class ReplayWindow {
 public:
  [[nodiscard]] bool admit(std::uint32_t sequence);

 private:
  std::uint32_t highest_ = 0;
  std::uint32_t seen_ = 0;  // bit N is highest_ - N
};

}  // namespace rh::rmcp
