// Lets callers who want the same of one target share a read. Nobody gets a reading that began before they
// asked: those who arrive during a read share the next one.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <future>
#include <list>
#include <map>
#include <memory>

#include "common/base/file.hpp"
#include "common/calls/events.hpp"
#include "rh-read/capacity.hpp"

namespace rh::reader {

struct Finding {
  Finding(calls::Entry found, Capacity& capacity);
  calls::Entry entry;
  Capacity::Parcel parcel;
};
using SharedFinding = std::shared_ptr<const Finding>;

class Sharing : boost::noncopyable {
 public:
  // It may outlive its caller, so it owns all that it uses.
  using Work = std::function<SharedFinding(const Call&)>;

  Sharing();  // before confinement

  // Any two pieces of work with one key must do the same. Fails as the work does, or when this caller's own
  // time is over.
  SharedFinding read(const std::string& key, const Call& caller, Work work);
  // Once no caller is left: ends the reads that they have left behind.
  void stop();

 private:
  struct Flight;
  SharedFinding wait_for(Flight& flight, const Call& caller, std::unique_lock<std::mutex>& lock);
  std::shared_ptr<Flight> take_next(const std::string& key);
  void hand_over(const std::string& key);
  void fly(Flight& flight);

  Fd stopping_;
  Fd raised_;  // always readable, which makes a deadline an aborted one
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Flight>> next_;  // has each key that is being read
  std::list<std::future<void>> threads_;
};

}  // namespace rh::reader
