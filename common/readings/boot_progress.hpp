// How far a host has come in its boot.
#pragma once

#include "common/base/names.hpp"

namespace rh::readings {

// Redfish's BootProgressTypes, in the order of a boot. Firmware orders those of the POST as it likes.
BOOST_DEFINE_ENUM_CLASS(BootProgress, None, PrimaryProcessorInitializationStarted, BusInitializationStarted,
                        MemoryInitializationStarted, SecondaryProcessorInitializationStarted,
                        PCIResourceConfigStarted, SystemHardwareInitializationComplete, SetupEntered,
                        OSBootStarted, OSRunning)

BOOST_DEFINE_ENUM_CLASS(BootStage, post, setup, post_done, os_running)

constexpr std::optional<BootStage> stage_of(std::optional<BootProgress> progress) {
  if (progress.value_or(BootProgress::None) == BootProgress::None) return std::nullopt;
  if (progress < BootProgress::SystemHardwareInitializationComplete) return BootStage::post;
  if (progress == BootProgress::SetupEntered) return BootStage::setup;
  return progress == BootProgress::OSRunning ? BootStage::os_running : BootStage::post_done;
}

}  // namespace rh::readings
