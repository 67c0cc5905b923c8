// A failure that the caller branches on is a Result. One that ends the whole call or program is thrown
// as a Failure and caught in one place.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "common/base/names.hpp"

namespace rh {

// Users see these as `error_kind`.
enum class ErrorKind {
  usage,
  config,
  daemon,
  unknown_target,
  unreachable,
  timeout,
  tls,          // no handshake
  certificate,  // a handshake, but the certificate was not accepted
  auth,         // the password was rejected
  forbidden,    // logged in, but lacking a privilege or a licence
  not_found,
  unsupported,
  unavailable,  // busy or starting
  protocol,     // an answer that makes no sense
  limit,
  cancelled,
  refused,
  internal,
};
constexpr auto names_of(ErrorKind /*tag*/) {
  return name_list("usage", "config", "daemon", "unknown_target", "unreachable", "timeout", "tls",
                   "certificate", "auth", "forbidden", "not_found", "unsupported", "unavailable", "protocol",
                   "limit", "cancelled", "refused", "internal");
}

struct Error {
  ErrorKind kind = ErrorKind::internal;
  std::string message;  // one sentence: the cause, then the next step
};

class Failure : public std::exception {
 public:
  explicit Failure(Error error) : error_(std::move(error)) {}
  [[nodiscard]] const Error& error() const { return error_; }
  [[nodiscard]] const char* what() const noexcept override { return error_.message.c_str(); }

 private:
  Error error_;
};

template <typename... Args>
[[nodiscard]] Error error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return {kind, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(error(kind, format, std::forward<Args>(args)...));
}

// Taking the value of a Result that holds an error throws that error as a Failure.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  [[nodiscard]] const Error& error() const { return std::get<Error>(state_); }

  T& value() & { return check(), std::get<0>(state_); }
  const T& value() const& { return check(), std::get<0>(state_); }
  T value() && { return check(), std::move(std::get<0>(state_)); }
  T& operator*() { return value(); }
  const T& operator*() const { return value(); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

 private:
  void check() const {
    if (!*this) throw Failure(error());
  }
  std::variant<T, Error> state_;
};

using Status = Result<std::monostate>;
inline constexpr std::monostate kOk;

// Runs `work` and returns what it threw as an error.
template <typename Work>
auto attempt(Work&& work) -> Result<decltype(work())> {
  try {
    return work();
  } catch (const Failure& failure) {
    return failure.error();
  } catch (const std::exception& other) {
    return error(ErrorKind::internal, "internal error: {}", other.what());
  }
}

}  // namespace rh
