#include "common/rmcp/packet.hpp"

#include <fmt/core.h>

#include <map>

namespace rh::rmcp {
namespace {

constexpr Byte kOurAddress = 0x81;
constexpr Byte kSealedMessage = 0xC0;  // encrypted, authenticated, payload type 0
constexpr Byte kTrailerEnd = 0x07;
constexpr std::size_t kMacStart = 4, kHeaderBytes = 16;
constexpr std::uint32_t kWindow = 32;

Bytes start_of(Byte payload_type) {
  return {0x06, 0x00, 0xFF, 0x07, 0x06, payload_type};
}

Bytes frame(Byte payload_type, const Bytes& session, std::uint32_t sequence, const Bytes& payload) {
  const Bytes length{low_byte(payload.size()), low_byte(payload.size() >> 8)};
  return join({start_of(payload_type), session, bytes_of(sequence), length, payload});
}

}  // namespace

std::string describe_code(Byte code) {
  static const std::map<Byte, const char*> meanings{
      {0xC0, "busy"},
      {0xC1, "unknown command"},
      {0xC2, "wrong LUN"},
      {0xC3, "timed out inside the BMC"},
      {0xC5, "reservation cancelled"},
      {0xC7, "bad request length"},
      {0xC8, "request too long"},
      {0xC9, "value out of range"},
      {0xCA, "cannot return that many bytes"},
      {0xCB, "not present"},
      {0xCC, "invalid field in the request"},
      {0xCD, "wrong sensor or record type"},
      {0xCE, "no response available"},
      {0xCF, "duplicate request"},
      {0xD0, "its sensor records are being updated"},
      {0xD1, "its firmware is being updated"},
      {0xD2, "still starting"},
      {0xD3, "destination unavailable"},
      {0xD4, "privilege too low"},
      {0xD5, "not possible in the present state"},
      {0xD6, "disabled"},
  };
  const auto found = meanings.find(code);
  return fmt::format("{} (0x{:02X})", found == meanings.end() ? "error" : found->second, code);
}

Bytes encode_request(const Request& request, Byte tag) {
  const Bytes head{kBmcAddress, low_byte(request.netfn << 2 | request.lun)};
  const Bytes body = join({{kOurAddress, low_byte(tag << 2), request.command}, request.data});
  return join({head, {checksum(head)}, body, {checksum(body)}});
}

std::optional<Reply> decode_reply(View message) {
  if (message.size() < 8) return std::nullopt;
  return Reply{.code = message[6],
               .data = slice(message, 7, message.size() - 8),
               .netfn = low_byte(message[1] >> 2),
               .command = message[5],
               .tag = low_byte(message[4] >> 2)};
}

Bytes wrap(Byte payload_type, const Bytes& payload) {
  return frame(payload_type, bytes_of(0), 0, payload);
}

std::optional<Bytes> unwrap(Byte payload_type, View datagram) {
  const std::size_t size = number_at(datagram, 14, 2);
  if (datagram.size() < kHeaderBytes + size || slice(datagram, 0, 6) != start_of(payload_type))
    return std::nullopt;
  return slice(datagram, kHeaderBytes, size);
}

Bytes seal(const Keys& keys, std::uint32_t sequence, const Bytes& iv, Bytes message) {
  Byte pad = 0;
  while ((message.size() + 1) % kBlockBytes != 0) message.push_back(++pad);
  message.push_back(pad);
  // The payload is whole blocks, so two fill bytes always align what the MAC covers.
  const Bytes datagram =
      join({frame(kSealedMessage, keys.bmc_id, sequence, join({iv, keys.encrypt(iv, message)})),
            {0xFF, 0xFF, 2, kTrailerEnd}});
  return join({datagram, keys.mac(View(datagram).subspan(kMacStart))});
}

std::optional<Unsealed> unseal(const Keys& keys, View datagram) {
  const std::optional<Bytes> payload = unwrap(kSealedMessage, datagram);
  const std::size_t mac_bytes = keys.suite.mac_bytes;
  if (!payload || payload->size() < 2 * kBlockBytes || payload->size() % kBlockBytes != 0 ||
      datagram.size() < kHeaderBytes + payload->size() + 2 + mac_bytes ||
      slice(datagram, 6, 4) != keys.our_id) {
    return std::nullopt;
  }
  const View covered = datagram.subspan(kMacStart, datagram.size() - kMacStart - mac_bytes);
  if (!same_proof(keys.mac(covered), datagram.last(mac_bytes))) return std::nullopt;

  Bytes message = keys.decrypt(slice(*payload, 0, kBlockBytes), slice(*payload, kBlockBytes));
  if (message.back() >= message.size()) return std::nullopt;
  message.resize(message.size() - 1 - message.back());
  return Unsealed{number_at(datagram, 10, 4), std::move(message)};
}

bool ReplayWindow::admit(std::uint32_t sequence) {
  const std::uint32_t ahead = sequence - highest_;  // the numbers wrap
  if (seen_ == 0 || static_cast<std::int32_t>(ahead) > 0) {
    seen_ = (ahead < kWindow ? seen_ << ahead : 0) | 1;
    highest_ = sequence;
    return true;
  }
  const std::uint32_t behind = highest_ - sequence;
  if (behind >= kWindow || (seen_ >> behind & 1) != 0) return false;
  seen_ |= 1U << behind;
  return true;
}

}  // namespace rh::rmcp
