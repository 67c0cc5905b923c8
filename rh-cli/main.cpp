#include <clocale>
#include <csignal>

#include "rh-cli/arguments.hpp"
#include "rh-cli/commands.hpp"
#include "rh-cli/commands/help.hpp"
#include "rh-cli/commands/write.hpp"
#include "rh-cli/output/nagios.hpp"
#include "rh-cli/shell/console.hpp"
#include "rh-cli/shell/interrupt.hpp"

namespace rh::cli {
namespace {

Exit run(const std::vector<std::string>& arguments, Call& call) {
  const Status parsed = parse_arguments(arguments, call);
  if (call.options.has("version")) {
    print("rackhands " RACKHANDS_VERSION "\n");
    return Exit::done;
  }
  if (call.options.has("help")) return print_help(call.command, call.words);
  parsed.or_throw();
  if (call.command == nullptr && !call.words.empty()) fail(no_such_command(call.words));
  if (call.command == nullptr) {
    print_error_stream(overview());
    return Exit::error;
  }
  return call.command->run(call);
}

Exit finish(const Call& call, const Result<Exit>& ended) {
  if (!ended && is_write(call)) return report_unsent(call, ended.error());
  if (!ended && call.nagios()) return print_nagios(ended.error());
  if (!ended) {
    say(Label::error, ended.error().message());
    return ended.error().kind == ErrorKind::cancelled ? Exit::interrupted : Exit::error;
  }
  const auto lost = output_problem();
  if (lost) say(Label::error, *lost);
  if (lost && call.nagios()) return kNagiosUnknown;
  // The exit code of a write says what happened to the machine, whatever became of the output.
  return lost && !is_write(call) ? Exit::error : *ended;
}

}  // namespace
}  // namespace rh::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only running out of memory is left
  using namespace rh::cli;
  rh::occupy_closed_streams();
  std::signal(SIGPIPE, SIG_IGN);
  std::setlocale(LC_CTYPE, "C.UTF-8");  // for the width of characters; all output is UTF-8
  std::optional<Call> call(std::in_place);
  const Exit exit = finish(*call, rh::attempt([&] { return run({argv + 1, argv + argc}, *call); }));
  call.reset();  // waits for a write in flight
  die_if_ctrl_c();
  return static_cast<int>(exit);
}
