// Tests the import of real files from other tools, whose expected results were worked out without Kymo. The files are
// not in the repository. The test runs wherever the folder KYMO_TRACES exists, and only reads it.
#include <doctest/doctest.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "client/formats/open.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;
using Json = nlohmann::json;

namespace {

const std::string kFolder = KYMO_TRACES "/";

Json query_json(Words words) {
  words.emplace_back("--json");
  return Json::parse(must_succeed(kymo::test::kymo(words)));
}

Json by_name(const Json& table) {
  Json rows = Json::object();
  for (const Json& row : table["rows"]) rows[row["name"].get<std::string>()] = row;
  return rows;
}

double number_of(const Json& value) {
  return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
}

void check_tops(const Json& tops, const Json& rows, const char* key) {
  REQUIRE_FALSE(tops.empty());
  for (const Json& top : tops) {
    CAPTURE(top.dump());
    CHECK(number_of(rows.at(top[0].get<std::string>()).at(key)) == doctest::Approx(number_of(top[1])).epsilon(1e-12));
  }
}

void check_trace_events(const std::string& path, const Json& right) {
  const Json found = query_json({"info", path});
  const int64_t unfinished = right.value("unclosed_b", 0) + right.value("x_without_dur", 0);
  CHECK(found["unfinished_zones"] == unfinished);
  CHECK(found["zones"] == right.value("slices", 0) + unfinished);
  CHECK(found["instants"] == right.value("instants", 0));
  CHECK(found["counter_points"] == right.value("counter_points", 0));
  CHECK(std::count_if(found["threads"].begin(), found["threads"].end(), [](const Json& thread) {
          return thread["zones"] != 0;
        }) == right.value("threads_with_slices_or_open", 0));
  const Json& phases = right["phases"];
  CHECK(found["spans"] == phases.value("b", 0) + phases.value("n", 0) + phases.value("S", 0) + phases.value("T", 0));

  const std::shared_ptr<const Snapshot> snapshot = (*open_any(path))->snapshot();
  CHECK(snapshot->annotations.bookmarks.size() == right.value("marks", 0U));
  CHECK(std::count_if(snapshot->series.begin(), snapshot->series.end(), [](const auto& series) {
          return series->kind == SeriesKind::counter;
        }) == right.value("counter_series", 0));
  if (right.value("slices", 0) != 0) {
    CHECK(snapshot->begin <= right["first_slice_start_ns"].get<Nanos>());
    CHECK(snapshot->end >= right["last_slice_end_ns"].get<Nanos>());
    const Json rows = by_name(query_json({"stats", path}));
    for (const Json& top : right["top_inclusive"]) {
      CAPTURE(top.dump());
      const Json& row = rows.at(top["name"].get<std::string>());
      CHECK(row["count"].get<int64_t>() - row["unfinished"].get<int64_t>() == top["count"]);
      // The expected results give a zone that never ends no time, and Kymo gives it the rest of the capture.
      CHECK((row["unfinished"] == 0 ? row["inclusive_ns"] == top["union_ns"] : row["inclusive_ns"] >= top["union_ns"]));
    }
  }
  if (!right.contains("samples")) return;
  CHECK(found["samples"] == right["samples"]);
  check_tops(right["top_self"], by_name(query_json({"stats", path, "--samples"})), "self_samples");
}

void check_folded(const std::string& path, const Json& right) {
  CHECK(query_json({"info", path})["samples"] == right["stack_lines"]);
  const Json rows = by_name(query_json({"stats", path}));
  check_tops(right["top_self"], rows, "self_weight");
  double total = 0;
  for (const Json& row : rows) total += number_of(row["self_weight"]);
  CHECK(total == doctest::Approx(number_of(right["samples"])).epsilon(1e-12));
}

void check_perf(const std::string& path, const Json& right) {
  const Json found = query_json({"info", path});
  CHECK(found["samples"] == right["samples"]);
  CHECK(found["threads"].size() == right["threads"]);
  for (const auto& event : right["by_event"].items()) {
    CAPTURE(event.key());
    const Json rows = by_name(query_json({"stats", path, "--event", event.key()}));
    check_tops(event.value()["top_self"], rows, "self_samples");
    check_tops(event.value()["top_by_period"], rows, "self_weight");
  }
}

}  // namespace

TEST_CASE("real traces give their right answers" * doctest::skip(!std::filesystem::exists(kFolder))) {
  const Json files = Json::parse(read_file(kFolder + "expected.json"))["files"];
  REQUIRE_FALSE(files.empty());
  for (const auto& file : files.items()) {
    CAPTURE(file.key());
    const auto check = file.value().contains("phases")     ? check_trace_events
                       : file.value().contains("by_event") ? check_perf
                                                           : check_folded;
    check(kFolder + file.key(), file.value());
  }
}
