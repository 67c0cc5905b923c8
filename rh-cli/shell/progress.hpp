#pragma once

#include <boost/core/noncopyable.hpp>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace rh::cli {

// While it lives, a terminal shows its text and the time that has passed. Quick work shows nothing.
class Progress : boost::noncopyable {
 public:
  explicit Progress(std::string text);
  ~Progress();

  void set(std::string text);

 private:
  void draw_until_done();

  std::mutex mutex_;
  std::condition_variable ended_;
  bool done_ = false;
  std::string text_;
  std::thread thread_;
};

}  // namespace rh::cli
