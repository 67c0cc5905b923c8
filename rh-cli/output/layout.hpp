// Prints the entries of a read as its declaration lays them out.
#pragma once

#include "common/client/reads.hpp"
#include "rh-cli/output/table.hpp"

namespace rh::cli {

void print_table(const readings::Layout& layout, const std::vector<client::Entry>& entries, bool of_fleet,
                 bool verbose);
void print_csv(const readings::Layout& layout, const std::vector<client::Entry>& entries);
void print_metrics(const readings::Read& read, const std::vector<client::Entry>& entries);
std::vector<readings::Line> lines_of(const readings::Layout& layout, const client::Entry& entry);
std::string csv_line(const json::Array& values);

}  // namespace rh::cli
