#include "mockups/settings.hpp"

#include "mockups/fields.hpp"

namespace rh::mock {

void Settings::change(const json::Value& changes) {
  Fields fields(changes, "the settings");
  fields.take("link", link);
  fields.take("latency_ms", latency);
  fields.take("handshake_ms", handshake);
  fields.take("full_handshake_ms", full_handshake);
  fields.take("resumption", resumption);
  fields.take("one_at_a_time", one_at_a_time);
  fields.take("max_connections", max_connections);
  fields.take("surplus", surplus);

  fields.take("read_user", reader.user);
  fields.take("read_password", reader.password);
  fields.take("control_user", control.user);
  fields.take("control_password", control.password);
  fields.take("auth", auth);
  fields.take("sessions", sessions);
  fields.take("session_slots", session_slots);
  fields.take("session_uses", session_uses);
  fields.take("lockout_after", lockout_after);

  fields.take("page_size", page_size);
  fields.take("expand", expand);
  fields.take("skip", skip);
  fields.take("etags", etags);

  fields.take("if_match", if_match);
  fields.take("no_op", no_op);
  fields.take("read_only", read_only);
  fields.take("boot_mode_resets", boot_mode_resets);
  fields.take("boot_pending", boot_pending);
  fields.take("host_ignores", host.ignores);
  fields.take("power_ms", host.delay);
  fields.take("restart_off_ms", host.restart_off);
  fields.take("boot_ms", host.boot);
  fields.take("reboot_ms", reboot);
  fields.take("task_start", task_start);
  fields.take("task_end", task_end);
  fields.take("task_ms", task);

  json::Value over_ipmi;
  fields.take("ipmi", over_ipmi);
  if (!over_ipmi.is_null()) ipmi = ipmi->changed(over_ipmi);
  fields.finish();
}

}  // namespace rh::mock
