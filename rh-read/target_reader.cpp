#include "rh-read/target_reader.hpp"

#include "rh-read/redfish/transport/client.hpp"

namespace rh::reader {
namespace {

// Never after a refused password, privilege or certificate, nor after a failed TLS negotiation: those must be
// seen and fixed, and IPMI is the weaker protocol.
bool allows_fallback(ErrorKind kind) {
  return kind == ErrorKind::unreachable || kind == ErrorKind::timeout || kind == ErrorKind::unsupported ||
         kind == ErrorKind::not_found || kind == ErrorKind::unavailable;
}

}  // namespace

std::vector<Error> TargetReader::secret_warnings() const {
  std::vector<Error> all;
  if (password_ && password_->warning) all.push_back(*password_->warning);
  if (bmc_key_ && bmc_key_->warning) all.push_back(*bmc_key_->warning);
  return all;
}

std::vector<Error> TargetReader::warnings() const {
  std::vector<Error> all = target_.warnings();
  for (const Error& warning : secret_warnings()) all.push_back(warning);
  return all;
}

Driver& TargetReader::driver(Protocol protocol) {
  if (protocol == Protocol::redfish ? !target_.redfish : !target_.ipmi) {
    fail(error(ErrorKind::unsupported, "{} has no `{}:` address", target_.name, name_of(protocol))
             .advise("give it one, or use the other protocol"));
  }
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Driver>& made = drivers_.at(static_cast<std::size_t>(protocol));
  if (!made)
    made = protocol == Protocol::redfish ? bmcs_.make_driver(target_, password())
                                         : make_ipmi_driver(target_, password(), bmc_key_.or_throw());
  return *made;
}

redfish::Client& TargetReader::redfish_client() {
  driver(Protocol::redfish);  // which closes the session in the end
  return bmcs_.client_for(target_, password());
}

std::optional<Error> TargetReader::run_over(Protocol protocol, const Call& call, const Work& work) {
  const Status done = attempt([&] { work(driver(protocol), call); });
  return done ? std::nullopt : std::optional(done.error());
}

Attempt TargetReader::run(std::optional<Protocol> forced, const Call& call, const Work& work) {
  const Protocol first = forced.value_or(target_.redfish ? Protocol::redfish : Protocol::ipmi);
  if (forced || !target_.redfish || !target_.ipmi) return {first, "", run_over(first, call, work)};

  const std::optional<Error> redfish = run_over(Protocol::redfish, call.keeping_back_a_third(), work);
  if (!redfish || !allows_fallback(redfish->kind) || call.deadline().aborted()) return {first, "", redfish};

  const std::optional<Error> ipmi = run_over(Protocol::ipmi, call, work);
  if (!ipmi) return {Protocol::ipmi, redfish->message(), std::nullopt};
  const bool decisive = ipmi->kind == ErrorKind::auth || ipmi->kind == ErrorKind::cancelled;
  const Error both = ipmi->within(fmt::format("Redfish: {}. IPMI", redfish->message()))
                         .as(decisive ? ipmi->kind : redfish->kind);
  if (ipmi->kind == ErrorKind::unsupported) return {first, "", both};
  return {Protocol::ipmi, redfish->message(), both};
}

void TargetReader::add_redfish_updates(plan::Updates& updates, const Call& call, Duration since, bool tried) {
  using Sight = plan::Updates::Sight;
  const redfish::Client& client = redfish_client();
  if (tried && !client.answered_since(since)) return;
  const Result<plan::Updates> shown = attempt([&] { return driver(Protocol::redfish).updates(call); });
  if (shown) {
    updates.running.insert(updates.running.end(), shown->running.begin(), shown->running.end());
    if (updates.sight != Sight::unread) updates = {updates.running, shown->sight, shown->cause};
    return;
  }
  // IPMI is the way to a BMC whose Redfish is dead or closed to us. One that answers in part may yet tell.
  const ErrorKind kind = shown.error().kind;
  const bool closed =
      kind == ErrorKind::auth || kind == ErrorKind::forbidden || kind == ErrorKind::unsupported;
  if (!closed && client.answered_since(since)) updates.miss(Sight::unread, shown.error().cause);
}

bool TargetReader::in_use() {
  const std::scoped_lock lock(mutex_);
  return drivers_[0] || drivers_[1];
}

void TargetReader::tidy() {
  std::unique_lock lock(mutex_);
  const std::array made{drivers_[0].get(), drivers_[1].get()};
  lock.unlock();
  for (Driver* one : made) {
    if (one != nullptr) one->tidy();
  }
}

void TargetReader::close() {
  drivers_ = {};
}

}  // namespace rh::reader
