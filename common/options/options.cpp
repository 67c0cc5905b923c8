#include "common/options/options.hpp"

#include <Poco/Exception.h>
#include <Poco/Util/Option.h>
#include <Poco/Util/OptionProcessor.h>
#include <Poco/Util/OptionSet.h>

#include <cstdlib>

#include "common/base/result.hpp"

namespace rh {
namespace {

void print_help(std::string_view about, std::span<const Flag> flags) {
  fmt::print("{}\n\n", about);
  for (const Flag& flag : flags) {
    if (!flag.help.empty())
      fmt::print("  --{:<24} {}\n", fmt::format("{} {}", flag.name, flag.value), flag.help);
  }
}

}  // namespace

Options Options::parse(std::span<char*> argv, std::string_view about, std::span<const Flag> flags) {
  Poco::Util::OptionSet known;
  known.addOption({"help", "h"});
  known.addOption({"version", ""});
  for (const Flag& flag : flags) {
    Poco::Util::Option option(std::string(flag.name), "");
    if (!flag.value.empty()) option.argument(std::string(flag.value));
    known.addOption(option.repeatable(true));
  }
  Options options;
  try {
    Poco::Util::OptionProcessor processor(known);
    for (const char* argument : argv.subspan(1)) {
      std::string name;
      std::string value;
      if (!processor.process(argument, name, value))
        fail(error(ErrorKind::usage, "unexpected '{}'", argument).advise("see --help"));
      if (!name.empty()) options.add(name, value);
    }
    processor.checkRequired();
  } catch (const Poco::Exception& problem) {
    fail(error(ErrorKind::usage, "{}", problem.displayText()).advise("see --help"));
  }
  if (options.has("help")) print_help(about, flags);
  if (options.has("version")) fmt::print("rackhands {}\n", RACKHANDS_VERSION);
  if (options.has("help") || options.has("version")) std::exit(0);
  return options;
}

std::optional<std::string> Options::get(const std::string& name) const {
  return has(name) ? std::optional(values_.at(name).back()) : std::nullopt;
}

std::vector<std::string> Options::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::optional<int> Options::descriptor(const std::string& name) const {
  const auto number = text::parse_integer(get(name).value_or(""));
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::vector<std::string> Options::arguments() const {
  std::vector<std::string> out;
  for (const auto& [name, values] : values_) {
    for (const std::string& value : values) out.push_back("--" + name + (value.empty() ? "" : "=" + value));
  }
  return out;
}

}  // namespace rh
