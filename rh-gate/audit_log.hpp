// Appends to the hash chain. Any number of threads and gates may share one log.
#pragma once

#include <optional>
#include <string>

#include "common/audit/chain.hpp"
#include "common/base/file.hpp"
#include "rh-gate/context.hpp"

namespace rh::gate {

class AuditLog final : public Log {
 public:
  // With no path, nothing is recorded. The chain's head is also kept in `state_dir`, to bridge a rotation.
  AuditLog(std::optional<std::string> path, std::string state_dir, Mode mode)
      : path_(std::move(path)), state_dir_(std::move(state_dir)), mode_(mode) {}

  void create() const;  // unless it is there. Fails when it is no regular file
  Status append(audit::Record record) const override;
  [[nodiscard]] std::int64_t size() const override;
  [[nodiscard]] std::optional<audit::Phase> last_phase(const std::string& plan_id,
                                                       std::int64_t size) const override;

 private:
  [[nodiscard]] Fd open_log() const;
  void write_record(json::Value record) const;

  std::optional<std::string> path_;
  std::string state_dir_;
  Mode mode_;
};

}  // namespace rh::gate
