#include "mockups/bmc.hpp"

#include "mockups/reads.hpp"
#include "mockups/writes.hpp"

namespace rh::mock {
namespace {

constexpr const char* kSystemReset = "#ComputerSystem.Reset";

const json::Array& members_of(const Tree& tree, const char* collection) {
  return tree.follow(tree[kRoot][collection])["Members"].items();
}

}  // namespace

Bmc::Bmc(Setup setup, std::string origin) : setup_(std::move(setup)), origin_(std::move(origin)) {
  adopt();
}

Host& Bmc::host_at(const std::string& path) {
  for (Host& host : hosts_) {
    if (host.path() == path) return host;
  }
  Host& added = hosts_.emplace_back(path);
  added.adopt(setup_);
  return added;
}

Host& Bmc::main_host() {
  for (Host& host : hosts_) {
    if (setup_.tree[host.path()]["Actions"].has(kSystemReset)) return host;
  }
  return hosts_.empty() ? host_at("") : hosts_.front();
}

void Bmc::adopt() {
  for (const json::Value& system : members_of(setup_.tree, "Systems")) host_at(key_of(link_in(system)));
  for (Host& host : hosts_) host.adopt(setup_);
}

void Bmc::catch_up() {
  for (Host& host : hosts_) host.show(setup_);
  tasks_.show(setup_);
}

void Bmc::go_down() {
  if (setup_.settings.reboot == Duration::zero()) return;
  down_until_ = uptime() + setup_.settings.reboot;
  logins_.drop_sessions();
  for (const json::Value& link : json::Array(members_of(setup_.tree, "Managers"))) {
    json::Value manager = setup_.tree.follow(link);
    stamp_reset(manager);
    setup_.tree.update(link_in(link), std::move(manager));
  }
}

Response Bmc::post(const Request& request) {
  const Action action = find_action(setup_.tree, request.path);
  const json::Value body = parse_body(request);
  check_writable(setup_.settings, body);
  check_parameters(setup_.tree, action, body);
  if (action.name == kSystemReset) return host_at(action.owner).reset(setup_.settings, body);
  if (action.name == "#VirtualMedia.InsertMedia") return insert_media(setup_.tree, action.owner, body);
  if (action.name == "#VirtualMedia.EjectMedia") return eject_media(setup_, action.owner);
  if (action.name == "#UpdateService.SimpleUpdate") return tasks_.start_update(setup_, body);
  if (action.name != "#Manager.Reset")
    reject(400, "ActionNotSupported", "The mock does not play this action.");
  go_down();
  return {};
}

Response Bmc::patch(const Request& request) {
  const std::string path = key_of(request.path);
  if (setup_.tree.find(path) == nullptr) reject(404, "ResourceMissingAtURI", "There is no such resource.");
  const json::Value body = parse_body(request);
  check_if_match(setup_, request);
  check_writable(setup_.settings, body);
  if (concerns_light(body)) return patch_light(setup_.tree, path, body);
  for (Host& host : hosts_) {
    if (host.owns(setup_.tree, path)) return host.patch(setup_, path, body);
  }
  if (setup_.tree[path].has("Inserted")) return patch_media(setup_, path, body);
  reject(405, "OperationNotAllowed", "This resource is read-only.");
}

Response Bmc::handle(const Request& request) {
  if (request.headers.contains("transfer-encoding")) reject(411, "HeaderMissing", "Send a Content-Length.");
  if (Logins::concerns(setup_.tree, request)) return logins_.answer(setup_, request, origin_);
  if (request.reads()) {
    const std::string path = key_of(request.path);
    const bool open = (path == kRoot || path == "/redfish") && request.query.empty();
    if (!open) logins_.authenticate(setup_.settings, request);
    return read(setup_, request);
  }
  if (logins_.authenticate(setup_.settings, request) != Role::control) {
    reject(403, "InsufficientPrivilege", "This account may only read.");
  }
  if (request.method == "POST") return post(request);
  if (request.method == "PATCH") return patch(request);
  reject(405, "OperationNotAllowed", "The method is not allowed.");
}

Bmc::Admission Bmc::admit(const Request& request) {
  const std::lock_guard lock(mutex_);
  const std::string user = logins_.user_of(setup_.tree, request);
  const bool write = !request.reads() && !Logins::concerns(setup_.tree, request);
  Admission admission{record_.add({.request = request, .user = user, .write = write}), write,
                      setup_.rules.match(request, user, write)};
  admission.effects.delay += setup_.settings.latency;
  return admission;
}

Response Bmc::answer(const Request& request, const Admission& admission) {
  const Effects& effects = admission.effects;
  Response response;
  bool applied = false;
  try {
    const std::lock_guard lock(mutex_);
    catch_up();
    if (effects.apply) {
      response = effects.flood == Flood::pages ? endless_page(request) : handle(request);
      applied = admission.write && response.status < 300;
    }
  } catch (const Rejection& rejection) {
    response = rejection.response;
  }
  if (effects.answer) response = *effects.answer;
  if (!effects.then.is_null()) apply(effects.then);
  record_.finish(admission.number, response.status, applied);
  return response;
}

void Bmc::hold() {
  std::unique_lock lock(mutex_);
  ++held_;
  released_.wait(lock, [this, before = releases_] { return releases_ != before; });
}

void Bmc::release() {
  const std::lock_guard lock(mutex_);
  ++releases_;
  held_ = 0;
  released_.notify_all();
}

Machine& Bmc::machine() {
  const std::lock_guard lock(mutex_);
  return main_host().machine();
}

Settings Bmc::settings() const {
  const std::lock_guard lock(mutex_);
  return setup_.settings;
}

Link Bmc::link() const {
  const std::lock_guard lock(mutex_);
  return uptime() < down_until_ ? Link::closed : setup_.settings.link;
}

bool Bmc::restarting() const {
  const std::lock_guard lock(mutex_);
  return uptime() < down_until_;
}

void Bmc::reboot() {
  const std::lock_guard lock(mutex_);
  go_down();
}

void Bmc::apply(const json::Value& scenario) {
  const std::lock_guard lock(mutex_);
  catch_up();
  setup_.apply(scenario);
  if (scenario["settings"].has("link")) down_until_ = Duration::zero();
  adopt();
}

void Bmc::clear_rules() {
  const std::lock_guard lock(mutex_);
  setup_.rules.clear();
}

void Bmc::drop_sessions() {
  const std::lock_guard lock(mutex_);
  logins_.drop_sessions();
}

void Bmc::forget() {
  const std::lock_guard lock(mutex_);
  record_.forget();
  logins_.forget();
}

json::Value Bmc::get(const std::string& path) {
  const std::lock_guard lock(mutex_);
  catch_up();
  return setup_.tree[path];
}

json::Value Bmc::describe_machine() {
  const std::lock_guard lock(mutex_);
  Host& host = main_host();
  const Machine::State state = host.machine().state();
  return json::Object{{"system", host.path()},
                      {"power", state.power},
                      {"restarts", state.restarts},
                      {"boot_target", state.boot.target},
                      {"boot_enabled", state.boot.enabled},
                      {"boot_mode", state.boot.mode}};
}

json::Value Bmc::counts() const {
  const std::lock_guard lock(mutex_);
  return merge_patch(record_.counts(), logins_.counts())
      .set("held", held_)
      .set("ipmi_sessions", ipmi_sessions_.load());
}

}  // namespace rh::mock
