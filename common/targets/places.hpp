// Where files are when nothing says otherwise.
#pragma once

namespace rh::places {

inline constexpr const char* kSystemSockets = "/run/rackhands";
inline constexpr const char* kSystemTargets = "/etc/rackhands/targets.yaml";
inline constexpr const char* kSystemPolicy = "/etc/rackhands/policy.yaml";
inline constexpr const char* kSystemPins = "/etc/rackhands/known_bmcs";
inline constexpr const char* kSystemPlanKey = "/etc/rackhands/plan.key";
inline constexpr const char* kSystemAuditLog = "/var/log/rackhands/audit.jsonl";
inline constexpr const char* kLocalTargets = "~/.config/rackhands/targets.yaml";
inline constexpr const char* kLocalPins = "~/.local/state/rackhands/known_bmcs";
inline constexpr const char* kLocalAuditLog = "~/.local/state/rackhands/audit.jsonl";

}  // namespace rh::places
