#!/bin/sh
set -e
[ "$1" = configure ] || exit 0

systemd-sysusers rackhands.conf
systemd-tmpfiles --create rackhands.conf
if [ ! -s /etc/rackhands/plan.key ]; then
  (umask 077 && od -An -N32 -tx1 /dev/urandom | tr -d ' ' | tr -d '\n' >/etc/rackhands/plan.key)
fi

# A first install, or one after a removal, enables the service. An upgrade restarts it only if it ran.
if [ -z "$2" ] || [ -e /var/lib/rackhands/removed ]; then
  rm -f /var/lib/rackhands/removed
  systemctl enable --quiet rackhands.service
  verb=restart
else
  verb=try-restart
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl "$verb" rackhands.service || echo "rackhands did not start; see: rackhands config check" >&2
  systemctl try-restart rackhands-notify.service || true
fi
