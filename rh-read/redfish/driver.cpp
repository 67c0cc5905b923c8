#include "rh-read/redfish/driver.hpp"

#include "rh-read/redfish/limits.hpp"
#include "rh-read/redfish/reads.hpp"

namespace rh::redfish {
namespace {

using reader::Call;

class RedfishDriver final : public reader::Driver {
 public:
  RedfishDriver(const targets::Target& target, Client& client) : target_(target), client_(client) {}
  ~RedfishDriver() override { client_.log_out(Duration::zero()); }

  reader::AnyRead::Found read_any(const Call& call, const reader::AnyRead::Query& any) override {
    return std::visit([&](const auto& query) { return reader::AnyRead::Found(read_one(call, query)); }, any);
  }
  plan::Updates updates(const Call& call) override { return run(call, "updates", read_updates); }

  Text clock_fault(const Call& call) override {
    return run(call, "", [asked_at = now()](ResourceTree& tree) { return read_clock_fault(tree, asked_at); });
  }

  plan::Prepared prepare(const Call& call, const plan::StepRequest& request) override {
    return run(call, fmt::format("prepare {}", name_of(request.step().action)),
               [&](ResourceTree& tree) { return redfish::prepare(tree, request); });
  }

  writes::Observation observe(const Call& call, plan::Action action, const std::string& path) override {
    return run(call, "", [&](ResourceTree& tree) { return redfish::observe(tree, action, path); });
  }

  void tidy() override {
    client_.log_out(limits::kIdle);
    client_.pool().tidy();
  }

 private:
  template <typename Data>
  Data read_one(const Call& call, const Query<Data>& query) {
    if constexpr (Data::kSource == readings::Source::no_driver) {
      fail(ErrorKind::internal, "no driver reads {}", Data::kName);
    } else if constexpr (std::same_as<Data, readings::Events> || std::same_as<Data, readings::Report>) {
      ResourceTree tree(client_, paths_, call, target_);
      return redfish::read(tree, query);
    } else {
      // What one task needed says nothing of the next.
      const std::string kind(std::same_as<Data, readings::OneTask> ? "" : Data::kName);
      return run(call, kind, [&](ResourceTree& tree) { return redfish::read(tree, query); });
    }
  }

  template <typename Read>
  std::invoke_result_t<Read, ResourceTree&> run(const Call& call, const std::string& kind, const Read& read) {
    ResourceTree tree(client_, paths_, call, target_);
    return tree.run_until_fetched([&] { return read(tree); }, kind);
  }

  const targets::Target& target_;
  Client& client_;
  PathCache paths_;
};

// All of a target that a Client depends on.
std::string client_key(const targets::Target& target) {
  const auto& pin = target.tls_fingerprint;
  return Value(json::Array{target.redfish.value().url(), target.account.username,
                           static_cast<int>(target.account.from),
                           target.account.from == targets::PasswordFrom::text ? target.account.where
                                                                              : target.account.source,
                           pin ? pin->text() : "", target.ca_file, target.insecure, target.tls_legacy,
                           target.session_auth, target.timeout.count()})
      .dump();
}

}  // namespace

Bmcs::Bmcs(reader::Certificates& certificates, std::size_t most_resting)
    : certificates_(certificates), most_resting_(most_resting) {}
Bmcs::~Bmcs() = default;

ConnectionPool& Bmcs::pool_for(const Origin& origin) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<ConnectionPool>& pool = pools_[origin.endpoint.text()];
  if (!pool) pool = std::make_unique<ConnectionPool>(most_resting_);
  return *pool;
}

std::unique_ptr<reader::Driver> Bmcs::make_driver(const targets::Target& target, secret::Secret password) {
  return std::make_unique<RedfishDriver>(target, client_for(target, password));
}

Client& Bmcs::client_for(const targets::Target& target, secret::Secret password) {
  ConnectionPool& pool = pool_for(target.redfish.value());
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Client>& client = clients_[client_key(target)];
  if (!client) client = std::make_unique<Client>(target, password, pool, certificates_);
  return *client;
}

Fingerprint Bmcs::shown_certificate(const targets::Target& target, const Call& call) {
  return Channel(target, pool_for(target.redfish.value()), certificates_).shown_certificate(call);
}

}  // namespace rh::redfish
