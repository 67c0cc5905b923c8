// Memory for passwords and keys: locked, left out of core dumps, and wiped in a forked child.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/file.hpp"
#include "common/base/terms.hpp"

namespace rh::secret {

inline constexpr std::size_t kLongestSecret = 1024;

// A view into a Vault, which must outlive it. Copying one copies no secret byte.
class Secret {
 public:
  Secret() = default;
  [[nodiscard]] std::string_view reveal() const { return bytes_; }

 private:
  friend class Vault;
  explicit Secret(std::string_view bytes) : bytes_(bytes) {}
  std::string_view bytes_;
};

struct Password {
  Secret secret;                 // empty for an account with no user name
  std::optional<Error> warning;  // local mode: others can read its file
};

// IPMI's Kg. A file does not say whether it holds text or hex, so some stand for either of two keys.
struct BmcKey {
  std::vector<Secret> candidates;  // none for a target that has no key
  std::optional<Error> warning;    // as a password's

  [[nodiscard]] std::vector<std::string_view> reveal() const;
};

// For the start of a program, before it has threads.
class Vault : boost::noncopyable {
 public:
  enum class InChild { wiped, kept };
  explicit Vault(InChild in_child = InChild::wiped) : in_child_(in_child) {}
  ~Vault();

  Secret copy(std::string_view bytes);
  Secret random(std::size_t bytes);  // that many random bytes, as twice as many letters
  std::optional<Secret> from_hex(std::string_view digits);  // nothing unless they are pairs of hex digits
  // To the end of the file, straight into the vault. A BOM and the final line end are dropped.
  Result<Secret> read(const Fd& file);
  // In system mode a file that others can read or change throws, so that the daemon does not start.
  Result<Password> read_file(const std::string& path, Mode mode);

 private:
  std::span<char> room();
  Secret keep(std::size_t size);

  InChild in_child_;
  Deadline for_writers_{kWaitForWriter};  // one wait for all the files that are pipes
  std::vector<std::span<char>> blocks_;
  std::span<char> free_;
};

}  // namespace rh::secret
