#include "rh-mcp/rpc.hpp"

#include "common/json_repair/repair.hpp"
#include "rh-mcp/limits.hpp"

namespace rh::mcp {
namespace {

constexpr json::Limits kMessageLimits{.depth = limits::kDepth, .values = limits::kValues};

json::Value envelope(const json::Value& id) {
  json::Value message = json::Object{{"jsonrpc", "2.0"}};
  if (!id.is_null()) message.set("id", id);
  return message;
}

}  // namespace

Client Client::with(Revision revision, const json::Value& capabilities) {
  const json::Value& modes = capabilities["elicitation"];
  const bool forms = modes.is_object() && (modes.has("form") || !modes.has("url"));
  return {revision, forms && revision >= Revision::with_structure};
}

json::Value RpcError::response(const json::Value& id) const {
  json::Value problem = json::Object{{"code", static_cast<int>(code_)}, {"message", message_}};
  if (!data_.is_null()) problem.set("data", data_);
  return envelope(id).set("error", std::move(problem));
}

json::Value parse_line(std::string_view line) {
  Result<json::Value> message = json::parse_with_any_escapes(line, kMessageLimits);
  if (message) return std::move(*message);
  // The parser takes only an object or an array, but a lone number is JSON too.
  const Result<json::Value> wrapped = json::parse_with_any_escapes(fmt::format("[{}]", line), kMessageLimits);
  const bool is_json = message.error().kind == ErrorKind::limit || (wrapped && wrapped->items().size() == 1);
  throw RpcError(
      is_json ? RpcCode::invalid_request : RpcCode::parse_error,
      fmt::format("the line is {}; send one JSON-RPC message on each line", message.error().message()));
}

bool is_id(const json::Value& value) {
  return value.integer() || (value.text() && value.text()->size() <= limits::kIdBytes);
}

std::string in_quotes(std::string_view word) {
  return fmt::format("'{}'", text::printable(text::mask_url_secrets(word), limits::kEchoedCharacters));
}

json::Value server_info() {
  return json::Object{{"name", "rackhands"}, {"version", RACKHANDS_VERSION}};
}

json::Value response(const json::Value& id, json::Value result, Revision revision) {
  if (revision == Revision::stateless) {
    if (!result.has("resultType")) result.set("resultType", "complete");
    result.set("_meta", json::Value().set("io.modelcontextprotocol/serverInfo", server_info()));
  }
  return envelope(id).set("result", std::move(result));
}

json::Value notification(std::string_view method, json::Value params) {
  return envelope({}).set("method", method).set("params", std::move(params));
}

}  // namespace rh::mcp
