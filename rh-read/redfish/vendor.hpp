// What a vendor does differently from plain Redfish. Each has one file in vendors/, and one line in
// vendor.cpp.
#pragma once

#include "common/calls/prepared.hpp"
#include "common/readings/boot_progress.hpp"
#include "rh-read/redfish/resource_tree.hpp"

namespace rh::redfish {

class Findings;
struct Probe;
struct Disks;
struct Piece;
struct Machine;
class Hardware;

// What a vendor's own field says of the boot, in Redfish's words.
struct OwnProgress {
  bool shown = false;
  std::optional<readings::BootProgress> progress;
  Value time;
};

// Any member but the first two may be left out. The hooks amend what the generic code has read.
struct Profile {
  Vendor vendor;
  // The root's Vendor, or its key under Oem.
  std::vector<std::string_view> marks;
  // For a root with no mark: a word in the system's Manufacturer.
  std::string_view manufacturer;

  std::vector<std::string_view> hardware_logs;  // ids; the first that exists is read
  std::string_view fault_log;                   // the id of a log of faults that are present now
  std::string_view running_firmware;            // how the ids of running firmware begin, where any does
  std::string_view network_slots;               // how the ids of slots that take a URL begin, where any does
  bool resets_boot_mode = false;                // when a boot override leaves it out
  bool clears_without_target = false;           // it rejects the target None beside Disabled
  bool lit_is_at_rest = false;                  // only an IndicatorLED that blinks locates the machine
  bool sku_is_service_tag = false;

  void (*health)(const Resource& system, Findings& findings) = nullptr;
  void (*supply)(const Value& supply, Probe& probe) = nullptr;
  void (*part)(const Value& body, Piece& piece) = nullptr;
  void (*hardware)(const Machine& machine, Hardware& hardware) = nullptr;
  void (*drive)(readings::Drive& drive) = nullptr;
  void (*storage)(ResourceTree& tree, const Resource& system, Disks& disks) = nullptr;
  void (*event)(const Value& entry, readings::Event& event) = nullptr;
  void (*account)(const Resource& account, readings::Account& rights) = nullptr;
  void (*task)(const Value& body, readings::Task& task) = nullptr;
  OwnProgress (*boot_progress)(const Value& system) = nullptr;
  // The boot target that means a virtual CD, where it is offered.
  std::string_view (*virtual_cd)(const Value& system) = nullptr;
  bool (*takes_image_alone)(const Value& root) = nullptr;  // in a PATCH of a slot
  // Refuses, or warns of, a write that the BMC offers but would not carry out as asked.
  void (*check_write)(ResourceTree& tree, const Resource& changed, const plan::StepRequest& request,
                      plan::Prepared& prepared) = nullptr;
  // An update that shows in UpdateService, and as no task.
  Text (*update_under_way)(const Value& update_service) = nullptr;

  // What the tests play it against. vendor_notes.cpp has a sentence for each member above.
  std::vector<std::string_view> mockups, captures;
};

Profile dell_profile();
Profile hpe_profile();
Profile lenovo_profile();
Profile supermicro_profile();

const std::vector<Profile>& all_profiles();  // the generic one last
const Profile& profile_of(ResourceTree& tree);

}  // namespace rh::redfish
