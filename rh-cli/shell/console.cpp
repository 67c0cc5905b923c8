#include "rh-cli/shell/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>

#include "common/base/file.hpp"
#include "rh-cli/output/width.hpp"

namespace rh::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";
constexpr std::size_t kUsualWidth = 80;

struct Screen {
  std::mutex mutex;  // the status line is drawn by a thread of its own
  bool status_shown = false;
  bool closed = false;
  std::optional<std::string> problem;

  void clear_status() {
    if (std::exchange(status_shown, false)) std::ignore = write_all(STDERR_FILENO, kClearLine);
  }
};

Screen& screen() {
  static Screen one;
  return one;
}

Colour colour_of(Label label) {
  if (label == Label::plan || label == Label::wait) return Colour::bold;
  if (label == Label::done || label == Label::allowed) return Colour::green;
  if (label == Label::note || label == Label::trace) return Colour::dim;
  return label == Label::warn || label == Label::staged || label == Label::unseen ? Colour::yellow
                                                                                  : Colour::red;
}

}  // namespace

bool can_redraw(int fd) {
  return isatty(fd) != 0 && environment("TERM") != "dumb";
}

std::string paint(std::string_view text, Colour colour, int fd) {
  constexpr auto kCodes = name_list("", "1;31", "33", "32", "2", "1");
  if (colour == Colour::none || text.empty() || !can_redraw(fd) || environment("NO_COLOR"))
    return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(colour)), text);
}

std::optional<std::size_t> terminal_width(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col == 0 ? kUsualWidth : size.ws_col;
}

void print(std::string_view text) {
  const std::scoped_lock lock(screen().mutex);
  screen().clear_status();
  if (screen().closed || write_all(STDOUT_FILENO, text)) return;
  screen().closed = true;
  if (errno != EPIPE) screen().problem = "the output could not be written: " + errno_text();
}

void print_error_stream(std::string_view text) {
  const std::scoped_lock lock(screen().mutex);
  screen().clear_status();
  std::ignore = write_all(STDERR_FILENO, text);
}

void print_json(const json::Value& value) {
  print(pretty(value) + "\n");
}

bool output_closed() {
  return screen().closed;
}

std::optional<std::string> output_problem() {
  return screen().problem;
}

std::string labelled(Label label, std::string_view text, int fd) {
  const std::string word = fmt::format("{:5}", readings::title_for(name_of(label)));
  return fmt::format("{} {}\n", paint(word, colour_of(label), fd), text::printable(text));
}

void say(Label label, std::string_view text) {
  print_error_stream(labelled(label, text, STDERR_FILENO));
}

void answer(Label label, std::string_view text) {
  print(labelled(label, text, STDOUT_FILENO));
}

void show_status(std::string_view text) {
  const std::scoped_lock lock(screen().mutex);
  screen().clear_status();
  if (text.empty()) return;
  const std::string line = text::printable(text);
  const std::size_t room = terminal_width(STDERR_FILENO).value_or(kUsualWidth) - 1;
  std::ignore = write_all(STDERR_FILENO, prefix_within(line, room));
  screen().status_shown = true;
}

}  // namespace rh::cli
