#!/usr/bin/env bash
# servers.sh BUILD [SERVER...] compares Kymo's shares with perf's, on Redis, PostgreSQL and nginx under load. It needs
# root and two cores. Each tool gets runs of its own, on loopback in a new network namespace.
#
# As root, launched and attached, perf's ten functions with most inclusive time must agree within 3 points. As an
# ordinary user, launched, the C library's system calls must agree within 5. Two more comparisons say where a difference
# comes from: perf against its own second run shows the noise, and both tools on one run leave out their overheads.
set -euo pipefail
[ "$(id -u)" = 0 ] || { echo "servers.sh needs root" >&2; exit 1; }
[ -n "${KYMO_OWN_NETWORK:-}" ] || exec unshare --net env KYMO_OWN_NETWORK=1 "$0" "$@"
ip link set lo up

build=$(readlink -f "$1")
shift
seconds=${KYMO_SECONDS:-8}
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
# The shares depend on whether a server and its load share a core, which the kernel would choose anew in each run.
pinned=(taskset -c 0)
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
  taskset -cp 1 $BASHPID >/dev/null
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
  perf script -i perf.data --no-inline -F tid,ip,sym,dso 2>/dev/null | awk "$plain"'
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

status=0
[ $# != 0 ] || set -- redis postgres nginx
for server; do
  prepare
  for shares in again.shares perf.shares; do
    start "${perf[@]}" -- "${nobody[@]}" "${command[@]}"
    load
    stop
    shares_of_perf >$shares
  done
  head -10 perf.shares | judge "perf's second run, which is not judged" again.shares 3 || true
  rm -f ./*.kymo

  start "$kymo" record -o launched.kymo -- "${nobody[@]}" "${command[@]}"
  load
  stop
  head -10 perf.shares | judge "launched as root" <(shares_of_kymo launched.kymo) 3 || status=1

  start "${nobody[@]}" "${command[@]}"
  "$kymo" record -o attached.kymo --pid "$(cat pid)" 2>/dev/null &
  until [ -e attached.kymo ]; do sleep 0.05; done
  load
  stop
  wait
  head -10 perf.shares | judge "attached as root" <(shares_of_kymo attached.kymo) 3 || status=1

  start "${nobody[@]}" "$kymo" record -o ordinary.kymo -- "${command[@]}"
  load
  stop
  grep -E ' (p?readv?|p?writev?|recv|send|sendfile|epoll_wait|open|close|f?stat(at)?|lseek)$' perf.shares |
    awk '$1 >= 1' | judge "launched as an ordinary user" <(shares_of_kymo ordinary.kymo) 5 || status=1

  start "${perf[@]}" -- "${nobody[@]}" "${command[@]}"
  "$kymo" record -o both.kymo --sample 997 --pid "$(cat pid)" 2>/dev/null &
  until [ -e both.kymo ]; do sleep 0.05; done
  load
  stop
  wait
  shares_of_perf >perf.shares
  head -10 perf.shares | judge "both tools on one run" <(shares_of_kymo both.kymo) 3 || status=1
done
exit $status
