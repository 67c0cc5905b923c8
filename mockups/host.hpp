// One ComputerSystem: takes its power and boot writes, and keeps its resources in step with its Machine.
#pragma once

#include <string>

#include "mockups/machine.hpp"
#include "mockups/setup.hpp"

namespace rh::mock {

// Moves LastResetTime, where there is one, to now; always forwards, even within one second.
void stamp_reset(json::Value& resource);

class Host {
 public:
  explicit Host(std::string path) : path_(std::move(path)) {}
  [[nodiscard]] const std::string& path() const { return path_; }
  Machine& machine() { return machine_; }

  // The tree to the machine, after a scenario; and the machine to the tree, before an answer.
  void adopt(const Setup& setup);
  void show(Setup& setup);

  Response reset(const Settings& settings, const json::Value& body);
  // True for the system and for its Settings resource.
  [[nodiscard]] bool owns(const Tree& tree, const std::string& path) const;
  Response patch(const Setup& setup, const std::string& path, const json::Value& body);

 private:
  // The Settings resource if it holds the override, else the system.
  [[nodiscard]] std::string boot_path(const Tree& tree) const;
  void show_power(Tree& tree, const Machine::State& state) const;

  std::string path_;
  Machine machine_;
  Machine::State shown_;
  BootOverride on_system_;
};

}  // namespace rh::mock
