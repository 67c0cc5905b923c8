#include "common/secret/vault.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "common/users/permissions.hpp"

namespace rh::secret {
namespace {

constexpr std::size_t kBlockBytes = 16 * 1024;

}  // namespace

std::vector<std::string_view> BmcKey::reveal() const {
  std::vector<std::string_view> all;
  all.reserve(candidates.size());
  for (const Secret& one : candidates) all.push_back(one.reveal());
  return all;
}

Vault::~Vault() {
  for (const std::span<char> block : blocks_) {
    explicit_bzero(block.data(), block.size());
    munmap(block.data(), block.size());
  }
}

// One byte more than the longest secret, to notice a longer one.
std::span<char> Vault::room() {
  if (free_.size() <= kLongestSecret) {
    void* block = mmap(nullptr, kBlockBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED || mlock(block, kBlockBytes) != 0 ||
        madvise(block, kBlockBytes, MADV_DONTDUMP) != 0 ||
        (in_child_ == InChild::wiped && madvise(block, kBlockBytes, MADV_WIPEONFORK) != 0)) {
      fail(error(ErrorKind::config, "cannot lock memory for secrets: {}", errno_text())
               .advise("raise the limit with `ulimit -l`"));
    }
    free_ = blocks_.emplace_back(static_cast<char*>(block), kBlockBytes);
  }
  return free_.first(kLongestSecret + 1);
}

Secret Vault::keep(std::size_t size) {
  const Secret secret({free_.data(), size});
  free_ = free_.subspan(size);
  return secret;
}

Secret Vault::copy(std::string_view bytes) {
  if (bytes.size() > kLongestSecret)
    fail(ErrorKind::config, "a password is over {} bytes long", kLongestSecret);
  // A byte at a time: memcpy would leave the secret in vector registers, which a forked child inherits.
  volatile char* out = room().data();
  for (const char byte : bytes) *out++ = byte;
  return keep(bytes.size());
}

Secret Vault::random(std::size_t bytes) {
  const std::span<char> letters = room().first(2 * bytes);
  if (getentropy(letters.data(), letters.size()) != 0)
    fail(ErrorKind::internal, "the kernel gave no random bytes: {}", errno_text());
  for (char& letter : letters) letter = static_cast<char>('a' + (letter & 0x0F));
  return keep(letters.size());
}

std::optional<Secret> Vault::from_hex(std::string_view digits) {
  if (digits.empty() || digits.size() % 2 != 0 || digits.size() > kLongestSecret) return std::nullopt;
  const std::span<char> bytes = room().first(digits.size() / 2);
  for (char& byte : bytes) {
    const char* end = digits.data() + 2;
    unsigned char value = 0;
    if (std::from_chars(digits.data(), end, value, 16).ptr != end) return std::nullopt;
    byte = static_cast<char>(value);
    digits.remove_prefix(2);
  }
  return keep(bytes.size());
}

Result<Secret> Vault::read(const Fd& file) {
  const std::span<char> space = room();
  std::size_t size = 0;
  while (size < space.size()) {
    const Result<std::size_t> count = read_some(file, space.subspan(size));
    if (!count) return count.error();
    if (*count == 0) break;
    size += *count;
  }
  std::string_view bytes = keep(size).reveal();
  if (size > kLongestSecret) return error(ErrorKind::config, "it is over {} bytes long", kLongestSecret);
  bytes = text::without_bom(bytes);
  while (bytes.ends_with('\n') || bytes.ends_with('\r')) bytes.remove_suffix(1);
  if (bytes.empty()) return Error{ErrorKind::config, "it is empty"};
  for (const char byte : bytes) {
    if (byte == '\n' || byte == '\0') return Error{ErrorKind::config, "it is not one line of UTF-8 text"};
  }
  return Secret(bytes);
}

Result<Password> Vault::read_file(const std::string& path, Mode mode) {
  const Result<Fd> file = open_to_read(path, for_writers_);
  if (!file) return file.error().advise("create it, or correct its path or owner");
  const Status is_private = check_private(path, geteuid());
  if (mode == Mode::system) {
    is_private.or_throw();
    check_not_writable_by_others(path, geteuid()).or_throw();
  }
  const Result<Secret> secret = read(*file);
  if (!secret)
    return secret.error().within("cannot use " + path).advise("put the secret alone on its first line");
  return Password{*secret, is_private ? std::nullopt : std::optional(is_private.error())};
}

}  // namespace rh::secret
