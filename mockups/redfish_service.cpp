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

void serve(Bmc& bmc, const Tls* tls, Connection& connection, std::size_t id) {
  if (!reachable(bmc, connection)) return;
  if (tls != nullptr && !(connection.pause(bmc.settings().handshake) && connection.start_tls(*tls))) return;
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
    return [&bmc, tls, connection, id = bmc.record().opened(connection->socket())] {
      const Status served = attempt([&] { serve(bmc, tls, *connection, id); });
      if (!served) report("rh-mock: " + served.error().message());
      bmc.record().closing(connection->socket());
    };
  };
}

}  // namespace rh::mock
