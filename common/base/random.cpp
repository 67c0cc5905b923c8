#include "common/base/random.hpp"

#include <unistd.h>

#include "common/base/file.hpp"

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

}  // namespace rh
