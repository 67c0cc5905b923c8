// POST /VERB with a JSON object. The answer is a list with one result for each BMC meant.
#include "common/json_repair/repair.hpp"
#include "mockups/delivery.hpp"
#include "mockups/fields.hpp"
#include "mockups/service.hpp"

namespace rh::mock {
namespace {

enum class Verb {
  requests,
  stats,
  get,
  machine,
  apply,
  clear_rules,
  drop_sessions,
  release,
  forget,
  new_certificate
};
constexpr auto names_of(Verb /*tag*/) {
  return name_list("requests", "stats", "get", "machine", "apply", "clear-rules", "drop-sessions", "release",
                   "forget", "new-certificate");
}

json::Value run(Bmc& bmc, Verb verb, const json::Value& arguments) {
  if (verb == Verb::requests) return bmc.record().requests();
  if (verb == Verb::stats) return bmc.counts();
  if (verb == Verb::get) return bmc.get(arguments["path"].text_or());
  if (verb == Verb::machine) return bmc.describe_machine();
  if (verb == Verb::apply) bmc.apply(arguments["scenario"]);
  if (verb == Verb::clear_rules) bmc.clear_rules();
  if (verb == Verb::drop_sessions) bmc.drop_sessions();
  if (verb == Verb::release) bmc.release();
  if (verb == Verb::forget) bmc.forget();
  return {};
}

json::Value run(std::deque<Bmc>& bmcs, Tls* tls, const Request& request) {
  const std::optional<Verb> verb = parse_enum<Verb>(request.path.substr(1));
  if (!verb)
    fail(error(ErrorKind::usage, "no verb {}", request.path)
             .advise("use one of {}", text::join(choices_of<Verb>())));
  const json::Value arguments =
      json::parse_with_any_escapes(request.body.empty() ? "{}" : request.body).or_throw();
  json::Value unused;
  Fields fields(arguments, "the request");
  for (const char* key : {"bmcs", "path", "scenario"}) fields.take(key, unused);
  fields.finish();

  json::Array results;
  if (*verb == Verb::new_certificate) {
    if (tls == nullptr) fail(ErrorKind::usage, "plain HTTP has no certificate");
    tls->renew();
    results.emplace_back(tls->fingerprint());
  } else if (!arguments.has("bmcs")) {
    for (Bmc& bmc : bmcs) results.push_back(run(bmc, *verb, arguments));
  } else {
    for (const json::Value& item : arguments["bmcs"].items()) {
      const auto index = static_cast<std::size_t>(item.integer().value_or(-1));
      if (index >= bmcs.size())
        fail(error(ErrorKind::usage, "no BMC {}", item.dump()).advise("the last is {}", bmcs.size() - 1));
      results.push_back(run(bmcs[index], *verb, arguments));
    }
  }
  return results;
}

}  // namespace

Server::Accept control_service(std::deque<Bmc>& bmcs, Tls* tls) {
  return [&bmcs, tls](Fd socket) {
    return [&bmcs, tls, connection = std::make_shared<Connection>(std::move(socket))] {
      while (const std::optional<Request> request = connection->read_request()) {
        const Result<json::Value> result = attempt([&] { return run(bmcs, tls, *request); });
        const Response response = result
                                      ? json_response(200, *result)
                                      : json_response(400, json::Object{{"error", result.error().message()}});
        if (!deliver(*connection, *request, response)) return;
      }
    };
  };
}

}  // namespace rh::mock
