// Reads the keys of a scenario strictly: a misspelt fault would let a test pass without testing anything.
#pragma once

#include <string>
#include <vector>

#include "common/base/time.hpp"
#include "common/json/json.hpp"

namespace rh::mock {

class Fields {
 public:
  Fields(const json::Value& object, std::string what);

  // Each leaves `into` alone when the key is missing or null.
  void take(const char* key, bool& into);
  void take(const char* key, std::size_t& into);
  void take(const char* key, Duration& into);  // in milliseconds
  void take(const char* key, std::string& into);
  void take(const char* key, std::vector<std::string>& into);
  void take(const char* key, json::Value& into);
  template <NamedEnum E>
  void take(const char* key, E& into) {
    const json::Value& value = use(key);
    if (value.is_null()) return;
    if (!value.as<E>()) refuse(key, "one of " + text::join(choices_of<E>()));
    into = *value.as<E>();
  }

  // Refuses any key that was not taken.
  void finish() const;

 private:
  const json::Value& use(const char* key);
  [[noreturn]] void refuse(const char* key, const std::string& wanted) const;

  const json::Value& object_;
  std::string what_;
  std::vector<std::string> known_;
};

}  // namespace rh::mock
