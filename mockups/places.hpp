// A number of places that are given in the order of asking. Safe to use from any thread.
#pragma once

#include <algorithm>
#include <boost/core/noncopyable.hpp>
#include <condition_variable>
#include <list>
#include <mutex>

namespace rh::mock {

class Places {
 public:
  class Ticket : boost::noncopyable {
   public:
    explicit Ticket(Places& places) : places_(places) {
      const std::scoped_lock lock(places.mutex_);
      places.line_.push_back(this);
    }
    ~Ticket() {
      const std::scoped_lock lock(places_.mutex_);
      places_.line_.remove(this);
      places_.freed_.notify_all();
    }

    // Whether it is one of the first `count` within that time.
    [[nodiscard]] bool wait(std::size_t count,
                            std::chrono::milliseconds at_most = std::chrono::hours(1)) const {
      std::unique_lock lock(places_.mutex_);
      return places_.freed_.wait_for(lock, at_most, [&] {
        const auto ahead = std::distance(places_.line_.begin(), std::ranges::find(places_.line_, this));
        return static_cast<std::size_t>(ahead) < count;
      });
    }

   private:
    Places& places_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::list<const Ticket*> line_;
};

}  // namespace rh::mock
