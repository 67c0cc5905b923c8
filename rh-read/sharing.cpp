#include "rh-read/sharing.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>

namespace rh::reader {
namespace {

std::size_t memory_of(const json::Value& value) {
  std::size_t bytes = sizeof(json::Member) + value.text().value_or("").size();
  for (const json::Value& item : value.items()) bytes += memory_of(item);
  for (const json::Member& member : value.members()) bytes += memory_of(member.second);
  return bytes;
}

}  // namespace

Finding::Finding(calls::Entry found, Capacity& capacity)
    : entry(std::move(found)), parcel(capacity, memory_of(entry.data)) {}

// A read that callers have waited for. It runs on a thread of its own, so that any of them may leave.
struct Sharing::Flight {
  Work work;
  std::atomic<std::size_t> callers = 0;
  Duration ends_at{};  // for the most patient of them, on the uptime() clock
  bool traced = false;
  bool begun = false;
  std::vector<std::pair<calls::RemarkKind, std::string>> said;
  std::optional<Result<SharedFinding>> found;
  std::condition_variable landed;
};

Sharing::Sharing() : stopping_(eventfd(0, EFD_CLOEXEC)), raised_(eventfd(1, EFD_CLOEXEC)) {
  if (!stopping_ || !raised_) fail(ErrorKind::limit, "cannot make a descriptor ({})", errno_text());
}

void Sharing::stop() {
  eventfd_write(stopping_.get(), 1);
  threads_.clear();
}

SharedFinding Sharing::read(const std::string& key, const Call& caller, Work work) {
  std::unique_lock lock(mutex_);
  const auto [line, is_first] = next_.try_emplace(key);
  if (is_first) {
    lock.unlock();
    Result<SharedFinding> found = attempt([&] { return work(caller); });
    hand_over(key);
    return std::move(found).or_throw();
  }
  if (!line->second) {
    line->second = std::make_shared<Flight>();
    line->second->work = std::move(work);
  }
  const std::shared_ptr<Flight> flight = line->second;
  return wait_for(*flight, caller, lock);
}

SharedFinding Sharing::wait_for(Flight& flight, const Call& caller, std::unique_lock<std::mutex>& lock) {
  // A read that ends with this caller's time gives what it has by then.
  constexpr Duration kForTheLastWord{500};
  const Duration ends_at = uptime() + caller.deadline().remaining();
  flight.ends_at = std::max(flight.ends_at, ends_at);
  flight.traced = flight.traced || caller.trace;
  ++flight.callers;
  const auto has_landed = [&] { return flight.found.has_value(); };
  const Status waited = attempt([&] { wait_until(flight.landed, lock, caller, has_landed); });
  if (!waited && waited.error().kind == ErrorKind::timeout && flight.begun && flight.ends_at == ends_at)
    flight.landed.wait_for(lock, kForTheLastWord, has_landed);
  --flight.callers;
  if (!has_landed()) waited.or_throw();
  lock.unlock();

  for (const auto& [kind, text] : flight.said) {
    const auto& hear = kind == calls::RemarkKind::trace ? caller.trace : caller.notice;
    if (hear) hear(text);
  }
  return flight.found.value().or_throw();
}

// From here on, callers wait for the one after it.
std::shared_ptr<Sharing::Flight> Sharing::take_next(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Flight> flight = std::move(next_.at(key));
  if (!flight || flight->callers == 0) {
    next_.erase(key);
    return nullptr;
  }
  flight->begun = true;
  return flight;
}

void Sharing::hand_over(const std::string& key) {
  const std::shared_ptr<Flight> first = take_next(key);
  if (!first) return;
  const auto fly_all = [this, key, first] {
    for (std::shared_ptr<Flight> flight = first; flight; flight = take_next(key)) fly(*flight);
  };
  try {
    const std::scoped_lock lock(mutex_);
    threads_.remove_if([](const auto& one) { return one.wait_for(Duration()) == std::future_status::ready; });
    threads_.push_back(std::async(std::launch::async, fly_all));
  } catch (const std::system_error&) {  // out of threads
    fly_all();
  }
}

void Sharing::fly(Flight& flight) {
  const auto keeping = [&](calls::RemarkKind kind) -> std::function<void(const std::string&)> {
    return [this, &flight, kind](const std::string& text) {
      const std::scoped_lock lock(mutex_);
      flight.said.emplace_back(kind, text);
    };
  };
  const Call call{
      [&] { return Deadline(flight.ends_at - uptime(), (flight.callers > 0 ? stopping_ : raised_).get()); },
      flight.traced ? keeping(calls::RemarkKind::trace) : nullptr, keeping(calls::RemarkKind::notice)};
  Result<SharedFinding> found = attempt([&] { return flight.work(call); });
  const std::scoped_lock lock(mutex_);
  flight.found = std::move(found);
  flight.landed.notify_all();
}

}  // namespace rh::reader
