#!/usr/bin/env bash
# The public headers, in each language and compiler and with no warning; and what Tracy's macros record.
# shellcheck source=tests/adoption/common.sh
. "$(dirname "$0")/common.sh"

include=$checkout/server/include
here=$checkout/tests/adoption
every_event=$checkout/tests/client/tracy/every_event.cpp
flags=(-Wall -Wextra -pedantic -Wshadow -Wconversion -Werror -I"$include" -I"$include"/kymo/compat{,/tracy})
strict=("${flags[@]}" -fsyntax-only -DTRACY_FIBERS)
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
    for standard in c++11 c++20; do
      quietly $compiler -std=$standard "${strict[@]}" $switch "$here"/tracy_{forms,opengl,vulkan}.cpp
    done
    quietly $compiler -std=c++11 "${strict[@]}" $switch -DTRACY_VK_USE_SYMBOL_TABLE -DTRACY_OPENGL_AUTO_CALIBRATION \
      -DTRACY_CALLSTACK=8 "$here"/tracy_{opengl,vulkan}.cpp
  done
done

# compile PROGRAM ARGUMENT... builds a program with Tracy's macros against the build's library.
compile() {
  quietly g++ -std=c++17 "${flags[@]}" -DTRACY_ENABLE "${@:2}" -L"$build/lib" -lkymo -Wl,-rpath,"$build/lib" -pthread -o "$1"
}

# expect_info CAPTURE KEY=VALUE...: the capture has these totals, and lost no event.
expect_info() {
  for pair in "${@:2}" lost_events=0; do
    expect "^  \"${pair%=*}\": ${pair#*=}," "$kymo" info "$1" --json
  done
}

# On a busy machine, a zone's begin is now and then sent before ZoneName can rename it.
for _ in 1 2 3; do
  quietly "$kymo" record -o tracy.kymo -- "$build/bin/kymo-tracy-zones"
  grep -q 'renamed after' "$work/log" || break
done
expect_count tracy.kymo "rock 7" 2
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
for text in 'a text' 'a message' 'c message' 9007199254740993 'the mover'; do expect "$text" cat tracy.json; done
expect_no 'never shown|cut off' cat tracy.json

compile forms "$here/tracy_forms.cpp"
quietly "$kymo" record -o forms.kymo -- ./forms
for name in 'no semicolon' numbered 'first on its line' 'second on its line' 'own location' 'no colour' colour; do
  expect_count forms.kymo "$name" 1
done
expect '^tried,[0-9]+,1,[0-9]+,[0-9]+,4,' "$kymo" stats forms.kymo --locks --csv
expect '^basic,0,0,,[0-9]+,1,' "$kymo" stats forms.kymo --locks --csv
expect '^new ' "$kymo" stats forms.kymo --memory
expect_info forms.kymo counter_points=1

# A fiber adds its own zone, and the zone inside it.
for variant in -DTRACY_FIBERS=204 -UTRACY_FIBERS=202; do
  compile every-event "${variant%=*}" "$every_event"
  quietly "$kymo" record -o every.kymo -- ./every-event
  expect_info every.kymo "zones=${variant#*=}" gpu_zones=40 instants=7 counter_points=62
done

# The context's queries are used again after 8,192 frames.
compile opengl "$here/tracy_opengl.cpp" -lEGL -lGL
quietly "$kymo" record -o opengl.kymo -- ./opengl 9000
expect_info opengl.kymo gpu_zones=36000 unfinished_zones=0
expect_count opengl.kymo shadows 18000 --gpu
expect_count opengl.kymo "made at run time" 9000 --gpu
expect 'GPU track +main context' "$kymo" info opengl.kymo

for variant in -DTRACY_VK_USE_SYMBOL_TABLE -UTRACY_VK_USE_SYMBOL_TABLE; do
  compile vulkan $variant "$here/tracy_vulkan.cpp" -lvulkan
  expect_no 'Validation (Error|Warning)' \
    env VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation "$kymo" record -o vulkan.kymo -- ./vulkan 2
  expect_info vulkan.kymo gpu_zones=120 unfinished_zones=0
  expect_count vulkan.kymo shadows 60 --gpu
  for context in plain calibrated 'on the host'; do
    expect "GPU track +$context: 40 zones" "$kymo" info vulkan.kymo
    expect_count vulkan.kymo "$context" 10 --gpu
  done
done
# Enough zones for the first context to use its queries again.
quietly "$kymo" record -o vulkan.kymo -- ./vulkan 3398
expect_info vulkan.kymo gpu_zones=34080 unfinished_zones=0
