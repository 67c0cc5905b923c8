#!/bin/sh
# Users, passwords, pins, the plan key and the audit log all stay, even after a purge.
set -e
[ "$1" = remove ] || exit 0

if [ -d /run/systemd/system ]; then
  systemctl stop rh-read.socket rh-gate.socket rh-act.socket rackhands.service rackhands-notify.service
fi
if systemctl is-enabled --quiet rackhands.service; then
  systemctl disable --quiet rackhands.service
  mkdir -p /var/lib/rackhands && touch /var/lib/rackhands/removed
fi
rm -rf /run/rackhands
