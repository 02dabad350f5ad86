#!/usr/bin/env bash
# fleet.sh BUILD TOOLS records 20 captures on 2 invented hosts and of 2 builds, and exports them as Parquet. DuckDB, and
# Spark with 2 executors, then run examples/fleet.sql, and must give what Kymo gives for the merged captures. TOOLS is a
# conda environment that has both. It needs root, for a network namespace with only loopback, and for the hosts' names.
set -euo pipefail
[ "$(id -u)" = 0 ] || { echo "fleet.sh needs root" >&2; exit 1; }
[ -n "${KYMO_OWN_NETWORK:-}" ] || exec unshare --net --uts env KYMO_OWN_NETWORK=1 "$0" "$@"
ip link set lo up

build=$(readlink -f "$1")
tools=$(readlink -f "$2")
query=$(readlink -f "$(dirname "$0")/../../examples/fleet.sql")
kymo=$build/bin/kymo
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir fleet

for host in north south; do
  hostname "$host"
  for revision in 0 30; do
    for run in 1 2 3 4 5; do
      name=$host-$revision-$run
      "$kymo" record -o "$name.kymo" -- "$build/bin/kymo-service" $((run * 1000)) "$revision" 2>/dev/null
      "$kymo" export "$name.kymo" --tag "build=r$revision" -o "fleet/$name.parquet"
    done
    "$kymo" merge "$host-$revision"-?.kymo -o merged.kymo 2>/dev/null
    "$kymo" stats merged.kymo --group-by endpoint --json |
      jq -r ".rows[] | [.group, \"$host\", \"r$revision\", 5, .count, .p99_ns] | @tsv"
  done
done | sort >kymo.tsv
hostname localhost
[ "$(wc -l <kymo.tsv)" = 12 ] || { echo "Kymo's own answer lacks rows" >&2; exit 1; }
cat kymo.tsv

"$tools/bin/duckdb" -noheader -list -separator $'\t' -cmd "CREATE VIEW zones AS FROM 'fleet/*.parquet'" <"$query" |
  sort | diff kymo.tsv -
echo "DuckDB gives the same"

echo "CREATE TEMPORARY VIEW zones USING parquet OPTIONS (path '$work/fleet');" >view.sql
mkdir events
export PATH=$tools/bin:$PATH JAVA_HOME=$tools/lib/jvm SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS=$work SPARK_SCALA_VERSION=2.13
SPARK_HOME=$(find_spark_home.py)
export SPARK_HOME
timeout 600 spark-sql --master 'local-cluster[2,1,1024]' --conf spark.ui.enabled=false \
  --conf spark.sql.catalogImplementation=in-memory --conf spark.sql.shuffle.partitions=4 \
  --conf spark.scheduler.minRegisteredResourcesRatio=1 --conf spark.cores.max=2 \
  --conf spark.eventLog.enabled=true --conf spark.eventLog.dir=events --conf spark.eventLog.compress=false \
  -i view.sql -f "$query" >spark.tsv 2>spark.log || { tail -n 30 spark.log >&2; exit 1; }
grep '^/' spark.tsv | sort | diff kymo.tsv -
executors=$(find events -type f -name 'events*' -exec cat {} + |
  jq -r 'select(.Event == "SparkListenerTaskEnd") | .["Task Info"]["Executor ID"]' | sort -u | wc -l)
[ "$executors" -ge 2 ] || { echo "only $executors of Spark's executors ran tasks" >&2; exit 1; }
echo "Spark gives the same, with $executors executors"
