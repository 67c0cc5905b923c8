// The piece of the machine that a sensor watches, or that a FRU device describes.
#pragma once

#include <compare>
#include <string>

#include "common/readings/reads/parts.hpp"
#include "common/rmcp/bytes.hpp"

namespace rh::reader::ipmi {

struct Entity {
  rmcp::Byte id = 0, instance = 0;
  auto operator<=>(const Entity&) const = default;

  static Entity from(rmcp::Byte id, rmcp::Byte instance_and_flag);

  [[nodiscard]] unsigned number() const;    // the instance, as people count it
  [[nodiscard]] std::string label() const;  // "Power supply 2"
  // False for the machine as a whole, for software, and for what only its vendor can explain.
  [[nodiscard]] bool is_place() const;
  [[nodiscard]] readings::PartKind kind() const;
  // The label, for a place. Nothing if `name` gives the part another number: that one is on the chassis.
  [[nodiscard]] readings::Text location_of(std::string_view name) const;
};

}  // namespace rh::reader::ipmi
