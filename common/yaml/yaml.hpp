// yaml-cpp for files that people write. Scalars stay text (010 is not 8, and no is not false), and every
// mistake is a `config` Failure that names the file and the line.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace rh::yaml {

inline constexpr std::size_t kFileBytes = 16 * 1024 * 1024;

struct Node {
  enum class Kind { empty, scalar, list, map };
  Kind kind = Kind::empty;
  std::string key;  // in lower case; what this node stands under, for a list's items too
  std::string scalar;
  std::vector<Node> children;
  std::shared_ptr<const std::string> file;
  int line = 1;  // 0 in text that no person wrote

  [[nodiscard]] std::string where() const { return line > 0 ? fmt::format("{}:{}", *file, line) : *file; }
  // An error that names this node's file and line.
  template <typename... Args>
  Error mistake(fmt::format_string<Args...> cause, Args&&... args) const {
    return Error{ErrorKind::config, text::printable(fmt::format(cause, std::forward<Args>(args)...), 600)}
        .within(where());
  }
  // The result's value, or else its error as a mistake here.
  template <typename T>
  T or_reject(Result<T> result) const {
    if (!result) fail(result.error().as(ErrorKind::config).within(where()));
    return std::move(*result);
  }

  // Requires a map with no key but these.
  void expect_keys(const std::vector<std::string>& known) const;
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const Node& required(std::string_view name) const;

  [[nodiscard]] const std::vector<Node>& list() const;  // an empty node is an empty list
  [[nodiscard]] std::vector<Node> words() const;        // a list of scalars, or one scalar with commas
  [[nodiscard]] std::string text() const;               // trimmed, not empty, one line
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] Time time() const;
  [[nodiscard]] Duration duration(Duration longest) const;
  template <NamedEnum E>
  [[nodiscard]] E choice() const {
    if (const auto value = parse_enum<E>(text())) return *value;
    fail(mistake("'{}' is not a value of {} ({})", text(), key, text::join(choices_of<E>()))
             .suggest(text(), choices_of<E>()));
  }
};

enum class Lines { named, unnamed };

// Refuses aliases, tags, duplicate keys and a second document.
Node parse(const std::string& text, const std::string& file, Lines lines = Lines::named);

}  // namespace rh::yaml
