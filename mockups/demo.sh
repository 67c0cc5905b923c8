#!/usr/bin/env bash
# Shows rackhands on a rack of seven mock BMCs. All that it writes is in one temporary folder.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
bin=$(readlink -m "${RACKHANDS_BIN:-$here/../build/bin}")

die() {
  echo "demo: $*" >&2
  exit 2
}

[[ $* == '' || $* == --shell ]] || die "usage: ./dev demo [--shell]"
[[ -x $bin/rh-mock && -x $bin/rackhands ]] || die "the programs are not in $bin; run ./dev build"

mocks=()
clean_up() {
  ((${#mocks[@]} == 0)) || kill "${mocks[@]}" 2>/dev/null || true
  rm -rf "$rack"
}
rack=$(mktemp -d -t rackhands-demo.XXXXXX)
trap clean_up EXIT

# The user's own targets, keys and audit log play no part.
unset "${!RACKHANDS_@}" "${!XDG_@}"
export HOME=$rack PATH=$bin:$PATH RACKHANDS_CONFIG=$rack/targets.yaml HISTFILE=$rack/.history
cd "$rack"

bold='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then bold=$'\e[1m' plain=$'\e[0m'; fi

write_accounts() {
  install -m 600 <(echo mock-read-7Hq2) read.pass
  install -m 600 <(echo mock-control-9Zk4) control.pass
  cat >targets.yaml <<'YAML'
defaults:
  username: rackhands-ro
  password_file: ~/read.pass
  control:
    username: rackhands-ctl
    password_file: ~/control.pass
targets:
YAML
}

write_policy() {
  cat >policy.yaml <<YAML
version: 1
grants:
  - {name: me, who: [user:$UID], may: [power], targets: [all]}
budgets:
  - {name: prod, targets: [tag:prod], max_down: 1, settle: 10m}
YAML
}

# [only_ipmi=1] add_bmc NAME MOCKUP TAGS ALLOW [FLAG...]
add_bmc() {
  local name=$1 mockup=$2 tags=$3 allow=$4 ready output
  local pattern='"ports":\[([0-9]+).*"fingerprint":"([0-9a-f]+)"(.*"ipmi_ports":\[([0-9]+))?'
  shift 4
  exec {output}< <(exec rh-mock --tree "$here/trees/$mockup.json" --habits "$here/habits" \
    --set restart_off_ms=4000 --set task_ms=10000 --set reboot_ms=6000 "$@")
  mocks+=($!)
  read -r -u "$output" ready || true
  [[ $ready =~ $pattern ]] || die "the mock BMC for $name did not start"
  exec {output}<&-
  echo "  - name: $name" >>targets.yaml
  [[ -n ${only_ipmi:-} ]] || cat >>targets.yaml <<YAML
    redfish: https://127.0.0.1:${BASH_REMATCH[1]}
    tls_fingerprint: sha256:${BASH_REMATCH[2]}
YAML
  [[ -z ${BASH_REMATCH[4]} ]] || echo "    ipmi: 127.0.0.1:${BASH_REMATCH[4]}" >>targets.yaml
  echo "    tags: [$tags]" >>targets.yaml
  [[ -z $allow ]] || echo "    allow: $allow" >>targets.yaml
}

# A copy of the targets in which db-01's fault is acknowledged.
write_acknowledged() {
  local id
  id=$(rackhands --json health db-01 | sed -n 's/.*"id": *"\([0-9a-f]*\)".*/\1/p') || true
  sed "/name: db-01/a\\    ignore: [{problem: '$id', health: Critical, until: 2099-01-01T00:00:00Z, reason: ordered}]" \
    targets.yaml >acknowledged.yaml
}

say() { printf '\n# %s\n' "$*"; }

# show EXIT ARGUMENT...: runs rackhands, and ends the demo unless it exits as promised.
show() {
  local promised=$1 code=0
  shift
  echo "$bold\$ rackhands $(sed -E "s/[^ ]*[*!][^ ]*/'&'/g" <<<"$*")$plain"
  rackhands "$@" </dev/null 2>&1 || code=$?
  ((code == 0)) || echo "(exit $code)"
  ((code == promised)) || die "that should have exited $promised"
}

tour() {
  say "Seven simulated BMCs on 127.0.0.1. old-01 has only IPMI, and old-02 falls back to it."
  show 0 inventory
  say "Anyone may read. One machine has a fault."
  show 1 health --problems
  say "Once its part is ordered, an entry under ignore: in the targets file acknowledges it."
  show 0 --config acknowledged.yaml health tag:prod
  show 0 sensors '*-01' '!old-01' --summary
  say "Writes are off unless the caller turns a class on..."
  show 3 power lab-01 force-off --yes lab-01
  say "...and the target allows it too. db-01 allows nothing."
  show 3 --allow power power db-01 force-off --yes db-01
  say "lab-01 does. At a terminal you would type its name in place of --yes."
  show 0 --allow power power lab-01 force-off --yes lab-01 --wait --reason demo
  show 0 power lab-01
  say "A policy can keep a group up. This one lets one prod machine be down at a time."
  show 0 --policy policy.yaml --allow power power web-01 restart --yes web-01 --wait --until booted
  show 3 --policy policy.yaml --allow power power app-01 restart --yes app-01
  say "Every attempt is in the audit log, which is hash-chained."
  show 0 audit show
  show 0 audit verify
}

play() {
  cat <<'TEXT'

# This shell has the rack to itself; `exit` removes it. Its file is ./targets.yaml. Try:
#   rackhands events db-01
#   rackhands sensors tag:prod --kind temperature
#   rackhands --allow power power lab-01 on --wait
#   rackhands --allow power power old-02 cycle
#   rackhands --allow boot,power boot app-01 --override pxe --then restart --wait --until booted
#   rackhands --allow firmware firmware-update lab-02 https://images.example.net/bios.bin --wait
TEXT
  PS1='rackhands-demo$ ' bash --norc -i || true
}

write_accounts
write_policy
add_bmc db-01 dell-r750 'prod, db' '' --scenario "$here/faults/dell-psu-input-lost.json"
add_bmc web-01 hpe-dl380-gen10 'prod, web' '[power]' --set restart_off_ms=1000
add_bmc app-01 lenovo-sr650-v2 'prod, app' '[power, boot, virtual-media]'
add_bmc lab-01 generic lab all
add_bmc lab-02 supermicro-x11 lab all
only_ipmi=1 add_bmc old-01 supermicro-x11 old all --ipmi
add_bmc old-02 generic old all --ipmi --scenario "$here/faults/redfish-unavailable.json"
write_acknowledged
tour
if [[ $* == --shell ]]; then play; else say "To try it yourself: ./dev demo --shell"; fi
