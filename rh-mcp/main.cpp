#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "common/json_output/output.hpp"
#include "common/launch/daemons.hpp"
#include "common/sandbox/sandbox.hpp"
#include "rh-mcp/client_config.hpp"
#include "rh-mcp/stdio.hpp"
#include "rh-mcp/tools.hpp"

namespace rh::mcp {
namespace {

constexpr int kExitError = 2;
constexpr int kArenas = 2;  // what one thread frees, another can use
constexpr std::string_view kAbout =
    "usage: rackhands mcp [FLAGS]\n"
    "Serves the Model Context Protocol on stdin and stdout. An MCP client starts it; --print-config prints "
    "the\n"
    "entry for that client's settings. It offers only reads, and the writes that --allow names.";
constexpr std::array kOwnFlags{
    Flag{"print-config", "", "print the mcpServers entry that starts it with these flags, and exit"},
    Flag{"client-timeout", "TIME",
         "how long the client waits for a call; each is answered sooner (default 60s)"},
    Flag{"elicitation", "on|off",
         "off: never ask the client's user, for a client that declines every question"}};

Options parse_flags(std::span<char*> argv) {
  std::vector<Flag> flags(kOwnFlags.begin(), kOwnFlags.end());
  flags.insert(flags.end(), launch::kFlags.begin(), launch::kFlags.end());
  flags.insert(flags.end(), launch::kInheritedFlags.begin(), launch::kInheritedFlags.end());
  return Options::parse(argv, kAbout, flags);
}

Duration client_timeout(const Options& options) {
  if (!options.has("client-timeout")) return limits::kClientTimeout;
  const auto timeout = parse_duration(*options.get("client-timeout"));
  if (!timeout || *timeout < limits::kShortestClientTimeout || *timeout > limits::kLongestClientTimeout) {
    fail(ErrorKind::usage, "--client-timeout takes a time from {} to {}, such as 90s",
         format_duration(limits::kShortestClientTimeout), format_duration(limits::kLongestClientTimeout));
  }
  return *timeout;
}

Elicitation elicitation(const Options& options) {
  const auto chosen = parse_enum<Elicitation>(options.get("elicitation").value_or("on"));
  if (!chosen) fail(ErrorKind::usage, "--elicitation takes on or off");
  return *chosen;
}

void print_config(const Options& options, const launch::Setup& setup) {
  const ClientConfig config = client_config(options, setup);
  write_all(STDOUT_FILENO, pretty(config.entry) + "\n").or_throw();
  for (const std::string& warning : config.warnings) report("WARN  " + warning);
}

void serve(const launch::Daemons& daemons, const Settings& settings, Mode mode) {
  std::signal(SIGPIPE, SIG_IGN);
  mallopt(M_ARENA_MAX, kArenas);
  sandbox::confine(sandbox::Role::mcp, {}, mode);
  serve_stdio(all_tools({daemons.reader(), daemons.gate(), settings.allow}), settings);
}

void run(std::span<char*> argv) {
  occupy_closed_streams();
  prctl(PR_SET_DUMPABLE, 0);  // it holds tokens, and at first the environment's passwords
  const Options options = parse_flags(argv);
  const Duration timeout = client_timeout(options);
  const Elicitation asking = elicitation(options);
  if (const auto daemons = launch::Daemons::inherited(options))
    return serve(*daemons, {parse_classes(options.all("allow")), timeout, asking}, Mode::local);

  const launch::Setup setup = launch::Setup::choose(options);
  if (options.has("print-config")) return print_config(options, setup);
  const launch::Daemons daemons(setup,
                                setup.allow.empty() ? launch::Need::reads_and_gate : launch::Need::writes);
  if (isatty(STDIN_FILENO) != 0)
    report(
        "NOTE  this waits for an MCP client on stdin; `rackhands mcp --print-config` shows how to set one "
        "up");
  if (setup.mode == Mode::system) return serve(daemons, {setup.allow, timeout, asking}, setup.mode);
  Options kept;
  kept.add("client-timeout", format_duration(timeout));
  kept.add("elicitation", std::string(name_of(asking)));
  daemons.reexecute(setup, kept);
}

}  // namespace
}  // namespace rh::mcp

int main(int argc, char** argv) {
  const rh::Status ended = rh::attempt([&] {
    rh::mcp::run({argv, static_cast<std::size_t>(argc)});
    return rh::kOk;
  });
  if (ended) return 0;
  rh::report("rh-mcp: " + ended.error().message());
  return rh::mcp::kExitError;
}
