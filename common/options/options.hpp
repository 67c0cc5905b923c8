// Long flags of the programs that have no subcommands.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rh {

struct Flag {
  std::string_view name;   // without the dashes; a string literal
  std::string_view value;  // how help names its value; empty for a switch
  std::string_view help;   // empty for a flag that only our own programs pass
};

class Options {
 public:
  // Answers --help and --version itself and exits. Fails on anything that is not in `flags`.
  static Options parse(std::span<char*> argv, std::string_view about, std::span<const Flag> flags);

  void add(std::string_view name, std::string value = "") {
    values_[std::string(name)].push_back(std::move(value));
  }
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::optional<std::string> get(const std::string& name) const;  // the last one given
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<int> descriptor(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> arguments() const;  // as parse() takes them

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace rh
