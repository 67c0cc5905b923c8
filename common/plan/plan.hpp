// A plan is a closed value: an operation, and the few choices that its BMC leaves open. It never holds a
// free method, path or body. request_of() alone turns it into bytes, for showing and for sending.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/plan/operation.hpp"
#include "common/targets/targets.hpp"

namespace rh::plan {

// How this BMC takes the operation. It comes from the reader, so check() distrusts all of it. Over IPMI
// only `via` and `mode` are set.
struct Route {
  Protocol via = Protocol::redfish;
  std::string path;     // the action's target, or the resource to patch
  std::string variant;  // one of variants_of(action)
  // Boot: the mode to send. The caller's if given; else the current one for a BMC that would reset it.
  // The gate fills it in for IPMI.
  std::optional<BootMode> mode;
  bool by_patch = false;       // virtual media on a slot with no actions
  bool send_protocol = false;  // the BMC requires TransferProtocol or TransferProtocolType
  bool send_inserted = false;  // InsertMedia requires Inserted, and WriteProtected
  bool send_write_protected = false;
  std::string login_path;  // where to open a session, for a target with session_auth; empty means Basic

  [[nodiscard]] json::Value to_json() const;
  static Route from_json(const json::Value& value);
  bool operator==(const Route&) const = default;
};

struct Plan {
  Operation operation;
  Route route;
  std::string etag;  // sent as If-Match on a PATCH, unless empty

  [[nodiscard]] json::Value to_json() const;
  static Plan from_json(const json::Value& value);
};

// The Redfish words that mean exactly this action, best first. "" stands for sending no such word.
std::vector<std::string_view> variants_of(Action action);

// Whether the plan is within the grammar, and within what the target's own configuration allows in `mode`.
// The gate and the actor each run it.
Status check(const Plan& plan, const targets::Target& target, Mode mode);
// The part of check() that needs no route, so that the gate can refuse before it asks the reader.
Status check_target(std::optional<WriteClass> write_class, const targets::Target& target, Mode mode);
// Whether a worker may close the session at this path.
bool is_session_path(std::string_view path);

enum class HttpMethod { get, post, patch };
constexpr auto names_of(HttpMethod /*tag*/) {
  return name_list("GET", "POST", "PATCH");
}

struct HttpRequest {
  HttpMethod method;
  std::string path;
  json::Value body;  // null for a GET
};

struct IpmiCommand {
  std::string_view name;
  std::uint8_t netfn;
  std::uint8_t command;
  std::vector<std::uint8_t> data;
};

struct IpmiRequest {
  std::optional<IpmiCommand> prelude;  // sent first; the BMC may refuse it
  IpmiCommand write;
};

using Request = std::variant<HttpRequest, IpmiRequest>;
// For a plan that passed check().
Request request_of(const Plan& plan);

// request_of() as people and the audit log see it, with an image's credentials masked.
struct ShownRequest {
  std::string method;  // "IPMI" over IPMI
  std::string path;    // there, the command's name
  json::Value body;    // there, its bytes
  std::vector<std::string> lines;
};
ShownRequest show(const Plan& plan);

}  // namespace rh::plan
