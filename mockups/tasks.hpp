// Firmware updates, as tasks that move on with time.
#pragma once

#include <string>
#include <vector>

#include "mockups/setup.hpp"

namespace rh::mock {

class Tasks {
 public:
  Response start_update(Setup& setup, const json::Value& body);
  void show(Setup& setup);

 private:
  struct Task {
    std::string path;
    std::string monitor;
    Duration started;
  };
  // True when the task has ended.
  static bool show(Setup& setup, const Task& task);

  std::vector<Task> running_;
  std::size_t last_id_ = 100;
};

}  // namespace rh::mock
