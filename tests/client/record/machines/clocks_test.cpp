// Lines up simulated clocks, whose truth is known, and checks how a capture keeps the result.
#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "client/record/machines/machines.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("machine_clocks");

namespace {

/// A machine and the way to it. The recorder's clock is the true one.
struct SimulatedPeer {
  Nanos offset = 0;  // by which its clock is ahead
  double drift = 0;
  Nanos there = 0;
  Nanos back = 0;
  Nanos jitter = 0;
  std::string name = "box";
  std::minstd_rand random{static_cast<uint32_t>(jitter + 1)};
  uint32_t machine = 0;
  uint32_t source = 0;

  [[nodiscard]] Nanos clock(Nanos time) const {
    return time + offset + std::llround(static_cast<double>(time) * drift);
  }
  ClockMeasurement ask(Nanos time) {
    const auto noise = [&] { return static_cast<Nanos>(random()) % (jitter + 1); };
    const Nanos arrival = time + there + noise();
    return {time, clock(arrival), clock(arrival + kMicrosecond), arrival + kMicrosecond + back + noise()};
  }
};

/// Does what the ingest thread does with its sources, and remembers each time that it has mapped.
struct SimulatedRecording {
  struct Mapped {
    uint32_t machine;
    Nanos own;
    Nanos truth;
    Nanos time;
  };

  explicit SimulatedRecording(bool may_have_one = false)
      : machines(may_have_one, {[this](const ClockRecord& record) {
                                  REQUIRE(clocks.add(record));
                                  knots += record.knots.size();
                                  measurements += record.measurements.size();
                                },
                                [this](const std::string& text) { warnings.push_back(text); }}) {}

  void join(SimulatedPeer& peer) {
    SourceIdentity identity{peer.name, "boot of " + peer.name};
    for (; identity.measurements.size() < 8; time = identity.measurements.back().arrived)
      identity.measurements.push_back(peer.ask(time));
    peer.source = ++sources;
    peer.machine = machines.find(identity);
    clocks.set_machine(peer.machine, peer.machine);
  }

  void map(const SimulatedPeer& peer, Nanos truth) {
    const Nanos own = peer.clock(truth);
    machines.note_mapped(peer.machine, own, own);
    mapped.push_back({peer.machine, own, truth, clocks.map(peer.machine, own)});
  }

  void run(const std::vector<SimulatedPeer*>& peers, Nanos length) {
    for (const Nanos end = time + length; time < end;) {
      time += 100 * kMillisecond;
      for (SimulatedPeer* peer : peers) {
        if (!machines.measure(peer->machine, peer->source, peer->ask(time))) continue;
        for (const Nanos age : {80 * kMillisecond, 40 * kMillisecond, Nanos{0}}) map(*peer, time - age);
      }
    }
  }

  /// The greatest error of the machine's times from `from` on. None of them may have moved since it was mapped.
  Nanos worst_error(uint32_t machine, Nanos from = kStartOfTime) {
    machines.finish();
    Nanos worst = 0;
    size_t moved = 0;
    for (const Mapped& each : mapped) {
      moved += clocks.map(each.machine, each.own) != each.time ? 1 : 0;
      if (each.machine == machine && each.truth >= from) worst = std::max(worst, std::abs(each.time - each.truth));
    }
    CHECK(moved == 0);
    return worst;
  }

  StreamClocks clocks;
  std::vector<std::string> warnings;
  uint32_t sources = 0;
  size_t knots = 0;
  size_t measurements = 0;
  Machines machines;
  Nanos time = 1000 * kSecond;
  std::vector<Mapped> mapped;
};

}  // namespace

TEST_CASE("a drifting clock lines up within half a round trip and within its bound, near or far") {
  for (const Nanos delay : {30 * kMicrosecond, 5 * kMillisecond, 40 * kMillisecond}) {
    for (const double drift : {-50e-6, 0.0, 50e-6}) {
      CAPTURE(delay);
      CAPTURE(drift);
      SimulatedRecording recording;
      SimulatedPeer peer{-7 * kSecond, drift, delay, delay, delay / 4};
      recording.join(peer);
      recording.run({&peer}, 120 * kSecond);
      const Nanos error = recording.worst_error(peer.machine);
      const ClockFit fit = recording.clocks.fit_of(peer.machine);
      CHECK(fit.basis == ClockFit::Basis::measured);
      CHECK(error <= fit.least_round_trip / 2);
      CHECK(error <= fit.error);
      CHECK(fit.error < fit.least_round_trip + 100 * kMicrosecond);
      if (delay <= 5 * kMillisecond) CHECK(std::abs(fit.drift + drift) < 10e-6);
      CHECK(fit.steps == 0);
      CHECK(recording.measurements == fit.measurements);
      CHECK(recording.knots < 200);
      CHECK(recording.warnings.empty());
    }
  }
}

TEST_CASE("the bound holds where the two ways differ, and for the history from before the connection") {
  SimulatedRecording recording;
  SimulatedPeer peer{3 * kSecond, 80e-6, 9 * kMillisecond, 100 * kMicrosecond, kMillisecond};
  recording.join(peer);
  const Nanos joined_at = recording.time;
  recording.map(peer, joined_at - 600 * kSecond);
  recording.run({&peer}, 30 * kSecond);
  const Nanos live_error = recording.worst_error(peer.machine, joined_at);
  const ClockFit fit = recording.clocks.fit_of(peer.machine);
  CHECK(live_error > 4 * kMillisecond);
  CHECK(live_error <= fit.measured_error);
  CHECK(fit.measured_error < 7 * kMillisecond);
  CHECK(recording.worst_error(peer.machine) > 40 * kMillisecond);
  CHECK(recording.worst_error(peer.machine) <= fit.error);
}

TEST_CASE("the bound holds while a stream is too far behind to be measured") {
  SimulatedRecording recording;
  SimulatedPeer peer{kSecond, -90e-6, 50 * kMicrosecond, 50 * kMicrosecond, 20 * kMicrosecond};
  recording.join(peer);
  recording.map(peer, recording.time += 60 * kSecond);
  recording.run({&peer}, kSecond);
  const Nanos error = recording.worst_error(peer.machine);
  CHECK(error > 5 * kMillisecond);
  CHECK(error <= recording.clocks.fit_of(peer.machine).error);
  const Nanos caught_up_at = recording.time;
  recording.run({&peer}, 20 * kSecond);
  CHECK(recording.worst_error(peer.machine, caught_up_at) < 50 * kMicrosecond);
  CHECK(recording.warnings.empty());
}

TEST_CASE("a clock that steps is lined up again at once, with a warning") {
  for (const Nanos step : {5 * kSecond, -20 * kMillisecond}) {
    SimulatedRecording recording;
    SimulatedPeer peer{kSecond, 50e-6, kMillisecond, kMillisecond, 100 * kMicrosecond};
    recording.join(peer);
    recording.run({&peer}, 5 * kSecond);
    peer.offset += step;
    recording.run({&peer}, 100 * kMillisecond);
    const Nanos noticed_at = recording.time + 10 * kMillisecond;
    recording.run({&peer}, 5 * kSecond);
    CHECK(recording.worst_error(peer.machine, noticed_at) < kMillisecond);
    CHECK(recording.clocks.fit_of(peer.machine).steps == 1);
    CHECK(recording.worst_error(peer.machine) <= recording.clocks.fit_of(peer.machine).error + kMillisecond);
    REQUIRE(recording.warnings.size() == 1);
    CHECK(contains(recording.warnings[0], step > 0 ? "box stepped ahead by 5.000 s" : "box stepped back by 0.020 s"));
  }
}

TEST_CASE("one program cannot move its machine's clock, but all together can") {
  for (const bool is_machines_step : {false, true}) {
    SimulatedRecording recording;
    SimulatedPeer one{kSecond, 0, kMillisecond, kMillisecond, 100 * kMicrosecond};
    SimulatedPeer two = one;
    recording.join(one);
    recording.join(two);
    recording.run({&one, &two}, kSecond);
    one.offset += 3 * kSecond;
    if (is_machines_step) two.offset = one.offset;
    recording.run({&one, &two}, 200 * kMillisecond);
    const Nanos settled_at = recording.time;
    recording.run({&one, &two}, 3 * kSecond);
    CHECK(recording.worst_error(two.machine, settled_at) < kMillisecond);
    REQUIRE(recording.warnings.size() == 1);
    CHECK(
        contains(recording.warnings[0], is_machines_step ? "stepped ahead" : "a program on box has changed its clock"));
  }
}

TEST_CASE("one machine keeps its own times, and one that is added later lines up with it") {
  SimulatedRecording recording(true);
  SimulatedPeer first{9 * kSecond, 50e-6, kMillisecond, kMillisecond, 100 * kMicrosecond};
  SimulatedPeer second{-4 * kSecond, -50e-6, kMillisecond, kMillisecond, 150 * kMicrosecond, "other"};
  recording.join(first);
  recording.run({&first}, 100 * kSecond);
  CHECK(recording.knots == 0);
  CHECK(recording.measurements > 1000);
  CHECK(recording.clocks.fit_of(first.machine).basis == ClockFit::Basis::exact);

  recording.join(second);
  recording.run({&first, &second}, 100 * kSecond);
  recording.worst_error(first.machine);
  const Nanos apart = std::abs(recording.clocks.map(first.machine, first.clock(recording.time)) -
                               recording.clocks.map(second.machine, second.clock(recording.time)));
  CHECK(apart < 200 * kMicrosecond);
  CHECK(recording.clocks.fit_of(first.machine).error < 2 * kMillisecond);
}

TEST_CASE("programs of one boot share a machine, unless their clocks differ") {
  SimulatedRecording recording;
  SimulatedPeer one{kSecond, 0, kMillisecond, kMillisecond, 0};
  SimulatedPeer two{kSecond, 0, 3 * kMillisecond, kMillisecond, 0};
  SimulatedPeer clone{2 * kSecond, 0, kMillisecond, kMillisecond, 0};
  for (SimulatedPeer* peer : {&one, &two, &clone}) recording.join(*peer);
  CHECK(one.machine == two.machine);
  CHECK(one.machine != clone.machine);
}

TEST_CASE("a capture stores a machine's own times, and maps them the same with its index and without") {
  const Folder folder;
  StreamBuilder builder(1);
  for (Nanos start = kSecond; start < 4 * kSecond; start += kSecond) {
    builder.begin(0, "zone", start);
    builder.counter(0, "level", 1, start);
    builder.end(0, start + 100 * kMillisecond);
    builder.flush(0);
  }
  builder.finish(4 * kSecond);
  LiveCapture live;
  // A quarter slow from the second zone on, and a jump before the third.
  constexpr int64_t kQuarter = int64_t{1} << (ClockKnot::kRateBits - 2);
  const ClockRecord clock{
      1, {ClockFit::Basis::measured}, {}, {{2 * kSecond, 12 * kSecond, kQuarter}, {3 * kSecond, 20 * kSecond}}};
  live.indexer.append_own(0, ChunkKind::clock, [&](Buffer& body) { clock.write(body); });
  live.indexer.append_own(0, ChunkKind::source, [](Buffer& body) { SourceRecord{1, 1}.write(body); });
  live.catch_up(builder.bytes());
  const std::string bytes = read_file(live.save(folder / "whole"));
  CHECK(load<Preamble>(as_bytes(bytes).data()).version == 2);

  Chunk chunk;
  for (Bytes rest = builder.bytes().subspan(sizeof(Preamble)); frame_chunk(rest, chunk) == ChunkCheck::ok;
       rest = rest.subspan(chunk.size()))
    CHECK(contains(bytes, as_text(chunk.body)));

  write_file(folder / "cut",
             bytes.substr(0, bytes.rfind(as_text(bytes_of(ChunkHeader{.kind = ChunkKind::manifest}).first(4)))));
  must_succeed(kymo::test::kymo({"compact", folder / "whole", "-o", folder / "packed"}));
  must_succeed(kymo::test::kymo({"export", folder / "whole", "-o", folder / "copy.kymo"}));
  for (const char* name : {"whole", "cut", "packed", "copy.kymo"}) {
    CAPTURE(name);
    CHECK(sql_rows(folder / name, "SELECT start_ns / 1000000, duration_ns / 1000000 FROM zones") ==
          "0,100\n1000,125\n9000,100\n");
    CHECK(sql_rows(folder / name, "SELECT max(time_ns) / 1000000 FROM counters") == "9000\n");
  }
}
