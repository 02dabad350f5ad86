#!/usr/bin/env bash
# The public headers, in each language and compiler and with no warning; and what Tracy's macros record.
# shellcheck source=tests/adoption/common.sh
. "$(dirname "$0")/common.sh"

include=$checkout/server/include
strict=(-Wall -Wextra -pedantic -Wshadow -Werror -fsyntax-only -I"$include" -I"$include/kymo/compat" -DTRACY_FIBERS)
for switch in -DTRACY_ENABLE -DKYMO_DISABLE; do
  for compiler in gcc clang; do
    for standard in c99 c17; do
      quietly $compiler -std=$standard "${strict[@]}" $switch "$checkout"/tests/{server/every_macro.c,adoption/tracy_zones.c}
    done
    for dialect in -std=c++11 "-std=c++11 -fno-exceptions -fno-rtti" -std=c++17 "-std=c++20 -fno-exceptions -fno-rtti"; do
      read -ra words <<<"$dialect"
      quietly $compiler -x c++ "${words[@]}" "${strict[@]}" $switch \
        "$checkout"/tests/{server/every_macro.c,adoption/tracy_zones.cpp}
    done
  done
done

quietly "$kymo" record -o tracy.kymo -- "$build/bin/kymo-tracy-zones"
expect_count tracy.kymo Mover::move 2
expect_count tracy.kymo outer 1
expect_count tracy.kymo inner 1
expect_count tracy.kymo "made at run time" 1
expect_count tracy.kymo "c zone" 3
expect_count tracy.kymo record_c_zones 1
expect_count tracy.kymo "in a fiber" 1 --task walker
expect_count tracy.kymo audio 1 --spans
expect_no inactive "$kymo" stats tracy.kymo
expect '^queue \(tracy_zones.cpp:[0-9]+\),.*,2,0,0,mutex' "$kymo" stats tracy.kymo --locks --csv
expect '^named lock,.*,1,0,0,mutex' "$kymo" stats tracy.kymo --locks --csv
expect '"live_bytes": ?48' "$kymo" stats tracy.kymo --memory --json
expect '"warnings": ?\[\]' "$kymo" info tracy.kymo --json
expect '"frame_boundaries": ?4' "$kymo" info tracy.kymo --json
quietly "$kymo" export tracy.kymo -o tracy.json
for text in 'rock 7' 'a text' 'a message' 'c message' 9007199254740993 'the mover'; do expect "$text" cat tracy.json; done
expect_no 'never shown|cut off' cat tracy.json
