#!/bin/sh
# Writes rackhands-READ.prom into a folder of node_exporter's textfile collector, for each READ.
set -eu

if [ $# -lt 2 ]; then
  echo "usage: $0 FOLDER READ..." >&2
  exit 2
fi
folder=$1
shift

draft=$(mktemp "$folder/.rackhands.XXXXXX")
trap 'rm -f "$draft"' EXIT
result=0
for what in "$@"; do
  code=0
  rackhands "$what" --format prometheus >"$draft" || code=$?
  # 1 is a machine that is not OK, and 2 can be a BMC that is down: the metrics say both.
  if [ "$code" -le 2 ] && grep -q '^rackhands_up' "$draft"; then
    chmod 644 "$draft"
    mv "$draft" "$folder/rackhands-$what.prom"
    draft=$(mktemp "$folder/.rackhands.XXXXXX")
  else
    # The last file must not go on saying OK.
    rm -f "$folder/rackhands-$what.prom"
    result=1
  fi
done
exit "$result"
