# shellcheck shell=bash disable=SC2034
# Each script takes the build folder, and works in a folder of its own, away from the user's settings and display.
set -euo pipefail

checkout=$(readlink -f "$(dirname "$0")/../..")
build=$(readlink -f "$1")
kymo=$build/bin/kymo
work=$(mktemp -d "${TMPDIR:-/tmp}/kymo-test-XXXXXX")
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
unset DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS LD_LIBRARY_PATH "${!KYMO_@}"
export XDG_RUNTIME_DIR=$work XDG_CACHE_HOME=$work/cache XDG_STATE_HOME=$work/state XDG_CONFIG_HOME=$work/config
export LC_ALL=C.UTF-8

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# quietly COMMAND... shows the command's output only if it fails.
quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2; fail "$*"; }
}

# expect PATTERN COMMAND...: a line of its output has a match.
expect() {
  quietly "${@:2}"
  grep -qE -- "$1" "$work/log" || { cat "$work/log" >&2; fail "no '$1' from: ${*:2}"; }
}

# expect_no PATTERN COMMAND...
expect_no() {
  quietly "${@:2}"
  if grep -E -- "$1" "$work/log" >&2; then fail "'$1' from: ${*:2}"; fi
}

# expect_count CAPTURE NAME COUNT [OPTION...]
expect_count() {
  quietly "$kymo" stats --json "$1" "${@:4}"
  tr -d ' \n' <"$work/log" | grep -qE "\"name\":\"${2// /}\",[^{}]*\"count\":$3," ||
    { cat "$work/log" >&2; fail "$1 lacks $3 of '$2'"; }
}

# expect_hello COMMAND...: recorded, it gives what examples/hello.c does.
expect_hello() {
  quietly "$kymo" record -o "$work/hello.kymo" -- "$@"
  expect_count "$work/hello.kymo" step 100
}

# A prefix that has been moved since, to a name with a space.
install_and_move() {
  quietly cmake --install "$build" --prefix "$work/first"
  mv "$work/first" "$1"
}

# A git repository of the checkout as it is now, committed or not.
make_repository() {
  mkdir "$1"
  cp -r "$checkout"/{CMakeLists.txt,cmake,common,server,third_party} "$1"
  quietly git -C "$1" init --initial-branch main
  quietly git -C "$1" add .
  quietly git -C "$1" -c user.name=test -c user.email= -c commit.gpgsign=false commit -m Kymo
}
