#include "common/plan/plan.hpp"

namespace rh::plan {
namespace {

constexpr std::size_t kLongestPath = 512;
constexpr std::size_t kLongestWord = 256;

}  // namespace

json::Value Route::to_json() const {
  return json::Object{{"via", via},
                      {"path", path},
                      {"variant", variant},
                      {"mode", mode},
                      {"by_patch", by_patch},
                      {"send_protocol", send_protocol},
                      {"send_inserted", send_inserted},
                      {"send_write_protected", send_write_protected},
                      {"login_path", login_path}};
}

Route Route::from_json(const json::Value& value) {
  const auto via = enum_field<Protocol>(value, "via");
  if (!via) fail(ErrorKind::usage, "the route names no protocol");
  return {*via,
          text_field(value, "path", kLongestPath),
          text_field(value, "variant", kLongestWord),
          enum_field<BootMode>(value, "mode"),
          flag_field(value, "by_patch"),
          flag_field(value, "send_protocol"),
          flag_field(value, "send_inserted"),
          flag_field(value, "send_write_protected"),
          text_field(value, "login_path", kLongestPath)};
}

json::Value Plan::to_json() const {
  return json::Object{{"operation", operation.to_json()}, {"route", route.to_json()}, {"etag", etag}};
}

Plan Plan::from_json(const json::Value& value) {
  return {Operation::from_json(value["operation"]), Route::from_json(value["route"]),
          text_field(value, "etag", kLongestWord)};
}

}  // namespace rh::plan
