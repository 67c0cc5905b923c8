#include <unistd.h>

#include "common/pins/known_bmcs.hpp"
#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/commands/write.hpp"
#include "rh-cli/shell/confirm.hpp"

namespace rh::cli {
namespace {

struct Shown {
  Endpoint bmc;
  Fingerprint certificate;
};

Shown shown_by(const client::Entry& entry) {
  const auto shown = json::decode<readings::Certificate>(entry.data);
  const auto origin = Origin::parse(shown.address);
  const auto certificate = Fingerprint::parse(shown.fingerprint);
  if (!origin || !certificate)
    fail(error(ErrorKind::daemon, "rh-read gave no fingerprint for {}", entry.target).advise("try again"));
  return {origin->endpoint, *certificate};
}

Exit print_known_bmcs(Call& call) {
  if (call.format() != Format::table) call.reject("--known-bmcs is a format of its own");
  const client::Reading reading = fetch(call, readings::Certificate::kName);
  for (const client::Entry& entry : reading.entries) {
    if (entry.error) continue;
    const Shown shown = shown_by(entry);
    print(fmt::format("{}  # {}\n", targets::KnownBmcs::line(shown.bmc, shown.certificate), entry.target));
  }
  print_warnings(call, reading);
  return exit_of(reading);
}

// A pin in known_bmcs counts only where targets.yaml says nothing about the certificate.
void expect_pin_to_decide(const targets::Target& target, const Fingerprint& shown) {
  if (target.tls_fingerprint) {
    fail(error(ErrorKind::refused, "`tls_fingerprint` in {} decides for {}, so no pin was saved",
               target.where, target.name)
             .advise("{}", target.tls_fingerprint == shown
                               ? "it already matches the certificate"
                               : fmt::format("if you trust the new certificate, change it from {} to {}",
                                             target.tls_fingerprint->text(), shown.text())));
  }
  if (target.ca_file || target.insecure) {
    fail(error(ErrorKind::refused, "`{}` in {} decides for {}, so no pin was saved",
               target.ca_file ? "ca_file" : "insecure", target.where, target.name)
             .advise("remove that key first"));
  }
}

Exit replace_pin(Call& call) {
  const launch::Setup& setup = call.setup();
  const bool system = setup.mode == Mode::system;
  const std::string path = setup.known_bmcs_path();
  if (system && geteuid() != 0)
    fail(error(ErrorKind::refused, "only root can change {}", path).advise("run this with sudo"));
  const auto fleet = setup.fleet();
  if (call.words.empty() && setup.one_off) call.words.push_back(fleet.all().at(0).name);
  if (call.words.size() != 1) fail(ErrorKind::refused, "--replace takes the name of one machine");
  const targets::Target& target = *fleet.find(call.words[0]).or_throw();

  const client::Reading reading = fetch(call, readings::Certificate::kName);
  if (const auto& problem = reading.entries.at(0).error) fail(*problem);
  const Shown shown = shown_by(reading.entries[0]);
  // The file says whose pin changes, not the reader.
  if (!target.redfish || target.redfish->endpoint != shown.bmc)
    fail(error(ErrorKind::config, "rh-read knows {} by another address than {} does", target.name,
               setup.config_path)
             .advise("restart rackhands first"));
  expect_pin_to_decide(target, shown.certificate);

  auto known = targets::KnownBmcs::load(path);
  const std::optional<Fingerprint> old = known.find(shown.bmc);
  const bool changes = old != shown.certificate;
  if (changes) {
    confirm_name(
        call,
        {fmt::format("pin the certificate of {} ({}) in {}", target.name, shown.bmc.text(), path),
         "old " + (old ? old->text() : "none"), "new " + shown.certificate.text(),
         "Compare it with the BMC's own console: whoever holds this certificate will get the passwords."},
        target.name)
        .or_throw();
    known.replace(shown.bmc, shown.certificate).or_throw();
  }
  if (call.json()) {
    print_json(json::Object{{"target", target.name},
                            {"file", path},
                            {"old", old ? old->text() : json::Value()},
                            {"new", shown.certificate.text()},
                            {"changed", changes}});
  } else {
    answer(Label::done, target.name + (changes ? ": pinned" : ": that certificate is already pinned"));
  }
  if (changes) {
    say(Label::note, system ? "the daemons read pins when they start; run `systemctl restart rackhands`"
                            : "an MCP server that is already running needs a restart to use it");
  }
  return Exit::done;
}

}  // namespace

Exit run_pin(Call& call) {
  if (!call.options.has("replace")) {
    if (call.options.has("yes")) call.reject("--yes goes with --replace");
    return call.options.has("known-bmcs") ? print_known_bmcs(call)
                                          : run_read(call, readings::Certificate::kName);
  }
  if (call.options.has("known-bmcs"))
    call.reject("--known-bmcs only prints, so it does not go with --replace");
  expect_table_or_json(call);
  const auto exit = attempt([&] { return replace_pin(call); });
  return exit ? *exit
              : report_refusal(call,
                               json::Object{{"target", text::printable(text::join(call.words, " "))},
                                            {"changed", false}},
                               exit.error());
}

}  // namespace rh::cli
