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
  if (call.words.empty() && setup.one_off) return setup.fleet().all().at(0).name;
  call.expect_words(1, 1);
  return call.words[0];
}

calls::CaptureSummary receive(Call& call, const std::string& target, json::Object& tree) {
  const wire::DaemonClient& reader = call.daemons(launch::Need::reads).reader();
  Progress progress("reading");
  const auto take = [&](const json::Value& sent) {
    constexpr std::array kLabels{Label::warn, Label::note, Label::trace};
    auto event = json::decode<calls::CaptureEvent>(sent);
    if (!event.path.empty()) tree.emplace_back(event.path, std::move(event.body));
    if (event.read) progress.set(fmt::format("read {} resources", *event.read));
    if (event.remark) say(kLabels.at(static_cast<std::size_t>(event.remark->kind)), event.remark->text);
  };
  const calls::ReaderRequest request{
      .call = calls::ReaderCall::capture, .trace = call.verbose(), .target = target};
  return client::ask<calls::CaptureSummary>(reader, request, until_interrupted(), take).or_throw();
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
  const calls::CaptureSummary summary = receive(call, target, tree);
  std::ranges::sort(tree, {}, &json::Member::first);
  save(path, json::pretty(std::move(tree)) + "\n", call.options.has("force"));

  if (call.json()) {
    print_json(json::encode(summary).set("file", text::printable(path)));
  } else {
    answer(Label::done,
           fmt::format("{}: saved {} resources in {}, {} of them as errors, and replaced {} identifiers",
                       summary.target, summary.resources, file, summary.failed, summary.replaced));
  }
  for (const std::string& gap : summary.gaps) say(Label::warn, "the capture is not complete: " + gap);
  say(Label::note,
      "read the file before you share it: free text, such as a location, a contact or a log message, can "
      "still name you or your site");
  return summary.gaps.empty() ? Exit::done : Exit::not_ok;
}

}  // namespace rh::cli
