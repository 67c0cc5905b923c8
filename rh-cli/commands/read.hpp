// What all reads share: the request, progress, remarks, the formats and the exit code.
#pragma once

#include "common/client/reads.hpp"
#include "rh-cli/call.hpp"

namespace rh::cli {

// Reads the command's words as targets. Fails when the read never began. After Ctrl-C it holds what had
// arrived.
client::Reading fetch(Call& call, std::string_view what, json::Value options = json::Object{});
// Warnings, notes and errors, on standard error.
void print_warnings(const Call& call, const client::Reading& reading);
// Prints the reading in the chosen format, then its asides.
Exit present(const Call& call, std::string_view what, const client::Reading& reading);
Exit present(const Call& call, const readings::Read& read, const client::Reading& reading);
Exit exit_of(const client::Reading& reading);

Exit run_read(Call& call, std::string_view what, json::Value options = json::Object{});

// A command that is nothing but a read, whose flags are that read's filters.
Exit run_plain_read(Call& call);

// Fails on csv and prometheus, for a command that is no read.
void expect_table_or_json(const Call& call);

}  // namespace rh::cli
