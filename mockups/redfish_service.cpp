#include <thread>

#include "mockups/delivery.hpp"
#include "mockups/service.hpp"

namespace rh::mock {
namespace {

bool reachable(const Bmc& bmc, const Connection& connection) {
  const Link link = bmc.link();
  if (link == Link::silent) connection.wait_for_hang_up();
  return link == Link::up;
}

// True when the connection can take another request.
bool exchange(Bmc& bmc, Connection& connection, const Request& request) {
  std::optional<Places::Ticket> turn;
  if (bmc.settings().one_at_a_time) std::ignore = turn.emplace(bmc.requests()).wait(1);
  const auto arrived = std::chrono::steady_clock::now();
  const Bmc::Admission admission = bmc.admit(request);
  const Effects& effects = admission.effects;
  if (!reachable(bmc, connection)) return false;
  if (effects.hold == Hold::before) bmc.hold();
  if (effects.drop == Drop::before) return false;
  Response response = bmc.answer(request, admission);
  if (effects.hold == Hold::after) bmc.hold();
  std::this_thread::sleep_until(arrived + effects.delay);
  return effects.drop != Drop::after && deliver(connection, request, std::move(response), effects);
}

bool shake_hands(Bmc& bmc, const Tls& tls, Connection& connection, const Settings& settings) {
  if (!connection.pause(settings.handshake) || !connection.start_tls(tls, settings.resumption)) return false;
  bmc.record().shook_hands(connection.was_resumed());
  return connection.was_resumed() || connection.pause(settings.full_handshake);
}

void serve(Bmc& bmc, const Tls* tls, Connection& connection, std::size_t id,
           std::optional<Places::Ticket>& place) {
  // The thread of a connection that the client has just closed may not have noticed yet.
  constexpr Duration kToNotice{50};
  if (!reachable(bmc, connection)) return;
  const Settings settings = bmc.settings();
  const std::size_t most = settings.max_connections;
  const bool is_surplus =
      most > 0 &&
      !(settings.surplus == Surplus::queued ? place.value().wait(most) : place.value().wait(most, kToNotice));
  if (is_surplus) place.reset();
  if (is_surplus && settings.surplus != Surplus::busy) return;
  if (tls != nullptr && !shake_hands(bmc, *tls, connection, settings)) return;
  if (is_surplus) {
    if (connection.read_request())
      connection.send("HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    return;
  }
  for (bool reused = false;; reused = true) {
    std::optional<Request> request = connection.read_request();
    if (!request) return;
    request->connection = id;
    request->reused = reused;
    if (!exchange(bmc, connection, *request)) return;
  }
}

}  // namespace

Server::Accept redfish_service(Bmc& bmc, const Tls* tls) {
  return [&bmc, tls](Fd socket) {
    const auto connection = std::make_shared<Connection>(std::move(socket));
    const auto place = std::make_shared<std::optional<Places::Ticket>>(std::in_place, bmc.connections());
    return [&bmc, tls, connection, place, id = bmc.record().opened(connection->socket())] {
      const Status served = attempt([&] { serve(bmc, tls, *connection, id, *place); });
      place->reset();
      if (!served) report("rh-mock: " + served.error().message());
      bmc.record().closing(connection->socket());
    };
  };
}

}  // namespace rh::mock
