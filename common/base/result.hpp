// A failure that the caller branches on is a Result. One that ends the whole call or program is thrown
// as a Failure and caught in one place.
#pragma once

#include <fmt/core.h>

#include <boost/core/noncopyable.hpp>
#include <exception>
#include <string>
#include <utility>
#include <variant>

#include "common/base/names.hpp"
#include "common/base/time.hpp"

namespace rh {

// Users see these as `error_kind`.
BOOST_DEFINE_ENUM_CLASS(ErrorKind, usage, config, daemon, unknown_target, unreachable, timeout,
                        tls,          // no handshake
                        certificate,  // a handshake, but the certificate was not accepted
                        auth,         // the password was rejected
                        forbidden,    // logged in, but lacking a privilege or a licence
                        not_found, unsupported,
                        unavailable,  // busy or starting
                        protocol,     // an answer that makes no sense
                        limit, cancelled, refused, internal, budget, frozen)

// What sort of step an error's advice is. The advice is written for a terminal, and rh-mcp words it anew
// by this. It keeps `by_operator` from an agent whom a guard has stopped, as that may say how to lift it.
BOOST_DEFINE_ENUM_CLASS(Remedy, by_operator, by_caller, list_targets, restart_program, use_ipmi, other_token)

struct [[nodiscard]] Error {
  ErrorKind kind = ErrorKind::internal;
  std::string cause;   // it names no flag or setting that would lift a guard
  std::string advice;  // the next step; may be empty
  Remedy remedy = Remedy::by_operator;
  std::optional<Time> retry_at;  // where time alone will lift a refusal

  // Such a refusal leaves a plan open.
  [[nodiscard]] bool will_pass() const { return kind == ErrorKind::budget || kind == ErrorKind::frozen; }
  [[nodiscard]] std::string message() const { return advice.empty() ? cause : cause + "; " + advice; }

  template <typename... Args>
  Error advise(Remedy sort, fmt::format_string<Args...> format, Args&&... args) const {
    return {kind, cause, fmt::format(format, std::forward<Args>(args)...), sort, retry_at};
  }
  template <typename... Args>
  Error advise(fmt::format_string<Args...> format, Args&&... args) const {
    return advise(Remedy::by_operator, format, std::forward<Args>(args)...);
  }
  // If `word` looks like a misspelt candidate, saying so replaces the advice.
  Error suggest(std::string_view word, const std::vector<std::string>& candidates) const {
    const std::string guess = text::did_you_mean(word, candidates);
    return guess.empty() ? *this : advise(Remedy::by_caller, "{}", guess);
  }
  // With "CONTEXT: " before the cause.
  Error within(const std::string& context) const {
    return {kind, context + ": " + cause, advice, remedy, retry_at};
  }
  Error with_notes(const std::vector<std::string>& notes) const {
    return {kind, notes.empty() ? cause : cause + "; " + text::join(notes, "; "), advice, remedy, retry_at};
  }
  Error as(ErrorKind other) const { return {other, cause, advice, remedy, retry_at}; }
};

class Failure : public std::exception {
 public:
  explicit Failure(Error error) : error_(std::move(error)) {}
  [[nodiscard]] const Error& error() const { return error_; }
  [[nodiscard]] const char* what() const noexcept override { return error_.cause.c_str(); }

 private:
  Error error_;
};

template <typename... Args>
Error error(ErrorKind kind, fmt::format_string<Args...> cause, Args&&... args) {
  return {kind, fmt::format(cause, std::forward<Args>(args)...)};
}

[[noreturn]] inline void fail(Error error) {
  throw Failure(std::move(error));
}

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> cause, Args&&... args) {
  fail(error(kind, cause, std::forward<Args>(args)...));
}

template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  [[nodiscard]] const Error& error() const { return std::get<Error>(state_); }

  // The value. If there is an error, it is thrown as a Failure.
  const T& or_throw() const& { return throw_any_error(), std::get<0>(state_); }
  T or_throw() && { return throw_any_error(), std::move(std::get<0>(state_)); }

  // For a Result that was tested first, which a temporary cannot have been.
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T* operator->() & { return &**this; }
  const T* operator->() const& { return &**this; }
  void operator*() && = delete;
  void operator->() && = delete;

 private:
  void throw_any_error() const {
    if (!*this) fail(error());
  }
  std::variant<T, Error> state_;
};

using Status = Result<std::monostate>;
inline constexpr std::monostate kOk;

// Runs `work`, and returns its value or what it threw.
template <typename Work, typename T = std::invoke_result_t<Work>>
std::conditional_t<std::is_void_v<T>, Status, Result<T>> attempt(const Work& work) {
  try {
    if constexpr (std::is_void_v<T>) {
      work();
      return kOk;
    } else {
      return work();
    }
  } catch (const Failure& failure) {
    return failure.error();
  } catch (const std::exception& other) {
    return error(ErrorKind::internal, "internal error: {}", other.what());
  }
}

}  // namespace rh
