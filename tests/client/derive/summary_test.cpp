// Tests how summaries and pauses are applied, on synthetic streams with exact times.
#include "common/format/summary.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "client/analysis/reports/memory.hpp"
#include "client/derive/memory/pools.hpp"
#include "tests/client/derive/derived.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_summaries");

namespace {

/// A stream of two threads, whose sites are known by number.
struct Summarized {
  enum Site : uint32_t { heap = 1, request, mode };

  Summarized() {
    for (const char* name : {"heap", "request", "mode"}) builder.declare(name, "file.cpp", 7);
  }

  /// Loses a block of the first thread, and sends a summary with those flags.
  void gap(Nanos time, const std::vector<SummaryRecord>& records, uint32_t flags = kSummaryFirst | kSummaryLast) {
    builder.message(0, "lost", time);
    builder.flush(0, true);
    put_chunk(builder.stream(), ChunkKind::summary, [&](Buffer& body) {
      body.put_uint(flags);
      if ((flags & kSummaryFirst) != 0) SummaryHeader().write(body);
      SummaryRecord previous;
      for (const SummaryRecord& record : records) record.write(body, std::exchange(previous, record));
    });
  }
  void pause(Nanos time) {
    put_chunk(builder.stream(), ChunkKind::pause, [&](Buffer& body) { body.put_int(time); });
  }

  StreamBuilder builder{2};
};

SummaryRecord missed(EventKind kind, uint32_t site, Nanos time, int64_t number, std::string_view text = {}) {
  return {make_symbol(kind, site), time, number, text, 1, 0, true};
}

double live_bytes_of(Derived& derived) {
  const auto report = memory_report(derived.reader, *derived.snapshot(), derived.everything(), {}, {});
  return Derived::rows_of(report.value().pools).at("heap").at("live_bytes");
}

}  // namespace

TEST_CASE("a summary's events take their place in time among those that follow it") {
  const std::string size = fields_of({8, 1});
  const std::string begins = fields_of({0});
  const std::string ends = fields_of({2});
  Summarized stream;
  stream.builder.progress(10);
  stream.gap(100, {missed(EventKind::free, Summarized::heap, 50, 1),
                   missed(EventKind::allocate, Summarized::heap, 60, 2, size),
                   missed(EventKind::span, Summarized::request, 70, 1, ends),
                   missed(EventKind::span, Summarized::request, 80, 2, begins)});
  // The second thread's block was encoded later, though its events are earlier.
  stream.builder.event(1, EventKind::allocate, "heap", 20, 1, fields_of({1000, 1}));
  stream.builder.event(1, EventKind::free, "heap", 25, 2);
  stream.builder.event(1, EventKind::span, "request", 30, 1, begins);
  stream.builder.event(1, EventKind::span, "request", 90'000, 2, ends);
  stream.builder.finish(100'000);
  Derived derived(stream.builder);
  CHECK(derived.snapshot()->problems == ProblemCounts{});
  const Numbers spans = derived.rows(Topic::spans).at("request");
  CHECK(spans.at("inclusive_ns") == 40 + 90'000 - 80);
  CHECK(spans.at("unfinished") == 1);  // the first id may have been used again before that end
  CHECK(spans.at("min_ns") == 90'000 - 80);
  CHECK(live_bytes_of(derived) == 8);
}

TEST_CASE("a length or a period that spans a gap or a pause is left out") {
  for (const bool is_pause : {false, true}) {
    Summarized stream;
    const auto enter = [&](const char* value, Nanos time) {
      stream.builder.event(0, EventKind::state, "mode", time, 0, value);
    };
    enter("on", 10);
    enter("off", 20);
    enter("on", 30);
    enter("off", 40);
    stream.builder.progress(45);
    is_pause ? stream.pause(45) : stream.gap(900, {});
    enter("on", 1000);
    enter("off", 1010);
    stream.builder.finish(1020);
    const auto rows = Derived(stream.builder).rows(Topic::states);
    CHECK(rows.at("mode = off").at("time_ns") == 25);
    CHECK(rows.at("mode = off").at("mean_ns") == 10);
    for (const char* name : {"mode = on", "mode = off"}) CHECK(rows.at(name).at("max_period_ns") == 20);
  }
}

TEST_CASE("a wait that ends in a gap is unfinished, also in a stream without summaries") {
  StreamBuilder builder(1);
  builder.event(0, EventKind::wait, "lock", 10, 1, fields_of({0}));
  builder.progress(20);
  builder.event(0, EventKind::waited, "", 30, 20);
  builder.message(0, "lost", 900);
  builder.flush(0, true);
  builder.finish(1000);
  const Numbers lock = Derived(builder).rows(Topic::locks).at("lock");
  CHECK(lock.at("wait_ns") == 10);
  CHECK(std::isnan(lock.at("max_wait_ns")));
}

TEST_CASE("a summary that lacks its first or last chunk is reported, and nothing is taken to have lasted") {
  for (const uint32_t flags : {kSummaryFirst, kSummaryLast}) {
    Summarized stream;
    stream.builder.event(0, EventKind::allocate, "heap", 5, 1, fields_of({1000, 1}));
    stream.builder.progress(10);
    stream.gap(100, {}, flags);
    stream.builder.finish(200);
    Derived derived(stream.builder);
    CHECK(live_bytes_of(derived) == 0);
    CHECK(contains(derived.snapshot()->remarks.at(0).text, "incomplete"));
    CHECK(derived.snapshot()->problems[static_cast<size_t>(Problem::damaged_chunk)] == (flags == kSummaryLast ? 1 : 0));
  }
}

TEST_CASE("blocks that were spilled to a file are freed in a gap too, unless they are set aside") {
  Summarized stream;
  LiveCapture live;
  live.catch_up(stream.builder.bytes());
  const auto scratch = std::make_unique<BlockWriter>();
  TrackWriter writer(live.indexer, 0, *scratch);
  writer.add_site_budget(1000);
  CorrelationContext context(writer);
  SymbolTable symbols({});
  Traces traces(context, symbols);
  Pools pools(context, traces, 100);
  const auto step = [&](EventKind kind, int64_t block, Nanos time) {
    return Step{time,  make_symbol(kind, Summarized::heap), writer.label_of(Summarized::heap), TrackIndex(0), 0,
                block, {static_cast<uint64_t>(block), 1}};
  };
  for (int64_t block = 1; block <= 1000; ++block)
    pools.take(step(EventKind::allocate, block, block), traces.outside(), RepairPolicy::repair_now);
  pools.take(step(EventKind::free, 7, 1001), 0, RepairPolicy::repair_now);
  for (const int64_t block : {3, 50, 1000}) CHECK(pools.set_aside(step(EventKind::allocate, block, 0)));
  pools.free_all_but_set_aside(2000);
  pools.take(step(EventKind::free, 50, 3000), 0, RepairPolicy::repair_now);
  pools.flush();
  writer.flush();
  const std::shared_ptr<const Snapshot> snapshot = live.indexer.snapshot();
  Reader reader(live.capture);
  const auto report = memory_report(reader, *snapshot, Scope::everything(*snapshot), {}, {});
  CHECK(Derived::rows_of(report.value().pools).at("heap").at("live_bytes") == 1003);
}
