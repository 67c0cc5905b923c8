#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "common/https/connection.hpp"
#include "common/sandbox/sandbox.hpp"
#include "common/service/service.hpp"
#include "rh-read/reader.hpp"

namespace rh::reader {
namespace {

constexpr wire::Bounds kBounds{
    .request_bytes = std::size_t{1024} * 1024, .calls_per_uid = 256, .calls = 1024};
constexpr std::chrono::seconds kBetweenTidying{5};

// A large fleet takes thousands of threads, and none goes deep.
void use_small_stacks() {
  constexpr std::size_t kStackBytes = std::size_t{1024} * 1024;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

// By default there are eight heaps for each core, and each keeps what was freed in it.
void keep_the_heap_small() {
  constexpr int kHeaps = 4;
  mallopt(M_ARENA_MAX, kHeaps);
}

bool may_need_a_pin(const targets::Target& target) {
  return target.redfish && !target.unverified() && !target.tls_fingerprint && !target.ca_file;
}

sandbox::Files files_needed(const service::Service& service, const std::string& pins_path) {
  sandbox::Files files;
  files.for_host_names(service.shares_secrets_in_etc()).for_system_authorities();
  if (service.mode == Mode::local && std::ranges::any_of(service.fleet.all(), may_need_a_pin) &&
      make_folders(folder_of(pins_path))) {
    // These two alone: the audit log is in the same folder.
    for (const std::string& path : {pins_path, pins_path + ".lock"}) {
      if (open_file(path, O_RDONLY | O_CREAT)) files.write.push_back(path);
    }
  }
  return files;
}

void keep_tidy(const std::stop_token& stop, Reader& reader) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  while (!never.wait_for(lock, stop, kBetweenTidying, [&] { return stop.stop_requested(); })) reader.tidy();
}

void serve(service::Service& service) {
  const std::string pins_path = service.known_bmcs_path();
  https::prepare_tls();
  Reader reader(service, pins_path);
  use_small_stacks();
  keep_the_heap_small();
  const wire::Listener& listener = service.listen();
  sandbox::confine(sandbox::Role::reader, files_needed(service, pins_path));
  const std::jthread tidying(keep_tidy, std::ref(reader));
  wire::serve(listener, service.stop, kBounds, [&](wire::Call& call) { return reader.answer(call); });
}

}  // namespace
}  // namespace rh::reader

int main(int argc, char** argv) {
  return rh::service::run(rh::wire::Daemon::reader, {argv, static_cast<std::size_t>(argc)},
                          "Reads BMCs for rackhands. It holds only their read-only accounts.", {},
                          rh::reader::serve);
}
