// Benchmarks scalability: whether any cost grows with a capture's length, and the speed-up from more cores.
#include <fcntl.h>
#include <fmt/core.h>

#include <map>
#include <thread>

#include "client/capture/index/indexer.hpp"
#include "client/capture/index/lookahead.hpp"
#include "client/capture/storage/chunk_scanner.hpp"
#include "tests/bench/memory.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/thread_time.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/x_display.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr int64_t kBillion = 1'000'000'000;

void drop_from_page_cache(const std::string& path) {
  Result<File> file = File::open_for_reading(path);
  if (!file.ok() || !file->sync().ok() || posix_fadvise(file->descriptor(), 0, 0, POSIX_FADV_DONTNEED) != 0)
    throw std::runtime_error("cannot drop " + path + " from the page cache");
}

void measure_first_picture(const Captures& captures, bool is_cold, Results& results) {
  const XDisplay display;
  std::array<Samples, 2> times;
  Samples bytes;
  for (int run = 0; run < 2 * kRounds; ++run) {
    const Folder folder;
    const std::string& path = run % 2 == 0 ? captures.few : captures.many;
    if (is_cold) drop_from_page_cache(path);
    const Nanos start = now();
    const Child viewer(kymo_command({"view", "--report", folder / "report", path}), {display.variable()});
    wait_until("the first picture", [&] { return contains(read_file(folder / "report"), "settled=true"); });
    times[run % 2].values.push_back(static_cast<double>(now() - start));
    bytes.values.push_back(static_cast<double>(peak_resident_bytes(std::to_string(viewer.pid()))));
  }
  Results::figure(
      is_cold ? "the same from a cold page cache, 1 M zones" : "the viewer's first full picture, 1 M zones, ms",
      times[0].text(kMillisecond, 0));
  Results::figure("  a billion", times[1].text(kMillisecond, 0));
  results.goal("  a billion over 1 M", times[1].median() / times[0].median(), 3, "times");
  results.goal("  the viewer's memory", bytes.greatest() / kMegabyte, 512, "MB");
}

/// Returns the wall time, and the CPU time of the indexer's own thread outside of what workers can do.
std::pair<Nanos, Nanos> index_with(const Store& source, unsigned workers) {
  Result<File> spool = File::create_spool();
  if (!spool.ok()) throw std::runtime_error(spool.error().message);
  Capture capture(std::move(*spool), Store::Access::append);
  Indexer indexer(capture.store, capture.dictionary);
  ChunkScanner scanner(source, sizeof(Preamble));
  Lookahead lookahead(capture.dictionary, workers);
  scanner.before_moving = [&] { lookahead.finish(); };
  const Nanos start = now();
  Nanos in_turn = 0;
  Chunk chunk;
  uint64_t offset = 0;
  for (std::optional<Problem> skipped; scanner.next(chunk, offset, skipped);) {
    if (is_index(chunk.header.kind) || chunk.header.flags != 0) continue;
    lookahead.add(chunk.header.stream, chunk, [&, chunk](PreparedBlock* prepared) {
      const Nanos before = thread_time();
      indexer.index(chunk, capture.store.append({chunk.body.data() - sizeof(ChunkHeader), chunk.size()}).offset,
                    prepared);
      in_turn += thread_time() - before;
    });
  }
  lookahead.finish();
  uint64_t zones = 0;
  const std::shared_ptr<const Snapshot> snapshot = indexer.snapshot();
  for (const auto& track : snapshot->tracks) zones += track->zones;
  if (zones != kManyZones / 4) throw std::runtime_error("the index lacks zones");
  return {now() - start, in_turn};
}

}  // namespace

void measure_billion(Captures captures, Results& results) {
  captures.size = "1,000 M";
  Variant().record({"flat", kFewZones}, captures.few);
  Variant kymo;
  std::array<Samples, 3> growth;
  for (int round = 0; round < 5; ++round) {
    kymo.record({"flat", kBillion}, captures.many);
    const std::vector<double>& over_time = kymo.recorder_bytes_over_time.values;
    growth[0].values.push_back(kymo.tenth_times.values.back() / kymo.tenth_times.values.front());
    growth[1].values.push_back(kymo.tenth_bytes.values.back() / kymo.tenth_bytes.values.front());
    growth[2].values.push_back(over_time.back() / over_time[over_time.size() / 10]);
  }
  Results::figure("start to finished file, s", kymo.wall_time.text(kSecond));
  Results::figure("file, MB", kymo.file_bytes.text(kMegabyte, 0));
  Results::figure("thread CPU, ns a zone", kymo.thread_time.text(kBillion));
  results.goal("  the last tenth over the first", growth[0].median(), 1.1, "times");
  Results::figure("the program's peak memory, MB", kymo.program_bytes.text(kMegabyte));
  results.goal("  the last tenth over the first", growth[1].median(), 1.1, "times");
  Results::figure("the recorder's peak memory, MB", kymo.recorder_bytes.text(kMegabyte));
  results.goal("  the last tenth over the first", growth[2].median(), 1.1, "times");
  for (const bool is_cold : {false, true}) measure_first_picture(captures, is_cold, results);
  measure_opening(captures, results);
  measure_trees(captures, results);
  measure_frames(captures, results);
}

void measure_workers(const std::string& path) {
  constexpr int64_t kZones = kManyZones / 4;
  Variant().record({"working", kZones}, path);
  const std::shared_ptr<Capture> capture = must_open(path);
  struct Costs {
    Samples indexing;
    Samples in_turn;
    Samples scanning;
  };
  std::map<unsigned, Costs> by_workers;
  for (int round = 0; round < kRounds; ++round) {
    for (unsigned threads = 1; threads <= std::clamp(std::thread::hardware_concurrency(), 2U, 16U); threads *= 2) {
      Costs& costs = by_workers[threads - 1];
      const auto [wall_time, own_time] = index_with(capture->store, threads - 1);
      costs.indexing.values.push_back(static_cast<double>(wall_time));
      costs.in_turn.values.push_back(static_cast<double>(own_time));
      const Nanos start = now();
      must_run(
          {"env", fmt::format("KYMO_WORKERS={}", threads - 1), built("kymo"), "stats", "--function", "middle", path});
      costs.scanning.values.push_back(static_cast<double>(now() - start));
    }
  }
  for (const auto& [workers, costs] : by_workers) {
    Results::figure(fmt::format("workers: {}; indexing, ns a zone", workers), costs.indexing.text(kZones));
    if (workers != 0) Results::figure("  the part that no worker can take", costs.in_turn.text(kZones));
    Results::figure("  a function's percentiles, s", costs.scanning.text(kSecond, 2));
  }
}

}  // namespace kymo::bench
