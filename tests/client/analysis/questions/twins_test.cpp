// Groups, filters and SQL against lists of all zones, and so against each other, on seeded random captures.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "tests/client/analysis/questions/requests.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("attribute_twins");

namespace {

struct ListedZone {
  uint32_t thread = 0;
  TrueZone zone;
  std::optional<std::string> color;
  std::optional<int64_t> size;
  Nanos self = 0;

  [[nodiscard]] Nanos length() const { return zone.end - zone.begin; }
};
using ThreadsZones = std::vector<std::vector<ListedZone>>;

/// Zones recurse, span blocks, get attributes at any point of their lives, and may be open at the end.
ThreadsZones save_random(uint64_t seed, const std::string& path) {
  constexpr uint32_t kThreads = 3;
  std::mt19937_64 random(seed);
  StreamBuilder builder(kThreads);
  ThreadsZones all(kThreads);
  std::vector<std::vector<size_t>> stacks(kThreads);
  Nanos time = 0;
  for (int step = 0; step < 12000; ++step) {
    const auto thread = static_cast<uint32_t>(random() % kThreads);
    std::vector<size_t>& stack = stacks[thread];
    const uint64_t choice = random() % 10;
    if (step != 0) time += 1 + static_cast<Nanos>(random() % 500);
    if (stack.empty() || (choice < 3 && stack.size() < 5)) {
      builder.begin(thread, std::string(1, "abc"[random() % 3]), time);
      stack.push_back(all[thread].size());
      all[thread].push_back({thread});
    } else if (ListedZone& open = all[thread][stack.back()]; choice < 7) {
      builder.end(thread, time);
      stack.pop_back();
    } else if (choice < 9 && !open.color) {
      open.color = std::array{"red", "green", "dark blue"}[random() % 3];
      add_attribute(builder, thread, "color", AttributeValue::of_text(*open.color), time);
    } else if (!open.size) {
      open.size = static_cast<int64_t>(random() % 2000) - 500;
      add_attribute(builder, thread, "size", AttributeValue::of_integer(*open.size), time);
    }
    if (random() % (seed % 2 == 0 ? 12 : 900) == 0) builder.flush(thread);
  }
  save_stream(builder, time + 1, path);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    for (size_t index = 0; index < all[thread].size(); ++index) {
      ListedZone& each = all[thread][index];
      each.zone = builder.zones[thread][index];
      each.self = each.length();
      if (each.zone.parent >= 0) all[thread][each.zone.parent].self -= each.length();
    }
  }
  return all;
}

/// The count of finished zones, then p50, p90 and p99.
using Figures = std::array<int64_t, 4>;
using FiguresByGroup = std::map<std::string, Figures>;

FiguresByGroup figures_of(const ThreadsZones& all,
                          const std::function<std::optional<std::string>(const ListedZone&)>& group_of) {
  std::map<std::string, std::vector<Nanos>> lengths;
  for (const std::vector<ListedZone>& thread : all) {
    for (const ListedZone& each : thread) {
      if (const auto group = group_of(each); group && !each.zone.unfinished) lengths[*group].push_back(each.length());
    }
  }
  FiguresByGroup result;
  for (auto& [group, list] : lengths) {
    std::ranges::sort(list);
    const auto at = [&sorted = list](size_t percent) { return sorted[(sorted.size() * percent + 99) / 100 - 1]; };
    result[group] = {std::ssize(list), at(50), at(90), at(99)};
  }
  return result;
}

std::string without_tid(const std::string& title) {
  return title.substr(0, title.find(" (tid"));
}

FiguresByGroup figures_in(const nlohmann::json& answer) {
  FiguresByGroup result;
  for (const nlohmann::json& row : answer["rows"]) {
    const nlohmann::json group = row.value("group", nlohmann::json());
    const int64_t finished = row["count"].get<int64_t>() - row.value("unfinished", 0);
    if (finished != 0)
      result[row["name"].get<std::string>() + (group.is_null() ? "" : without_tid(group))] = {
          finished, row["p50_ns"], row["p90_ns"], row["p99_ns"]};
  }
  return result;
}

FiguresByGroup figures_by_sql(const std::string& path, const std::string& group, const std::string& where = "1") {
  return figures_in(json_of({"sql", path,
                             fmt::format(R"(SELECT name, {} AS "group", count(duration_ns) AS count,
      percentile(duration_ns, 50) AS p50_ns, percentile(duration_ns, 90) AS p90_ns, percentile(duration_ns, 99) AS p99_ns
      FROM zones WHERE {} GROUP BY 1, 2)",
                                         group, where)}));
}

}  // namespace

TEST_CASE("groups by an attribute and by thread equal the lists' and SQL's") {
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    INFO("seed ", seed);
    const Folder folder;
    const std::string path = folder / "random.kymo";
    const ThreadsZones all = save_random(seed, path);

    const FiguresByGroup by_name = figures_of(all, [](const ListedZone& each) { return each.zone.name; });
    CHECK(figures_in(json_of({"stats", path, "--percentiles"})) == by_name);
    CHECK(figures_by_sql(path, "NULL") == by_name);

    const FiguresByGroup by_color =
        figures_of(all, [](const ListedZone& each) { return each.zone.name + each.color.value_or(""); });
    REQUIRE(by_color.size() == 12);
    CHECK(figures_in(json_of({"stats", path, "--group-by", "color"})) == by_color);
    CHECK(figures_by_sql(path, "arg(id, 'color')") == by_color);
    CHECK(figures_by_sql(path, "(SELECT value FROM args WHERE zone_id = zones.id AND key = 'color')") == by_color);

    const FiguresByGroup by_thread =
        figures_of(all, [](const ListedZone& each) { return fmt::format("{}thread {}", each.zone.name, each.thread); });
    CHECK(figures_in(json_of({"stats", path, "--group-by", "thread"})) == by_thread);
    CHECK(figures_by_sql(path, "(SELECT name FROM tracks WHERE tracks.id = zones.thread_id)") == by_thread);
  }
}

TEST_CASE("--where keeps the matches and what they call, as the lists and SQL do") {
  struct Filter {
    Words options;
    std::string sql;
    bool (*accepts)(const ListedZone&);
  };
  const Filter filters[] = {
      {{"--where", "color=dark blue"},
       "arg(z.id, 'color') = 'dark blue'",
       [](const ListedZone& each) { return each.color == "dark blue"; }},
      {{"--where", "size<0", "--where", "name=b"},
       "arg(z.id, 'size') < 0 AND z.name = 'b'",
       [](const ListedZone& each) { return each.size && *each.size < 0 && each.zone.name == "b"; }},
      {{"--where", "color~^(r|g)", "--where", "size>=700"},
       "arg(z.id, 'color') REGEXP '^(r|g)' AND arg(z.id, 'size') >= 700",
       [](const ListedZone& each) { return each.color && each.color != "dark blue" && each.size >= 700; }}};
  for (uint64_t seed = 11; seed <= 16; ++seed) {
    const Folder folder;
    const std::string path = folder / "random.kymo";
    const ThreadsZones all = save_random(seed, path);
    for (const Filter& filter : filters) {
      INFO("seed ", seed, ", ", filter.sql);
      const auto is_kept = [&](const ListedZone& zone) {
        const ListedZone* each = &zone;
        while (!filter.accepts(*each) && each->zone.parent >= 0) each = &all[each->thread][each->zone.parent];
        return filter.accepts(*each);
      };
      const FiguresByGroup expected = figures_of(
          all, [&](const ListedZone& each) { return is_kept(each) ? std::optional(each.zone.name) : std::nullopt; });
      REQUIRE(!expected.empty());
      const Recording recording{path, filter.options};
      const nlohmann::json stats = json_of(recording.command({"stats", "--percentiles"}));
      CHECK(figures_in(stats) == expected);
      CHECK(figures_by_sql(path, "NULL",
                           fmt::format("id IN (SELECT z.id FROM zones z WHERE {0} UNION SELECT d.id FROM zones z, "
                                       "descendants(z.id) d WHERE {0})",
                                       filter.sql)) == expected);
      CHECK(figures_by_sql(path, "NULL",
                           fmt::format("EXISTS (SELECT 1 FROM zones z WHERE z.id = zones.id AND {0}) OR EXISTS (SELECT "
                                       "1 FROM ancestors(zones.id) z WHERE {0})",
                                       filter.sql)) == expected);

      std::map<std::string, Nanos> self;
      for (const std::vector<ListedZone>& thread : all) {
        for (const ListedZone& each : thread) self[each.zone.name] += is_kept(each) ? each.self : 0;
      }
      for (const nlohmann::json& row : stats["rows"]) CHECK(row["self_ns"] == self[row["name"]]);
    }
  }
}

TEST_CASE("SQL's constraints on time lose no row, and a numeric attribute has the lists' sum") {
  for (uint64_t seed = 21; seed <= 26; ++seed) {
    INFO("seed ", seed);
    const Folder folder;
    const std::string path = folder / "random.kymo";
    const Nanos from = 150'000 * static_cast<Nanos>(seed - 20);
    const Nanos to = from + 400'000;
    std::array<int64_t, 4> sums{};
    for (const std::vector<ListedZone>& thread : save_random(seed, path)) {
      for (const ListedZone& each : thread) {
        sums[0] += each.zone.begin >= from && each.zone.begin < to ? 1 : 0;
        sums[1] += Range{from, to}.overlap(each.zone.begin, each.zone.end);
        sums[2] += !each.zone.unfinished && each.length() > 3000 && each.zone.end <= to ? each.self : 0;
        sums[3] += each.zone.name == "a" ? each.size.value_or(0) : 0;
      }
    }
    CHECK(sql_rows(path, fmt::format(R"(SELECT (SELECT count(*) FROM zones WHERE start_ns >= {0} AND start_ns < {1}),
        (SELECT sum(overlap_ns) FROM overlapping({0}, {1})),
        (SELECT sum(self_ns) FROM zones WHERE duration_ns > 3000 AND end_ns <= {1}),
        (SELECT sum(value) FROM args JOIN zones ON id = zone_id WHERE key = 'size' AND name = 'a'))",
                                     from, to)) == fmt::format("{},{},{},{}\n", sums[0], sums[1], sums[2], sums[3]));
    CHECK(Recording{path}.rows({"stats", "--attribute", "size"})["a"]["sum"] == static_cast<double>(sums[3]));
  }
}

TEST_SUITE_END();
