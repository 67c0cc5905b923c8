// sandbox-probe ROLE ATTEMPT [PATH|local]: enters the role's real filter, then tries one thing.
// Exit 0: it worked. 1: it failed. 2: the filter did not load. ROLE "none" is the control.
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <map>

#include "common/base/result.hpp"
#include "common/sandbox/sandbox.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const pid_t parent = getppid();
  const int held = socket(AF_UNIX, SOCK_STREAM, 0);
  int type = 0;
  socklen_t size = sizeof type;
  const std::map<std::string, std::function<bool()>> attempts{
      {"nothing", [] { return true; }},
      {"exec", [] { return execl("/bin/true", "true", nullptr) != -1; }},
      {"ptrace", [] { return ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0; }},
      {"signal", [&] { return kill(parent, 0) == 0; }},
      {"fork", [] { return fork() >= 0; }},
      {"new-code",
       [] { return mmap(nullptr, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED; }},
      {"open", [&] { return open(words.back().c_str(), O_RDONLY) >= 0; }},
      {"socket-option", [&] { return getsockopt(held, SOL_SOCKET, SO_TYPE, &type, &size) == 0; }},
      {"ip-socket", [] { return socket(AF_INET, SOCK_STREAM, 0) >= 0; }},
      {"unix-socket", [] { return socket(AF_UNIX, SOCK_STREAM, 0) >= 0; }}};
  const rh::Status confined = rh::attempt([&] {
    if (const auto role = rh::parse_enum<rh::sandbox::Role>(words.at(1)))
      rh::sandbox::confine(*role, {.read = {"/etc/passwd"}},
                           words.back() == "local" ? rh::Mode::local : rh::Mode::system);
    return rh::kOk;
  });
  _exit(!confined ? 2 : (attempts.at(words.at(2))() ? 0 : 1));
}
