// Tests Find, function rows and the event list, each against a slow reference that reads every event.
#include <doctest/doctest.h>

#include <random>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/events.hpp"
#include "client/capture/executor/loader.hpp"
#include "client/viewer/timeline/columns/scan_columns.hpp"
#include "client/viewer/timeline/match_rank.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "tests/support/mixed_example.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("search");

namespace {

using Fields = std::array<std::string, ZoneQueryForm::kFields>;
using Truth = std::function<bool(const TrueZone&, uint32_t thread)>;

ZoneQuery query_of(const Fields& fields, bool uses_expressions = false) {
  return ZoneQueryForm{fields, uses_expressions}.read().value();
}

/// A live capture of three threads with random zones, whose index tree is three levels high.
struct Random : TimelineFixture {
  explicit Random(uint64_t seed) : TimelineFixture(false, 3), random(seed) {
    end = add_random_events(builder, seed, seed % 3 == 1 ? 150'000 : 500'000, 0);
    builder.progress(end);
    refresh();
    snapshot = live.capture.snapshot();
  }

  std::shared_ptr<const ZoneSearch> search_for(const Fields& fields, bool uses_expressions = false) {
    return std::make_shared<ZoneSearch>(live.capture, query_of(fields, uses_expressions));
  }

  const std::vector<TrueZone>& zones_of(TrackIndex track_index) {
    return builder.zones[snapshot->tracks[track_index]->id - 1];
  }

  std::vector<Match> true_matches(const Truth& is_wanted) {
    std::vector<Match> matches;
    for (const TrackIndex track_index : snapshot->tracks.indices()) {
      for (const TrueZone& zone : zones_of(track_index)) {
        if (is_wanted(zone, snapshot->tracks[track_index]->id - 1))
          matches.push_back({track_index, {zone.depth, 0, zone.begin, zone.end}});
      }
    }
    std::sort(matches.begin(), matches.end(),
              [](const Match& left, const Match& right) { return left.order() < right.order(); });
    return matches;
  }

  /// Views that range from the whole capture down to a few nanoseconds.
  std::vector<TimeView> views() {
    std::vector<TimeView> all;
    for (Nanos span = end; span > 20; span /= 5) {
      const auto from = static_cast<Nanos>(random() % static_cast<uint64_t>(end - span + 1));
      all.emplace_back().resize(span == end ? 100 : 400);
      all.back().show({from, from + span}, 0);
    }
    return all;
  }

  std::mt19937_64 random;
  Nanos end = 0;
  std::shared_ptr<const Snapshot> snapshot;
  Reader reader{live.capture};
};

/// For each pixel column, counts the stretches that touch it, and those that come within one column of it.
struct ColumnCoverage {
  explicit ColumnCoverage(const TimeView& of) : view(of), touched(of.width() + 2), near(of.width() + 2) {}

  void add(Nanos begin, Nanos end) {
    const double left = view.x_of(begin);
    const double right = view.x_of(end);
    if (right < -2 || left > view.width() + 2) return;
    const auto column = [&](double x) {
      return static_cast<int>(std::clamp<double>(std::floor(x), -1, view.width())) + 1;
    };
    for (int x = column(left); x <= column(std::max(left, right - 1e-6)); ++x) ++touched[x];
    for (int x = column(left - 1); x <= column(right + 1); ++x) ++near[x];
  }

  /// Counts wrong columns. An index bucket may land one column off; nothing else may be flagged or missed.
  [[nodiscard]] int mistakes(std::span<const uint8_t> columns, uint8_t flag) const {
    const auto is_flagged = [&](int x) { return x < 0 || x >= view.width() || (columns[x] & flag) != 0; };
    int count = 0;
    for (int x = 0; x < view.width(); ++x) {
      if (is_flagged(x) && near[x + 1] == 0) ++count;
      if (touched[x + 1] != 0 && !is_flagged(x - 1) && !is_flagged(x) && !is_flagged(x + 1)) ++count;
    }
    return count;
  }

  const TimeView& view;
  std::vector<int> touched;
  std::vector<int> near;
};

void check_steps(Random& it, const ZoneSearch& search, const std::vector<Match>& truth) {
  const auto is_before = [](const Match& left, const Match& right) { return left.order() < right.order(); };
  for (int round = 0; round < 24; ++round) {
    const bool backwards = round % 2 != 0;
    const Match from =
        round % 4 < 2 ? truth[it.random() % truth.size()]
                      : Match{TrackIndex(0), {.begin = static_cast<Nanos>(it.random() % it.end), .end = kStartOfTime}};
    std::optional<Match> best;
    for (const TrackIndex track_index : it.snapshot->tracks.indices()) {
      const std::optional<Match> match = search.neighbour(it.reader, *it.snapshot, track_index, from, backwards);
      if (match && (!best || is_before(*match, *best) != backwards)) best = match;
    }
    MatchRank rank(it.snapshot, from);
    const auto earlier =
        static_cast<uint64_t>(std::lower_bound(truth.begin(), truth.end(), from, is_before) - truth.begin());
    CHECK(rank.go_on(it.reader, search) == (round % 4 < 2 ? earlier + 1 : 0));
    const auto edge = backwards ? std::lower_bound(truth.begin(), truth.end(), from, is_before)
                                : std::upper_bound(truth.begin(), truth.end(), from, is_before);
    REQUIRE(best.has_value() == (edge != (backwards ? truth.begin() : truth.end())));
    if (best) CHECK(best->order() == edge[backwards ? -1 : 0].order());
  }
}

void check_columns(Random& it, const ZoneSearch& search, const std::vector<Match>& truth) {
  constexpr uint32_t kDepths = 4;
  for (const TimeView& view : it.views()) {
    const TrackIndex track_index(it.random() % it.snapshot->tracks.size());
    const std::vector<uint8_t> cells =
        match_columns(it.reader, search, it.snapshot->tracks[track_index], view, 0, kDepths, false);
    std::vector<ColumnCoverage> rows(kDepths, ColumnCoverage(view));
    for (const Match& match : truth) {
      if (match.track == track_index && match.zone.depth < kDepths)
        rows[match.zone.depth].add(match.zone.begin, match.zone.end);
    }
    for (uint32_t depth = 0; depth < kDepths; ++depth)
      CHECK(rows[depth].mistakes(std::span(cells).subspan(depth * view.width()), ZoneSearch::kMatched) == 0);
  }
}

}  // namespace

TEST_CASE("typed queries are read, and a wrong field is named") {
  CHECK(query_of({"", "2 ms"}).duration == Bounds{.least = 2 * kMillisecond});
  CHECK(query_of({"", "<50us"}).duration == Bounds{.most = 49'999});
  CHECK(query_of({"", "1.5ms .. 2s"}).duration == Bounds{1'500'000, 2 * kSecond});
  CHECK(query_of({"", "", "-7"}).value == Bounds{-7, -7});
  CHECK(query_of({"", "", ">=0x10"}).value == Bounds{.least = 16});
  CHECK(query_of({"a+(B"}).name.matches("xA+(by"));
  CHECK_FALSE(query_of({"^a+$"}, true).name.matches("A"));

  ZoneQueryForm form{{"(", "5", "5..1", "fine", "[", "=5"}, true};
  CHECK_FALSE(form.read());
  for (size_t field = 0; field < form.errors.size(); ++field)
    CHECK(form.errors[field].empty() == (field == ZoneQueryForm::kText));
}

TEST_CASE("matches are counted, stepped through and flagged exactly") {
  const auto length = [](const TrueZone& zone) { return zone.end - zone.begin; };
  const std::vector<std::pair<Fields, Truth>> queries{
      {{"^zone 0$"}, [](const TrueZone& zone, uint32_t) { return zone.name == "zone 0"; }},
      {{"1[01]"}, [](const TrueZone& zone, uint32_t) { return zone.name == "zone 10" || zone.name == "zone 11"; }},
      {{"", ">1ms"}, [&](const TrueZone& zone, uint32_t) { return length(zone) > kMillisecond; }},
      {{"zone [23]", "0..100ns", "", "", "[12]$"},
       [&](const TrueZone& zone, uint32_t thread) {
         return (zone.name == "zone 2" || zone.name == "zone 3") && length(zone) <= 100 && thread != 0;
       }},
      {{"", "<2ms", "30000..90000"}, [&](const TrueZone& zone, uint32_t) {
         return length(zone) < 2 * kMillisecond &&
                std::any_of(zone.numbers.begin(), zone.numbers.end(),
                            [](int64_t number) { return number >= 30'000 && number <= 90'000; });
       }}};
  for (const uint64_t seed : {3, 4, 5}) {
    Random it(seed);
    for (size_t query = 0; query < queries.size(); ++query) {
      INFO("seed ", seed, ", query ", query);
      const auto& [fields, is_wanted] = queries[query];
      const auto search = it.search_for(fields, true);
      const std::vector<Match> truth = it.true_matches(is_wanted);
      REQUIRE_FALSE(truth.empty());
      CHECK(search->count(it.reader, *it.snapshot).matches == truth.size());
      check_steps(it, *search, truth);
      check_columns(it, *search, truth);
    }
  }
}

TEST_CASE("zones are found by their self times and periods") {
  for (const uint64_t seed : {3, 4}) {
    Random it(seed);
    std::map<Timing, std::map<const TrueZone*, Nanos>> times;
    for (const TrackIndex track_index : it.snapshot->tracks.indices()) {
      const std::vector<TrueZone>& zones = it.zones_of(track_index);
      std::map<std::string, const TrueZone*> last;
      for (const TrueZone& zone : zones) {
        times[Timing::self][&zone] += zone.end - zone.begin;
        if (zone.parent >= 0) times[Timing::self][&zones[zone.parent]] -= zone.end - zone.begin;
        int outer = zone.parent;
        while (outer >= 0 && zones[outer].name != zone.name) outer = zones[outer].parent;
        if (const TrueZone* before = outer < 0 ? std::exchange(last[zone.name], &zone) : nullptr)
          times[Timing::period][&zone] = zone.begin - before->begin;
      }
    }
    for (const Timing timing : {Timing::self, Timing::period}) {
      for (const char* bounds : {">20us", "<2us"}) {
        INFO("seed ", seed, ", timing ", static_cast<int>(timing), ", ", std::string(bounds));
        const ZoneQuery query = ZoneQueryForm{{"", bounds}, false, timing}.read().value();
        const std::vector<Match> truth = it.true_matches([&](const TrueZone& zone, uint32_t) {
          const auto time = times[timing].find(&zone);
          return time != times[timing].end() && query.duration.contains(time->second);
        });
        REQUIRE_FALSE(truth.empty());
        const auto search = std::make_shared<ZoneSearch>(it.live.capture, query);
        CHECK(search->count(it.reader, *it.snapshot).matches == truth.size());
        check_steps(it, *search, truth);

        Loader loader([] {});
        Timeline non_blocking(it.live.capture, &loader, false);
        non_blocking.resize(kWidth, 600, 1);
        non_blocking.set_search(search);
        non_blocking.update();
        const Match& middle = truth[truth.size() / 2];
        non_blocking.set_caret(middle.zone.begin);
        go_to_match(non_blocking, 1, Reveal::fit);
        wait_until("the search", [&] { return !non_blocking.update() && non_blocking.is_settled(); });
        CHECK(non_blocking.caret() == middle.zone.begin);
      }
    }
  }
}

TEST_CASE("zones are found by their CPU times, and within a core or a task") {
  const Folder folder;
  const auto count = [](const std::shared_ptr<Capture>& capture, const ZoneQuery& query) {
    Reader reader(*capture);
    return std::make_shared<ZoneSearch>(*capture, query)->count(reader, *capture->snapshot()).matches;
  };
  const auto walk = *open_with_symbols(save_walk(folder / "walk"), {});
  CHECK(count(walk, query_of({"b", ">500ms"})) == 3);
  CHECK(count(walk, ZoneQueryForm{{"b", ">500ms"}, false, Timing::cpu}.read().value()) == 0);
  CHECK(count(walk, ZoneQueryForm{{"b", "=450ms"}, false, Timing::cpu}.read().value()) == 4);
  CHECK(count(walk, {.name = *Pattern::part("b"), .core = 2}) == 1);
  CHECK(count(walk, {.name = *Pattern::part("b"), .core = 2, .until = 2 * kSecond}) == 0);
  CHECK(count(walk, {.duration = {900 * kMillisecond, 900 * kMillisecond}, .timing = Timing::cpu, .core = 1}) == 1);

  const auto mixed = must_open(save_mixed_example(folder / "mixed"));
  CHECK(count(mixed, {.name = *Pattern::part("f"), .task = "fiber"}) == 2);
  CHECK(count(mixed, query_of({"f"})) > 2);

  // A core's matches are the zones that the panels count there.
  must_succeed(run(launched_to(folder / "demo", {built("kymo-demo"), "1"})));
  const auto demo = must_open(folder / "demo");
  Reader reader(*demo);
  uint64_t all = 0;
  for (uint32_t core = 0; core < count_cores(*demo->snapshot()); ++core) {
    Scope scope = Scope::everything(*demo->snapshot());
    std::erase_if(scope.tracks,
                  [&](TrackIndex track_index) { return demo->snapshot()->tracks[track_index]->name != "main"; });
    scope.state = demo->dictionary.add_name(name_of_core(core));
    const FlatTable flat = flat_table(reader, *demo->snapshot(), scope, Grouping::name).value();
    uint64_t counted = 0;
    for (const FlatRow& row : flat.rows) counted += row.count();
    const ZoneQuery query{.thread = *Pattern::expression("^main$"), .core = core};
    CHECK(count(demo, query) == counted);
    all += counted;
  }
  CHECK(all != 0);
}

TEST_CASE("a long zone is found by any of its texts and numbers, also after it has grown") {
  TimelineFixture it(true);
  const auto count = [&](const Fields& fields) {
    it.timeline.set_search(std::make_shared<ZoneSearch>(it.live.capture, query_of(fields)));
    return it.refresh().matches;
  };
  Nanos time = 0;
  it.builder.begin(0, "request", time);
  for (int64_t part = 0; part < 200; ++part) {
    it.builder.number(0, part, ++time);
    for (int block = 0; block < 70; ++block) {
      it.builder.begin(0, "step", ++time);
      it.builder.end(0, ++time);
      it.builder.flush(0);
    }
  }
  it.builder.progress(++time);
  it.refresh();
  CHECK(count({"", "", "0"}) == 1);
  CHECK(count({"", "", "150"}) == 1);
  CHECK(count({"", "", "200"}) == 0);
  CHECK(count({"", ">=1ms", "0", "GET /"}) == 0);

  it.builder.text(0, "get /index", ++time);
  it.builder.end(0, kMillisecond);
  it.builder.finish(kMillisecond);
  it.refresh();
  CHECK(it.refresh().matches == 1);
  it.timeline.show({0, 1000}, 0);
  CHECK((it.refresh().list.texels[500].second & Texel::kMatch) != 0);
}

TEST_CASE("a view that does not wait arrives at the same count, picture and steps") {
  Random it(4);
  // The loader's one worker stops after its first job, until the first update has been seen.
  std::atomic<bool> may_go_on = false;
  setenv("KYMO_WORKERS", "1", 1);
  Loader loader([&] { may_go_on.wait(false); });
  unsetenv("KYMO_WORKERS");
  Timeline non_blocking(it.live.capture, &loader, false);
  non_blocking.resize(kWidth, 600, 1);
  for (Timeline* timeline : {&non_blocking, &it.timeline}) {
    timeline->edit_tracks().functions = {"zone 5"};
    timeline->set_search(it.search_for({"zone", ">3us", ">70000"}));
    timeline->update();
    for (const int direction : {-1, -1, 1, 1, 1}) go_to_match(*timeline, direction, Reveal::none);
  }
  CHECK(non_blocking.scene().searched < 1);
  may_go_on = true;
  may_go_on.notify_all();
  wait_until("the search", [&] { return !non_blocking.update() && non_blocking.is_settled(); });
  const Scene& blocking = it.refresh();
  CHECK(non_blocking.scene().matches == blocking.matches);
  CHECK(non_blocking.caret().value() == it.timeline.caret().value());
  CHECK(std::equal(blocking.list.texels.begin(), blocking.list.texels.end(), non_blocking.scene().list.texels.begin(),
                   non_blocking.scene().list.texels.end(), [](const Texel& one, const Texel& other) {
                     return one.first == other.first && one.second == other.second;
                   }));
}

TEST_CASE("stepping wraps around, and snaps into view only if it is told to") {
  TimelineFixture it;
  for (const Nanos time : {kSecond, 5 * kSecond}) {
    it.builder.begin(0, "needle", time);
    it.builder.end(0, time + 100);
  }
  it.builder.finish(10 * kSecond);
  it.refresh();
  it.timeline.set_search(std::make_shared<ZoneSearch>(it.live.capture, query_of({"NEED"})));
  const auto step = [&](int direction, Reveal reveal) {
    go_to_match(it.timeline, direction, reveal);
    return it.refresh().selected.value().description.span.from;
  };
  const TimeView whole = it.timeline.view();
  CHECK(step(1, Reveal::none) == kSecond);
  CHECK(step(-1, Reveal::none) == 5 * kSecond);
  CHECK(it.timeline.view() == whole);
  CHECK(step(1, Reveal::fit) == kSecond);
  CHECK(it.timeline.view().scale() == doctest::Approx(1));
  CHECK(it.timeline.view().column_of(kSecond));
}

TEST_CASE("a function's states are those of the stack") {
  for (const uint64_t seed : {4, 5}) {
    Random it(seed);
    const auto scan = std::make_shared<FunctionScan>(it.live.capture.dictionary.find_name("zone 3").value());
    const std::vector<TrueZone>& zones = it.zones_of(TrackIndex(0));
    for (const TimeView& view : it.views()) {
      ColumnCoverage running(view);
      ColumnCoverage suspended(view);
      std::vector<std::optional<Nanos>> resumed(zones.size());
      for (const TrueZone& zone : zones) {
        if (zone.parent < 0 || zones[zone.parent].name != "zone 3") continue;
        const Nanos since = std::exchange(resumed[zone.parent], zone.end).value_or(zones[zone.parent].begin);
        if (since < zone.begin) running.add(since, zone.begin);
        if (zone.name != "zone 3") suspended.add(zone.begin, zone.end);
      }
      for (size_t index = 0; index < zones.size(); ++index) {
        if (zones[index].name == "zone 3" && resumed[index] != zones[index].end)
          running.add(resumed[index].value_or(zones[index].begin), zones[index].end);
      }
      std::vector<uint8_t> columns(view.width());
      size_t leaves = SIZE_MAX;
      add_function_columns(it.reader, *scan, it.snapshot->tracks[TrackIndex(0)], view, columns, leaves);
      CHECK(running.mistakes(columns, FunctionScan::kRunning) == 0);
      CHECK(suspended.mistakes(columns, FunctionScan::kSuspended) == 0);

      std::vector<uint8_t> coarse(view.width());
      add_function_columns(it.reader, *scan, it.snapshot->tracks[TrackIndex(0)], view, coarse, leaves = 0);
      CHECK(std::equal(columns.begin(), columns.end(), coarse.begin(),
                       [](uint8_t fine, uint8_t rough) { return fine == 0 || rough != 0; }));
    }
  }
}

TEST_CASE("pages of events join up to everything, in order, in both directions") {
  TimelineFixture it(false, 3);
  it.builder.progress(add_random_events(it.builder, 4, 30'000, 0));
  const Snapshot& snapshot = *it.refresh().snapshot;
  Reader reader(it.live.capture);
  std::vector<Event> all;
  for (EventPosition from;;) {
    const std::vector<Event> page = events_near(reader, snapshot, {}, from, false, 997);
    if (page.empty()) break;
    all.insert(all.end(), page.begin(), page.end());
    from = page.back().position;
    ++from.serial;
  }
  CHECK(std::is_sorted(all.begin(), all.end(),
                       [](const Event& left, const Event& right) { return left.position.time < right.position.time; }));

  std::vector<size_t> seen(3);
  size_t points = 0;
  size_t wrong = 0;
  for (const Event& event : all) {
    points += event.zone ? 0 : 1;
    if (!event.zone) continue;
    const uint32_t thread = snapshot.tracks[event.track]->id - 1;
    const TrueZone& zone = it.builder.zones[thread].at(seen[thread]++);
    const Dictionary& dictionary = it.live.capture.dictionary;
    wrong += std::tuple(zone.begin, zone.end, zone.depth, zone.name) !=
                     std::tuple(event.position.time, event.zone->end, event.zone->depth,
                                dictionary.text(dictionary.label(event.zone->label).name))
                 ? 1
                 : 0;
  }
  CHECK(wrong == 0);
  for (uint32_t thread = 0; thread < 3; ++thread) CHECK(seen[thread] == it.builder.zones[thread].size());
  CHECK(points ==
        it.builder.frames.size() + it.builder.counters["often"].size() + it.builder.counters["seldom"].size());

  for (size_t index = 300; index < all.size(); index += 1500) {
    const std::vector<Event> page = events_near(reader, snapshot, {}, all[index].position, true, 300);
    CHECK(std::equal(page.begin(), page.end(), &all[index - 300], &all[index],
                     [](const Event& one, const Event& other) { return one.position == other.position; }));
  }
}
