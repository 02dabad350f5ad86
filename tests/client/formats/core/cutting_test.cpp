// Tests cutting a range out of a capture, and merging several captures.
#include <doctest/doctest.h>

#include <random>

#include "tests/support/mixed_example.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

void must(const Words& arguments) {
  must_succeed(kymo::test::kymo(arguments));
}

Words joined(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Count, inclusive and self time, times `factor`.
std::map<std::string, std::array<int64_t, 3>> sums(const std::string& path, const Words& options = {},
                                                   int64_t factor = 1) {
  std::map<std::string, std::array<int64_t, 3>> all;
  for (const auto& [name, row] : stats(path, options))
    all[name] = {factor * row.count, factor * row.inclusive, factor * row.self};
  return all;
}

}  // namespace

TEST_CASE("a cut has the statistics of its range and threads") {
  const Folder folder;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    StreamBuilder truth(3);
    truth.finish(add_random_events(truth, seed, 20'000, 1000));
    write_file(folder / "whole", as_text(truth.bytes()));
    const Nanos begin = must_open(folder / "whole")->snapshot()->begin;
    // The edges fall exactly on events, where an off-by-one error would show.
    std::mt19937_64 random(seed);
    const std::vector<TrueZone>& zones = truth.zones[0];
    const size_t first = random() % zones.size();
    const Nanos from = seed % 2 == 0 ? zones[first].begin : std::min(zones[first].end, zones.back().begin);
    const Nanos to = std::max(zones[first + random() % (zones.size() - first)].begin, from + 1);
    Words options{"--from", std::to_string(from - begin) + "ns", "--to", std::to_string(to - begin) + "ns"};
    if (seed % 3 == 0) options = joined(options, {"--thread", "[02]$"});
    must(joined({"export", folder / "whole", "-o", folder / "cut.kymo"}, options));
    CHECK(sums(folder / "cut.kymo") == sums(folder / "whole", options));
    const Info found = info(folder / "cut.kymo");
    CHECK(found.warnings == "");
    CHECK(found.duration <= to - from);
    CHECK(found.threads.size() == (seed % 3 == 0 ? 2 : 3));
  }
}

TEST_CASE("a cut has the arrows that lie in its range, however late they were found") {
  const Folder folder;
  must({"record", "-o", folder / "whole", "--", built("kymo-demo"), "1"});
  const auto arrows = [&](const std::string& path, const Words& options) {
    const std::string rows = kymo::test::kymo(joined({"export", path, "-o", "-", "--format", "csv"}, options)).output;
    int count = 0;
    for (size_t position = 0; (position = rows.find("\nflow,", position + 1)) != std::string::npos;) ++count;
    return count;
  };
  const Words range{"--from", "100ms", "--to", "900ms"};
  must(joined({"export", folder / "whole", "-o", folder / "cut.kymo"}, range));
  CHECK(arrows(folder / "whole", range) > 0);
  CHECK(arrows(folder / "cut.kymo", {}) == arrows(folder / "whole", range));
  CHECK(info(folder / "cut.kymo").warnings == info(folder / "whole").warnings);
  CHECK(kymo::test::kymo({"export", folder / "whole", "--samples", "-o", folder / "none.folded"}).status == 1);
}

TEST_CASE("cuts and merges keep what was derived: schedules, samples, locks, tasks and flows") {
  const Folder folder;
  const std::string whole = folder / "whole.kymo";
  must({"record", "-o", whole, "--sample", "1000", "--", built("kymo-jobs")});
  must({"export", whole, "-o", folder / "copy.kymo"});
  for (const std::string data : {"--samples", "--tasks", "--cpu-time"}) {
    CAPTURE(data);
    CHECK(kymo::test::kymo({"stats", folder / "copy.kymo", data}).output ==
          kymo::test::kymo({"stats", whole, data}).output);
  }
  const std::string mixed = save_mixed_example(folder / "mixed.kymo");
  must({"export", mixed, "-o", folder / "again.kymo"});
  must({"merge", mixed, whole, "-o", folder / "joined.kymo"});
  for (const std::string data : {"--locks", "--tasks", "--flows", "--spans", "--states"}) {
    CAPTURE(data);
    CHECK(json_at("/rows", {"stats", mixed, data}) != "[]");
    CHECK(json_at("/rows", {"stats", folder / "again.kymo", data}) == json_at("/rows", {"stats", mixed, data}));
  }
  CHECK(json_at("/rows", {"stats", folder / "joined.kymo", "--flows"}) ==
        json_at("/rows", {"stats", mixed, "--flows"}));
  CHECK(json_at("/threads", {"info", folder / "copy.kymo"}) == json_at("/threads", {"info", whole}));

  must({"export", whole, "-o", folder / "task.kymo", "--task", "scene"});
  CHECK(stats(folder / "task.kymo", {"--task", "scene"}).at("link").count == 50);

  write_file(folder / "other.json", R"([{"name":"foreign","ph":"X","ts":1,"dur":2}])");
  must({"merge", folder / "other.json", whole, "-o", folder / "both.kymo"});
  auto both = sums(folder / "both.kymo");
  CHECK(both.extract("foreign").mapped() == std::array<int64_t, 3>{1, 2000, 2000});
  CHECK(both == sums(whole));
  CHECK(info(folder / "both.kymo").samples == info(whole).samples);

  must({"merge", whole, folder / "copy.kymo", "-o", folder / "twice.kymo"});
  CHECK(sums(folder / "twice.kymo") == sums(whole, {}, 2));
}

TEST_CASE("an assembled capture keeps its tracks when its index is lost") {
  const Folder folder;
  write_file(folder / "in", R"([{"name":"s","ph":"b","id":1,"ts":1},{"name":"s","ph":"e","id":1,"ts":2},
                                {"name":"a","ph":"X","ts":0,"dur":2},{"name":"b","ph":"X","ts":1,"dur":2}])");
  must({"import", folder / "in", "-o", folder / "whole.kymo"});
  const std::string bytes = read_file(folder / "whole.kymo");
  write_file(folder / "cut", bytes.substr(0, bytes.size() - 10));
  CHECK(json_at("/spans", {"info", folder / "cut"}) == "1");
  CHECK(info(folder / "cut").threads == std::map<std::string, int64_t>{{"in", 2}});
}
