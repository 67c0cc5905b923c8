// JSON-RPC as MCP uses it, and the revisions of MCP.
#pragma once

#include <functional>
#include <string>

#include "common/json/json.hpp"

namespace rh::mcp {

// Oldest first. All but the last open with `initialize`.
enum class Revision { first, with_batches, with_structure, last_with_handshake, stateless };
constexpr auto names_of(Revision /*tag*/) {
  return name_list("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28");
}

// What the sender of a request understands.
struct Client {
  static Client with(Revision revision, const json::Value& capabilities);

  Revision revision = Revision::last_with_handshake;
  bool can_ask = false;  // it shows forms to its user
};

enum class RpcCode {
  parse_error = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  internal = -32603,
  missing_capability = -32021,
  unsupported_version = -32022,
};

class RpcError : public std::exception {
 public:
  RpcError(RpcCode code, std::string message, json::Value data = {})
      : code_(code), message_(std::move(message)), data_(std::move(data)) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
  // A null id is left out, as clients take `"id":null` for a malformed message.
  [[nodiscard]] json::Value response(const json::Value& id = {}) const;

 private:
  RpcCode code_;
  std::string message_;
  json::Value data_;
};

// Takes one message for the client, from any thread.
using Send = std::function<void(const json::Value&)>;

json::Value parse_line(std::string_view line);  // throws RpcError
bool is_id(const json::Value& value);
std::string in_quotes(std::string_view word);  // a client's word, short and inert, for an error message

json::Value server_info();
json::Value response(const json::Value& id, json::Value result, Revision revision);
json::Value notification(std::string_view method, json::Value params);

}  // namespace rh::mcp
