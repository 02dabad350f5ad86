#!/usr/bin/env bash
# servers.sh BUILD [SERVER...] compares Kymo's shares with perf's, on Redis, PostgreSQL and nginx under load. It needs
# root and two cores. The tools take turns, on loopback in a new network namespace, and each share is the median of a
# tool's runs.
#
# As root, launched and attached, perf's ten functions with most inclusive time must agree within 3 points. As an
# ordinary user, launched, the C library's system calls must agree within 5. perf against itself shows the noise.
set -euo pipefail
[ "$(id -u)" = 0 ] || { echo "servers.sh needs root" >&2; exit 1; }
[ -n "${KYMO_OWN_NETWORK:-}" ] || exec unshare --net env KYMO_OWN_NETWORK=1 "$0" "$@"
ip link set lo up

build=$(readlink -f "$1")
shift
seconds=${KYMO_SECONDS:-4}
rounds=${KYMO_ROUNDS:-5}
work=$(mktemp -d)
runner=''
trap '[ -z "$runner" ] || stop; rm -rf "$work"' EXIT
mkdir "$work"/{bin,lib}
cp "$build/bin/kymo" "$work/bin"
cp "$build/lib/libkymo-sampler.so" "$work/lib"
chmod 777 "$work"
cd "$work"
kymo=$work/bin/kymo
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
# A server shares core 0 with its load, and the tools have core 1. With the load on another core, much of a server's time
# would go into waking that core, at a cost that depends on what the tool does there.
pinned=(taskset -c 0)
taskset -cp 1 $$ >/dev/null
perf=(perf record -q -N -e cpu-clock -F 1000 --call-graph "dwarf,32768" -m 32M -o perf.data)
postgres=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)

prepare() {
  case $server in
    redis) command=(redis-server --port 7001 --bind 127.0.0.1 --save '' --pidfile "$work/pid") ;;
    nginx)
      head -c 2000 /dev/urandom >page
      cat >nginx.conf <<TEXT
daemon off; pid $work/pid; worker_processes 2; events {}
http { access_log off; keepalive_requests 100000000; server { listen 127.0.0.1:7001; root $work; }
       client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t; }
TEXT
      command=(/usr/sbin/nginx -p "$work" -e stderr -c nginx.conf)
      ;;
    postgres)
      "${nobody[@]}" "$postgres/initdb" --no-sync --auth trust --username bench data >/dev/null
      command=("$postgres/postgres" -D data -p 7001 -h 127.0.0.1 -k '' -c "external_pid_file=$work/pid" -c fsync=off)
      start "${nobody[@]}" "${command[@]}"
      "$postgres/pgbench" -i -h 127.0.0.1 -p 7001 -U bench postgres 2>/dev/null
      stop
      ;;
    *) echo "there is no server '$server'" >&2; exit 1 ;;
  esac
  command=("${pinned[@]}" "${command[@]}")
}

load() (
  taskset -cp 0 $BASHPID >/dev/null
  case $server in
    redis) timeout "$seconds" redis-benchmark -p 7001 -t set -r 100000 -n 1000000000 -q || [ $? = 124 ] ;;
    nginx) ab -q -k -c 20 -t "$seconds" -n 20000000 http://127.0.0.1:7001/page ;;
    postgres) "$postgres/pgbench" -n -S -c 4 -T "$seconds" -h 127.0.0.1 -p 7001 -U bench postgres ;;
  esac >/dev/null
)

is_ready() {
  [ -s pid ] && (: </dev/tcp/127.0.0.1/7001) 2>/dev/null &&
    { [ "$server" != postgres ] || "$postgres/pg_isready" -q -h 127.0.0.1 -p 7001 -U bench; }
}

start() {
  rm -f pid
  "$@" >log 2>&1 &
  runner=$!
  for _ in $(seq 300); do
    ! is_ready || return 0
    sleep 0.1
  done
  cat log >&2
  exit 1
}

stop() {
  kill "$(cat pid)"
  wait "$runner" || true
  runner=''
}

# Both tools' tables have lines of "SHARE NAME". A function of the C library has several names, which `plain` makes one.
plain='function plain(name) { sub(/@.*/, "", name); sub(/^_*(GI_+)?(libc_)?/, "", name); sub(/64$/, "", name); return name }'

shares_of_perf() {
  perf script -i perf.data --comms redis-server,postgres,nginx --no-inline -F tid,ip,sym,dso 2>/dev/null | awk "$plain"'
    /^\t/ { name = $2; if (name == "[unknown]") next
            name = $NF ~ /libc\.so/ || name ~ /^_start/ ? plain(name) : name
            if (!(name in seen)) count[name]++
            seen[name]; next }
    NF { samples++; split("", seen) }
    END { for (name in count) printf "%.1f %s\n", 100 * count[name] / samples, name }' | sort -rn
}

shares_of_kymo() {
  "$kymo" stats "$1" --json 2>/dev/null |
    jq -r '([.rows[].self_ns] | add) as $all | .rows[] | "\(100 * .inclusive_ns / $all) \(.kernel == true) \(.name)"' |
    awk "$plain"'{ exact[$3] = $1 > exact[$3] ? $1 : exact[$3]; if ($2 == "false" && $1 > alias[plain($3)]) alias[plain($3)] = $1 }
                 END { for (name in exact) if (!(name in alias)) print exact[name], name
                       for (name in alias) print alias[name], name }'
}

# judge TITLE SHARES POINTS reads perf's lines, and fails if the other shares differ by more.
judge() {
  echo "$server, $1"
  awk -v limit="$3" 'FILENAME != "-" { ours[$2] = $1; next }
    { gap = $1 - ours[$2]; gap = gap < 0 ? -gap : gap; worst = gap > worst ? gap : worst; lines++
      printf "  %5.1f  %5.1f  %s\n", $1, ours[$2], $2 }
    END { printf "  greatest difference %.1f points, against a limit of %d\n", worst, limit; exit worst > limit || !lines }' "$2" -
}

# medians NAME has each function's median share in the files NAME.*.shares, the greatest first.
medians() {
  sort -k2,2 -k1,1rn "$1".*.shares | awk -v middle=$((rounds / 2 + 1)) '++seen[$2] == middle' | sort -rn
}

# perf joins a server that is already running, since it fails to unwind after some chains of exec. It samples the core:
# following processes would make the kernel restart its timer at each switch, which then counts as the server's time.
run_perf() {
  start "${nobody[@]}" "${command[@]}"
  rm -f perf.data
  "${perf[@]}" -C 0 &
  until [ -s perf.data ]; do sleep 0.05; done
  load
  kill -INT $!
  wait $! || true
  stop
  shares_of_perf >"$1.$round.shares"
}

keep_shares() {
  shares_of_kymo run.kymo >"$1.$round.shares"
  rm run.kymo
}

run_round() {
  run_perf again
  run_perf perf

  start "$kymo" record -o run.kymo -- "${nobody[@]}" "${command[@]}"
  load
  stop
  keep_shares launched

  start "${nobody[@]}" "${command[@]}"
  "$kymo" record -o run.kymo --pid "$(cat pid)" 2>/dev/null &
  until [ -e run.kymo ]; do sleep 0.05; done
  load
  stop
  wait
  keep_shares attached

  start "${nobody[@]}" "$kymo" record -o run.kymo -- "${command[@]}"
  load
  stop
  keep_shares ordinary
}

status=0
[ $# != 0 ] || set -- redis postgres nginx
for server; do
  prepare
  for round in $(seq "$rounds"); do run_round; done
  medians perf >perf.medians
  head -10 perf.medians | judge "perf's second runs, which are not judged" <(medians again) 3 || true
  head -10 perf.medians | judge "launched as root" <(medians launched) 3 || status=1
  head -10 perf.medians | judge "attached as root" <(medians attached) 3 || status=1
  grep -E ' (p?readv?|p?writev?|recv|send|sendfile|epoll_wait|open|close|f?stat(at)?|lseek)$' perf.medians |
    awk '$1 >= 1' | judge "launched as an ordinary user" <(medians ordinary) 5 || status=1
done
exit $status
