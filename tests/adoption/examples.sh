#!/usr/bin/env bash
# Runs or compiles every fenced block of the README and the manual, against an installed Kymo, and follows their links.
# A block is left out if it is `text`, or if a comment before it says why it is not run.
# shellcheck source=tests/adoption/common.sh
. "$(dirname "$0")/common.sh"

pages=("$checkout/README.md" "$checkout"/docs/*.md "$checkout/third_party/README.md")
for page in "${pages[@]}"; do
  while read -r link; do
    path=${link%%#*}
    target=$(dirname "$page")/${path:-$(basename "$page")}
    [ -e "$target" ] || fail "$page links to $link"
    [[ $link != *'#'* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-' |
      grep -x -- "${link#*#}" >/dev/null || fail "$page links to the heading $link"
  done < <(grep -oE '\]\([^):]+\)' "$page" | sed 's/^..//; s/.$//')
done

# Each block becomes blocks/PAGE/LINE.LANGUAGE.
for page in "${pages[@]}"; do
  folder=blocks/$(basename "$page" .md)
  mkdir -p "$folder"
  awk -v folder="$folder" '
    /^```/ && inside { inside = 0; next }
    /^```/ { inside = 1; file = sprintf("%s/%04d.%s%s", folder, NR, before ~ /^<!-- not run: / ? "unrun-" : "", substr($0, 4)); next }
    inside { print >file }
    { before = $0 }' "$page"
done

install_and_move prefix
libraries=$(dirname "$(find "$work/prefix" -name libkymo.so)")
export PKG_CONFIG_PATH=$libraries/pkgconfig LD_LIBRARY_PATH=$libraries CMAKE_PREFIX_PATH=$work/prefix
export PATH=$work/prefix/bin:$PATH
Xvfb -displayfd 1 -screen 0 1280x800x24 -nolisten tcp >display 2>/dev/null &
make_repository repository

# The files that the examples speak of.
mkdir fixtures
(
  cd fixtures
  cp -r "$checkout/examples" .
  cp "$checkout/tests/adoption/game.cpp" .
  read -ra flags < <(pkg-config --cflags --libs kymo)
  quietly c++ -O1 -g game.cpp "${flags[@]}" -o game
  quietly c++ -O1 -g game.cpp -DKYMO_DISABLE "${flags[0]}" -o program
  printf '#include <tracy/Tracy.hpp>\nint main() { ZoneScoped; }\n' >engine.cpp
  echo '#include <map>' >big.cpp
  echo 'sum(range(10_000_000))' >script.py
  quietly kymo record -o run.kymo --sample 1000 --locks -- kymo-demo 2
  for name in client server game; do cp run.kymo $name.kymo; done
  quietly kymo export run.kymo -o trace.json
  gzip -k trace.json
  zstd -q trace.json -o huge.json.zst
  quietly kymo export run.kymo -o cpu.pprof --samples
  cat ../blocks/stack-formats/*.perf >perf.txt
  mkdir -p build/bin
  cp "$build"/bin/kymo-{sorts,service} build/bin
)

# The viewer is closed once it shows its data. Another machine, and perf's own data, are stood in for.
kymo() {
  [ "$1" = view ] || { command kymo "$@"; return; }
  rm -f report
  DISPLAY=:$(cat "$displays") env kymo view --report report "${@:2}" <&0 &
  local viewer=$! wanted='^tracks=.' tries=0
  [ $# != 1 ] || wanted='^page=start'
  until grep -qs "$wanted" report || ((++tries > 300)); do sleep 0.1; done
  kill $viewer && wait $viewer && grep -q "$wanted" report && grep -qx 'error=' report
}
ssh() { bash -c "${*:2}"; }
scp() { cp "${1#*:}" "$2"; }
perf() { cat perf.txt; }
pidof() {
  ./game 10 >/dev/null &
  local tries=0
  until command kymo list | grep -qw $! || ((++tries > 300)); do sleep 0.1; done
  echo $!
}
export displays=$work/display
export -f kymo ssh scp perf pidof

declarations='
#include <pthread.h>
#include <stdlib.h>
#ifdef __cplusplus
#include <coroutine>
#include <kymo/locks.hpp>
#include <vector>
using World = std::vector<int>;
World queue;
std::coroutine_handle<> handle;
#else
#include <kymo/kymo.h>
pthread_mutex_t mutex;
size_t size;
#endif'

check_block() {
  case $1 in
    *.sh) bash -euo pipefail "$1" </dev/null ;;
    *.unrun-sh) bash -n "$1" ;;
    *.c | *.cpp)
      if grep -q '^#include' "$1"; then cat "$1"; else printf 'void example(void) {\n%s\n}\n' "$(cat "$1")"; fi |
        cat <(echo "$declarations") - >"example.${1##*.}"
      # shellcheck disable=SC2046
      cc -fsyntax-only -Wall -Werror $([[ $1 == *.c ]] || echo -std=c++20) $(pkg-config --cflags kymo) "example.${1##*.}"
      ;;
    *.cmake)
      # Only configured, since from_source.sh builds the library these ways.
      rm -rf configured
      ln -sfn "$work/repository" kymo
      printf 'cmake_minimum_required(VERSION 3.20)\nproject(Game CXX)\nadd_executable(game game.cpp)\n' >CMakeLists.txt
      grep -qE 'find_package|add_subdirectory|FetchContent' "$1" || echo 'find_package(Kymo REQUIRED)' >>CMakeLists.txt
      cat "$1" >>CMakeLists.txt
      cmake -S . -B configured -G Ninja -DKYMO_URL="file://$work/repository"
      ;;
    *.inspector) command kymo stats run.kymo --states --inspect "$1" ;;
    *.folded | *.perf) command kymo stats "$1" ;;
    *.text) ;;
    *) fail "$1 has no language that can be checked" ;;
  esac
}

count=0
for folder in "$work"/blocks/*; do
  rm -rf "$work/page"
  cp -r "$work/fixtures" "$work/page"
  cd "$work/page"
  for block in "$folder"/*; do
    [ -e "$block" ] || continue
    quietly check_block "$block"
    count=$((count + 1))
  done
done
((count >= 30)) || fail "only $count examples were found"
