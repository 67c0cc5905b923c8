#include <unistd.h>

#include <csignal>

#include "rh-cli/commands/handlers.hpp"

namespace rh::cli {

Exit run_mcp(Call& call) {
  std::string program = launch::program_path("rh-mcp");
  std::vector<char*> arguments{program.data()};
  for (std::string& word : call.words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  execv(program.c_str(), arguments.data());
  fail(error(ErrorKind::daemon, "cannot start {}: {}", program, errno_text())
           .advise("install all of rackhands' programs in one folder"));
}

}  // namespace rh::cli
