#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "rh-cli/commands/handlers.hpp"
#include "rh-cli/commands/read.hpp"
#include "rh-cli/shell/console.hpp"
#include "rh-cli/shell/interrupt.hpp"
#include "rh-cli/shell/progress.hpp"

namespace rh::cli {
namespace {

// Before the BMC is asked, as a capture takes minutes.
void expect_room_for(const std::string& path, bool force) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode))
      fail(error(ErrorKind::usage, "{} is no plain file", path).advise("give -o the name of a new one"));
    if (!force)
      fail(error(ErrorKind::usage, "{} exists", path)
               .advise("choose another name, or replace it with --force"));
  }
  if (access(folder_of(path).c_str(), W_OK) != 0)
    fail(error(ErrorKind::usage, "cannot write into {} ({})", folder_of(path), errno_text())
             .advise("choose another folder"));
}

void save(const std::string& path, const std::string& bytes, bool force) {
  if (!force) open_file(path, O_WRONLY | O_CREAT | O_EXCL).or_throw();  // one may have appeared meanwhile
  const Status saved = replace_file(path, bytes);
  if (!saved && !force) unlink(path.c_str());
  saved.or_throw();
}

std::string target_of(Call& call) {
  const launch::Setup& setup = call.setup();
  if (call.words.empty() && setup.one_off)
    return targets::Fleet::parse(setup.targets_text(), setup.config_path, setup.mode).all().at(0).name;
  call.expect_words(1, 1);
  return call.words[0];
}

json::Value receive(Call& call, const std::string& target, json::Object& tree) {
  const wire::DaemonClient& reader = call.daemons(launch::Need::reads).reader();
  Progress progress("reading");
  const auto take = [&](const json::Value& event) {
    if (event.has("path")) tree.emplace_back(event["path"].text_or(), event["body"]);
    if (const auto count = event["read"].integer()) progress.set(fmt::format("read {} resources", *count));
    if (const auto words = event["warning"].text()) say(Label::warn, *words);
    if (const auto words = event["notice"].text()) say(Label::note, *words);
    if (const auto words = event["trace"].text()) say(Label::trace, *words);
  };
  const json::Value request =
      json::Object{{"call", "capture"}, {"target", target}, {"trace", call.verbose()}};
  return json::printable(reader.call(request, until_interrupted(), take).or_throw());
}

}  // namespace

Exit run_capture(Call& call) {
  expect_table_or_json(call);
  const std::string target = target_of(call);
  const std::string file = call.options.get("output").value_or("");
  if (file.empty() || file == "-") call.reject("-o takes the name of the file to save");
  if (call.choice<Protocol>("via") == Protocol::ipmi)
    call.reject("a capture holds a Redfish tree, so --via ipmi does not fit");
  const std::string path = resolve_path(file);
  expect_room_for(path, call.options.has("force"));

  json::Object tree;
  json::Value summary = receive(call, target, tree);
  std::ranges::sort(tree, {}, &json::Member::first);
  save(path, json::Value(std::move(tree)).pretty() + "\n", call.options.has("force"));

  if (call.json()) {
    print_json(summary.set("file", text::printable(path)));
  } else {
    answer(Label::done,
           fmt::format("{}: saved {} resources in {}, {} of them as errors, and replaced {} identifiers",
                       summary["target"].text_or(), summary["resources"].dump(), file,
                       summary["failed"].dump(), summary["replaced"].dump()));
  }
  for (const std::string& gap : summary["gaps"].texts())
    say(Label::warn, "the capture is not complete: " + gap);
  say(Label::note,
      "read the file before you share it: free text, such as a location, a contact or a log message, can "
      "still name you or your site");
  return summary["gaps"].items().empty() ? Exit::done : Exit::not_ok;
}

}  // namespace rh::cli
