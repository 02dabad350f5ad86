// Tests each indexed query against its twin, a slow reference that reads every event.
#include <doctest/doctest.h>

#include <random>

#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/analysis/zones/zone_lookup.hpp"
#include "client/capture/index/lookahead.hpp"
#include "client/capture/storage/compact.hpp"
#include "client/viewer/timeline/columns/columns.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("index");

namespace {

using TrueTable = std::map<std::string, NameRow>;

Nanos clipped(const TrueZone& zone, Range range) {
  return std::max<Nanos>(std::min(zone.end, range.to) - std::max(zone.begin, range.from), 0);
}

TrueTable twin_statistics(const StreamBuilder& truth, const Scope& scope) {
  TrueTable table;
  for (const TrackIndex track_index : scope.tracks) {
    const std::vector<TrueZone>& zones = truth.zones[track_index];
    for (const TrueZone& zone : zones) {
      const Nanos time = clipped(zone, scope.range);
      if (zone.begin == zone.end ? zone.begin < scope.range.from || zone.begin >= scope.range.to : time == 0) continue;
      bool is_recursive = false;
      for (int above = zone.parent; above >= 0; above = zones[above].parent)
        is_recursive |= zones[above].name == zone.name;
      NameRow& row = table[zone.name];
      row.inclusive += is_recursive ? 0 : time;
      row.self += time;
      if (time != 0 && zone.parent >= 0) table[zones[zone.parent].name].self -= time;
      if (zone.unfinished) {
        ++row.unfinished;
      } else {
        row.add_finished(zone.end - zone.begin);
      }
    }
  }
  return table;
}

TrueTable fast_statistics(Capture& capture, const Scope& scope) {
  Reader reader(capture);
  TrueTable table;
  for (NameRow row : statistics(reader, *capture.snapshot(), scope)) {
    const std::string& name = capture.dictionary.text(std::exchange(row.name, 0));
    table[name] = row;
  }
  return table;
}

class QueryCheck {
 public:
  QueryCheck(const StreamBuilder& truth, Capture& capture, uint64_t seed)
      : truth_(truth), capture_(capture), snapshot_(capture.snapshot()), reader_(capture), random_(seed) {}

  void run() {
    CHECK(fast_statistics(capture_, Scope::everything(*snapshot_)) ==
          twin_statistics(truth_, Scope::everything(*snapshot_)));
    for (int round = 0; round < 12; ++round) {
      const TrackIndex thread(round % 2 == 0 ? 0 : random_() % truth_.zones.size());
      const Nanos one = any_time(thread);
      const Nanos other = round % 3 == 0 ? one + static_cast<Nanos>(random_() % 3000) : any_time(thread);
      const Range range{std::min(one, other), std::max(one, other) + 1};
      CAPTURE(thread);
      CAPTURE(range.from);
      CAPTURE(range.to);
      CHECK(fast_statistics(capture_, {range, {thread}}) == twin_statistics(truth_, {range, {thread}}));
      compare_stack(thread, one);
      compare_neighbours(thread, one);
      const auto touches = [&](const TrueZone& zone) { return zone.begin < range.to && zone.end >= range.from; };
      CHECK(has_zones_in(reader_, *snapshot_->tracks[thread], range) ==
            std::any_of(truth_.zones[thread].begin(), truth_.zones[thread].end(), touches));
      compare_points(range);
      compare_frame(one);
      compare_columns(thread, range);
    }
    CHECK_FALSE(capture_.has_unreadable_parts);
  }

 private:
  /// A random time, usually on the edge of a zone or of an index node.
  Nanos any_time(TrackIndex track_index) {
    const TrueZone& zone = truth_.zones[track_index][random_() % truth_.zones[track_index].size()];
    NodeRef ref = snapshot_->tracks[track_index]->roots[random_() % snapshot_->tracks[track_index]->roots.size()];
    while (ref.level != 0) {
      const auto node = reader_.zone_node(ref);
      ref = node->children[random_() % node->children.size()];
    }
    const Nanos times[] = {zone.begin, zone.end, ref.begin, ref.end, zone.begin + 37};
    return times[random_() % std::size(times)];
  }

  void check_zone(const FoundZone& found, const TrueZone& zone) {
    CHECK(capture_.dictionary.text(capture_.dictionary.label(found.label).name) == zone.name);
    CHECK(std::tuple(found.depth, found.begin, found.end, found.unfinished) ==
          std::tuple(zone.depth, zone.begin, zone.end, zone.unfinished));
  }

  void compare_stack(TrackIndex track_index, Nanos time) {
    const Track& track = *snapshot_->tracks[track_index];
    const Stack stack = stack_at(reader_, track, time, UINT32_MAX);
    size_t depth = 0;
    for (const TrueZone& zone : truth_.zones[track_index]) {
      if (time < zone.begin || time >= zone.end) continue;
      REQUIRE(depth < stack.zones.size());
      const FoundZone& found = stack.zones[depth++];
      check_zone(found, zone);
      check_zone(zone_near(reader_, track, zone.depth, time, 0).value(), zone);

      const ZoneFacts facts = zone_facts(reader_, track, found).value();
      std::vector<int64_t> numbers;
      for (const ZoneDetail& detail : facts.details) numbers.push_back(detail.number);
      CHECK(std::equal(numbers.begin(), numbers.end(), zone.numbers.begin(),
                       facts.has_more_details ? zone.numbers.begin() + static_cast<ptrdiff_t>(std::min(
                                                                           numbers.size(), zone.numbers.size()))
                                              : zone.numbers.end()));
      if (zone.unfinished) continue;
      const NameId name = capture_.dictionary.label(found.label).name;
      const FoundZone alike = find_by_length(reader_, track, name, zone.end - zone.begin, kStartOfTime).value();
      CHECK(alike.end - alike.begin == zone.end - zone.begin);
    }
    CHECK(stack.depth == depth);
    CHECK_FALSE(zone_near(reader_, track, stack.depth, time, 0));
  }

  void compare_neighbours(TrackIndex track_index, Nanos time) {
    using Edges = std::optional<std::pair<Nanos, Nanos>>;
    const auto edges_of = [](const std::optional<FoundZone>& zone) {
      return zone ? Edges({zone->begin, zone->end}) : std::nullopt;
    };
    const std::pair<Nanos, Nanos> from{time, time + static_cast<Nanos>(random_() % 100)};
    for (const uint32_t depth : {0, 1, 3, 9}) {
      Edges before;
      Edges after;
      for (const TrueZone& zone : truth_.zones[track_index]) {
        const std::pair edges{zone.begin, zone.end};
        if (zone.depth == depth && edges < from) before = edges;
        if (zone.depth == depth && edges > from && !after) after = edges;
      }
      CHECK(edges_of(zone_before(reader_, *snapshot_->tracks[track_index], depth, from.first, from.second)) == before);
      CHECK(edges_of(zone_after(reader_, *snapshot_->tracks[track_index], depth, from.first, from.second)) == after);
    }
  }

  void compare_points(Range range) {
    for (const auto& [name, points] : truth_.counters) {
      const Series& series = series_named(capture_, SeriesKind::counter, name);
      std::vector<std::pair<Nanos, int64_t>> expected;
      std::optional<int64_t> held;
      int64_t greatest = INT64_MIN;
      for (const TruePoint& point : points) {
        if (point.time <= range.from) held = point.number;
        if (point.time >= range.from && point.time < range.to) expected.emplace_back(point.time, point.number);
        greatest = std::max(greatest, point.number);
      }
      const std::optional<Point> at = point_at(reader_, series, range.from);
      CHECK((at ? std::optional(at->number) : std::nullopt) == held);
      CHECK(count_points(reader_, series, range) == expected.size());
      CHECK(greatest_point(reader_, series).value().number == greatest);

      const auto time_of = [&](auto entry) { return entry != expected.end() ? entry->first : -1; };
      const auto peak = std::max_element(expected.begin(), expected.end(),
                                         [](auto& left, auto& right) { return left.second < right.second; });
      const auto high = std::find_if(expected.begin(), expected.end(), [](auto& each) { return each.second > 990; });
      CHECK(greatest_point(reader_, series, range).value_or(Point{-1}).time == time_of(peak));
      CHECK(greatest_point(reader_, series, range, 990).value_or(Point{-1}).time == time_of(high));

      std::vector<std::pair<Nanos, int64_t>> found;
      for (const Point& point : points_in(reader_, series, range, 1500)) found.emplace_back(point.time, point.number);
      expected.resize(std::min<size_t>(expected.size(), 1500));
      CHECK(found == expected);
    }
  }

  void compare_frame(Nanos time) {
    const auto next = std::upper_bound(truth_.frames.begin(), truth_.frames.end(), time);
    const std::optional<Frame> frame = frame_at(reader_, series_named(capture_, SeriesKind::frames, "frame"), time);
    REQUIRE(frame.has_value() == (next != truth_.frames.begin()));
    if (!frame) return;
    CHECK(frame->number == static_cast<uint64_t>(next - truth_.frames.begin()));
    CHECK(frame->begin == next[-1]);
    CHECK(frame->end == (next != truth_.frames.end() ? std::optional(*next) : std::nullopt));
  }

  /// The columns may be one pixel off, but must not hide a zone or invent one, and must have the right busy time.
  void compare_columns(TrackIndex track_index, Range range) {
    constexpr int kWidth = 300;
    constexpr uint32_t kDepths = 4;
    TimeView view;
    view.resize(kWidth);
    view.show(range, 0);
    const std::vector<ZoneColumn> cells = zone_columns(reader_, *snapshot_->tracks[track_index], view, 0, kDepths);
    std::vector<bool> touched(cells.size());
    std::array<double, kDepths> busy{};
    for (const TrueZone& zone : truth_.zones[track_index]) {
      const double left = std::max(view.x_of(zone.begin), 0.0);
      const double right = std::min(view.x_of(zone.end), kWidth - 1e-9);
      if (zone.depth >= kDepths || left > right) continue;
      busy[zone.depth] += right - left;
      for (auto column = static_cast<size_t>(left); column <= static_cast<size_t>(right); ++column)
        touched[size_t{zone.depth} * kWidth + column] = true;
    }
    for (uint32_t depth = 0; depth < kDepths; ++depth) {
      const size_t row = size_t{depth} * kWidth;
      const auto shows = [&](size_t cell) { return cells[cell].label != kNoLabel; };
      int wrong = 0;
      for (size_t cell = row + 1; cell < row + kWidth - 1; ++cell) {
        wrong += shows(cell) && !touched[cell - 1] && !touched[cell] && !touched[cell + 1] ? 1 : 0;
        wrong += touched[cell] && !shows(cell - 1) && !shows(cell) && !shows(cell + 1) ? 1 : 0;
      }
      double drawn = 0;
      for (size_t cell = row; cell < row + kWidth; ++cell) drawn += cells[cell].busy;
      CHECK(wrong == 0);
      CHECK(std::abs(drawn - busy[depth]) < 1);
    }
  }

  const StreamBuilder& truth_;
  Capture& capture_;
  std::shared_ptr<const Snapshot> snapshot_;
  Reader reader_;
  std::mt19937_64 random_;
};

}  // namespace

TEST_CASE("queries agree with their twins: live, finished, saved, compacted and indexed again") {
  constexpr size_t kSmallCache = size_t{1} << 20U;
  uint32_t tallest_tree = 0;
  for (uint64_t seed = 0; seed < 9; ++seed) {
    CAPTURE(seed);
    StreamBuilder builder(1 + seed % 4);
    LiveCapture live;
    Nanos time = seed % 2 == 0 ? 1000 : 1'700'000'000 * kSecond;
    for (uint64_t part = 0; part < 3; ++part) {
      time = add_random_events(builder, seed + 30 * part, part == 0 ? 3000 : 70'000, time);
      builder.progress(time);
      live.catch_up(builder.bytes());
      QueryCheck(builder, live.capture, seed + part).run();
      if (part == 1) live.indexer.write_manifest();
    }
    builder.finish(time + 500);
    live.catch_up(builder.bytes());
    QueryCheck(builder, live.capture, seed).run();
    tallest_tree = std::max(tallest_tree, live.capture.snapshot()->tracks[TrackIndex(0)]->roots[0].level);

    const Folder folder;
    REQUIRE(save_capture(live.capture, live.capture.snapshot()->bytes, {}, folder / "saved").ok());
    write_file(folder / "stream", as_text(builder.bytes()));
    REQUIRE(compact_capture(*must_open(folder / (seed % 2 == 0 ? "saved" : "stream")), folder / "compact").ok());
    for (const char* name : {"saved", "compact", "stream"}) {
      const std::shared_ptr<Capture> opened = must_open(folder / name, kSmallCache);
      QueryCheck(builder, *opened, seed + 100).run();
      CHECK(opened->cache.bytes() <= kSmallCache);
    }
  }
  CHECK(tallest_tree >= 3);
}

TEST_CASE("blocks that workers have summed up give the same answers") {
  for (uint64_t seed = 0; seed < 18; seed += 3) {
    CAPTURE(seed);
    StreamBuilder builder(1 + seed % 4);
    builder.finish(add_random_events(builder, seed, 150'000, 1000));
    std::vector<uint8_t> stream(builder.bytes().begin(), builder.bytes().end());
    LiveCapture live;
    Lookahead lookahead(live.capture.dictionary, 3);
    int parts = 0;
    Chunk chunk;
    for (MutableBytes rest = MutableBytes(stream).subspan(sizeof(Preamble)); frame_chunk(rest, chunk) == ChunkCheck::ok;
         rest = rest.subspan(chunk.size())) {
      lookahead.add(0, chunk, [&, bytes = rest.first(chunk.size())](PreparedBlock* prepared) {
        parts += prepared != nullptr && prepared->part ? 1 : 0;
        live.indexer.append(0, bytes, prepared);
      });
    }
    lookahead.finish();
    live.capture.publish(live.indexer.snapshot());
    CHECK(parts >= 10);
    QueryCheck(builder, live.capture, seed).run();
  }
}

TEST_CASE("a gap belongs to no zone, and zones that are open on both sides go on") {
  StreamBuilder builder(1);
  builder.begin(0, "outer", 100);
  builder.begin(0, "ends in the gap", 200);
  builder.flush(0);
  builder.end(0, 300);
  builder.begin(0, "wholly lost", 310);
  builder.end(0, 320);
  builder.begin(0, "begins in the gap", 500);
  builder.flush(0, true);
  builder.end(0, 700);
  builder.end(0, 1000);
  builder.finish(1000);
  LiveCapture live;
  live.catch_up(builder.bytes());

  TrueTable table = fast_statistics(live.capture, {{}, {TrackIndex(0)}});
  CHECK(live.capture.snapshot()->streams[0].lost_events == 4);
  CHECK(table.size() == 3);
  CHECK(table["outer"].finished == 1);
  CHECK(table["outer"].max == 900);
  CHECK(table["outer"].inclusive == 600);
  CHECK(table["ends in the gap"].unfinished == 1);
  CHECK(table["begins in the gap"].inclusive == 200);
  Reader reader(live.capture);
  CHECK(stack_at(reader, *live.capture.snapshot()->tracks[TrackIndex(0)], 400, 10).depth == 0);
}

TEST_CASE("the cache drops what was used longest ago") {
  Cache cache(4000);
  for (Cache::Key key = 0; key < 3; ++key) cache.insert(key, std::make_shared<int>(), 1000);
  CHECK(cache.find(0) != nullptr);
  cache.insert(3, std::make_shared<int>(), 1000);
  CHECK(cache.find(1) == nullptr);
  CHECK(cache.find(0) != nullptr);
  CHECK(cache.bytes() <= 4000);
}
