#!/usr/bin/env bash
# hold.sh FOLDER keeps what the installed Kymo promises in FOLDER, which is named after its version. Captures have the paths
# and the host name of where they were made, so run it in a container with the packages, socat, xz, Xvfb and xdotool.
set -euo pipefail
programs=$(readlink -f "$(dirname "$0")")
mkdir "$1"
held=$(readlink -f "$1")
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$work"' EXIT
export KYMO_SNAPSHOT=$work XDG_CONFIG_HOME=$work XDG_STATE_HOME=$work KYMO_FILE_DIALOG=own
cd "$held"

cp "$programs/whole_api.c" .
mkdir kymo
cp "$(pkg-config --variable includedir kymo)"/kymo/{kymo.h,detail.h} kymo
nm -D --defined-only --format=just-symbols "$(pkg-config --variable libdir kymo)/libkymo.so" >symbols.txt
for command in $(kymo --help | sed -n '/^Subcommands:/I,/^Examples/s/^  \([a-z]*\) .*/\1/p'); do
  echo "$command $(kymo "$command" --help | grep -oE '^ +(-[a-z], *)?--[a-z-]+' | grep -oE -- '-+[a-z-]+' | xargs)"
done >commands.txt

c++ -std=c++17 -O1 -g -fdebug-prefix-map="$held"=. -x c++ whole_api.c -lkymo -pthread -o "$work/whole-api"
kymo record -o capture.kymo --sample 1000 --locks --memory -- "$work/whole-api"

# Alone it records no stacks, whose names and warnings would depend on the reader's C library.
mkdir "$work/alone"
KYMO_SNAPSHOT=$work/alone "$work/whole-api"
cp "$work/alone"/*.kymo snapshot.kymo

# The viewer adds a marker, a bookmark and a second view.
Xvfb -displayfd 1 -screen 0 1280x800x24 -nolisten tcp >"$work/display" &
sleep 2
DISPLAY=:$(cat "$work/display")
export DISPLAY
kymo view capture.kymo &
viewer=$!
sleep 3
xdotool mousemove 600 300 sleep 1 key 1 b sleep 1 type 'by the viewer'
xdotool key Return sleep 1 key ctrl+n sleep 1 key ctrl+s sleep 1 key ctrl+q
wait $viewer
kymo compact capture.kymo -o compact.kymo

# The stream is what a server sends over TCP, as it passes through a relay. On one core, the server falls behind.
export KYMO_TOKEN=held
KYMO_LISTEN=127.0.0.1:27001 KYMO_SAMPLE=1000 taskset -c 0 "$work/whole-api" wait &
sleep 0.5
socat -R stream.bin TCP-LISTEN:27002,bind=127.0.0.1,reuseaddr TCP:127.0.0.1:27001 &
sleep 0.5
kymo record -o "$work/stream.kymo" --lossless --connect 127.0.0.1:27002

# Another client joins late, and its relay stalls.
cc -O1 -fmacro-prefix-map="$programs"=. "$programs/chatter.c" -lkymo -o "$work/chatter"
KYMO_LISTEN=127.0.0.1:27003 KYMO_HISTORY_MB=1 taskset -c 0 "$work/chatter" "$work/joined" &
chatter=$!
sleep 2
# The server's thread gives way, so that the signal handler runs out of room.
for task in "/proc/$chatter/task"/*; do [ "${task##*/}" = $chatter ] || chrt --idle -p 0 "${task##*/}"; done
socat -R late.bin TCP-LISTEN:27004,bind=127.0.0.1,reuseaddr TCP:127.0.0.1:27003,rcvbuf=4096 &
relay=$!
sleep 0.5
kymo record -o "$work/late.kymo" --connect 127.0.0.1:27004 &
recorder=$!
timeout 10 bash -c "until [ -e '$work/joined' ]; do sleep 0.1; done"
kill -STOP $relay
sleep 3
kill -CONT $relay
wait $recorder $relay
xz -9 late.bin

# answer FILE ARGUMENT... prints a query and its JSON on one line. @ stands for the file.
answer() {
  local arguments=("${@:2}")
  printf '[[%s], %s]\n' "$(printf '"%s",' "${arguments[@]}" | sed 's/,$//')" \
    "$(kymo "${arguments[@]/#@/$1}" --json | sed 's/^ *//' | tr -d '\n')"
}
{
  for options in "" --per-thread --samples "--function spin" --frames --locks --states --signals --tasks --spans --flows \
    --memory "--while mode=loading" "--from 1ms --to 15ms --thread main"; do
    read -ra words <<<"$options"
    answer capture.kymo stats @ "${words[@]}"
  done
  answer capture.kymo info @
  answer capture.kymo tree @
  answer capture.kymo tree @ --samples
  answer capture.kymo tree @ --metric 'pool bytes'
  answer capture.kymo callers @ spin
  answer capture.kymo path @ help
  answer capture.kymo compare @ @
} >capture.answers
{
  for options in --frames --locks --states --signals --tasks --spans --flows --memory "--under the rest" "--under outer"; do
    read -r option value <<<"$options"
    answer "$work/stream.kymo" stats @ "$option" ${value:+"$value"}
  done
  answer "$work/stream.kymo" info @
} >stream.answers
for query in info tree "stats --states"; do
  read -r command option <<<"$query"
  answer "$work/late.kymo" "$command" @ ${option:+"$option"}
done >late.answers
# It has no symbols in it, and later readers will not have the program.
rm "$work/whole-api"
for command in info tree; do answer snapshot.kymo "$command" @; done >snapshot.answers
chmod 644 ./*.kymo
