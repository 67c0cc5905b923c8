// How a read is declared. Its header in reads/ has a struct with its fields, its `kName`, its `kSource` and
// its `Filters`; a declare(); and perhaps an add_metrics(). All else is derived from those: the wire form,
// the command, the table, CSV, the MCP tool and its schema. What a BMC does not say is empty in the struct
// and null in the JSON.
#pragma once

#include "common/base/terms.hpp"
#include "common/readings/metrics.hpp"

namespace rh::readings {

// For each protocol named here, its driver must define read() for the struct, or rh-read does not link.
enum class Source { redfish_or_ipmi, redfish, no_driver };

// The struct may have a keep(const Filters&), which the reader calls on what a driver found.
struct NoFilters {};
BOOST_DESCRIBE_STRUCT(NoFilters, (), ())

template <typename Data>
struct Query {
  typename Data::Filters filters;
};

// A flag of the command, and an argument of the tool.
struct Filter {
  enum class Type { flag, word, count, time };
  std::string_view name;
  std::string flag_help;  // empty where the command takes it in another way
  std::string tool_help;
  Type type = Type::word;
  std::vector<std::string> choices;
  bool (*accepts)(std::string_view word) = nullptr;
  std::string_view required_as;  // the argument's name, if the tool cannot do without it
};

template <auto Field>
Filter filter(std::string flag_help, std::string tool_help) {
  using T = json::TypeOf<Field>;
  Filter made{json::key<Field>, std::move(flag_help), std::move(tool_help)};
  if constexpr (std::is_integral_v<T>) {
    made.type = std::same_as<T, bool> ? Filter::Type::flag : Filter::Type::count;
  } else if constexpr (std::same_as<T, std::optional<Time>>) {
    made.type = Filter::Type::time;
  } else if constexpr (NamedEnum<typename T::value_type>) {
    made.choices = choices_of<typename T::value_type>();
    made.accepts = [](std::string_view word) { return parse_enum<typename T::value_type>(word).has_value(); };
  }
  return made;
}

template <auto Field>
Filter only_problems() {
  return filter<Field>("show only what is not OK", "Only the parts that are not OK.");
}

struct Read {
  int place = 0;  // in the help and in the list of tools
  // With no summary, another command offers it.
  std::string_view summary;
  std::vector<std::string_view> examples;
  struct {
    std::string_view name, title, description;  // no name, no tool
    std::string_view counted;                   // the field by which its summary counts targets
  } tool;
  std::vector<Filter> filters;
  bool needs_target = false;       // it is about one machine, so its tool takes no list and has no default
  bool object_when_alone = false;  // --json gives no list when the words name one target
  Layout layout;
  Layout summary_layout;  // for a read with the filter `summary`
  // Derived from the struct.
  void (*metrics)(Metrics&, const json::Value& data) = nullptr;
  std::string_view name;
  json::Value (*schema)() = nullptr;
};

template <typename Data>
struct Declaration : Read {
  // `rows_of` gives one Row or a list of them, and may be a pointer to a field. With no columns, each field
  // is one. Released columns of CSV keep their places, so a read that gains a field must list them, and
  // mark the new one as added().
  template <typename Row>
  void rows(auto rows_of, TableStyle style = {}, std::vector<ColumnOf<Row>> columns = {},
            Health (*rank)(const Row&) = nullptr) {
    if (columns.empty())
      json::for_each_field<Row>(
          [&]<auto Field>() { columns.push_back(column<Field>(title_for(json::key<Field>))); });
    const auto lines = [=](const json::Value& data) {
      std::vector<Line> out;
      for (const Row& row : std::vector<Row>{std::invoke(rows_of, json::decode<Data>(data))}) {
        Line& line = out.emplace_back(Line{.rank = rank != nullptr ? rank(row) : Health::ok});
        for (const ColumnOf<Row>& one : columns) {
          line.values.push_back(one.value(row));
          line.cells.push_back(one.cell(row));
        }
      }
      return out;
    };
    layout = {{columns.begin(), columns.end()}, std::move(style), lines};
  }
};

}  // namespace rh::readings
