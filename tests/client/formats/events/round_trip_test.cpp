// Tests that a capture that is exported and imported again has the same statistics.
#include <sstream>

#include "tests/client/formats/every_kind.hpp"
#include "tests/support/mixed_example.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

std::string rows_of(const std::string& path, Words options = {}) {
  options.insert(options.begin(), {"stats", path});
  return json_at("/rows", options);
}

/// The capture's counters, messages and bookmarks, as text.
std::string points_of(const std::string& path) {
  std::istringstream text(exported(path, "txt"));
  std::string points;
  for (std::string line; std::getline(text, line);) {
    if (contains(line, " counter ") || contains(line, " message ") || contains(line, " bookmark "))
      points += line + "\n";
  }
  CHECK(std::count(points.begin(), points.end(), '\n') == 4);
  return points;
}

}  // namespace

TEST_CASE("random captures come back the same") {
  const Folder folder;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    StreamBuilder truth(3);
    truth.finish(add_random_events(truth, seed, 6000, 1000));
    write_file(folder / "whole", as_text(truth.bytes()));
    const Info whole = info(folder / "whole");
    for (const std::string format : {"json", "pftrace", "csv", "btf"}) {
      CAPTURE(seed);
      CAPTURE(format);
      write_file(folder / "again", exported(folder / "whole", format));
      const Info again = info(folder / "again");
      CHECK(std::count(again.warnings.begin(), again.warnings.end(), '\n') ==
            ((format == "json" || format == "pftrace") && whole.unfinished_zones != 0 ? 1 : 0));
      CHECK(again.threads == whole.threads);
      CHECK(again.unfinished_zones == whole.unfinished_zones);
      CHECK(again.instants == whole.instants);
      CHECK(again.counter_points == whole.counter_points);
      std::map<std::string, Row> rows = stats(folder / "again");
      for (const auto& entry : stats(folder / "whole")) {
        CAPTURE(entry.first);
        const auto numbers = [](const Row& row) {
          return std::array{row.count, row.unfinished, row.inclusive, row.self, row.min, row.max};
        };
        CHECK(numbers(rows[entry.first]) == numbers(entry.second));
        rows.erase(entry.first);
      }
      CHECK(rows.empty());
      CHECK(must_succeed(test::kymo({"tree", folder / "again", "--sort", "name", "--depth", "6"})) ==
            must_succeed(test::kymo({"tree", folder / "whole", "--sort", "name", "--depth", "6"})));
    }
  }
}

TEST_CASE("every kind of event comes back, whatever its name") {
  const Folder folder;
  for (const auto& name : kHostileNames) {
    const std::string whole = save_every_kind(folder / "whole", name.first);
    for (const std::string format : {"json", "pftrace", "csv", "btf"}) {
      CAPTURE(name.second);
      CAPTURE(format);
      const std::string again = folder / "again";
      write_file(again, exported(whole, format));
      CHECK(rows_of(again, {"--per-thread"}) == rows_of(whole, {"--per-thread"}));
      for (const std::string data : {"--spans", "--states", "--frames", "--flows", "--samples"}) {
        CAPTURE(data);
        if (format != "btf" || (data != "--flows" && data != "--samples"))
          CHECK(rows_of(again, {data}) == rows_of(whole, {data}));
      }
      CHECK(json_at("/processes/0/name", {"info", again}) == json_at("/processes/0/name", {"info", whole}));
      CHECK(points_of(again) == points_of(whole));
      if (format == "csv") CHECK(exported(again, format) == read_file(again));
    }
  }
}

TEST_CASE("a scope is exported as the panels count it") {
  const Folder folder;
  const std::string whole = save_mixed_example(folder / "mixed");
  for (const Words& scope : {Words{"--from", "2s", "--to", "8s"},
                             {"--thread", "1$"},
                             {"--under", "frame"},
                             {"--while", "phase=loading"},
                             {"--task", "fiber"}}) {
    for (const std::string format : {"json", "pftrace", "csv", "btf"}) {
      CAPTURE(scope[0]);
      CAPTURE(format);
      Words command{"export", whole, "-o", folder / ("part." + format)};
      command.insert(command.end(), scope.begin(), scope.end());
      const Outcome outcome = test::kymo(command);
      must_succeed(outcome);
      const bool is_whole = scope[0] == "--while";
      if (is_whole) CHECK(contains(outcome.errors, "are written whole"));
      const std::map<std::string, Row> rows = stats(command[3]);
      std::map<std::string, Row> right = stats(whole, scope);
      // These formats do not say when a task was in a queue, so that time goes to its innermost zone.
      for (const char* state : {"[ready]", "[waiting]"}) {
        if (const auto queued = right.extract(state)) right.at("fetch").self += queued.mapped().self;
      }
      REQUIRE(rows.size() == right.size());
      for (const auto& entry : right)
        CHECK(rows.at(entry.first).self == (is_whole ? stats(whole).at(entry.first) : entry.second).self);
    }
  }
}
