// What every write must get past: it may use only what the tree advertises.
#pragma once

#include <string>

#include "mockups/setup.hpp"

namespace rh::mock {

struct Action {
  std::string name;   // such as "#ComputerSystem.Reset"
  std::string owner;  // the path of the resource that offers it
  json::Value offer;
};

// Each of these rejects the request when it does not pass.
json::Value parse_body(const Request& request);
Action find_action(const Tree& tree, const std::string& target);
void check_parameters(const Tree& tree, const Action& action, const json::Value& body);
void check_value(const std::string& name, const json::Value& value, const json::Value& allowed);
void check_writable(const Settings& settings, const json::Value& body);
void check_if_match(const Setup& setup, const Request& request);
std::string required_text(const json::Value& body, const char* name);

// The answer to a request that has nothing to do.
Response no_op_response(const Settings& settings, std::string_view message);

Response insert_media(Tree& tree, const std::string& slot, const json::Value& body);
Response eject_media(Setup& setup, const std::string& slot);
Response patch_media(Setup& setup, const std::string& slot, const json::Value& body);
bool concerns_light(const json::Value& body);
Response patch_light(Tree& tree, const std::string& path, const json::Value& body);

}  // namespace rh::mock
