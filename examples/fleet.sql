-- The 99th percentile of requests by endpoint, host and build, over many captures. `zones` is a view of their Parquet
-- files. This runs unchanged on DuckDB and on Spark; docs/fleets.md shows both.
SELECT
  args['endpoint'] AS endpoint,
  host,
  tags['build'] AS build,
  count(DISTINCT capture_id) AS captures,
  count(duration_ns) AS requests,
  CAST(percentile_disc(0.99) WITHIN GROUP (ORDER BY duration_ns) AS BIGINT) AS p99_ns
FROM zones
WHERE name = 'request'
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3;
