#!/usr/bin/env bash
# Makes every picture of the viewer in the manual, from a new recording of the demo. `./run screenshots` calls it.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
export XDG_CONFIG_HOME=$work XDG_STATE_HOME=$work KYMO_FILE_DIALOG=own

build/bin/kymo record -o "$work/demo.kymo" -- build/bin/kymo-demo 8
Xvfb -displayfd 1 -screen 0 1600x1000x24 -nolisten tcp >"$work/display" &
until [ -s "$work/display" ]; do sleep 0.1; done
DISPLAY=:$(cat "$work/display")
export DISPLAY
build/bin/kymo view --report "$work/report" "$work/demo.kymo" 2>/dev/null &

settle() {
  local tries=0
  sleep 0.7
  until grep -qs '^resting=true' "$work/report" && grep -q '^settled=true' "$work/report"; do
    ((++tries < 100)) || { echo "the viewer does not come to rest" >&2; exit 1; }
    sleep 0.1
  done
}
press() { for key; do xdotool key "$key"; settle; done; }
say() { xdotool type "$1"; press Return; }
shoot() { import -window root -strip -depth 8 -define png:compression-level=9 "docs/$1.png"; }

settle
xdotool search --class kymo windowmove 0 0 windowsize 1600 1000 mousemove 1500 14
settle

value() { sed -n "s/^$1=//p" "$work/report"; }

# A later slow frame has others on both sides.
press ctrl+g
say 2s
press Escape shift+x F10
shoot hitch

press b
say "level load"
xdotool mousemove $(($(value plot_left) + $(value plot_width) / 2)) $(($(value first_row:main) + $(value row))) click 1 \
  mousemove 1500 14
settle
press F8
sleep 1
settle
shoot screenshot

press Escape ctrl+g
say 2s
press n f Escape y shift+F5 ctrl+l
say '^(main|worker.*|histogram.*)$'
shoot xray
