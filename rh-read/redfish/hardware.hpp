// The processors, memory, drives, cards and batteries of a machine, for `health` and for `parts`.
#pragma once

#include "rh-read/redfish/environment.hpp"
#include "rh-read/redfish/storage.hpp"

namespace rh::redfish {

class Hardware {
 public:
  Hardware(const Machine& machine, Purpose purpose)
      : machine_(machine), tree_(machine.tree), purpose_(purpose) {}
  Hardware read() &&;

  // For a vendor's hook. Each adds one view.
  void add_modules(const Resource& holder, const Value& link);
  void add_adapters(const Resource& holder, const Value& link);
  void add_batteries(const Resource& holder, const Value& list);

  std::vector<Piece> pieces;
  std::vector<Piece> rollups;  // of storage subsystems
  std::vector<Gap> gaps;
  readings::Notes notes;

 private:
  struct Sort {
    HealthPart area;
    std::string_view what;
    Piece (*make)(ResourceTree& tree, const Resource& resource);
  };
  static const Sort kProcessors, kModules, kAdapters, kDevices, kGraphics, kBatteries, kPumps;

  void gather(const Sort& sort, const Resource& holder, const Listing& listing, std::vector<Piece>& view);
  void gather_collection(const Sort& sort, const Resource& holder, const Value& link,
                         std::vector<Piece>& view);
  void gather_unseen(const Sort& sort, const Resource& holder, const Value& links, Pieces& seen,
                     std::vector<Piece>& view);
  void add_summarised(const Sort& sort, const Resource& system, const Value& summary, bool counts_none);
  void add_processors_and_memory();
  void add_storage();
  void add_all_adapters();
  void add_view(const Sort& sort, const Resource& holder, const Value& link);
  void add_from_subsystem(const Sort& sort, const Resource& chassis, const std::string& older,
                          std::string_view list);
  void gather_by_interfaces(const Resource& system, std::vector<Piece>& view);
  void add_devices();

  const Machine& machine_;
  ResourceTree& tree_;
  Purpose purpose_;
  Pieces all_;
  bool pending_ = false;
};

}  // namespace rh::redfish
