#include "rh-cli/call.hpp"

#include "rh-cli/commands.hpp"
#include "rh-cli/shell/interrupt.hpp"

namespace rh::cli {

const launch::Setup& Call::setup() {
  if (!setup_) setup_ = launch::Setup::choose(options);
  return *setup_;
}

const launch::Daemons& Call::daemons(launch::Need need) {
  if (!daemons_) daemons_.emplace(setup(), need);
  catch_interrupts();
  return *daemons_;
}

Format Call::format() const {
  const auto chosen = choice<Format>("format");
  if (options.has("json") && chosen && chosen != Format::json)
    fail(error(ErrorKind::usage, "--json and --format {} disagree", name_of(*chosen))
             .advise("give one of them"));
  return chosen.value_or(options.has("json") ? Format::json : Format::table);
}

bool Call::nagios() const {
  return parse_enum<Format>(options.get("format").value_or("")) == Format::nagios;
}

bool Call::json() const {
  return options.has("json") || parse_enum<Format>(options.get("format").value_or("")) == Format::json;
}

std::optional<std::int64_t> Call::count(const std::string& flag) const {
  const auto word = options.get(flag);
  if (!word) return std::nullopt;
  const auto number = text::parse_integer(text::trim(*word));
  if (number.value_or(0) < 1)
    fail(ErrorKind::usage, "--{} takes a whole number of 1 or more, not {}", flag, in_quotes(*word));
  return number;
}

std::optional<Time> Call::time(const std::string& flag) const {
  const auto word = options.get(flag);
  if (!word) return std::nullopt;
  if (const auto age = parse_duration(*word))
    return std::max(Time{}, now() - std::chrono::ceil<std::chrono::seconds>(*age));
  if (const auto parsed = parse_time(*word)) return parsed->time;
  fail(ErrorKind::usage,
       "--{} takes an age such as 24h or 7d, or a time such as 2026-10-12T08:00:00Z, not {}", flag,
       in_quotes(*word));
}

std::optional<Duration> Call::duration(const std::string& flag) const {
  const auto word = options.get(flag);
  if (!word) return std::nullopt;
  const auto length = parse_duration(*word);
  if (length.value_or(Duration::zero()) <= Duration::zero())
    fail(ErrorKind::usage, "--{} takes a time with its unit, such as 90s or 10m, not {}", flag,
         in_quotes(*word));
  return length;
}

void Call::expect_words(std::size_t least, std::size_t most) const {
  if (words.size() < least) reject("an argument is missing");
  if (words.size() > most) reject(in_quotes(words[most]) + " is one argument too many");
}

void Call::reject(std::string_view problem) const {
  fail(error(ErrorKind::usage, "{}", problem)
           .advise("the form is `{}`", text::join(command->usages(), "` or `")));
}

void Call::reject_choice(const std::string& flag, const std::string& word,
                         const std::vector<std::string>& choices) {
  fail(error(ErrorKind::usage, "--{} takes one of {}, not {}", flag, text::join(choices), in_quotes(word))
           .suggest(word, choices));
}

std::string in_quotes(std::string_view word) {
  constexpr std::size_t kLongestQuote = 80;
  return "'" + text::printable(text::mask_url_secrets(word), kLongestQuote) + "'";
}

std::string for_a_shell(const std::string& word) {
  const bool is_plain = std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("/._-").find(static_cast<char>(letter)) != std::string_view::npos;
  });
  return is_plain ? word : "'" + text::replace_all(word, "'", R"('\'')") + "'";
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string some_of(std::vector<std::string> names, std::size_t most) {
  const std::size_t count = names.size();
  if (count <= most) return text::join(names);
  names.resize(most);
  return fmt::format("{} and {} more", text::join(names), count - most);
}

}  // namespace rh::cli
