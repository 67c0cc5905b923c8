// Puts a report together from a driver's own reads, whichever protocol they take.
#pragma once

#include "common/readings/reads/report.hpp"

namespace rh::reader {

class ReportParts {
 public:
  // `read` takes a Query of any part. Its failure becomes a note.
  template <auto... Fields>
  void add(const auto& read) {
    (add_one(report_.*Fields, read), ...);
  }

  void add_all_but_events(const auto& read) {
    using R = readings::Report;
    add<&R::power, &R::health, &R::inventory, &R::boot, &R::vmedia, &R::tasks>(read);
  }

  // Fails when no part was read.
  readings::Report finish() && {
    if (!has_a_part_) fail(first_error_.value());
    return std::move(report_);
  }

 private:
  template <typename Data>
  void add_one(std::optional<Data>& part, const auto& read) {
    readings::Query<Data> query;
    if constexpr (std::same_as<Data, readings::Events>) query.filters.count = readings::Report::kEventsRead;
    Result<Data> found = attempt([&]() -> Data { return read(query); });
    if (!found) {
      report_.notes.push_back(fmt::format("{} was not read: {}", Data::kName, found.error().cause));
      if (!first_error_) first_error_ = found.error();
      return;
    }
    if constexpr (std::same_as<Data, readings::Events>) found->keep(query.filters);
    part = std::move(*found);
    has_a_part_ = true;
  }

  readings::Report report_;
  bool has_a_part_ = false;
  std::optional<Error> first_error_;
};

}  // namespace rh::reader
