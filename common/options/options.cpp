#include "common/options/options.hpp"

#include <getopt.h>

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
  std::vector<option> known{{"help", no_argument, nullptr, 0}, {"version", no_argument, nullptr, 0}};
  for (const Flag& flag : flags)
    known.push_back({flag.name.data(), flag.value.empty() ? no_argument : required_argument, nullptr, 0});
  known.emplace_back();
  Options options;
  opterr = 0;
  for (int index = 0; optind < std::ssize(argv); index = 0) {
    const std::string_view word = argv[static_cast<std::size_t>(optind)];
    const int found = getopt_long(static_cast<int>(argv.size()), argv.data(), "+:h", known.data(), &index);
    if (found != 0 && found != 'h') {
      const std::string_view shown = word.substr(0, word.find('='));  // its value could be a password
      fail(error(ErrorKind::usage, "{} '{}'", found == ':' ? "no value follows" : "unexpected", shown)
               .advise("see --help"));
    }
    options.add(known.at(static_cast<std::size_t>(index)).name, optarg != nullptr ? optarg : "");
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
