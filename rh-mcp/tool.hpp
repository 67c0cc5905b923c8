// A tool: how it is listed, what it takes, and what a call of it comes to.
#pragma once

#include "common/actions/actions.hpp"
#include "rh-mcp/call.hpp"

namespace rh::mcp {

// The few types that every client's model accepts.
BOOST_DEFINE_ENUM_CLASS(Type, string, integer, boolean, array)

struct Parameter {
  std::string name;
  std::string description;   // empty where the server's instructions explain it for all tools
  Type type = Type::string;  // an array holds strings
  bool required = false;
  std::vector<std::string> choices;
  std::int64_t least = 1;
  std::int64_t most = 0;
};

struct ToolResult {
  enum class Kind { done, failed, question };
  static ToolResult done(json::Value body) { return {Kind::done, std::move(body)}; }
  // `next` is our own text, never a BMC's.
  static ToolResult failed(const Error& error, std::string_view next = "");
  static ToolResult question(json::Value form, std::string state);

  [[nodiscard]] json::Value result(Revision revision) const;

  Kind kind;
  json::Value body;
};

struct Tool {
  std::string_view name, title;
  std::string description;
  std::vector<Parameter> parameters;
  json::Value output_schema;
  std::optional<WriteClass> writes;
  // Gets what checked() gave. A Failure that it throws becomes a result with isError.
  std::function<ToolResult(const json::Value& arguments, Call& call)> run;
  bool follows_writes = false;  // so a server that offers none does not list it

  [[nodiscard]] json::Value listing(Revision revision) const;
  // The arguments, trimmed and with each choice in its listed spelling. A null or an empty text is left
  // out, as some models fill in every field. Fails on all that does not fit the parameters.
  [[nodiscard]] json::Value checked(const json::Value& arguments) const;
};

// The words of `target` and `targets` together.
std::vector<std::string> target_words(const json::Value& arguments);

}  // namespace rh::mcp
