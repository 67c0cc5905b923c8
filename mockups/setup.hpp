// What a BMC holds and how it misbehaves. A scenario changes it, at the start or while it runs.
#pragma once

#include "mockups/rules.hpp"
#include "mockups/settings.hpp"
#include "mockups/tree.hpp"

namespace rh::mock {

struct Setup {
  Tree tree;
  Settings settings;
  Rules rules;

  // Changes nothing if the scenario has a mistake.
  void apply(const json::Value& scenario);
};

// Entry `number` of a made-up log: a minute after the one before, each 10th a Warning, each 50th Critical.
json::Value log_entry(const std::string& collection, std::size_t number);

}  // namespace rh::mock
