// Replays what Tracy's own client sent for every_event.cpp, in each version of the protocol.
#include <doctest/doctest.h>

#include "client/analysis/scope.hpp"
#include "client/analysis/zones/frame_images.hpp"
#include "client/analysis/zones/zone_lookup.hpp"
#include "tests/client/tracy/replay.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("tracy_recorded");

namespace {

void for_each_stream(const std::function<void(const Replay&, const RecordedStream&)>& check) {
  for (const RecordedStream& stream : kRecordedStreams) {
    CAPTURE(std::string(stream.name));
    const Replay replay(stream);
    REQUIRE(replay.error == "");
    check(replay, stream);
  }
}

/// The colour of the first zone of that name, which is one of the main thread's.
uint32_t color_of_first(const Replay& replay, const std::string& name) {
  const std::string row = replay.sql("SELECT depth, start_ns + 1 FROM zones WHERE name = '" + name + "' ORDER BY 2");
  const std::shared_ptr<Capture> capture = must_open(replay.path);
  Reader reader(*capture);
  const auto snapshot = capture->snapshot();
  const Track& track = *snapshot->tracks.at(Scope::everything(*snapshot).tracks.at(0));
  const Nanos time = snapshot->begin + std::stoll(row.substr(row.find(',') + 1));
  const auto depth = static_cast<uint32_t>(std::stoul(row));
  return capture->dictionary.label(zone_near(reader, track, depth, time, 0).value().label).color;
}

}  // namespace

TEST_CASE("zones have the counts and the times that Tracy's own tools report") {
  for_each_stream(check_against_csv);
}

TEST_CASE("a capture is the same however the bytes are split") {
  for (const RecordedStream& stream : kRecordedStreams) {
    CAPTURE(std::string(stream.name));
    const Replay whole(stream);
    const Replay split(stream, 1);
    CHECK(split.error == "");
    CHECK(split.warnings() == whole.warnings());
    check_against_csv(split, stream);
    for (const char* query : {"SELECT name, start_ns, duration_ns FROM gpu_zones ORDER BY 2, 1",
                              "SELECT name, start_ns, duration_ns FROM frames ORDER BY 2, 1",
                              "SELECT lock, state, start_ns, duration_ns FROM locks ORDER BY 3, 1"})
      CHECK(split.sql(query) == whole.sql(query));
  }
}

TEST_CASE("the process and its threads have their names, and a program that exits leaves no warning") {
  for_each_stream([](const Replay& replay, const RecordedStream& stream) {
    CHECK(replay.translator.has_all_names());
    CHECK(replay.sql("SELECT name, host FROM processes") == "every_event,example\n");
    CHECK(replay.json({"info"}, "/repairs") == "{}");
    const Info found = info(replay.path);
    CHECK(found.threads.at("Main thread") == (stream.crashes() ? 162 : 161));
    CHECK(found.threads.at("the other") == 1);
    CHECK(found.lost_events == 0);
    CHECK(found.complete == !stream.crashes());
    CHECK(found.warnings.empty() == !stream.crashes());
  });
}

TEST_CASE("zones have their run-time names, their nesting, and their texts, values and colours") {
  for_each_stream([](const Replay& replay, const RecordedStream&) {
    CHECK(replay.sql(R"(SELECT z.name, p.name, count(*) FROM zones z JOIN zones p ON z.parent_id = p.id
                        WHERE p.name != 'walker' GROUP BY 1, 2 ORDER BY 1)") ==
          "enemy 0,simulate,40\nenemy 1,simulate,20\nfrom C,frame work,20\nfrom Lua,from C,20\n"
          "script 0,simulate,10\nscript 1,simulate,10\nsimulate,frame work,20\n");
    CHECK(replay.sql(R"(SELECT name, count(*), iif(key = 'number', sum(value), value) FROM args
                        JOIN zones ON id = zone_id WHERE name != 'walker' GROUP BY 1 ORDER BY 1)") ==
          "enemy 0,40,thinks\nenemy 1,20,thinks\nsimulate,20,190\n");
    CHECK(color_of_first(replay, "simulate") == 0x3366cc);
    CHECK(color_of_first(replay, "enemy 0") == 0x00ff00);
  });
}

TEST_CASE("GPU zones have their lengths, their nesting and their queue, and each is tied to its submit") {
  for_each_stream([](const Replay& replay, const RecordedStream&) {
    CHECK(replay.sql(R"(SELECT t.name, z.name, depth, line, count(*), min(duration_ns), max(duration_ns)
                        FROM gpu_zones z JOIN tracks t ON t.id = track_id GROUP BY 1, 2, 3 ORDER BY 2)") ==
          "main queue,draw,0,1,20,100000,100000\nmain queue,shadows,1,2,20,40000,40000\n");
    CHECK(replay.sql(R"(SELECT DISTINCT z.start_ns - p.start_ns FROM gpu_zones z
                        JOIN gpu_zones p ON z.parent_id = p.id)") == "20000\n");
    // The program reads the pretended GPU's clock in the middle of each frame's work.
    CHECK(replay.sql(R"(SELECT count(*) FROM gpu_zones g, zones z WHERE g.name = 'draw' AND z.name = 'frame work'
                        AND g.start_ns > z.start_ns AND g.end_ns < z.end_ns)") == "20\n");
    CHECK(replay.sql("SELECT count(*) FROM flows WHERE name = 'submit'") == "20\n");
  });
}

TEST_CASE("frames, named frames and discontinuous frames are kept apart, and a section is a span") {
  for_each_stream([](const Replay& replay, const RecordedStream& stream) {
    CHECK(replay.sql("SELECT name, count(*) FROM frames GROUP BY 1 ORDER BY 1") == "frame,20\nphysics,19\n");
    CHECK(replay.sql(R"(SELECT count(*) FROM frames f, zones z WHERE f.name = 'frame' AND z.name = 'frame work'
                        AND z.start_ns >= f.start_ns AND z.end_ns <= f.end_ns)") == "20\n");
    CHECK(replay.sql("SELECT name, count(duration_ns), arg(id, 'category') FROM spans GROUP BY 1 ORDER BY 1") ==
          (stream.protocol == 82 ? "audio,20,\nlevel 1,1,levels\n" : "audio,20,\n"));
  });
}

TEST_CASE("plots of each type have their values and units, and parameters their kinds") {
  for_each_stream([](const Replay& replay, const RecordedStream&) {
    CHECK(replay.sql(R"(SELECT name, unit, count(*), min(value), max(value) FROM counters
                        WHERE name IN ('heap', 'speed', 'ratio', 'enemies', 'shadows') GROUP BY 1 ORDER BY 1)") ==
          "enemies,(parameter),1,3,3\nheap,bytes,20,0,19456\nratio,,20,0.25,0.25\nshadows,(switch),1,1,1\n"
          "speed,,20,0.5,0.5\n");
    CHECK(replay.sql("SELECT count(*) > 0, min(value) >= 0, max(value) <= 100 FROM counters WHERE name = 'CPU load'") ==
          "1,1,1\n");
  });
}

TEST_CASE("messages have their texts, colours, severities and call stacks") {
  for_each_stream([](const Replay& replay, const RecordedStream& stream) {
    CHECK(replay.sql("SELECT count(*) FROM messages WHERE text IN ('version 1', 'loaded', 'in colour', '" +
                     std::string(300, 'x') + "')") == "4\n");
    CHECK(replay.sql("SELECT name FROM messages m JOIN zones z ON z.id = zone_id WHERE text = 'loaded'") ==
          "load_level\n");
    CHECK(replay.sql("SELECT text, key, value FROM messages JOIN message_args ON id = message_id") ==
          (stream.protocol == 82 ? "low on memory,severity,warning\n" : ""));
    // One is the zone's, and one the message's. Neither starts in Tracy's own functions.
    CHECK(replay.sql(
              "SELECT count(*) FROM messages WHERE text LIKE 'Call stack: load_level (every_event.cpp:2_)%main%'") ==
          "2\n");

    const std::shared_ptr<Capture> capture = must_open(replay.path);
    Reader reader(*capture);
    std::map<std::string, int64_t> colors;
    for (const Point& point : points_in(reader, series_named(*capture, SeriesKind::messages), {}, 100))
      colors[std::string(point.text)] = point.number;
    CHECK(colors.at("in colour") == 0xff00ff);
    CHECK(colors.at("loaded") == 0);
  });
}

TEST_CASE("a lock has its holds, and only the waits that met another holder") {
  for_each_stream([](const Replay& replay, const RecordedStream&) {
    CHECK(replay.sql(R"(SELECT lock, t.name, state, count(*), max(duration_ns) >= 50000000 FROM locks
                        JOIN tracks t ON t.id = track_id GROUP BY 1, 2, 3 ORDER BY 1, 2, 3)") ==
          "the queue (every_event.cpp:109),Main thread,holding,1,1\n"
          "the queue (every_event.cpp:109),the other,holding,1,0\n"
          "the queue (every_event.cpp:109),the other,waiting,1,1\n"
          "the table,Main thread,holding,1,1\n"
          "the table,the other,holding,2,0\n"
          "the table,the other,waiting,1,1\n");
    CHECK(replay.sql("SELECT count(*) FROM flows WHERE kind = 'lock'") == "2\n");
  });
}

TEST_CASE("memory pools have their blocks, by zone or by call stack, and a discard frees them all") {
  for_each_stream([](const Replay& replay, const RecordedStream& stream) {
    CHECK(replay.sql(R"(SELECT pool, function, sum(bytes), sum(blocks), sum(freed_bytes) FROM allocations
                        GROUP BY 1, 2 ORDER BY 1)") ==
          std::string(stream.protocol >= 74 ? "arena,(in no zone),37,3,30\n" : "") +
              "levels,load_level,4096,1,0\nmemory,frame work,2000,20,1000\n");
    CHECK(contains(replay.sql("SELECT stack FROM allocations WHERE pool = 'levels'"), ";main;"));
  });
}

TEST_CASE("a fiber is a task, whose zone begins on one thread and ends on another") {
  for_each_stream([](const Replay& replay, const RecordedStream& stream) {
    CHECK(replay.json({"info"}, "/tasks") == (stream.has_fibers() ? R"(["walker"])" : "[]"));
    if (!stream.has_fibers()) return;
    CHECK(replay.rows({"stats", "--tasks"}).at("walker").at("runs") == 2);
    CHECK(replay.sql("SELECT kind, t.name FROM zones z JOIN tracks t ON t.id = track_id WHERE z.name = 'in a fiber'") ==
          "task,walker\n");
    CHECK(replay.sql("SELECT count(DISTINCT tid) FROM tracks WHERE kind = 'carrier'") == "2\n");
  });
}

TEST_CASE("a plot keeps its step and fill, also in an exported capture, and with Kymo's headers") {
  const auto check_style = [](const std::string& path, const char* name, ChartStyle expected) {
    const std::string exported = path + ".cut.kymo";
    must_succeed(test::kymo({"export", path, "-o", exported, "--from", "1ns"}));
    for (const std::string& each : {path, exported}) {
      const std::shared_ptr<Capture> capture = must_open(each);
      CHECK(capture->dictionary.chart_style(series_named(*capture, SeriesKind::counter, name).name) == expected);
    }
  };
  for_each_stream([&](const Replay& replay, const RecordedStream&) {
    check_style(replay.path, "heap", {.has_steps = true, .is_filled = false});
  });
  const Folder folder;
  must_succeed(run(launched_to(folder / "run.kymo", {built("kymo-tracy-zones")})));
  check_style(folder / "run.kymo", "exact", {.has_steps = false, .is_filled = true});
}

TEST_CASE("a frame's image is the right way up, and belongs to the frame before the one that sent it") {
  for_each_stream([](const Replay& replay, const RecordedStream&) {
    const std::shared_ptr<Capture> capture = must_open(replay.path);
    Reader reader(*capture);
    const auto snapshot = capture->snapshot();
    std::shared_ptr<const FrameImage> image;
    std::string frames_with_images;
    const auto boundaries = points_in(reader, series_named(*capture, SeriesKind::frames, "frame"), {}, 100);
    for (size_t frame = 0; frame < boundaries.size(); ++frame) {
      if (auto found = image_at(reader, *snapshot, boundaries[frame].time + 1)) {
        image = std::move(found);
        frames_with_images += std::to_string(frame);
      }
    }
    REQUIRE(frames_with_images == "4");
    REQUIRE(image->width == 16);
    REQUIRE(image->height == 16);
    int worst = 0;
    for (size_t index = 0; index < image->rgba.size(); ++index) {
      const size_t lit_channel = index < image->rgba.size() / 2 ? 0 : 2;
      worst = std::max(worst, std::abs(image->rgba[index] - (index % 4 == lit_channel || index % 4 == 3 ? 255 : 0)));
    }
    CHECK(worst <= 8);
  });
}

TEST_CASE("a crash has its signal, its thread, its call stack and the zone that was open") {
  const Replay replay(kCrashStream);
  CHECK(replay.json({"info"}, "/processes/0/ending") == R"("killed")");
  CHECK(contains(replay.warnings(), "was killed by SIGABRT"));
  CHECK(contains(replay.warnings(), "thread 'Main thread' crashed: Abort signal from abort(). Fault address: 0x"));
  CHECK(stats(replay.path).at("doomed").unfinished == 1);
  const std::string messages =
      replay.sql("SELECT text FROM messages JOIN zones z ON z.id = zone_id WHERE name = 'doomed' ORDER BY time_ns");
  CHECK(contains(messages, "Abort signal"));
  CHECK(contains(messages, "main (every_event.cpp:"));
}

TEST_CASE("the messages of Tracy's client itself are left out, and counted") {
  CHECK(Replay(kPlainStream).notes() ==
        R"x(["left out of what Tracy's client sent: messages of Tracy's client itself (2)"])x");
}
