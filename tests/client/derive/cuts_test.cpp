// Tests that a cut capture gives the original's results for its range, and what merging keeps apart or connects.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "client/analysis/zones/zone_lookup.hpp"
#include "client/derive/track_writer.hpp"
#include "client/viewer/timeline/listing/track_list.hpp"
#include "tests/client/derive/derived.hpp"
#include "tests/client/derive/random_program.hpp"
#include "tests/support/observation_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_cuts");

namespace {

using Json = nlohmann::json;
using enum EventKind;

Words with(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Removes the values that are relative to a capture's own start or its own frames.
void normalize(Json& json, Nanos start) {
  if (json.is_object()) {
    for (const char* key : {"start_ns", "peak_ns"}) {
      if (json.contains(key)) json[key] = json[key].get<Nanos>() - start;
    }
    for (const char* key : {"number", "budget_ns", "over_budget", "warnings"}) json.erase(key);
  }
  if (!json.is_structured()) return;
  for (Json& each : json) normalize(each, start);
  // Rows with equal numbers may come in any order.
  if (json.is_array() && !json.empty() && json[0].is_object()) std::sort(json.begin(), json.end());
}

Json query_json(const std::string& path, const Words& query, Nanos start = 0) {
  Json json = Json::parse(must_succeed(kymo::test::kymo(with(Recording{path}.command(query), {"--json"}))));
  normalize(json, start);
  return json;
}

Words range_of(Nanos from, Nanos to) {
  return {"--from", std::to_string(from) + "ns", "--to", std::to_string(to) + "ns"};
}

std::string cut_out(const std::string& path, Nanos from, Nanos to) {
  std::string cut = path + ".cut.kymo";
  must_succeed(kymo::test::kymo(with({"export", path, "-o", cut}, range_of(from, to))));
  return cut;
}

/// `from` and `to` are counted from the original's start.
void check_cut(const std::string& whole, const std::string& cut, Nanos from, Nanos to,
               const std::vector<Words>& queries) {
  CAPTURE(from);
  CAPTURE(to);
  for (const Words& query : queries) {
    const std::string words = Json(query).dump();
    CAPTURE(words);
    const Json expected = query_json(whole, with(query, range_of(from, to)), from);
    CHECK(Json::diff(query_json(cut, query), expected).dump().substr(0, 2000) == "[]");
  }
  Json expected = query_json(whole, with({"info"}, range_of(from, to)));
  Json found = query_json(cut, {"info"});
  // The original also lists the threads that did not exist in the range.
  for (Json* each : {&expected, &found}) {
    std::erase_if(each->at("threads").get_ref<Json::array_t&>(), [](const Json& thread) {
      return thread.at("zones") == 0 && thread.at("running_ns") == 0 && thread.at("blocked_ns") == 0;
    });
  }
  for (const char* key : {"duration_ns", "zones", "unfinished_zones", "spans", "instants", "frame_boundaries",
                          "counter_points", "samples", "threads"}) {
    CAPTURE(key);
    CHECK(found.at(key).dump() == expected.at(key).dump());
  }
}

/// The frames' lengths, without the explanation of the slowest, which may lie across an edge.
Json frames_of(const std::string& path, const Words& options, Nanos start) {
  Json frames = query_json(path, with({"stats", "--frames"}, options), start).at("rows").at(0);
  return {frames.at("count"), frames.at("min_ns"), frames.at("mean_ns"), frames.at("max_ns"), frames.at("slowest")};
}

std::string save(StreamBuilder& builder, const std::string& path) {
  return Derived(builder).live.save(path);
}

void signal(StreamBuilder& builder, EventKind kind, const std::string& name, double value, Nanos time, Nanos own = 0) {
  builder.event(0, kind, name, time, own, as_text(bytes_of(value)));
}

void flow_event(StreamBuilder& builder, Phase phase, Nanos time, int64_t id = 7) {
  builder.event(0, flow, "rpc", time, id, fields_of({static_cast<uint64_t>(phase)}));
}

std::string merged(const Folder& folder, const Words& paths) {
  must_succeed(kymo::test::kymo(with({"merge", "-o", folder / "merged.kymo"}, paths)));
  return folder / "merged.kymo";
}

/// The same stream, as if recorded on the given host, whose clock read 0 at the given Unix time.
std::string on_machine(const std::string& path, std::string_view host, Nanos unix_start) {
  const std::string old = read_file(path);
  Chunk first;
  REQUIRE(parse_chunk(as_bytes(old).subspan(sizeof(Preamble)), first) == ChunkCheck::ok);
  ByteReader in(first.body);
  ProcessRecord record = ProcessRecord::read(in);
  record.host = host;
  record.unix_start = unix_start;
  Buffer start;
  start.put_bytes(bytes_of(Preamble{}));
  put_chunk(start, ChunkKind::process, [&](Buffer& body) { record.write(body); });
  write_file(path, std::string(as_text(start.written())) + old.substr(sizeof(Preamble) + first.size()));
  return path;
}

/// A live capture that receives servers' and observed processes' streams in any order. They all have the pid 100.
struct Arrivals {
  Arrivals() { start(0, 0, "watcher"); }

  void put(uint32_t stream, ChunkKind kind, const std::function<void(Buffer&)>& write_body) {
    Buffer chunk;
    put_chunk(chunk, kind, write_body);
    live.indexer.append(stream, chunk.written());
  }
  uint32_t start(uint32_t pid, Nanos time, std::string_view name) {
    const uint32_t stream = live.indexer.next_stream();
    put(stream, ChunkKind::process, [&](Buffer& body) { ProcessRecord{pid, time, 0, name, "here"}.write(body); });
    return stream;
  }
  void serve(std::string_view name, Nanos from, Nanos to) {
    const uint32_t stream = start(100, from, name);
    TrackWriter server(live.indexer, stream, *scratch);
    server.open_thread({.id = 1, .system_id = 100, .start = from, .name = std::string(name)});
    put(stream, ChunkKind::end, [&](Buffer& body) { EndRecord{to}.write(body); });
  }
  void be_born(Nanos time) {
    process = watcher.open({.kind = TrackKind::process, .system_id = 100, .start = time, .name = "observed"});
    watcher.open({.kind = TrackKind::schedule, .process = process, .system_id = 100, .start = time});
  }
  void die(Nanos time) {
    watcher.add(process, make_symbol(counter_integer), time);
    watcher.close(process, time);
  }

  /// For each server: its process's name, and when its thread's schedule starts.
  std::string outcome() {
    const std::shared_ptr<const Snapshot> snapshot = live.indexer.snapshot();
    std::string text = std::to_string(snapshot->processes.size()) + " processes";
    for (const auto& track : snapshot->tracks) {
      if (track->kind != TrackKind::zones) continue;
      const Nanos start = track->schedule != kNoTrack ? snapshot->tracks[track->schedule]->start / kSecond : -1;
      text += ", " + snapshot->processes[track->process].name + " " + std::to_string(start);
    }
    return text;
  }

  LiveCapture live;
  std::unique_ptr<BlockWriter> scratch = std::make_unique<BlockWriter>();
  TrackWriter watcher{live.indexer, 0, *scratch};
  uint32_t process = 0;
};

}  // namespace

TEST_CASE("a cut of a random program, and a cut of that, answer every query as the original does") {
  const std::vector<Words> queries{{"stats"},
                                   {"stats", "--per-thread"},
                                   {"stats", "--while", "mode=value 1"},
                                   {"stats", "--task", "job", "--cpu-time"},
                                   {"stats", "--function", "zone 1"},
                                   {"stats", "--locks"},
                                   {"stats", "--locks", "--while", "mode=value 0"},
                                   {"stats", "--states"},
                                   {"stats", "--tasks"},
                                   {"stats", "--spans"},
                                   {"stats", "--spans", "--function", "get"},
                                   {"stats", "--flows"},
                                   {"stats", "--memory"},
                                   {"stats", "--memory", "--at", "peak"},
                                   {"stats", "--memory", "--under", "zone 2"},
                                   {"tree"},
                                   {"tree", "--metric", "heap bytes"},
                                   {"callers", "zone 0"}};
  for (uint64_t seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const Folder folder;
    RandomProgram program(seed, 12'000);
    const std::string whole = save(program.builder, folder / "whole");
    const Nanos begin = must_open(whole)->snapshot()->begin;
    // The edges fall exactly on events, where an off-by-one error would show.
    const std::vector<TrueInterval>& intervals = seed < 2 ? program.zones : program.lock_states;
    const Nanos from = intervals[intervals.size() / 4].begin - begin;
    const Nanos to =
        std::min(intervals[intervals.size() * 3 / 4].end, intervals[intervals.size() * 7 / 8].begin) - begin;
    const std::string cut = cut_out(whole, from, to);
    check_cut(whole, cut, from, to, queries);
    CHECK(frames_of(cut, {}, 0) == frames_of(whole, range_of(from, to), from));
    if (seed != 0) continue;

    const Nanos margin = (to - from) / 4;
    check_cut(whole, cut_out(cut, margin, to - from - margin), from + margin, to - margin, queries);
    const std::string bytes = read_file(cut);
    write_file(folder / "no index", std::string_view(bytes).substr(0, bytes.size() - 32));
    check_cut(whole, folder / "no index", from, to, {{"stats"}, {"stats", "--memory"}});
    CHECK(query_json(cut, {"stats", "--to", "100s"}) == query_json(cut, {"stats"}));
    // A merge has no window to hide anything behind.
    const std::string twice = merged(folder, {cut, cut});
    CHECK(stats(twice).at("zone 1").inclusive == 2 * stats(cut).at("zone 1").inclusive);
    CHECK(stats(twice).at("zone 1").max == stats(cut).at("zone 1").max);
    CHECK(bytes.size() < read_file(whole).size());
  }
}

TEST_CASE("a cut of a real run answers as the original does, with its schedules and samples") {
  const Folder folder;
  const std::string whole = folder / "whole";
  must_succeed(run(launched_to(whole, {built("kymo-demo"), "1"}, {"--sample", "1000"})));
  const Nanos length = info(whole).duration;
  std::vector<Words> queries{{"stats"},
                             {"stats", "--samples"},
                             {"stats", "--locks"},
                             {"stats", "--states"},
                             {"stats", "--tasks"},
                             {"stats", "--spans"},
                             {"stats", "--flows"},
                             {"stats", "--signals"},
                             {"stats", "--memory"}};
  if (info(whole).scheduling == "exact") queries.push_back({"stats", "--cpu-time"});
  const std::string cut = cut_out(whole, length / 2, length * 3 / 4);
  check_cut(whole, cut, length / 2, length * 3 / 4, queries);
  const auto events = [](const std::string& path, const Words& options) {
    return std::ranges::count(
        must_succeed(kymo::test::kymo(with({"export", path, "-o", "-", "--format", "csv"}, options))), '\n');
  };
  CHECK(events(cut, {}) == events(whole, range_of(length / 2, length * 3 / 4)));
}

TEST_CASE("a cut keeps what was set, allocated or begun before it, though nothing happens within it") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.begin(0, "load", 0);
  builder.event(0, allocate, "heap", 1, 1, fields_of({500 << 20, 1}));
  builder.end(0, 2);
  signal(builder, digital, "motor", 1, 3);
  signal(builder, analog, "heat", 90, 4);
  builder.counter(0, "level", 7, 5);
  builder.begin(0, "long", 6);
  builder.text(0, "early", 7);
  signal(builder, digital, "motor", 0, 700);
  signal(builder, analog, "heat", 10, 900, 700);  // this value arrives late
  builder.text(0, "late", 950);
  builder.end(0, 960);
  builder.finish(1000);
  const std::string whole = save(builder, folder / "whole");
  const std::vector<Words> queries{{"stats"}, {"stats", "--signals"}, {"stats", "--memory"}};
  check_cut(whole, cut_out(whole, 200, 300), 200, 300, queries);

  const Recording cut{cut_out(whole, 200, 800)};
  check_cut(whole, cut.path, 200, 800, queries);
  const auto signals = cut.rows({"stats", "--signals"});
  CHECK(signals.at("motor").at("mean") == doctest::Approx(5.0 / 6));
  CHECK(signals.at("heat").at("mean") == doctest::Approx((5 * 90 + 10) / 6.0));
  CHECK(signals.at("heat").at("min") == 10);
  CHECK(signals.at("heat").at("max") == 90);
  CHECK(signals.at("heat").at("count") == 1);
  CHECK(cut.rows({"stats", "--memory"}, "/pools").at("heap").at("live_bytes") == 500 << 20);

  const std::shared_ptr<Capture> capture = must_open(cut.path);
  CHECK(series_named(*capture, SeriesKind::counter, "level").total.last == 7);
  Reader reader(*capture);
  const Track& track = *capture->snapshot()->tracks[TrackIndex(0)];
  const ZoneFacts facts = zone_facts(reader, track, zone_near(reader, track, 0, 500, 0).value()).value();
  CHECK((facts.zone.begin == 6 && facts.zone.end == 960));
  REQUIRE(facts.details.size() == 2);
  CHECK(facts.details[0].text + " " + facts.details[1].text == "early late");
  for (const auto& series : capture->snapshot()->series) CHECK(series->kind != SeriesKind::gaps);
}

TEST_CASE("a cut across gaps has the original's statistics") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.begin(0, "outer", 0);
  for (Nanos time = 100; time < 1000; time += 100) {
    builder.begin(0, "inner", time);
    builder.flush(0, time == 300 || time == 700);
    builder.end(0, time + 50);
  }
  builder.end(0, 1000);
  builder.finish(1100);
  const std::string whole = save(builder, folder / "whole");
  for (const auto& [from, to] : {std::pair<Nanos, Nanos>{150, 270}, {270, 650}, {220, 280}, {120, 920}})
    check_cut(whole, cut_out(whole, from, to), from, to, {{"stats"}});
}

TEST_CASE("a zone that reaches far out of a cut has its length, but no length in a state") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.event(0, state, "mode", 0, 0, "on");
  builder.begin(0, "main", 0);
  builder.end(0, 100 * kSecond);
  builder.finish(100 * kSecond);
  const std::string cut = cut_out(save(builder, folder / "whole"), 50 * kSecond, 51 * kSecond);
  CHECK(stats(cut).at("main").max == 100 * kSecond);
  const Row in_state = stats(cut, {"--while", "mode=on"}).at("main");
  CHECK((in_state.inclusive == kSecond && in_state.unfinished == 1 && in_state.max == 0));
}

TEST_CASE("a capture with a damaged chunk is not complete, and nor is a cut of it") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.message(0, "kept", 0);
  builder.flush(0);
  builder.message(0, "damaged", 10);
  builder.flush(0);
  const size_t last_byte = builder.bytes().size() - 1;
  builder.finish(100);
  std::string bytes(as_text(builder.bytes()));
  bytes[last_byte] ^= 1;
  write_file(folder / "whole", bytes);
  CHECK_FALSE(info(folder / "whole").complete);
  CHECK_FALSE(info(cut_out(folder / "whole", 0, 100)).complete);
}

TEST_CASE("merged captures keep their processes and cores apart, though the pids are the same") {
  const Folder folder;
  const std::string both = merged(folder, {on_machine(save_walk(folder / "one"), "alpha", 1000 * kSecond),
                                           on_machine(save_walk(folder / "two"), "beta", 1000 * kSecond)});
  for (const std::string& path : {both, cut_out(both, kSecond, 2 * kSecond)}) {
    CHECK(Recording{path}.json({"info"}, "/processes/0/host") == "\"alpha\"");
    CHECK(Recording{path}.json({"info"}, "/processes/1/host") == "\"beta\"");
    CHECK(Json::parse(Recording{path}.json({"info"}, "/threads")).size() == 4);
    const std::shared_ptr<Capture> capture = must_open(path);
    std::set<std::string> cores;
    TrackChoices unfolded;
    unfolded.expands_threads = true;
    for (const ListedTrack& track : list_tracks({*capture->snapshot(), capture->dictionary, unfolded, {}}).tracks) {
      if (track.id.kind == DisplayKind::core) cores.insert(track.key.name);
    }
    CHECK(cores.size() == 8);
    CHECK(cores.contains("core 3 · beta"));
  }
}

TEST_CASE("two processes with one pid stay two, whichever stream arrives first") {
  // The first lives from 1 s to 4 s, and the second from 11 s on.
  for (const std::string_view order : {"1aA2b", "12aAb", "a12Ab", "aAb12", "a1Ab2", "aAb21"}) {
    CAPTURE(order);
    Arrivals arrivals;
    for (const char step : order) {
      if (step == '1') arrivals.serve("first", 2 * kSecond, 3 * kSecond);
      if (step == '2') arrivals.serve("second", 12 * kSecond, 13 * kSecond);
      if (step == 'a' || step == 'b') arrivals.be_born((step == 'a' ? 1 : 11) * kSecond);
      if (step == 'A') arrivals.die(4 * kSecond);
    }
    CHECK(arrivals.outcome() ==
          (order.ends_with("21") ? "2 processes, second 11, first 1" : "2 processes, first 1, second 11"));
  }
}

TEST_CASE("flows connect across merged captures") {
  const Folder folder;
  StreamBuilder client(1);
  StreamBuilder server(1);
  const auto flows = [&](Nanos clock_ahead = 0) {
    client.finish(10 * kMillisecond);
    server.finish(10 * kMillisecond);
    write_file(folder / "client", as_text(client.bytes()));
    write_file(folder / "server", as_text(server.bytes()));
    const Recording both{merged(folder, {on_machine(folder / "client", "alpha", kSecond),
                                         on_machine(folder / "server", "beta", kSecond + clock_ahead)})};
    CHECK(both.json({"info"}, "/repairs") == "{}");
    return both.rows({"stats", "--flows"}).at("rpc");
  };
  flow_event(client, Phase::begin, 1 * kMillisecond);

  SUBCASE("one way, and with its id used again") {
    flow_event(server, Phase::end, 2 * kMillisecond);
    flow_event(client, Phase::begin, 3 * kMillisecond);
    flow_event(server, Phase::end, 6 * kMillisecond);
    const Numbers row = flows();
    CHECK((row.at("count") == 2 && row.at("min_ns") == kMillisecond && row.at("max_ns") == 3 * kMillisecond));
  }
  SUBCASE("there and back, in place of the arrow that skipped the server") {
    flow_event(server, Phase::step, 2 * kMillisecond);
    flow_event(client, Phase::end, 4 * kMillisecond);
    const Numbers row = flows();
    CHECK((row.at("count") == 2 && row.at("min_ns") == 1.5 * kMillisecond && row.at("max_ns") == row.at("min_ns")));
  }
  SUBCASE("but not where each capture has its own flow with that id") {
    flow_event(server, Phase::begin, 2 * kMillisecond);
    flow_event(client, Phase::end, 3 * kMillisecond);
    flow_event(server, Phase::end, 4 * kMillisecond);
    const Numbers row = flows();
    CHECK((row.at("count") == 2 && row.at("min_ns") == 2 * kMillisecond && row.at("max_ns") == 2 * kMillisecond));
  }
  SUBCASE("where the other machine's clock is behind") {
    flow_event(server, Phase::end, 2 * kMillisecond);
    const Numbers row = flows(-5 * kMillisecond);
    CHECK((row.at("count") == 1 && row.at("max_ns") == 0));
    CHECK(info(folder / "merged.kymo").warnings.empty());
    CHECK(must_open(folder / "merged.kymo")->snapshot()->machines.back().clock.offset == -kMillisecond);
  }
  SUBCASE("into a task") {
    server.event(0, task, "handler", 2 * kMillisecond, 1, fields_of({0, 1}));
    flow_event(server, Phase::end, 3 * kMillisecond);
    CHECK(flows().at("count") == 1);
    CHECK(Recording{folder / "merged.kymo"}.rows({"stats", "--flows", "--task", "handler"}).at("rpc").at("count") == 1);
  }
}
