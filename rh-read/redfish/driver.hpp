// What the Redfish drivers of one reader share.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "rh-read/certificates.hpp"

namespace rh::redfish {

class Client;
class ConnectionPool;

// It must outlive its drivers. Any thread may use it.
class Bmcs : boost::noncopyable {
 public:
  Bmcs(reader::Certificates& certificates, std::size_t most_resting);
  ~Bmcs();

  // Targets that name one BMC share its connections and, with one account, its login.
  std::unique_ptr<reader::Driver> make_driver(const targets::Target& target, secret::Secret password);
  Client& client_for(const targets::Target& target, secret::Secret password);
  Fingerprint shown_certificate(const targets::Target& target, const reader::Call& call);
  ConnectionPool& pool_for(const Origin& origin);

 private:
  reader::Certificates& certificates_;
  std::size_t most_resting_;  // connections, to all BMCs
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<ConnectionPool>> pools_;
  std::map<std::string, std::unique_ptr<Client>> clients_;
};

}  // namespace rh::redfish
