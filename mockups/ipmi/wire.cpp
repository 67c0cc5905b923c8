#include "mockups/ipmi/wire.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>

namespace rh::mock::ipmi {
namespace {

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* room(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

std::string cbc(const SessionKeys& keys, std::string_view iv, std::string_view input, bool encrypt) {
  std::string output(input.size(), '\0');
  int written = 0;
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  EVP_CipherInit(context, EVP_aes_128_cbc(), raw(keys.k2), raw(iv), encrypt ? 1 : 0);
  EVP_CIPHER_CTX_set_padding(context, 0);
  EVP_CipherUpdate(context, room(output), &written, raw(input), static_cast<int>(input.size()));
  EVP_CIPHER_CTX_free(context);
  return output;
}

std::string cipher_padding(std::size_t count) {
  std::string padding;
  for (std::size_t i = 1; i <= count; ++i) padding += octets(i);
  return padding + octets(count);
}

std::string with_trailer(const SessionKeys& keys, std::string packet) {
  const std::size_t fill = (4 - (packet.size() - 4 + 2) % 4) % 4;
  packet += std::string(fill, '\xFF') + octets(fill, 7);
  return packet + part(keyed_hash(keys.sha256, keys.k1, part(packet, 4)), 0, keys.sha256 ? 16 : 12);
}

}  // namespace

unsigned peek(std::string_view bytes, std::size_t at, std::size_t width) {
  unsigned value = 0;
  for (std::size_t i = at + width; i-- > at;) value = value << 8 | (i < bytes.size() ? raw(bytes)[i] : 0U);
  return value;
}

std::string part(std::string_view bytes, std::size_t at, std::size_t count) {
  return at < bytes.size() ? std::string(bytes.substr(at, count)) : "";
}

std::string little(std::uint64_t value, std::size_t width) {
  std::string bytes;
  for (; bytes.size() < width; value >>= 8) bytes += octets(value);
  return bytes;
}

std::string with_checksum(std::string bytes) {
  unsigned sum = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) sum += peek(bytes, i);
  return bytes += octets(256 - sum % 256);
}

std::string random_octets(std::size_t count) {
  std::string bytes(count, '\0');
  RAND_bytes(room(bytes), static_cast<int>(count));
  return bytes;
}

std::string keyed_hash(bool sha256, std::string_view key, std::string_view bytes) {
  std::string digest(sha256 ? 32 : 20, '\0');
  HMAC(sha256 ? EVP_sha256() : EVP_sha1(), key.data(), static_cast<int>(key.size()), raw(bytes), bytes.size(),
       room(digest), nullptr);
  return digest;
}

std::string plain_packet(unsigned payload_type, const std::string& payload, unsigned session,
                         unsigned sequence) {
  return octets(6, 0, 0xFF, 7, 6, payload_type) + little(session, 4) + little(sequence, 4) +
         little(payload.size(), 2) + payload;
}

std::string secure_packet(const SessionKeys& keys, unsigned session, unsigned sequence, std::string message) {
  message += cipher_padding(15 - message.size() % 16);
  const std::string iv = random_octets(16);
  return with_trailer(keys, plain_packet(0xC0, iv + cbc(keys, iv, message, true), session, sequence));
}

std::optional<std::string> open_packet(const SessionKeys& keys, std::string_view packet) {
  const std::size_t length = peek(packet, 14, 2);
  if (length < 32 || length % 16 != 0 || with_trailer(keys, part(packet, 0, 16 + length)) != packet)
    return std::nullopt;
  const std::string padded = cbc(keys, part(packet, 16, 16), part(packet, 32, length - 16), false);
  const std::string padding = cipher_padding(peek(padded, padded.size() - 1));
  if (!padded.ends_with(padding)) return std::nullopt;
  return part(padded, 0, padded.size() - padding.size());
}

std::optional<Message> Message::parse(std::string_view bytes) {
  if (bytes.size() < 7 || peek(bytes, 0) != 0x20 ||
      with_checksum(part(bytes, 0, 2)) + with_checksum(part(bytes, 3, bytes.size() - 4)) != bytes) {
    return std::nullopt;
  }
  return Message{.netfn = peek(bytes, 1) / 4,
                 .lun = peek(bytes, 1) % 4,
                 .command = peek(bytes, 5),
                 .requester = peek(bytes, 3),
                 .tag_and_lun = peek(bytes, 4),
                 .data = part(bytes, 6, bytes.size() - 7)};
}

std::string Message::response(const std::string& code_and_data) const {
  return with_checksum(octets(requester, (netfn + 1) * 4 + tag_and_lun % 4)) +
         with_checksum(octets(0x20, tag_and_lun / 4 * 4 + lun, command) + code_and_data);
}

}  // namespace rh::mock::ipmi
