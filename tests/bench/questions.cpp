// Measures what an attribute costs, and what it costs to ask for percentiles by it: of Kymo, and of DuckDB through CSV.
#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

struct AskedCommand {
  std::string ask(const test::Words& command) {
    const Nanos start = now();
    const test::Outcome outcome = must_run(command);
    time.values.push_back(static_cast<double>(now() - start));
    bytes.values.push_back(static_cast<double>(outcome.peak_megabytes << 20U));
    return outcome.output;
  }

  Samples time;
  Samples bytes;
};

void measure_attribute(const std::string& path, Results& results) {
  constexpr int64_t kZones = kManyZones / 5;
  Variant plain;
  Variant attributed;
  for (int round = 0; round < kRounds; ++round) {
    plain.record({"items", kZones}, path);
    attributed.record({"attributes", kZones}, path);
  }
  const Samples added = attributed.added_to(plain);
  Results::figure("thread CPU, ns a zone", plain.thread_time.text(kZones));
  Results::figure("  added by an integer attribute", added.text(kZones));
  results.goal("  as a share of the zone", 100 * added.median() / plain.thread_time.median(), 50, "%");
  Results::figure("file, bytes a zone", plain.file_bytes.text(kZones, 2));
  Results::figure("  with the attribute", attributed.file_bytes.text(kZones, 2));
}

void measure_sql(const std::string& path, Results& results) {
  const Nanos length = test::info(path).duration;
  const std::string query = "SELECT count(*), max(self_ns) FROM zones";
  AskedCommand whole;
  AskedCommand part;
  for (int round = 0; round < kRounds; ++round) {
    const Nanos from = length / (kRounds + 1) * (round + 1);
    whole.ask(test::kymo_command({"sql", path, query}));
    part.ask(test::kymo_command(
        {"sql", path, fmt::format("{} WHERE start_ns BETWEEN {} AND {}", query, from, from + length / 100)}));
  }
  Results::figure("SQL over all zones, s", whole.time.text(kSecond, 2));
  Results::figure("  over 1 % of the time", part.time.text(kSecond, 2));
  results.goal("  as a share of all", 100 * part.time.median() / whole.time.median(), 3, "%");
  results.goal("  memory", std::max(whole.bytes.greatest(), part.bytes.greatest()) / kMegabyte, 512, "MB");
}

void measure_groups(const std::string& path, Results& results) {
  constexpr int kSlowRounds = 3;
  const std::string csv = path + ".csv";
  AskedCommand grouping;
  AskedCommand exporting;
  AskedCommand database;
  for (int round = 0; round < kSlowRounds; ++round) {
    const nlohmann::json own =
        nlohmann::json::parse(grouping.ask(test::kymo_command({"stats", path, "--group-by", "endpoint", "--json"})));
    exporting.ask(test::kymo_command({"export", path, "-o", csv}));
    const std::string theirs =
        database.ask({"duckdb", "-csv", "-c",
                      "SELECT regexp_extract(text, '[0-9]+'), quantile_disc(duration_ns, 0.99) FROM read_csv('" + csv +
                          "', quote = '\"', types = {'text': 'VARCHAR', 'value': 'VARCHAR', 'duration_ns': 'BIGINT'}) "
                          "WHERE kind = 'zone' AND name = 'request' GROUP BY 1"});
    std::filesystem::remove(csv);
    if (own["rows"].size() != 16) throw std::runtime_error("some endpoints have no group");
    for (const nlohmann::json& row : own["rows"]) {
      const std::string group = row["group"].is_string() ? row["group"].get<std::string>() : row["group"].dump();
      if (!test::contains(theirs, fmt::format("\n{},{}\n", group, row["p99_ns"].dump())))
        throw std::runtime_error("DuckDB has another p99 for the endpoint " + group);
    }
  }
  Results::figure("p99 by an attribute, s", grouping.time.text(kSecond, 2));
  Results::figure("  exporting CSV", exporting.time.text(kSecond));
  Results::figure("  asking DuckDB", database.time.text(kSecond));
  results.goal("  Kymo's time as a share of both",
               100 * grouping.time.median() / (exporting.time.median() + database.time.median()), 20, "%");
  results.goal("  Kymo's memory", grouping.bytes.greatest() / kMegabyte, 512, "MB");
  Results::figure("  DuckDB's memory, MB", database.bytes.text(kMegabyte, 0));
}

}  // namespace

void measure_questions(const std::string& path, Results& results) {
  measure_attribute(path, results);
  Variant().record({"requests", kManyZones}, path);
  measure_sql(path, results);
  measure_groups(path, results);
}

}  // namespace kymo::bench
