// Standard output and standard error: results on the first, all else on the second.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/readings/layout.hpp"

namespace rh::cli {

using readings::Colour;

// Coloured only when `fd` is a terminal, NO_COLOR is not set and TERM is not dumb.
std::string paint(std::string_view text, Colour colour, int fd);
std::optional<std::size_t> terminal_width(int fd);  // nothing unless it is a terminal
bool can_redraw(int fd);

// These two take text as it is. Once the reader of a pipe has gone, they do nothing.
void print(std::string_view text);
void print_error_stream(std::string_view text);
void print_json(const json::Value& value);
bool output_closed();
std::optional<std::string> output_problem();  // why output was lost, unless its reader merely left

BOOST_DEFINE_ENUM_CLASS(Label, plan, wait, done, allowed, note, trace, warn, staged, unseen, error, refused,
                        rejected, failed, unknown)
// "WARN  text" and a newline, with the text made printable.
std::string labelled(Label label, std::string_view text, int fd);
void say(Label label, std::string_view text);     // on standard error
void answer(Label label, std::string_view text);  // on standard output

// The last line of a terminal, redrawn in place. Any other output first removes it. Empty text does too.
void show_status(std::string_view text);

}  // namespace rh::cli
