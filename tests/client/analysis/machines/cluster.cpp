#include "tests/client/analysis/machines/cluster.hpp"

#include "client/derive/track_deriver.hpp"
#include "common/format/observation.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {
namespace {

constexpr uint32_t kSolverPid = 100;
constexpr Nanos kClusterEnd = kSecond;

struct Host {
  const char* name;
  uint32_t cores;
  uint32_t rank;
  ClockFit clock;
};

void add_stream(Indexer& indexer, uint32_t machine, const ProcessRecord& process, Bytes chunks) {
  const uint32_t stream = indexer.next_stream();
  indexer.append_own(stream, ChunkKind::source, [&](Buffer& body) { SourceRecord{machine, machine}.write(body); });
  Buffer all;
  put_chunk(all, ChunkKind::process, [&](Buffer& body) { process.write(body); });
  all.put_bytes(chunks);
  Bytes rest = all.written();
  for (Chunk chunk; parse_chunk(rest, chunk) == ChunkCheck::ok; rest = rest.subspan(chunk.size())) {
    std::vector<uint8_t> copy(rest.data(), rest.data() + chunk.size());
    indexer.append(stream, copy);
  }
}

void add_solver(Indexer& indexer, uint32_t machine, const Host& host) {
  StreamBuilder builder(1);
  for (uint32_t step = 0; step <= machine; ++step) {
    const Nanos begin = (100 + 200 * step) * kMillisecond;
    builder.begin(0, "step", begin);
    if (machine == 2) builder.amount(0, "bytes", 10, begin + 1);
    if (step == machine && machine < 2) {
      const Phase phase = machine == 0 ? Phase::begin : Phase::end;
      builder.event(0, EventKind::flow, "halo", begin + 50 * kMillisecond, 7,
                    fields_of({static_cast<uint64_t>(phase)}));
    }
    builder.end(0, begin + 100 * kMillisecond);
  }
  builder.finish(kClusterEnd);
  // The builder's own process chunk is left out.
  const Bytes chunks = builder.bytes().subspan(sizeof(Preamble));
  Chunk first;
  if (parse_chunk(chunks, first) != ChunkCheck::ok) throw std::runtime_error("the stream has no process chunk");
  add_stream(indexer, machine, {kSolverPid, 0, 0, "solver", host.name, {}, host.rank}, chunks.subspan(first.size()));
}

void add_watcher(Indexer& indexer, uint32_t machine, const Host& host) {
  const auto writer = std::make_unique<ObservationWriter>();
  writer->add({.kind = Observed::setup, .core = host.cores, .code = Observation::kSwitches, .number = kMillisecond});
  writer->add({.kind = Observed::found, .pid = kSolverPid, .thread = kSolverPid, .text = "solver"});
  constexpr Nanos kSlice = 100 * kMillisecond;
  for (Nanos time = 0; time < kClusterEnd; time += kSlice) {
    writer->add({Observed::switch_in, time, kSolverPid, kSolverPid, host.cores - 1});
    writer->add({machine == 0 ? Observed::blocked : Observed::preempted, time + kSlice / 2, kSolverPid, kSolverPid,
                 host.cores - 1});
  }
  std::vector<uint8_t> bytes(writer->chunk_bound());
  ByteWriter chunk(bytes);
  writer->finish(1, kClusterEnd, chunk);
  Buffer chunks;
  chunks.put_bytes(chunk.written());
  put_chunk(chunks, ChunkKind::end, [](Buffer& body) { EndRecord{kClusterEnd, Ending::exited}.write(body); });
  add_stream(indexer, machine, {0, 0, 0, "kymo", host.name}, chunks.written());
}

}  // namespace

std::string save_cluster(const std::string& path) {
  using enum ClockFit::Basis;
  const Host hosts[] = {{"box", 2, 1, {}},
                        {"node", 4, 0, {measured, 3 * kSecond, 50e-6, 2 * kMillisecond, 4 * kMillisecond, 12}},
                        {"box", 0, 2, {wall_clock, -kSecond, 0, kUnknownClockError}}};
  TrackDeriver deriver;
  LiveCapture live(kDefaultCacheBytes, &deriver);
  for (uint32_t machine = 0; machine < std::size(hosts); ++machine) {
    const Host& host = hosts[machine];
    if (machine != 0)
      live.indexer.append_own(0, ChunkKind::clock, [&](Buffer& body) { ClockRecord{machine, host.clock}.write(body); });
    add_solver(live.indexer, machine, host);
    if (host.cores != 0) add_watcher(live.indexer, machine, host);
  }
  live.capture.publish(live.indexer.snapshot());
  return live.save(path);
}

}  // namespace kymo::test
