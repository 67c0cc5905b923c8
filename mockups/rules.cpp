#include "mockups/rules.hpp"

#include <Poco/HexBinaryDecoder.h>
#include <Poco/StreamCopier.h>
#include <fnmatch.h>

#include <algorithm>
#include <sstream>

#include "mockups/fields.hpp"
#include "mockups/tree.hpp"

namespace rh::mock {
namespace {

bool glob(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string from_hex(const std::string& digits) {
  std::istringstream in(digits);
  Poco::HexBinaryDecoder decoder(in);
  std::string bytes;
  Poco::StreamCopier::copyToString(decoder, bytes);
  if (bytes.size() * 2 != digits.size()) fail(ErrorKind::usage, "'{}' in a rule is not hex", digits);
  return bytes;
}

std::optional<Response> take_answer(Fields& fields, const json::Value& rule) {
  std::size_t number = 200;
  std::string id = "GeneralError";
  std::string message = "The mock BMC was told to give this answer.";
  std::string body_hex;
  json::Value body;
  fields.take("status", number);
  fields.take("message_id", id);
  fields.take("message", message);
  fields.take("body", body);
  fields.take("body_hex", body_hex);
  const auto status = static_cast<int>(number);
  if (rule.has("body_hex")) body = from_hex(body_hex);
  if (body.text())
    return Response{.status = status, .body = std::make_shared<const std::string>(*body.text())};
  if (!body.is_null()) return json_response(status, body);
  if (status >= 400 || rule.has("message_id") || rule.has("message"))
    return message_response(status, id, message);
  if (rule.has("status")) return Response{.status = status};
  return std::nullopt;
}

Effects take_effects(Fields& fields, const json::Value& rule) {
  Effects effects{.answer = take_answer(fields, rule)};
  fields.take("raw_hex", effects.raw);
  effects.raw = from_hex(effects.raw);
  effects.apply = !effects.answer && effects.raw.empty();
  fields.take("apply", effects.apply);
  if (!effects.apply && !effects.answer) effects.answer = Response{};
  fields.take("headers", effects.headers);
  fields.take("replace_hex", effects.replace);
  for (std::string& side : effects.replace) side = from_hex(side);
  if (rule.has("replace_hex") && (effects.replace.size() != 2 || effects.replace.front().empty())) {
    fail(ErrorKind::usage, "'replace_hex' in a rule must be [old, new]");
  }
  fields.take("drop", effects.drop);
  fields.take("hold", effects.hold);
  fields.take("framing", effects.framing);
  fields.take("flood", effects.flood);
  effects.size = effects.flood == Flood::nesting ? 200'000 : 1'000'000'000;
  fields.take("size", effects.size);
  fields.take("delay_ms", effects.delay);
  fields.take("drip_ms", effects.drip);
  fields.take("then", effects.then);
  return effects;
}

}  // namespace

bool Rules::Rule::picks(const Request& request, const std::string& caller, bool write) const {
  if (method == "write" ? !write : !glob(method, request.method)) return false;
  // A pattern that ends in a slash picks only that form; any other picks both.
  if (!glob(path, unescape(request.path)) && !glob(path, key_of(request.path))) return false;
  if (!glob(query, unescape(request.query)) || !glob(user, caller)) return false;
  if (request.body.find(body_has) == std::string::npos || (reused && !request.reused)) return false;
  if (request.headers.contains(text::lower(lacks_header))) return false;
  return std::all_of(has_header.members().begin(), has_header.members().end(),
                     [&](const json::Member& wanted) {
                       const auto found = request.headers.find(text::lower(wanted.first));
                       return found != request.headers.end() && glob(wanted.second.text_or(), found->second);
                     });
}

void Rules::add(const json::Value& rule) {
  Rule added{.effects = rule};
  Fields fields(rule, "a rule");
  fields.take("method", added.method);
  fields.take("path", added.path);
  fields.take("query", added.query);
  fields.take("user", added.user);
  fields.take("body_has", added.body_has);
  fields.take("has_header", added.has_header);
  fields.take("lacks_header", added.lacks_header);
  fields.take("reused", added.reused);
  fields.take("after", added.after);
  fields.take("times", added.times);
  take_effects(fields, rule);
  fields.finish();
  rules_.push_back(std::move(added));
}

Effects Rules::match(const Request& request, const std::string& user, bool write) {
  json::Value merged;
  for (Rule& rule : rules_) {
    if (!rule.picks(request, user, write)) continue;
    const std::size_t before = rule.seen++;
    if (before < rule.after || (rule.times != 0 && before >= rule.after + rule.times)) continue;
    for (const json::Member& member : rule.effects.members()) merged.set(member.first, member.second);
  }
  if (merged.is_null()) return {};
  Fields fields(merged, "a rule");
  return take_effects(fields, merged);
}

}  // namespace rh::mock
