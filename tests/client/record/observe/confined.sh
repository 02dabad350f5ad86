#!/usr/bin/env bash
# confined.sh BUILD SUITE: runs a suite of kymo-tests as an ordinary user, with perf events refused as Docker does.
# That user may not be able to reach the build, so the programs are copied.
set -euo pipefail
copy=$(mktemp -d)
trap 'rm -r "$copy"' EXIT
mkdir "$copy/bin" "$copy/lib"
cp "$1"/bin/kymo{,-tests,-confine,-hazards*,-zones-*} "$copy/bin"
cp -P "$1"/lib/libkymo*.so* "$copy/lib"
chmod -R a+rX "$copy"
cd "$copy"
PATH=/usr/bin:/bin LD_LIBRARY_PATH=$copy/lib bin/kymo-confine refuse "$copy/bin/kymo-tests" --test-suite="$2"
