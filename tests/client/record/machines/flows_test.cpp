// Flows between streams whose clocks disagree a little, or that come late.
#include <doctest/doctest.h>

#include "client/derive/track_deriver.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("machine_clocks");

namespace {

/// Two programs from the network, each of whose clocks may be off by 100 µs.
struct TwoPrograms {
  void add(size_t program, Phase phase, Nanos microseconds, int64_t id = 1) {
    builders[program].event(0, EventKind::flow, "call", kSecond + microseconds * kMicrosecond, id,
                            fields_of({static_cast<uint64_t>(phase)}));
  }

  /// Delivers what the program has recorded up to that many seconds.
  void send(uint32_t program, Nanos seconds, bool is_last = false) {
    is_last ? builders[program].finish(seconds * kSecond) : builders[program].progress(seconds * kSecond);
    if (taken[program] == 0) {
      const ClockRecord clock{program + 1, {.basis = ClockFit::Basis::measured, .error = 100 * kMicrosecond}};
      live.indexer.append_own(0, ChunkKind::clock, [&](Buffer& body) { clock.write(body); });
      live.indexer.append_own(program, ChunkKind::source, [&](Buffer& body) {
        SourceRecord{program + 1, program + 1}.write(body);
      });
      taken[program] = sizeof(Preamble);
    }
    const Bytes bytes = builders[program].bytes();
    for (Chunk chunk; frame_chunk(bytes.subspan(taken[program]), chunk) == ChunkCheck::ok;
         taken[program] += chunk.size()) {
      const Bytes whole = bytes.subspan(taken[program], chunk.size());
      std::vector<uint8_t> copy(whole.begin(), whole.end());
      live.indexer.append(program, copy);
    }
  }

  /// Ends both, and returns each arrow's two programs and its length in microseconds.
  std::string arrows() {
    for (const bool is_last : {false, true}) {
      for (const uint32_t program : {0, 1}) send(program, 20, is_last);
    }
    live.capture.publish(live.indexer.snapshot());
    const std::string path = live.save(folder / "out");
    CHECK(info(path).warnings.empty());
    return sql_rows(path,
                    "SELECT a.process_id, b.process_id, duration_ns / 1000 FROM flows JOIN tracks a ON a.id = "
                    "from_track_id JOIN tracks b ON b.id = to_track_id ORDER BY end_ns, 1");
  }

  const Folder folder;
  std::array<StreamBuilder, 2> builders{StreamBuilder(1), StreamBuilder(1)};
  std::array<size_t, 2> taken{};
  TrackDeriver deriver;
  LiveCapture live{kDefaultCacheBytes, &deriver};
};

}  // namespace

TEST_CASE("a flow's begin comes first and its end last, though the clocks say otherwise") {
  TwoPrograms both;
  both.add(0, Phase::begin, 1000);
  both.add(1, Phase::step, 950);
  both.add(1, Phase::step, 5050);
  both.add(0, Phase::end, 5000);
  both.add(0, Phase::begin, 5100);
  both.add(1, Phase::end, 6000);
  for (const uint32_t program : {0, 1}) both.send(program, 2);
  CHECK(both.arrows() == "0,1,0\n1,0,0\n1,1,4100\n0,1,900\n");
}

TEST_CASE("a client that is added late is joined to the steps that its server has had") {
  TwoPrograms both;
  both.add(0, Phase::step, 2000);
  both.add(0, Phase::step, 3000);
  both.add(1, Phase::begin, 1000);
  both.add(1, Phase::end, 3500);
  for (Nanos seconds = 2; seconds < 10; ++seconds) both.send(0, seconds);
  CHECK(both.arrows() == "1,0,1000\n0,0,1000\n0,1,500\n");
}

TEST_CASE("programs that use the same ids keep their own flows") {
  TwoPrograms both;
  for (const Nanos program : {0, 1}) {
    both.add(static_cast<size_t>(program), Phase::begin, 1000 + 1000 * program);
    both.add(static_cast<size_t>(program), Phase::end, 5000 + 3000 * program);
  }
  for (const uint32_t program : {0, 1}) both.send(program, 2);
  CHECK(both.arrows() == "0,0,4000\n1,1,6000\n");
}
