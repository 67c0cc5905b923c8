// The request of a write: what may vary in it, and the forms in which it leaves.
#pragma once

#include "common/base/terms.hpp"
#include "common/json/fields.hpp"

namespace rh::plan {

BOOST_DEFINE_ENUM_CLASS(TransferMethod, Stream, Upload)

// The few choices that a BMC leaves open. They come from the reader, so the grammar distrusts them all. Over
// IPMI only `via`, `mode` and `mode_in_device` are set.
struct RequestChoices {
  Protocol via = Protocol::redfish;
  std::string path;     // the action's target, or the resource to patch
  std::string variant;  // one of variants_of(action)
  // Boot: the mode to send. The caller's if given; else the current one for a BMC that would reset it.
  // The gate fills it in for IPMI.
  std::optional<BootMode> mode;
  bool mode_in_device = false;  // the BMC has a boot device of its own for UEFI
  bool apply_on_reset = false;  // a Settings resource is to be told when to apply the override
  bool by_patch = false;        // virtual media on a slot with no actions
  bool send_protocol = false;   // TransferProtocol or TransferProtocolType
  bool send_inserted = false;
  bool send_write_protected = false;
  std::optional<TransferMethod> transfer_method;
  std::string login_path;  // where to open a session, for a target with session_auth; empty means Basic

  bool operator==(const RequestChoices&) const = default;
};
RH_FIELDS(RequestChoices, via, path, variant, mode, mode_in_device, apply_on_reset, by_patch, send_protocol,
          send_inserted, send_write_protected, transfer_method, login_path)

// All that a request is made from.
struct RequestInputs {
  const RequestChoices& choices;
  bool persistent;
  std::string image;
  std::string image_protocol;  // Redfish's word for its scheme
};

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
  IpmiCommand write;
  std::optional<IpmiCommand> prelude;  // sent first; the BMC may refuse it
  bool needs_administrator = false;
};

using Request = std::variant<HttpRequest, IpmiRequest>;

}  // namespace rh::plan
