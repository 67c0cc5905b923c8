#pragma once

#include "common/json_output/output.hpp"
#include "rh-cli/shell/console.hpp"

namespace rh::cli {

// Prints a JSON array an item to a line, so that a list of any length takes little memory.
class JsonList {
 public:
  void add(const json::Value& item) {
    print((std::exchange(begun_, true) ? ",\n" : "[\n") + json::printable(item).dump());
  }
  void finish() const { print(begun_ ? "\n]" : "[]"); }

 private:
  bool begun_ = false;
};

}  // namespace rh::cli
