// Tests the client's limits on crafted captures. Each case runs in a child process, under caps on memory and time, and
// returns the capture's warnings.
#include <doctest/doctest.h>

#include "client/analysis/reports/summary.hpp"
#include "client/derive/track_deriver.hpp"
#include "tests/fuzz/all_queries.hpp"
#include "tests/fuzz/caps.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::fuzz;
using kymo::test::contains;

TEST_SUITE_BEGIN("limits");

namespace {

constexpr Caps kAtLimit{1536, 30};

/// Writes raw chunks, including ones that no server would send.
class RawStreamWriter {
 public:
  RawStreamWriter() {
    out.put_bytes(bytes_of(Preamble{}));
    process(0);
  }

  void chunk(ChunkKind kind, uint32_t stream, const std::function<void(Buffer&)>& write_body) {
    const size_t start = out.size();
    put_chunk(out, kind, write_body);
    seal_chunk(out.written().subspan(start), kind, stream);
  }

  void process(uint32_t stream, std::string_view name = "forged") {
    chunk(ChunkKind::process, stream, [&](Buffer& body) { ProcessRecord{1 + stream, 0, 0, name}.write(body); });
  }

  void end(uint32_t stream = 0) {
    chunk(ChunkKind::end, stream, [](Buffer& body) { EndRecord{}.write(body); });
  }

  /// Writes a block whose events are all the palette's first symbol, at time 0. A thread's first block is a checkpoint.
  void block(BlockHeader header, const std::vector<Symbol>& palette, uint32_t stream = 0) {
    header.flags = header.sequence == 0 ? kBlockCheckpoint : 0;
    Buffer columns;
    columns.put_text(std::string(header.sequence == 0 ? 2 : 0, '\0'));
    columns.put_uint(palette.size());
    for (const Symbol symbol : palette) columns.put_uint(symbol);
    columns.put_bytes(std::vector<uint8_t>(header.events * (palette.size() > 256 ? 2 : 1) + 1));
    chunk(ChunkKind::block, stream, [&](Buffer& body) {
      header.write(body);
      body.put_packed(columns.written());
    });
  }

  /// Returns the next block's header.
  BlockHeader nest(uint32_t thread, uint32_t depth) {
    BlockHeader header{thread};
    for (; header.start_depth < depth; header.start_depth += header.events, ++header.sequence) {
      header.events = std::min(depth - header.start_depth, kMaxBlockEvents);
      block(header, {make_symbol(EventKind::begin)});
    }
    return header;
  }

  void observe(const Observation& observation, uint32_t stream = 0) {
    observations_.add(observation);
    if (observations_.size() >= ObservationWriter::kEnoughBytes) flush(0, stream);
  }

  void flush(uint64_t sequence = 0, uint32_t stream = 0) {
    std::vector<uint8_t> bytes(observations_.chunk_bound());
    ByteWriter writer(bytes);
    observations_.finish(sequence, 0, writer);
    seal_chunk(writer.written(), ChunkKind::observations, stream);
    out.put_bytes(writer.written());
  }

  Buffer out;

 private:
  ObservationWriter observations_;
};

using Inspect = std::function<std::string(Capture&)>;

std::string warnings_of(const Capture& capture) {
  std::string text;
  for (const std::string& warning : summarize(capture, *capture.snapshot()).warnings) text += warning + "\n";
  return text;
}

/// Opens the file, and returns the result of `inspect` followed by the capture's warnings.
std::string opened(Bytes bytes, const Caps& caps = {}, const Inspect& inspect = {}) {
  return run_capped(caps, [&] {
    const File file = file_with(bytes);
    Result<std::shared_ptr<Capture>> capture =
        open_with_symbols("/proc/self/fd/" + std::to_string(file.descriptor()), {});
    if (!capture.ok()) return capture.error().message;
    const std::string seen = inspect ? inspect(**capture) : "";
    return seen + warnings_of(**capture);
  });
}

std::string count_tracks(Capture& capture) {
  return std::to_string(capture.snapshot()->tracks.size()) + " tracks\n";
}

}  // namespace

TEST_CASE("a name past 16,384 bytes is cut") {
  const std::string name(1'000'000, 'n');
  RawStreamWriter writer;
  writer.end();
  writer.process(1, name);
  writer.chunk(ChunkKind::sites, 1, [&](Buffer& body) { SiteRecord{1, 0, 0, name}.write(body); });
  writer.end(1);
  const auto inspect = [](Capture& capture) {
    const Label& label = capture.dictionary.label(capture.dictionary.label_of(1, 1));
    return std::to_string(capture.dictionary.text(label.name).size()) + " " +
           std::to_string(capture.snapshot()->processes[ProcessIndex(1)].name.size()) + " ";
  };
  CHECK(opened(writer.out.written(), {}, inspect) ==
        "16384 16384 a name or text was cut to the limit of 16,384 bytes (2 times)\n");
}

TEST_CASE("run-time names past 262,144 share one name") {
  test::StreamBuilder builder(1);
  for (uint32_t name = 0; name <= Dictionary::kMaxRunTimeNames; ++name) {
    builder.begin(0, std::to_string(name), name, true);
    builder.end(0, name);
  }
  builder.finish(Dictionary::kMaxRunTimeNames);
  CHECK(opened(builder.bytes()) ==
        "limit reached: there are over 262,144 run-time names, or 32 MiB of them. From '262144' on, a new name gets a "
        "row once its zones are frequent or long\na run-time name beyond the limit is shown as (too many names)\n");
}

TEST_CASE("zones nest 262,144 deep and no deeper, and small blocks on such a stack are cheap") {
  RawStreamWriter writer;
  BlockHeader header = writer.nest(1, kMaxDepth);
  header.events = 1;
  for (int step = 0; step < 50'000; ++step, ++header.sequence) {
    header.start_depth = kMaxDepth - step % 2;
    writer.block(header, {make_symbol(step % 2 == 0 ? EventKind::end : EventKind::begin)});
  }
  header.start_depth = kMaxDepth;
  writer.block(header, {make_symbol(EventKind::begin)});
  writer.end();
  const auto inspect = [](Capture& capture) {
    return std::to_string(capture.snapshot()->tracks[TrackIndex(0)]->depth) + " ";
  };
  CHECK(opened(writer.out.written(), {}, inspect) ==
        "262144 a block was left out, since it goes past the limit of 262,144 nested zones\n");
}

TEST_CASE("at most 2,097,152 zones are open at once") {
  RawStreamWriter writer;
  for (uint32_t thread = 0; thread < 100; ++thread) writer.nest(thread, kMaxDepth);
  writer.end();
  CHECK(opened(writer.out.written(), kAtLimit) ==
        "limit reached: the first thread with open zones that found no room is '(no name)'\n"
        "a block was left out, since it goes past the limit of 2,097,152 zones open at once (1,472 times)\n");
}

TEST_CASE("many threads with deep stacks do not keep their growing leaves in memory") {
  RawStreamWriter writer;
  for (uint32_t thread = 0; thread < 1500; ++thread) writer.nest(thread, kMaxDrawnDepth);
  writer.end();
  CHECK(opened(writer.out.written(), {512, 10}, count_tracks) == "1500 tracks\n");
}

TEST_CASE("120,000 threads, each with its schedule, are within the limits") {
  constexpr uint32_t kThreads = 120'000;
  RawStreamWriter writer;
  writer.observe({.kind = Observed::setup, .core = 1, .code = Observation::kSwitches});
  for (uint32_t thread = 2; thread < 2 + kThreads; ++thread) {
    writer.block({.thread = thread}, {});
    writer.observe({Observed::switch_in, 2 * Nanos{thread}, 1, thread, 0});
    writer.observe({Observed::died, 2 * Nanos{thread} + 1, 1, thread, 0});
  }
  writer.flush();
  writer.end();
  // The core and the process have one track each.
  CHECK(opened(writer.out.written(), kAtLimit, count_tracks) == "240002 tracks\n");
}

TEST_CASE("a capture has at most 1,048,576 tracks") {
  RawStreamWriter writer;
  for (uint32_t track = 0; track < kMaxTracks; ++track)
    writer.chunk(ChunkKind::track, 0, [&](Buffer& body) {
      TrackRecord{kFirstTrackId + track, TrackKind::charts}.write(body);
    });
  writer.nest(1, 1);
  writer.observe({.kind = Observed::seen, .pid = 1, .thread = 1});
  writer.flush();
  writer.end();
  CHECK(opened(writer.out.written(), kAtLimit, count_tracks) ==
        "1048576 tracks\nlimit reached: the first thread or track that found no room is '(no name)'\n"
        "data past the limit of 1,048,576 threads and tracks was left out (2 times)\n");
}

TEST_CASE("a capture has at most 262,144 streams") {
  RawStreamWriter writer;
  writer.end();
  for (uint32_t stream = 1; stream <= kMaxStreams; ++stream) {
    writer.process(stream);
    writer.end(stream);
  }
  CHECK(opened(writer.out.written(), {512, 10}) ==
        "limit reached: the first process that found no room is 'forged'\n"
        "a process past the limit of 262,144 streams was left out\n");
}

TEST_CASE("a capture has at most 1,048,576 series") {
  RawStreamWriter writer;
  Buffer sites;
  std::vector<Symbol> palette{make_symbol(EventKind::cut)};
  for (uint32_t site = 1; site <= 1024; ++site) {
    SiteRecord{site, 0, 0, std::to_string(site)}.write(sites);
    palette.push_back(make_symbol(EventKind::frame, site));
  }
  for (uint32_t stream = 0; stream <= kMaxSeries / 1024; ++stream) {
    writer.chunk(ChunkKind::sites, stream, [&](Buffer& body) { body.put_bytes(sites.written()); });
    writer.block({.events = 1025}, palette, stream);
    writer.end(stream);
  }
  CHECK(opened(writer.out.written(), kAtLimit) ==
        "limit reached: the first series that found no room is '1'\n"
        "points past the limit of 1,048,576 counters and other series were left out (1,024 times)\n");
}

TEST_CASE("the greatest site id costs no more than the least, and a greater one is refused") {
  RawStreamWriter writer;
  for (uint32_t stream = 0; stream < 5000; ++stream) {
    writer.chunk(ChunkKind::sites, stream, [&](Buffer& body) {
      for (const uint32_t id : {kMaxSites - 1, kMaxSiteId}) SiteRecord{id, 0, 0, "far"}.write(body);
      if (stream == 0) SiteRecord{kMaxSiteId + 1, 0, 0, "too far"}.write(body);
    });
    writer.end(stream);
  }
  const auto inspect = [](Capture& capture) {
    Dictionary again;
    if (!Manifest().read(capture.store, find_last_footer(capture.store)->manifest, again)) return std::string();
    return again.text(again.label(again.label_of(4999, kMaxSiteId)).name) + ": ";
  };
  CHECK(contains(
      opened(writer.out.written(), {}, inspect),
      "far: limit reached: the first site that found no room is 'too far'\na site past the limit of 4,194,303"));
}

TEST_CASE("a chunk over 16 MiB is skipped, and the next is read") {
  for (const size_t size : {kMaxStreamChunkBytes, kMaxStreamChunkBytes + 1}) {
    RawStreamWriter writer;
    writer.chunk(static_cast<ChunkKind>(99), 0, [&](Buffer& body) { body.put_bytes(std::vector<uint8_t>(size)); });
    writer.nest(1, 1);
    writer.end();
    const std::string warning = "a chunk over the limit of 16 MiB, or of 512 MiB for the index, was skipped\n";
    CHECK(opened(writer.out.written(), {}, count_tracks) ==
          "1 tracks\n" + (size > kMaxStreamChunkBytes ? warning : ""));
  }
}

TEST_CASE("false chunk headers that each claim much of the file are passed in linear time") {
  constexpr uint32_t kHeaders = 500'000;
  RawStreamWriter writer;
  for (uint32_t left = kHeaders; left != 0; --left)
    writer.out.put_bytes(bytes_of(ChunkHeader{.kind = ChunkKind::block, .size = left * 16}));
  writer.nest(1, 1);
  writer.end();
  CHECK(opened(writer.out.written(), {}, count_tracks) == "1 tracks\na damaged chunk was skipped\n");
}

TEST_CASE("small chunks that concern every thread take linear time") {
  constexpr uint32_t kCount = 50'000;
  RawStreamWriter writer;
  SUBCASE("gaps and ends, of threads that all have one id") {
    for (uint32_t thread = 0; thread < kCount; ++thread) writer.block({.thread = thread}, {});
    for (uint32_t step = 0; step < kCount; ++step)
      writer.chunk(ChunkKind::gap, 0, [](Buffer& body) { body.put_uint(0); });
    for (uint32_t step = 0; step < kCount; ++step) writer.end();
  }
  SUBCASE("observations that are out of sequence") {
    for (uint32_t thread = 1; thread < kCount / 2; ++thread)
      writer.observe({.kind = Observed::sample, .pid = 1, .thread = thread});
    for (uint32_t step = 0; step < kCount; ++step) writer.flush(7);
  }
  SUBCASE("the count of cores, said again and again in many streams") {
    for (uint32_t step = 0; step < 2 * kCount; ++step) {
      writer.observe({.kind = Observed::setup, .core = kMaxCores}, step / 200);
      writer.observe({.kind = Observed::interrupt, .core = 0}, step / 200);
      if (step % 200 == 199) writer.flush(0, step / 200);
    }
    for (uint32_t stream = 1; stream < 2 * kCount / 200; ++stream) writer.end(stream);
  }
  writer.end();
  CHECK(opened(writer.out.written()) == "");
}

TEST_CASE("forks cannot multiply a large address space without end") {
  RawStreamWriter writer;
  for (uint64_t start = 0; start < 50'000; ++start)
    writer.observe({.kind = Observed::jit, .pid = 1, .addresses = std::array{start, start + 1}});
  for (uint32_t pid = 2; pid < 20'000; ++pid) {
    writer.observe({Observed::born, 0, pid, pid, kNoCore, 0, int64_t{1} << 32U});
    writer.observe({.kind = Observed::jit, .pid = pid, .addresses = std::array<uint64_t, 2>{0, 1}});
  }
  writer.flush();
  writer.end();
  CHECK(contains(opened(writer.out.written(), {512, 10}), "past the limit of 4,194,304 mappings"));
}

TEST_CASE("addresses in a module with a long name cannot fill the disk with sites") {
  RawStreamWriter writer;
  const std::string module = "? /" + std::string(16'000, 'm');
  writer.observe({Observed::mapping, 0, 1, 0, kNoCore, 0, 0, module, std::array<uint64_t, 3>{1, UINT32_MAX, 0}});
  std::vector<uint64_t> stack(kMaxSampleDepth);
  for (uint64_t address = 0; address < 200 * kMaxSampleDepth;) {
    for (uint64_t& each : stack) each = ++address;
    writer.observe({.kind = Observed::sample, .pid = 1, .thread = 1, .addresses = stack});
  }
  writer.flush();
  writer.end();
  const auto inspect = [](Capture& capture) { return capture.store.size() < 32 << 20U ? "small " : "large "; };
  const std::string result = opened(writer.out.written(), {}, inspect);
  CHECK(result.starts_with("small "));
  CHECK(contains(result, "4,096 bytes of derived sites for each byte observed"));
}

TEST_CASE("an index whose nodes share their children is not walked once for each way down") {
  Capture forged(file_with(bytes_of(Preamble{})), Store::Access::append);
  std::vector<NodeRef> pair;
  for (uint32_t level = 0; level < 60; ++level) {
    const ZoneNode node{.children = pair, .has_table = false};
    pair = {{node.write(forged.store), level}, {node.write(forged.store), level}};
  }
  Manifest{.streams = {{.ending = Ending::exited}}, .tracks = {{.roots = pair, .time = 0}}}.write(forged.store,
                                                                                                  forged.dictionary);
  std::vector<uint8_t> bytes(forged.store.size());
  REQUIRE(forged.store.read(0, bytes));
  const auto inspect = [](Capture& capture) {
    run_all_queries(capture);
    return "";
  };
  CHECK(opened(bytes, {}, inspect) == "parts of the file are damaged, and are left out\n");
}

TEST_CASE("a node with a name or a label that the dictionary lacks counts as damaged") {
  for (const ZoneNode& node : {ZoneNode{.table = {{.name = 1000}}}, ZoneNode{.stack = {{1000, 0}}}}) {
    Capture forged(file_with(bytes_of(Preamble{})), Store::Access::append);
    const NodeRef leaf{node.write(forged.store), 0, 0, 10};
    const auto found = Reader(forged).zone_node(leaf);
    CHECK((found->table.empty() && found->stack.empty() && forged.has_unreadable_parts));
  }
}

TEST_CASE("an impossible manifest is rejected, whatever its checksum") {
  Capture forged(file_with(bytes_of(Preamble{})), Store::Access::append);
  const NodeRef leaf{ZoneNode().write(forged.store), 0, 0, 10};
  Manifest manifest{.streams = {{.ending = Ending::exited}}, .tracks = {{.roots = {leaf}, .time = 10}}};
  Track& track = manifest.tracks[0];
  std::string expected = "the index was damaged, and has been rebuilt\n";
  SUBCASE("but a sound one is") {
    expected.clear();
  }
  SUBCASE("a process's track without a process") {
    track.kind = TrackKind::process;
  }
  SUBCASE("too deep") {
    track.depth = kMaxDepth + 1;
  }
  SUBCASE("a zone that began before its parent") {
    track.stack = {{1, 5}, {1, 4}};
  }
  SUBCASE("a node that ends after its thread") {
    track.time = 9;
  }
  SUBCASE("a node twice in one tree") {
    track.roots.push_back({leaf.extent, 0, 10, 10});
  }
  SUBCASE("a node in two trees") {
    manifest.tracks.push_back(manifest.tracks[0]);
  }
  SUBCASE("a label that the dictionary lacks") {
    track.stack = {{1000, 5}};
  }
  SUBCASE("a name that the dictionary lacks") {
    track.unit = 1000;
  }
  SUBCASE("a time out of range") {
    manifest.streams[0].end = kLatestTime + 1;
  }
  SUBCASE("points without a time") {
    manifest.series = {{.total = {.count = 1}}};
  }
  manifest.write(forged.store, forged.dictionary);
  std::vector<uint8_t> bytes(forged.store.size());
  REQUIRE(forged.store.read(0, bytes));
  CHECK(opened(bytes) == expected);
}

TEST_CASE("totals that no integer holds stop at a bound") {
  test::StreamBuilder builder(8);
  for (uint32_t thread = 0; thread < 8; ++thread) builder.begin(thread, "long", 0);
  builder.finish(kLatestTime);
  const auto inspect = [](Capture& capture) {
    Reader reader(capture);
    const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
    return std::to_string(statistics(reader, *snapshot, Scope::everything(*snapshot)).at(0).inclusive);
  };
  CHECK(opened(builder.bytes(), {}, inspect) == std::to_string(kGreatestTotal));
}

TEST_CASE("the caps do stop what goes past them") {
  CHECK(run_capped({16, 1}, [] { return std::string(size_t{256} << 20U, 'x').substr(0, 1); }) ==
        "failed: std::bad_alloc");
  const auto spin = [] {
    while (now() != 0) continue;
    return "";
  };
  CHECK(run_capped({16, 1}, spin) == "failed: CPU time limit exceeded");
}
