// The system's users and groups. Any thread may ask.
#pragma once

#include <grp.h>
#include <pwd.h>

#include <cerrno>
#include <optional>
#include <string>
#include <vector>

#include "common/base/result.hpp"

namespace rh {

// One call of getpwuid_r or its kin, which alone tell "not found" from "failed".
template <typename Entry>
class Lookup : boost::noncopyable {
 public:
  template <typename Key>
  Lookup(int (*function)(Key, Entry*, char*, std::size_t, Entry**), std::type_identity_t<Key> key) {
    for (std::size_t size = kUsualEntryBytes; problem_ == ERANGE && size <= kMostEntryBytes; size *= 4) {
      texts_.resize(size);
      problem_ = function(key, &entry_, texts_.data(), texts_.size(), &found_);
    }
  }

  [[nodiscard]] const Entry* found() const { return found_; }
  [[nodiscard]] int problem() const { return problem_; }

 private:
  static constexpr std::size_t kUsualEntryBytes = 4096;
  static constexpr std::size_t kMostEntryBytes = 16 * 1024 * 1024;  // a group's entry lists all its members
  Entry entry_{};
  std::vector<char> texts_;
  Entry* found_ = nullptr;
  int problem_ = ERANGE;
};

std::optional<id_t> id_number(const std::string& digits);
// A number stands for itself, with or without an account. Nothing may also mean a directory that is down.
std::optional<uid_t> uid_named(const std::string& name);
std::optional<gid_t> gid_named(const std::string& name);
std::string user_name(uid_t uid);  // the number when no account is found

}  // namespace rh
