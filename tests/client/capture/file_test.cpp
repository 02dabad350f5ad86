// Tests opening and saving capture files, also when they are truncated, damaged or overwritten.
#include <doctest/doctest.h>
#include <fcntl.h>

#include <random>

#include "client/analysis/reports/summary.hpp"
#include "client/derive/track_deriver.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("file");

namespace {

std::string saved_capture(const Folder& folder, size_t events) {
  StreamBuilder builder(2);
  LiveCapture live;
  const Nanos half = add_random_events(builder, 2, events / 2, 0);
  live.catch_up(builder.bytes());
  live.indexer.write_manifest();
  builder.finish(add_random_events(builder, 5, events / 2, half));
  live.catch_up(builder.bytes());
  REQUIRE(save_capture(live.capture, live.capture.snapshot()->bytes, {}, folder / "whole").ok());
  return read_file(folder / "whole");
}

Summary summary_of(const std::string& path) {
  const std::shared_ptr<Capture> capture = must_open(path);
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  // A range makes the query read the index, and not only the totals.
  return summarize(*capture, *snapshot, {{kStartOfTime + 1, kEndOfTime}, Scope::everything(*snapshot).tracks});
}

/// The number of zones that begin in the complete blocks of `bytes`, and whether the stream's end chunk is complete.
std::pair<uint64_t, bool> count_in_whole_chunks(Bytes bytes) {
  std::pair<uint64_t, bool> found;
  Block block;
  for (Chunk chunk; parse_chunk(bytes, chunk) == ChunkCheck::ok; bytes = bytes.subspan(chunk.size())) {
    found.second |= chunk.header.kind == ChunkKind::end;
    if (chunk.header.kind != ChunkKind::block || !block.decode(chunk.body)) continue;
    for (const uint16_t index : block.symbols) {
      const EventKind kind = kind_of(block.palette[index]);
      found.first += kind == EventKind::begin || kind == EventKind::begin_named ? 1 : 0;
    }
  }
  return found;
}

/// The file, with a byte changed in the body of each chunk of that kind, or only of the `nth`.
std::string with_damage(std::string file, ChunkKind kind, std::optional<int> nth = std::nullopt) {
  Chunk chunk;
  int count = 0;
  for (size_t offset = sizeof(Preamble); parse_chunk(as_bytes(file).subspan(offset), chunk) == ChunkCheck::ok;) {
    offset += chunk.size();
    if (chunk.header.kind == kind && (!nth || count++ == *nth)) file[offset - 1] ^= 1;
  }
  return file;
}

/// Saves the example of `save_walk` with its derived tracks and index, and returns the path.
std::string saved_walk(const Folder& folder) {
  const std::shared_ptr<Capture> walk = *open_with_symbols(save_walk(folder / "stream"), {});
  REQUIRE(save_capture(*walk, walk->snapshot()->bytes, {}, folder / "walk").ok());
  return folder / "walk";
}

}  // namespace

TEST_CASE("a file cut at any byte opens up to its last whole chunk, and is not changed") {
  const Folder folder;
  const std::string whole = saved_capture(folder, 300);
  for (size_t size = sizeof(Preamble); size <= whole.size(); ++size) {
    CAPTURE(size);
    const std::string_view cut = std::string_view(whole).substr(0, size);
    write_file(folder / "cut", cut);
    const auto [zones, has_end] = count_in_whole_chunks(as_bytes(cut).subspan(sizeof(Preamble)));
    const Summary summary = summary_of(folder / "cut");
    REQUIRE(summary.zones == zones);
    REQUIRE((has_end || !summary.complete));
    REQUIRE(summary.complete == summary.warnings.empty());
    REQUIRE(read_file(folder / "cut") == cut);
  }
  CHECK(summary_of(folder / "whole").complete);
}

TEST_CASE("damage anywhere is survived, and wrong numbers never come without a warning") {
  const Folder folder;
  const std::string whole = saved_capture(folder, 20'000);
  const uint64_t zones = summary_of(folder / "whole").zones;
  std::mt19937_64 random(3);
  int warned = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = whole;
    const size_t position = whole.size() - 1 - random() % (round % 2 == 0 ? 3000 : whole.size() - sizeof(Preamble));
    damaged[position] = static_cast<char>(~damaged[position]);
    write_file(folder / "damaged", damaged);
    const Summary summary = summary_of(folder / "damaged");
    CAPTURE(position);
    CHECK((summary.zones == zones || !summary.warnings.empty()));
    warned += summary.warnings.empty() ? 0 : 1;
  }
  CHECK(warned > 10);
}

TEST_CASE("a query that meets a damaged index gives the right answer from a rebuilt one, and says so") {
  const Folder folder;
  const std::string zones = saved_capture(folder, 20'000);
  const std::string walk = read_file(saved_walk(folder));
  const std::string path = folder / "asked";
  write_file(folder / "old", zones);
  const std::tuple<const std::string&, ChunkKind, Words> cases[] = {
      {zones, ChunkKind::zone_node, {"stats", path}},
      {zones, ChunkKind::zone_node, {"stats", path, "--function", "zone 1"}},
      {zones, ChunkKind::zone_node, {"stats", path, "--under", "zone 1"}},
      {zones, ChunkKind::zone_node, {"tree", path, "--path", "zone 0"}},
      {zones, ChunkKind::zone_node, {"callers", path, "zone 1"}},
      {zones, ChunkKind::zone_node, {"compare", path, folder / "old"}},
      {zones, ChunkKind::zone_node, {"compare", folder / "old", path}},
      {zones, ChunkKind::point_node, {"stats", path, "--frames"}},
      {zones, ChunkKind::points, {"stats", path, "--frames"}},
      {zones, ChunkKind::manifest, {"stats", path}},
      {walk, ChunkKind::zone_node, {"stats", path}}};
  for (const auto& [file, kind, command] : cases) {
    const std::string asked = command[0] + " " + command.back();
    CAPTURE(asked);
    write_file(path, file);
    const Outcome intact = kymo::test::kymo(command);
    REQUIRE(intact.status == 0);
    write_file(path, with_damage(file, kind));
    const Outcome rebuilt = kymo::test::kymo(command);
    CHECK(rebuilt.status == 0);
    CHECK(rebuilt.output == intact.output);
    CHECK(contains(rebuilt.errors, "the index was damaged, and has been rebuilt\n"));
    CHECK(std::count(rebuilt.errors.begin(), rebuilt.errors.end(), '\n') ==
          1 + std::count(intact.errors.begin(), intact.errors.end(), '\n'));
  }
  const Info rebuilt = info(path);
  CHECK(rebuilt.warnings == "the index was damaged, and has been rebuilt\n");
  CHECK(rebuilt.scheduled.at("walker").running == 3600 * kMillisecond);
}

TEST_CASE("a whole file opens without reading its index, which is rebuilt once a reader has met damage") {
  const Folder folder;
  const std::string whole = saved_capture(folder, 20'000);
  const uint64_t zones = summary_of(folder / "whole").zones;
  const auto count_zones = [](Capture& capture) {
    const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
    const Range range{snapshot->begin + 1, snapshot->end - 1};
    summarize(capture, *snapshot, {range, Scope::everything(*snapshot).tracks});
    return summarize(capture, *snapshot);
  };
  for (const ChunkKind kind : {ChunkKind::zone_node, ChunkKind::block}) {
    const bool is_block = kind == ChunkKind::block;
    write_file(folder / "damaged", with_damage(whole, kind, is_block ? std::optional(4) : std::nullopt));
    const std::shared_ptr<Capture> capture = must_open(folder / "damaged");
    CHECK_FALSE(capture->has_unreadable_parts);
    count_zones(*capture);
    REQUIRE(capture->has_unreadable_parts);

    const Summary summary = count_zones(**rebuild_index(*capture, nullptr));
    CHECK(summary.warnings == Words{describe(is_block ? Problem::damaged_chunk : Problem::rebuilt_index)});
    CHECK(summary.zones <= zones);
    CHECK(summary.zones >= zones - (is_block ? 200 : 0));
  }
}

TEST_CASE("a file that was overwritten while it was open is not saved as if it were the same") {
  const Folder folder;
  const std::string larger = saved_capture(folder, 3000);
  const std::string smaller = saved_capture(folder, 300);
  const std::shared_ptr<Capture> capture = must_open(folder / "whole");
  write_file(folder / "whole", smaller + "more");
  CHECK(save_capture(*capture, capture->snapshot()->bytes, {}, folder / "copy").ok());
  write_file(folder / "whole", larger);
  CHECK(
      contains(save_capture(*capture, capture->snapshot()->bytes, {}, folder / "copy").error().message, "overwritten"));
}

TEST_CASE("chunks of unknown kinds, and unknown extension events, are skipped") {
  StreamBuilder builder(1);
  builder.begin(0, "zone", 1);
  builder.event(0, EventKind::extension, "zone", 2, 77, "its fields");
  builder.flush(0);
  const size_t middle = builder.bytes().size();
  builder.end(0, 9);
  builder.finish(9);
  Buffer unknown;
  put_chunk(unknown, static_cast<ChunkKind>(99), [](Buffer& body) { body.put_text("from the future"); });

  const Folder folder;
  write_file(folder / "later", std::string(as_text(builder.bytes())).insert(middle, as_text(unknown.written())));
  const Summary summary = summary_of(folder / "later");
  CHECK(summary.zones == 1);
  CHECK(summary.warnings.empty());
}

TEST_CASE("a live capture saves as a whole file, and a cancelled save leaves the earlier one") {
  StreamBuilder builder(1);
  builder.begin(0, "open", 10);
  builder.progress(50);
  LiveCapture live;
  live.catch_up(builder.bytes());
  const uint64_t bytes = live.capture.snapshot()->bytes;

  const Folder folder;
  write_file(folder / "file", "earlier");
  CHECK_FALSE(save_capture(live.capture, bytes, {}, folder / "file", [](double) { return false; }).ok());
  CHECK(read_file(folder / "file") == "earlier");
  CHECK(folder.count_entries() == 1);

  REQUIRE(save_capture(live.capture, bytes, {}, folder / "file").ok());
  const Summary summary = summary_of(folder / "file");
  CHECK(summary.complete);
  CHECK(summary.unfinished_zones == 1);
  CHECK(summary.duration == 40);
}

TEST_CASE("a file that is being written has no name yet, and so a killed command leaves nothing") {
  const Folder folder;
  Result<AtomicFile> atomic_file = AtomicFile::create(folder / "out");
  REQUIRE(atomic_file->file().write_at(0, as_bytes("whole")).ok());
  if (const File probe(open(folder.path().c_str(), O_TMPFILE | O_RDWR, 0600), {}); probe.is_open())
    CHECK(folder.count_entries() == 0);
  REQUIRE(atomic_file->commit().ok());
  CHECK(read_file(folder / "out") == "whole");
  CHECK(folder.count_entries() == 1);
}

TEST_CASE("streams and their processes have one machine for each host name, also after the file is opened again") {
  LiveCapture live;
  for (const std::string_view host : {"alpha", "alpha", "beta", "", "alpha"}) {
    const uint32_t stream = live.indexer.next_stream();
    Buffer chunk;
    put_chunk(chunk, ChunkKind::process, [&](Buffer& body) {
      ProcessRecord{100 + stream, 0, 0, "game", host}.write(body);
    });
    live.indexer.append(stream, chunk.written());
  }
  live.indexer.write_manifest();
  live.capture.publish(live.indexer.snapshot());
  const Folder folder;
  REQUIRE(save_capture(live.capture, live.capture.snapshot()->bytes, {}, folder / "file").ok());

  for (const auto& snapshot : {live.capture.snapshot(), must_open(folder / "file")->snapshot()}) {
    std::string hosts;
    for (const Machine& machine : snapshot->machines) hosts += machine.host + ";";
    CHECK(hosts == "alpha;beta;;");
    REQUIRE(snapshot->streams.size() == 5);
    for (const Stream& stream : snapshot->streams) {
      CHECK(snapshot->machines[stream.machine].host == stream.host);
      CHECK(snapshot->processes[stream.process].machine == stream.machine);
    }
  }
}
