#!/usr/bin/env bash
# mpi.sh BUILD runs an Open MPI job of four ranks with a planted imbalance, and checks that `kymo imbalance` names the
# slow rank: launched with zones, launched unmodified, calling in, and merged from one file for each rank. It needs root,
# for a network namespace with only loopback.
set -euo pipefail
[ "$(id -u)" = 0 ] || { echo "mpi.sh needs root" >&2; exit 1; }
[ -n "${KYMO_OWN_NETWORK:-}" ] || exec unshare --net env KYMO_OWN_NETWORK=1 "$0" "$@"
ip link set lo up

build=$(readlink -f "$1")
here=$(readlink -f "$(dirname "$0")")
kymo=$build/bin/kymo
work=$(mktemp -d)
recorder=
trap '[ -z "$recorder" ] || kill "$recorder"; rm -rf "$work"' EXIT
cd "$work"

flags=(-O2 -g -I"$here/../../server/include" "$here/mpi_job.c")
mpicc "${flags[@]}" -L"$build/lib" -lkymo -Wl,-rpath,"$build/lib" -o zones
mpicc "${flags[@]}" -DKYMO_DISABLE -o plain
mpirun=(timeout 120 mpirun --allow-run-as-root --oversubscribe --bind-to none -np 4 --mca btl "self,vader"
  --mca oob_tcp_if_include lo)

# expect CAPTURE HEADLINE
expect() {
  "$kymo" imbalance "$1" --top 6 | tee table
  grep -q "^4 ranks of" table || { echo "$1 does not have four ranks" >&2; exit 1; }
  ! grep -q "threads '" table || { echo "$1 has a pool of MPI's own threads" >&2; exit 1; }
  grep -q "^$2" table || { echo "$1 lacks: $2" >&2; exit 1; }
  echo
}

"$kymo" record -o zones.kymo -- "${mpirun[@]}" ./zones 2
expect zones.kymo "rank 2 is slowest, in 'compute'"

"$kymo" record -o turns.kymo -- "${mpirun[@]}" ./zones turns
expect turns.kymo "The ranks take turns at being slowest in 'compute'"

"$kymo" record -o plain.kymo --sample 1000 -- "${mpirun[@]}" ./plain 1
expect plain.kymo "rank 1 is slowest, in 'compute'"

"$kymo" record -o called.kymo --listen 127.0.0.1:7400 2>listening &
recorder=$!
timeout 10 sh -c 'until grep -q KYMO_RECORDER listening; do sleep 0.1; done'
env "$(grep -o 'KYMO_RECORDER=[^ ]*' listening)" "${mpirun[@]}" ./zones 3
kill -TERM "$recorder"
wait "$recorder"
recorder=
expect called.kymo "rank 3 is slowest, in 'compute'"

# shellcheck disable=SC2016 # each rank's shell expands it
"${mpirun[@]}" sh -c 'KYMO_OUTPUT=rank$OMPI_COMM_WORLD_RANK.kymo exec ./zones 0'
"$kymo" merge rank?.kymo -o merged.kymo
expect merged.kymo "rank 0 is slowest, in 'compute'"

echo "Each names the slow rank"
