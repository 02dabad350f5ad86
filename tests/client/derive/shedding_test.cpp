// Tests what happens to spans, tasks, flows, locks, memory blocks and names beyond their limits.
#include <doctest/doctest.h>

#include "client/analysis/reports/memory.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/derive/memory/pools.hpp"
#include "tests/client/derive/derived.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_limits");

namespace {

using enum EventKind;

constexpr int64_t kRows = 16384;

/// Builds a stream in which each event comes 10 ns after the previous one.
struct SheddingScript {
  void put(EventKind kind, const std::string& name, int64_t number, std::initializer_list<uint64_t> fields = {}) {
    builder.event(0, kind, name, time += 10, number, fields_of(fields));
  }
  void put_phase(EventKind kind, const std::string& name, int64_t id, Phase phase, uint64_t entries = 0) {
    put(kind, name, id, {static_cast<uint64_t>(phase), entries});
  }
  StreamBuilder& finish() {
    builder.finish(time += 10);
    return builder;
  }

  StreamBuilder builder{1};
  Nanos time = 0;
};

std::string remarks_of(const Derived& derived) {
  std::string text;
  for (const Remark& remark : derived.snapshot()->remarks) text += remark.text + "\n";
  return text;
}

}  // namespace

TEST_CASE("spans past the limit on rows are all counted, with their whole lengths") {
  SheddingScript script;
  std::vector<Range> spans;
  const auto begin = [&] {
    script.put_phase(span, "request", std::ssize(spans), Phase::begin);
    spans.push_back({script.time, kEndOfTime});
  };
  const auto end = [&](size_t id) {
    script.put_phase(span, "request", static_cast<int64_t>(id), Phase::end);
    spans[id].to = script.time;
  };
  size_t most_at_once = 0;
  SUBCASE("where some never end") {
    for (int64_t count = 0; count < kRows + 1000; ++count) {
      begin();
      begin();
      end(spans.size() - 1);
    }
    most_at_once = kRows + 1001;
  }
  SUBCASE("where all do") {
    most_at_once = kRows + 3000;
    while (spans.size() < most_at_once) begin();
    for (size_t id = 0; id < spans.size(); ++id) end(id);
  }
  Derived derived(script.finish());
  CHECK(contains(remarks_of(derived), "spans named 'request'"));
  CHECK(derived.snapshot()->problems == ProblemCounts{});
  for (const Range range : {Range{}, Range{spans[spans.size() - 500].from, spans.back().from}}) {
    NameRow truth;
    for (const Range& each : spans) {
      if (!range.overlaps(each.from, each.to)) continue;
      truth.inclusive += range.overlap(each.from, std::min(each.to, script.time));
      each.to == kEndOfTime ? static_cast<void>(++truth.unfinished) : truth.add_finished(each.to - each.from);
    }
    const Numbers row = derived.rows(Topic::spans, {.range = range}).at("request");
    CHECK(row.at("count") == truth.count());
    CHECK(row.at("unfinished") == truth.unfinished);
    CHECK(row.at("inclusive_ns") == truth.inclusive);
    CHECK(row.at("mean_ns") == mean_of(truth));
    CHECK(row.at("most_at_once") == most_at_once);
  }
}

TEST_CASE("past the limit on tasks, the one that has not run for longest gives up its row") {
  SheddingScript script;
  int64_t runs = 0;
  const auto run_once = [&](int64_t id, uint64_t entries) {
    script.put_phase(task, "job", id, Phase::begin, entries);
    script.put_phase(task, "", 0, Phase::step);
    ++runs;
  };
  constexpr int64_t kBusy = -1;
  constexpr int64_t kLeaked = kRows + 100;
  script.put_phase(task, "job", kBusy, Phase::ready);
  const Nanos first = script.time;
  for (int64_t id = 0; id < kLeaked; ++id) {
    script.put_phase(task, "job", id, Phase::ready);
    run_once(id, 1);
    if (id % 1000 == 0) run_once(kBusy, id / 1000 + 1);
  }
  script.put_phase(task, "job", kBusy, Phase::end);
  const Nanos length = script.time - first;
  run_once(0, 2);
  script.put_phase(task, "job", 0, Phase::end);
  Derived derived(script.finish());
  const Numbers row = derived.rows(Topic::tasks).at("job");
  CHECK(row.at("count") == kLeaked + 1);
  CHECK(row.at("runs") == runs);
  CHECK(row.at("running_ns") == 10 * runs);
  const NameRow zones = statistics(derived.reader, *derived.snapshot(), derived.everything()).at(0);
  CHECK((zones.finished == 1 && zones.max == length));
  CHECK(contains(remarks_of(derived), "tasks named 'job'"));
}

TEST_CASE("past the limit on flows, the oldest are dropped") {
  SheddingScript script;
  for (int64_t id = 0; id < (1 << 20) + 10; ++id) script.put_phase(flow, "leak", id, Phase::begin);
  script.put_phase(flow, "job", 1, Phase::begin);
  script.put_phase(flow, "job", 1, Phase::end);
  Derived derived(script.finish());
  CHECK(derived.rows(Topic::flows).at("job").at("count") == 1);
  CHECK(contains(remarks_of(derived), "oldest named 'leak'"));
}

TEST_CASE("locks past the limit on tracks keep their own numbers") {
  SheddingScript script;
  for (int64_t lock = 1; lock <= 4096; ++lock) {
    script.put(acquire, "cold " + std::to_string(lock), lock);
    script.put(release, "", lock);
  }
  script.put(acquire, "outer", 5000);
  script.builder.event(0, wait, "hot", script.time += 10, 5001, fields_of({0}), "mutex");
  script.time += 990;
  script.put(waited, "", 1000);
  script.put(acquire, "hot", 5001);
  script.put(release, "", 5000);
  script.put(release, "", 5001);
  Derived derived(script.finish());
  const Report report = report_on(Topic::locks, derived.reader, *derived.snapshot(), derived.everything()).value();
  CHECK(report.rows.at(0).texts.at(0).second + " " + report.rows[0].texts.at(1).second == "hot mutex");
  const auto rows = Derived::rows_of(report);
  CHECK(rows.at("hot").at("wait_ns") == 1000);
  CHECK(rows.at("hot").at("hold_ns") == 20);
  CHECK(rows.at("outer").at("hold_ns") == 1030);
  CHECK(contains(remarks_of(derived), "From 'outer' on"));
}

TEST_CASE("a thread whose holds pile up still shows its new ones") {
  SheddingScript script;
  for (int64_t lock = 1; lock <= 1100; ++lock) script.put(acquire, "forgotten", lock);
  script.put(acquire, "new", 2000);
  script.put(release, "", 2000);
  Derived derived(script.finish());
  CHECK(derived.rows(Topic::locks).at("new").at("hold_ns") == 10);
  CHECK(contains(remarks_of(derived), "of 'forgotten'"));
}

TEST_CASE("pools past the limit are counted together") {
  SheddingScript script;
  for (int pool = 0; pool < 1026; ++pool) script.put(allocate, "pool " + std::to_string(pool), 1, {100, 1});
  Derived derived(script.finish());
  const auto rows =
      Derived::rows_of(memory_report(derived.reader, *derived.snapshot(), derived.everything(), {}, {})->pools);
  CHECK(rows.at("(other pools)").at("live_bytes") == 200);
  CHECK(contains(remarks_of(derived), "'pool 1024'"));
}

TEST_CASE("live blocks that do not fit in memory are still paired with their frees") {
  StreamBuilder builder(1);
  builder.declare("heap", "file.cpp", 1);
  LiveCapture live;
  live.catch_up(builder.bytes());
  const auto scratch = std::make_unique<BlockWriter>();
  TrackWriter writer(live.indexer, 0, *scratch);
  writer.add_site_budget(1000);
  CorrelationContext context(writer);
  SymbolTable symbols({});
  Traces traces(context, symbols);
  Pools pools(context, traces, 100);
  Nanos time = 0;
  const auto take = [&](EventKind kind, int64_t block) {
    const int64_t address = 1 + block * 7919 % 1009;
    Step step{time += 10,
              make_symbol(kind, 1),
              writer.label_of(1),
              TrackIndex(0),
              0,
              address,
              {static_cast<uint64_t>(block), 1}};
    REQUIRE(pools.take(step, traces.outside(), RepairPolicy::repair_now));
  };
  for (int64_t block = 0; block < 1000; ++block) take(allocate, block);
  for (int64_t block = 0; block < 1000; ++block) {
    if (block != 123) take(EventKind::free, block);
  }
  take(EventKind::free, 5);
  pools.flush();
  writer.flush();
  const std::shared_ptr<const Snapshot> snapshot = live.indexer.snapshot();
  Reader reader(live.capture);
  const Numbers row =
      Derived::rows_of(memory_report(reader, *snapshot, Scope::everything(*snapshot), {}, {})->pools).at("heap");
  CHECK(row.at("live_bytes") == 123);
  CHECK(row.at("peak_bytes") == 999 * 1000 / 2);
  CHECK(snapshot->problems[static_cast<size_t>(Problem::unknown_free)] == 1);
}

TEST_CASE("past the limit on run-time names, those that are frequent or long still get rows") {
  StreamBuilder builder(1);
  Nanos time = 0;
  const auto zone = [&](const std::string& name, Nanos length) {
    builder.begin(0, name, time, true);
    builder.end(0, time += length);
  };
  for (uint32_t name = 0; name < Dictionary::kMaxRunTimeNames + 100; ++name) zone(std::to_string(name), 1);
  builder.flush(0);
  for (int call = 0; call < 50; ++call) zone("frequent", 10);
  zone("long", kMillisecond);
  builder.begin(0, "across blocks", time, true);
  builder.flush(0);
  builder.end(0, time += kSecond);
  builder.finish(time);
  Derived derived(builder);
  std::string first_rows;
  const std::vector<NameRow> rows = statistics(derived.reader, *derived.snapshot(), derived.everything());
  for (const NameRow& row : std::span(rows).first(4))
    first_rows += derived.reader.dictionary().text(row.name) + " " + std::to_string(row.inclusive) + "; ";
  CHECK(first_rows == "across blocks 1000000000; long 1000000; frequent 500; (too many names) 100; ");
  CHECK(contains(remarks_of(derived), "From '262144' on"));
}

TEST_CASE("a deadlock is reported, however many remarks came before it") {
  StreamBuilder builder(1);
  LiveCapture live;
  live.catch_up(builder.bytes());
  const auto scratch = std::make_unique<BlockWriter>();
  TrackWriter writer(live.indexer, 0, *scratch);
  for (uint32_t count = 0; count < kMaxRemarks; ++count) writer.remark({"warning " + std::to_string(count), true});
  writer.remark(Remark::of_deadlock(""));
  CHECK(live.indexer.snapshot()->remarks.back().topic == Remark::Topic::deadlock);
}
