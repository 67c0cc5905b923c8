// What a check of the files has found.
#pragma once

#include <set>

#include "rh-cli/call.hpp"

namespace rh::cli {

// Each message starts with the file and the line, where there is one.
class Findings {
 public:
  void error(const std::string& message) { add(errors, message); }
  void warn(const std::string& message) { add(warnings, message); }
  // Runs a check, and keeps what it throws as an error.
  void attempt(const std::function<void()>& check);

  [[nodiscard]] json::Value as_json(Mode mode) const;
  void print(const Call& call, Mode mode) const;

  std::vector<std::string> files, errors, warnings;

 private:
  void add(std::vector<std::string>& list, const std::string& message);

  std::set<std::string> seen_;
};

}  // namespace rh::cli
