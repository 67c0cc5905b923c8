#include "rh-cli/shell/confirm.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "rh-cli/shell/console.hpp"
#include "rh-cli/shell/interrupt.hpp"

namespace rh::cli {
namespace {

constexpr std::size_t kLongestAnswer = 4096;

int plan_stream(const Call& call) {
  return call.json() ? STDERR_FILENO : STDOUT_FILENO;
}

std::string plan_text(const std::vector<std::string>& lines, int fd) {
  std::string shown;
  for (const std::string& line : lines)
    shown += shown.empty() ? labelled(Label::plan, line, fd) : "      " + text::printable(line) + "\n";
  return shown;
}

Result<std::string> read_line() {
  std::string line;
  char byte = 0;
  while (line.size() < kLongestAnswer) {
    if (!until_interrupted().wait_for(STDIN_FILENO, POLLIN))
      return Error{ErrorKind::cancelled, "interrupted at the prompt"};
    if (read(STDIN_FILENO, &byte, 1) != 1)
      return Error{ErrorKind::refused, "not confirmed: no name was typed"};
    if (byte == '\n' || byte == '\r') break;
    line += byte;
  }
  return line;
}

}  // namespace

void show_plan(const Call& call, const std::vector<std::string>& lines) {
  (call.json() ? print_error_stream : print)(plan_text(lines, plan_stream(call)));
}

Result<std::string> ask_for_name(const Call& call, const std::vector<std::string>& lines,
                                 const std::string& name, std::string_view purpose) {
  const auto given = call.options.get("yes");
  const bool prompts = !given && isatty(STDIN_FILENO) != 0;
  if (prompts) tcflush(STDIN_FILENO, TCIFLUSH);
  show_plan(call, lines);
  if (given) return std::string(text::trim(*given));
  if (!prompts)
    return error(ErrorKind::refused, "not confirmed: there is no terminal to type the name at")
        .advise("pass --yes {}", name);

  // Nobody confirms a plan that went only into a file or a pipe.
  const int terminal = isatty(STDERR_FILENO) != 0 ? STDERR_FILENO : STDIN_FILENO;
  const std::string unseen = isatty(plan_stream(call)) != 0 ? "" : plan_text(lines, terminal);
  if (!write_all(terminal, fmt::format("{}Type the target name ({}) to {}: ", unseen, name, purpose)))
    return error(ErrorKind::refused, "not confirmed: the terminal cannot show the prompt")
        .advise("pass --yes {}", name);
  const auto line = read_line();
  if (line) return std::string(text::trim(*line));
  std::ignore = write_all(terminal, "\n");
  return line.error();
}

Status confirm_name(const Call& call, const std::vector<std::string>& lines, const std::string& name) {
  const auto typed = ask_for_name(call, lines, name);
  if (!typed) return typed.error();
  if (*typed == name) return kOk;
  // What was typed is not repeated: it goes to the audit log, and people type passwords at prompts.
  return error(ErrorKind::refused, "not confirmed: {} is not {}",
               call.options.has("yes") ? "the name after --yes" : "what was typed", name);
}

}  // namespace rh::cli
