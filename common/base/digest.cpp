#include "common/base/digest.hpp"

#include <Poco/SHA2Engine.h>

#include "common/base/text.hpp"

namespace rh {

std::string sha256_hex(std::string_view bytes) {
  Poco::SHA2Engine engine(Poco::SHA2Engine::SHA_256);
  engine.update(bytes.data(), bytes.size());
  const Poco::DigestEngine::Digest& digest = engine.digest();
  return text::hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace rh
