// Tests statistics, trees, callers and percentiles against their slow references (twins), on random captures and
// scopes.
#include "tests/support/twin.hpp"

#include <doctest/doctest.h>

#include <random>
#include <set>

#include "client/analysis/calls/call_tree.hpp"
#include "client/analysis/calls/function_details.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("analysis");

namespace {

struct Shape {
  uint64_t names;
  size_t deepest;
  uint64_t block_events;
  bool has_amounts;
};

/// With few names or little depth the index stores call paths, and otherwise it does not. Any name may call any other.
Nanos add_random_calls(StreamBuilder& builder, const Shape& shape, std::mt19937_64& random, size_t events, Nanos time) {
  const auto below = [&](uint64_t bound) { return random() % bound; };
  for (size_t event = 0; event < events; ++event) {
    if (below(3) != 0) time += static_cast<Nanos>(below(below(5000) == 0 ? 5'000'000 : 200));
    const auto thread = static_cast<uint32_t>(below(4) != 0 ? 0 : below(builder.zones.size()));
    const size_t depth = builder.depth(thread);
    const uint64_t choice = below(100);
    // Outer zones are long, so that they span leaves and whole nodes.
    const bool may_end = depth > 2 || (depth != 0 && below(depth == 1 ? 3000 : 60) == 0);
    if (choice < 8 && depth != 0 && shape.has_amounts) {
      builder.amount(thread, kMetricNames[choice < 6 ? 1 : 2], static_cast<int64_t>(1 + below(1000)), time);
    } else if (may_end && (choice < 56 || depth >= shape.deepest)) {
      builder.end(thread, time);
    } else {
      const uint64_t name = below(2000) == 0 ? 25 : below(shape.names);
      builder.begin(thread, std::string(1, static_cast<char>('a' + name)), time, choice > 95);
    }
    if (below(shape.block_events) != 0) continue;
    builder.flush(thread, below(1 + 6000 / shape.block_events) == 0);
    builder.flush(thread);
    // A zone that begins in a gap must differ from one that ends in it.
    ++time;
  }
  return time + 1;
}

/// Names the first entry that differs, since whole tables are too long to read.
template <typename Map>
std::string first_difference(const Map& fast, const Map& twin) {
  const auto [one, other] = std::mismatch(fast.begin(), fast.end(), twin.begin(), twin.end());
  if (one == fast.end() && other == twin.end()) return "";
  std::string text = "at";
  for (const std::string& name :
       other == twin.end() || (one != fast.end() && one->first < other->first) ? one->first : other->first)
    text += " " + name;
  return text;
}

class Trial {
 public:
  Trial(const StreamBuilder& truth, Capture& capture, std::mt19937_64& random, int round)
      : truth_(truth),
        snapshot_(capture.snapshot()),
        reader_(capture),
        dictionary_(capture.dictionary),
        random_(random),
        twin_(truth, choose_scope(round)) {}

  void run() {
    INFO("from ", scope_.range.from, " to ", scope_.range.to, ", call ", scope_.call.has_value(), ", function ",
         scope_.function.has_value());
    compare_flat(random_() % 2 == 0);
    compare_tree(false);
    compare_tree(true);
    for (const std::string& name : {std::string("a"), any_zone(0).name}) {
      CAPTURE(name);
      compare_callers(name);
      compare_details(name);
    }
  }

 private:
  const TrueZone& any_zone(uint32_t thread) {
    for (;;) {
      const TrueZone& zone = truth_.zones[thread][random_() % truth_.zones[thread].size()];
      if (!zone.is_lost) return zone;
    }
  }

  /// A random time, usually on the edge of a zone, a gap or an index node.
  Nanos any_time() {
    const TrueZone& zone = any_zone(0);
    NodeRef ref = snapshot_->tracks[TrackIndex(0)]->roots[random_() % snapshot_->tracks[TrackIndex(0)]->roots.size()];
    while (ref.level != 0) {
      const auto node = reader_.zone_node(ref);
      ref = node->children[random_() % node->children.size()];
    }
    const TrueGap gap = truth_.gaps[0].empty() ? TrueGap() : truth_.gaps[0][random_() % truth_.gaps[0].size()];
    const Nanos times[] = {zone.begin, zone.end, ref.begin, ref.end, zone.begin + 37, (gap.begin + gap.end) / 2,
                           gap.end};
    return times[random_() % std::size(times)];
  }

  TrueScope choose_scope(int round) {
    scope_ = Scope::everything(*snapshot_);
    if (round % 8 > 1) {
      const Nanos one = any_time();
      const Nanos other = round % 3 == 0 ? one + static_cast<Nanos>(random_() % 3000) : any_time();
      scope_.range = {std::min(one, other),
                      std::max(one, other) + static_cast<Nanos>(one == other || random_() % 2 == 0)};
      if (random_() % 3 == 0) scope_.tracks = {TrackIndex(0)};
    }
    TrueScope chosen{scope_.range, {scope_.tracks.begin(), scope_.tracks.end()}};
    if (round % 4 == 1)
      scope_.function =
          id_of(*(chosen.function = round % 8 == 1 && dictionary_.find_name("z") ? "z" : any_zone(0).name));
    if (round % 4 != 3) return chosen;

    // Calls of length 0 cannot be told apart.
    const TrueZone* call = &any_zone(0);
    for (uint64_t steps = random_() % 6; call->parent >= 0 && (steps != 0 || call->begin == call->end);
         steps -= steps != 0 ? 1 : 0)
      call = &truth_.zones[0][call->parent];
    const std::optional<FoundZone> found =
        zone_after(reader_, *snapshot_->tracks[TrackIndex(0)], call->depth, call->begin, call->end - 1);
    if (call->begin == call->end) return chosen;
    scope_ = {{}, {TrackIndex(0)}, found.value()};
    return {{}, {0}, call - truth_.zones[0].data()};
  }

  [[nodiscard]] NameId id_of(const std::string& name) const { return dictionary_.find_name(name).value(); }

  [[nodiscard]] size_t index_of(const Metric& metric) const {
    return metric.name == Metric::kTime ? 0 : reader_.dictionary().text(metric.name) == kMetricNames[1] ? 1 : 2;
  }

  void compare_flat(bool has_threads) {
    const FlatTable flat =
        flat_table(reader_, *snapshot_, scope_, has_threads ? Grouping::thread_and_name : Grouping::name).value();
    std::map<Names, Twin::Row> rows;
    for (const FlatRow& row : flat.rows) {
      Twin::Row& seen =
          rows[{has_threads ? "thread " + std::to_string(row.track.value()) : "", reader_.dictionary().text(row.name)}];
      seen.lengths.merge(row);
      seen.self[0] = std::exchange(seen.lengths.self, 0);
      seen.inclusive[0] = std::exchange(seen.lengths.inclusive, 0);
      for (size_t metric = 1; metric < flat.metrics.size(); ++metric) {
        seen.self[index_of(flat.metrics[metric])] = row.amounts[metric - 1].self;
        seen.inclusive[index_of(flat.metrics[metric])] = row.amounts[metric - 1].inclusive;
      }
    }
    CHECK(first_difference(rows, twin_.flat(has_threads)) == "");
    // Self times add up to the time in the outermost zones.
    CHECK(flat.totals[0] == call_tree(reader_, *snapshot_, scope_, {.most_depth = 1}).value().nodes[0].total);
  }

  void compare_tree(bool is_bottom_up) {
    const size_t metric = dictionary_.find_name(kMetricNames[2]) ? random_() % 3 : 0;
    TreeRequest request{is_bottom_up, random_() % 3 == 0, metric != 0 ? id_of(kMetricNames[metric]) : Metric::kTime};
    const Twin::Tree expected = twin_.tree(is_bottom_up, request.has_threads, metric);
    INFO("bottom-up ", is_bottom_up, ", metric ", metric);
    CHECK(first_difference(listed(call_tree(reader_, *snapshot_, scope_, request).value()), expected) == "");

    // A tree that is cut is exact as far as it goes, and so are the branches that are added to it.
    request.most_nodes = 40;
    CallTree tree = call_tree(reader_, *snapshot_, scope_, request).value();
    CHECK(tree.nodes.size() <= request.most_nodes);
    for (uint32_t node = 1, grafts = 0; node < tree.nodes.size() && grafts < 2; ++node) {
      if (!tree.nodes[node].is_cut) continue;
      request.path = tree.path_to(node);
      tree.graft(node, call_tree(reader_, *snapshot_, scope_, request).value());
      ++grafts;
    }
    const Twin::Tree shown = listed(tree);
    std::set<Names> whole{{}};
    for (uint32_t node = 1; node < tree.nodes.size(); ++node) {
      if (!tree.nodes[node].is_cut) whole.insert(names_to(tree, node));
    }
    Twin::Tree reachable;
    std::copy_if(expected.begin(), expected.end(), std::inserter(reachable, reachable.end()), [&](const auto& entry) {
      return whole.contains({entry.first.begin(), entry.first.end() - 1});
    });
    CHECK(first_difference(shown, reachable) == "");
  }

  [[nodiscard]] Names names_to(const CallTree& tree, uint32_t node) const {
    Names names;
    for (const TreeKey key : tree.path_to(node)) {
      // The twin knows a thread by its name alone, without the tid that a title has.
      names.push_back((key & kThreadKey) != 0 ? snapshot_->tracks[TrackIndex(key & ~kThreadKey)]->name
                                              : name_of(key, *snapshot_, reader_.dictionary()));
    }
    return names;
  }

  [[nodiscard]] Twin::Tree listed(const CallTree& tree) const {
    Twin::Tree nodes;
    for (uint32_t parent = 0; parent < tree.nodes.size(); ++parent) {
      for (uint32_t node = tree.nodes[parent].first_child; node != 0; node = tree.nodes[node].next)
        nodes[names_to(tree, node)] = {static_cast<int64_t>(tree.nodes[node].count), tree.nodes[node].total,
                                       tree.nodes[node].self};
    }
    return nodes;
  }

  void compare_callers(const std::string& name) {
    const Callers fast = callers_of(reader_, *snapshot_, scope_, id_of(name)).value();
    std::pair<Twin::CallerRows, Twin::CallerRows> caller_rows;
    for (size_t metric = 0; metric < fast.metrics.size(); ++metric) {
      const auto add_up = [&](const std::vector<CallerRow>& list, Twin::CallerRows& by_name) {
        int64_t sum = 0;
        for (const CallerRow& caller_row : list) {
          auto& entry =
              by_name[caller_row.name == CallerRow::kRoot ? "(root)" : reader_.dictionary().text(caller_row.name)];
          entry.first = caller_row.count;
          sum += entry.second[index_of(fast.metrics[metric])] = caller_row.attributed[metric];
        }
        return sum;
      };
      const MetricValues& own = fast.function.own[metric];
      CHECK(add_up(fast.callers, caller_rows.first) == own.inclusive);
      CHECK(add_up(fast.callees, caller_rows.second) + own.self == own.inclusive);
      CHECK(fast.function.attributed[metric] == own.self);
    }
    CHECK(caller_rows == twin_.callers_and_callees(name));
  }

  void compare_details(const std::string& name) {
    const FunctionDetails fast = function_details(reader_, *snapshot_, scope_, id_of(name)).value();
    const Twin::Calls calls = twin_.calls(name);
    const size_t count = calls.lengths.size();
    CHECK(fast.periods == calls.periods);
    REQUIRE(fast.lengths.count == count);
    for (size_t index = 0; index < Distribution::kPercentiles.size() && count != 0; ++index)
      CHECK(fast.lengths.percentiles[index] == calls.lengths[(count * Distribution::kPercentiles[index] - 1) / 1000]);
    REQUIRE(fast.slowest.size() == std::min(count, FunctionDetails::kSlowest));
    for (size_t index = 0; index < fast.slowest.size(); ++index)
      CHECK(fast.slowest[index].zone.end - fast.slowest[index].zone.begin == calls.lengths[count - 1 - index]);
  }

  const StreamBuilder& truth_;
  std::shared_ptr<const Snapshot> snapshot_;
  Reader reader_;
  Dictionary& dictionary_;
  std::mt19937_64& random_;
  Scope scope_;
  Twin twin_;
};

}  // namespace

TEST_CASE("every answer equals its twin's, with recursion, empty and unfinished zones, and gaps") {
  constexpr Shape kShapes[] = {{2, 5, 40, true},  {3, 4, 3000, false}, {8, 7, 300, true},
                               {1, 12, 5, false}, {2, 4, 5, true},     {5, 5, 1000, false}};
  uint64_t seed = 0;
  size_t gaps = 0;
  std::set<bool> roots_have_paths;
  for (const Shape& shape : kShapes) {
    CAPTURE(++seed);
    std::mt19937_64 random(seed);
    StreamBuilder builder(static_cast<uint32_t>(1 + seed % 3));
    LiveCapture live;
    Nanos time = add_random_calls(builder, shape, random, 20'000, seed % 2 == 0 ? 1000 : 1'700'000'000 * kSecond);
    builder.progress(time);
    live.catch_up(builder.bytes());
    for (int round = 0; round < 16; ++round) Trial(builder, live.capture, random, round).run();

    builder.finish(add_random_calls(builder, shape, random, 70'000, time) + 500);
    live.catch_up(builder.bytes());
    const Folder folder;
    const std::shared_ptr<Capture> opened = must_open(live.save(folder / "saved"), size_t{1} << 20U);
    for (int round = 0; round < 16; ++round) Trial(builder, *opened, random, round).run();
    CHECK_FALSE(opened->has_unreadable_parts);
    gaps += builder.gaps[0].size();
    roots_have_paths.insert(
        !Reader(*opened).zone_node(opened->snapshot()->tracks[TrackIndex(0)]->roots[0])->paths.empty());
  }
  CHECK(gaps > 20);
  CHECK(roots_have_paths.size() == 2);
}

TEST_CASE("percentiles and histograms are exact, whether or not the lengths can be kept") {
  std::mt19937_64 random(7);
  for (const unsigned bits : {1U, 10U, 30U, 61U}) {
    for (const size_t count : {1, 2, 999, 1000, 20'000}) {
      std::vector<Nanos> lengths(count);
      for (Nanos& length : lengths) length = static_cast<Nanos>(random() >> (64 - bits) >> random() % bits);
      const auto give = [&](int, const std::function<void(Nanos)>& take) {
        std::for_each(lengths.begin(), lengths.end(), take);
        return true;
      };
      const Distribution kept = distribution_of(give).value();
      const Distribution scanned = distribution_of(give, 1).value();
      std::sort(lengths.begin(), lengths.end());
      CHECK(kept.percentiles == scanned.percentiles);
      CHECK(std::pair(kept.min, kept.max) == std::pair(lengths.front(), lengths.back()));
      for (size_t index = 0; index < kept.percentiles.size(); ++index)
        CHECK(kept.percentiles[index] == lengths[(count * Distribution::kPercentiles[index] - 1) / 1000]);
      auto next = lengths.begin();
      for (const Distribution::Bar& bar : kept.histogram) {
        REQUIRE(std::lower_bound(lengths.begin(), lengths.end(), bar.from) == next);
        next += static_cast<ptrdiff_t>(bar.count);
        REQUIRE(std::lower_bound(lengths.begin(), lengths.end(), bar.to) == next);
      }
      CHECK(next == lengths.end());
    }
  }
}
