#include "common/base/crypto.hpp"

#include <Poco/SHA2Engine.h>
#include <unistd.h>

#include "common/base/file.hpp"
#include "common/base/text.hpp"

namespace rh {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0)
    fail(ErrorKind::internal, "the kernel gave no random bytes: {}", errno_text());
  return bytes;
}

std::string random_handle() {
  return text::hex(random_bytes(16));
}

std::string sha256_hex(std::string_view bytes) {
  Poco::SHA2Engine engine(Poco::SHA2Engine::SHA_256);
  engine.update(bytes.data(), bytes.size());
  const Poco::DigestEngine::Digest& digest = engine.digest();
  return text::hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace rh
