// rh-mock: simulated BMCs on loopback. docs/mock.md is its manual.
#include <getopt.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "common/json_repair/repair.hpp"
#include "mockups/ipmi/network.hpp"
#include "mockups/service.hpp"
#include "mockups/tree_files.hpp"

namespace rh::mock {
namespace {

constexpr const char* kUsage = R"(usage: rh-mock --tree PATH [OPTION...]
Simulates BMCs on 127.0.0.1, and prints one line of JSON when they are ready.
  --tree PATH          a JSON object from URL path to body, or a folder of index.json files; repeatable
  --count N            how many BMCs, taking the trees in turn (default: one for each tree)
  --port N             the first BMC's port, with the others after it (default: any free ones)
  --habits FOLDER      apply to each tree the scenario in FOLDER that has its file name
  --scenario FILE      apply these patches, rules and settings to every BMC; repeatable
  --set KEY=VALUE      one setting, such as latency_ms=100; repeatable
  --ipmi               also speak IPMI, on UDP: the same ports with --port, else any free ones
  --http               plain HTTP
  --cert FILE --key FILE   in place of a new self-signed certificate
  --old-tls            speak only TLS 1.0
  --write-folders DIR  write the tree in DMTF's layout, and exit
)";
constexpr std::int64_t kLastPort = 65535;

struct Options {
  std::vector<std::string> trees;
  std::size_t count = 0;
  std::size_t port = 0;
  std::string habits;
  std::vector<json::Value> scenarios;
  bool http = false;
  bool ipmi = false;
  Tls::Options tls;
  std::string write_to;
  bool help = false;
};

std::size_t parse_number(std::string_view flag, const std::string& word) {
  const std::int64_t number = text::parse_integer(word).value_or(-1);
  if (number < 0 || number > kLastPort)
    fail(ErrorKind::usage, "--{} takes a number up to {}", flag, kLastPort);
  return static_cast<std::size_t>(number);
}

json::Value parse_setting(const std::string& pair) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string::npos) fail(ErrorKind::usage, "--set takes KEY=VALUE, not '{}'", pair);
  const std::string word = pair.substr(equals + 1);
  const Result<json::Value> typed = json::parse_with_any_escapes("[" + word + "]");
  const json::Value value = typed && typed->items().size() == 1 ? typed->items().front() : json::Value(word);
  return json::Object{{"settings", json::Object{{pair.substr(0, equals), value}}}};
}

void take_flag(Options& options, std::string_view flag, const std::string& value) {
  if (flag == "tree") options.trees.push_back(value);
  if (flag == "count") options.count = parse_number(flag, value);
  if (flag == "port") options.port = parse_number(flag, value);
  if (flag == "habits") options.habits = value;
  if (flag == "scenario") options.scenarios.push_back(load_json(value));
  if (flag == "set") options.scenarios.push_back(parse_setting(value));
  if (flag == "ipmi") options.ipmi = true;
  if (flag == "http") options.http = true;
  if (flag == "cert") options.tls.certificate_file = value;
  if (flag == "key") options.tls.key_file = value;
  if (flag == "old-tls") options.tls.old = true;
  if (flag == "write-folders") options.write_to = value;
  if (flag == "help") options.help = true;
}

Options parse_options(int argc, char** argv) {
  const std::vector<option> flags{{"tree", required_argument},     {"count", required_argument},
                                  {"port", required_argument},     {"habits", required_argument},
                                  {"scenario", required_argument}, {"set", required_argument},
                                  {"http", no_argument},           {"ipmi", no_argument},
                                  {"cert", required_argument},     {"key", required_argument},
                                  {"old-tls", no_argument},        {"write-folders", required_argument},
                                  {"help", no_argument},           {}};
  Options options;
  int index = 0;
  for (int found = 0; (found = ::getopt_long(argc, argv, "", flags.data(), &index)) != -1;) {
    if (found != 0) fail(ErrorKind::usage, "see --help");
    take_flag(options, flags.at(static_cast<std::size_t>(index)).name, optarg != nullptr ? optarg : "");
  }
  if (options.help) return options;
  if (optind < argc || options.trees.empty())
    fail(error(ErrorKind::usage, "name each tree with --tree").advise("see --help"));
  if (options.tls.certificate_file.empty() != options.tls.key_file.empty()) {
    fail(ErrorKind::usage, "--cert and --key go together");
  }
  if (options.count == 0) options.count = options.trees.size();
  if (options.port + options.count - 1 > kLastPort)
    fail(ErrorKind::usage, "--port is too high for that --count");
  return options;
}

Setup load_setup(const Options& options, const std::string& tree) {
  Setup setup{load_tree(tree)};
  const std::string habits = options.habits + "/" + tree.substr(tree.rfind('/') + 1);
  if (!options.habits.empty() && habits.ends_with(".json") && file_exists(habits))
    setup.apply(load_json(habits));
  for (const json::Value& scenario : options.scenarios) setup.apply(scenario);
  return setup;
}

[[noreturn]] void serve(const Options& options, const std::vector<Setup>& setups) {
  Server server;
  const std::unique_ptr<Tls> tls = options.http ? nullptr : std::make_unique<Tls>(options.tls);
  const char* scheme = tls ? "https" : "http";
  std::deque<Bmc> bmcs;
  json::Array ports, ipmi_ports;
  ipmi::Network udp;
  for (std::size_t i = 0; i < options.count; ++i) {
    const auto wanted_port = static_cast<std::uint16_t>(options.port == 0 ? 0 : options.port + i);
    Listener listener(wanted_port);
    ports.emplace_back(listener.port);
    Bmc& bmc =
        bmcs.emplace_back(setups[i % setups.size()], fmt::format("{}://127.0.0.1:{}", scheme, listener.port));
    server.add(std::move(listener), redfish_service(bmc, tls.get()));
    if (options.ipmi) ipmi_ports.emplace_back(udp.listen(bmc, wanted_port));
  }
  Listener control(0);
  json::Value ready =
      json::Object{{"scheme", scheme}, {"ports", std::move(ports)}, {"control", control.port}};
  ready.set("fingerprint", tls ? json::Value(tls->fingerprint()) : json::Value());
  if (options.ipmi) ready.set("ipmi_ports", std::move(ipmi_ports));
  server.add(std::move(control), control_service(bmcs, tls.get()));
  write_all(STDOUT_FILENO, ready.dump() + "\n").or_throw();

  // No destructor may run from here on: connections' threads still use the BMCs.
  if (options.ipmi) std::thread([&udp] { udp.run(); }).detach();
  const Status ended = attempt([&] { server.run(); });
  if (!ended) report("rh-mock: " + ended.error().message());
  ::_exit(ended ? 0 : 2);
}

void run(const Options& options) {
  if (options.help) {
    write_all(STDOUT_FILENO, kUsage).or_throw();
    return;
  }
  std::vector<Setup> setups;
  setups.reserve(options.trees.size());
  for (const std::string& tree : options.trees) setups.push_back(load_setup(options, tree));
  if (options.write_to.empty()) serve(options, setups);
  if (setups.size() != 1) fail(ErrorKind::usage, "--write-folders takes one --tree");
  write_folders(setups.front().tree, options.write_to);
}

}  // namespace
}  // namespace rh::mock

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGTERM, [](int /*signal*/) { ::_exit(0); });
  const rh::Status done =
      rh::attempt([&] { return rh::mock::run(rh::mock::parse_options(argc, argv)), rh::kOk; });
  if (!done) rh::report("rh-mock: " + done.error().message());
  return done ? 0 : 2;
}
