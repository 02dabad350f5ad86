// Tests the translator on streams with exact times: what the recorded streams lack, backlogs, and bad input.
#include <doctest/doctest.h>

#include <cmath>

#include "tests/client/tracy/replay.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("tracy_handmade");

namespace {

constexpr uint32_t kMainThread = HandmadeStream::kPid;
constexpr const char* kZoneLengths = "SELECT name, duration_ns FROM zones ORDER BY start_ns, depth";

std::string query_bytes(uint8_t kind, uint64_t argument) {
  return packed_fields(kind, argument, uint32_t{0});
}

std::string queries_of(Replay& replay) {
  return std::string(as_text(replay.translator.take_queries()));
}

}  // namespace

TEST_CASE("a length is exact in each form of a time, at both ends of the form's range") {
  constexpr Nanos kPast32Bits = 65536 + (Nanos{1} << 32U);
  for (const uint32_t protocol : {69U, 82U}) {
    HandmadeStream stream = stream_with_a_zone(protocol);
    std::string expected = "20\n";
    Nanos time = 30;
    for (const Nanos length : {Nanos{0}, Nanos{65535}, Nanos{65536}, kPast32Bits - 1, kPast32Bits, 3600 * kSecond}) {
      stream.zone(1, time + length, time + 2 * length);
      time += 2 * length;
      expected.append(std::to_string(length)).append("\n");
    }
    const Replay replay(stream);
    CHECK(replay.sql("SELECT duration_ns FROM zones ORDER BY start_ns") == expected);
    CHECK(replay.sql("SELECT pid, name, host FROM processes") == "100,game,console\n");
    CHECK(replay.warnings() == "");
  }
}

TEST_CASE("a text is whole in each of its forms, and one past the limit is cut with a warning") {
  HandmadeStream stream = stream_with_a_zone();
  Nanos time = 100;
  for (const size_t size : {255U, 256U, 16384U, 60000U}) stream.message(std::string(size, 'x'), ++time);
  const Replay replay(stream);
  CHECK(replay.sql("SELECT length(text) FROM messages ORDER BY time_ns") == "255\n256\n16384\n16384\n");
  CHECK(replay.warnings() == "a text was cut to the limit of 16,384 bytes\n");
}

TEST_CASE("each name is asked for once, and events wait for the answers") {
  HandmadeStream stream;
  Replay replay(stream.protocol);
  stream.thread(kMainThread);
  stream.zone(0x500, 10, 20);
  stream.zone(0x500, kSecond, 2 * kSecond);
  replay.catch_up(stream.bytes());
  CHECK(queries_of(replay) == query_bytes(2, kMainThread) + query_bytes(3, 0x500));

  stream.answer_thread(kMainThread, "main");
  stream.item(wire::kSourceLocation, uint64_t{0}, uint64_t{0x600}, uint64_t{0x700}, 5, uint16_t{0}, uint8_t{0});
  stream.data(wire::kString, 0x600, "World::update");
  replay.catch_up(stream.bytes());
  CHECK(queries_of(replay) == query_bytes(1, 0x600) + query_bytes(1, 0x700));
  replay.translator.release(true);
  CHECK_FALSE(replay.translator.has_all_names());
  CHECK(replay.released_zones() == 0);

  stream.data(wire::kString, 0x700, "world.cpp");
  replay.catch_up(stream.bytes());
  replay.translator.release(true);
  CHECK(replay.released_zones() == 2);
  CHECK(queries_of(replay).empty());
  replay.finish();
  CHECK(replay.sql("SELECT DISTINCT name, file, line FROM zones") == "World::update,world.cpp,5\n");
}

TEST_CASE("a zone whose name never comes is kept, with a name that says so") {
  HandmadeStream stream = stream_with_a_zone();
  stream.zone(2, 40, 45);
  const Replay replay(stream);
  CHECK(replay.sql(kZoneLengths) == "early,20\n(name not received),5\n");
  CHECK(replay.warnings() == "the program did not answer a request for a name\n");
}

TEST_CASE("a zone is renamed after its children too, and keeps its last name") {
  HandmadeStream stream = stream_with_a_zone();
  stream.begin(1, 100);
  stream.describe(wire::kZoneName, "first try");
  stream.begin(1, 110);
  stream.describe(wire::kZoneName, "child");
  stream.end(120);
  stream.describe(wire::kZoneName, "parent");
  stream.describe(wire::kZoneName, "");
  stream.end(200);
  const Replay replay(stream);
  CHECK(replay.sql(kZoneLengths) == "early,20\nparent,100\nchild,10\n");
  CHECK(replay.warnings() == "");
}

TEST_CASE("a name that comes after its zone's begin has been released becomes a text, with a warning") {
  HandmadeStream stream = stream_with_a_zone();
  Replay replay(stream.protocol);
  stream.begin(1, 100);
  replay.catch_up(stream.bytes());
  replay.translator.release(true);
  stream.describe(wire::kZoneName, "too late");
  stream.end(200);
  replay.catch_up(stream.bytes());
  replay.finish();
  CHECK(replay.sql("SELECT name, duration_ns, arg(id, 'text') FROM zones ORDER BY start_ns") ==
        "early,20,\nearly,100,too late\n");
  CHECK(contains(replay.warnings(), "a zone was renamed after its begin had been sent"));
}

TEST_CASE("a script's frames lie on top of the native ones") {
  HandmadeStream stream = stream_with_a_zone();
  stream.stack({0x2000});
  stream.data(wire::kScriptStackPayload, 0,
              packed_fields(uint8_t{1}, uint32_t{7}, uint16_t{4}) + "tick" + packed_fields(uint16_t{6}) + "ai.lua");
  stream.item(wire::kScriptStackOfThread);
  stream.begin(1, 100, wire::kZoneBeginWithStack);
  stream.end(200);
  stream.answer_frames(0x2000, {"main"});
  const Replay replay(stream);
  CHECK(replay.sql("SELECT text FROM messages") == "Call stack: tick (ai.lua:7) ← main (game.cpp:12)\n");
  CHECK(replay.warnings() == "");
}

TEST_CASE("Rust's functions in a stack are spelt as Rust spells them") {
  HandmadeStream stream = stream_with_a_zone();
  stream.stack({0x2000});
  stream.item(wire::kStackOfThread);
  stream.begin(1, 100, wire::kZoneBeginWithStack);
  stream.end(200);
  stream.answer_frames(
      0x2000, {"_$LT$app..Job$LT$$LP$$RP$$GT$$u20$as$u20$app..Run$GT$::run::h30aa0123456789ab",
               "app::call$LT$fn$LP$$RP$$GT$::h30aa0123456789ab", "_RNvCs12ab_4bank8withdraw + 12", "Game::hash(int)"});
  CHECK(Replay(stream).sql("SELECT text FROM messages") ==
        "Call stack: <app::Job<()> as app::Run>::run (game.cpp:12) ← app::call<fn()> (game.cpp:12) ← "
        "bank::withdraw (game.cpp:12) ← Game::hash (game.cpp:12)\n");
}

TEST_CASE("a thread's id is not taken for its name") {
  HandmadeStream stream = stream_with_a_zone();
  for (const uint32_t id : {101U, 102U}) {
    stream.thread(id);
    stream.zone(1, 100, 200);
    stream.answer_thread(id, "101");
  }
  CHECK(info(Replay(stream).path).threads ==
        std::map<std::string, int64_t>{{"main", 1}, {"thread 101", 1}, {"101", 1}});
}

TEST_CASE("context switches and wake-ups give a thread's states and cores") {
  for (const uint32_t protocol : {69U, 82U}) {
    CAPTURE(protocol);
    HandmadeStream stream = stream_with_a_schedule(protocol);
    const Replay replay(stream);
    const Info found = info(replay.path);
    const Scheduled& main = found.scheduled.at("main");
    CHECK(main.running == 4 * kMillisecond);
    CHECK(main.blocked == 2 * kMillisecond);
    CHECK(main.preempted == 2 * kMillisecond);
    CHECK(main.preemptions == 1);
    CHECK(main.migrations == 1);
    CHECK(main.cores == std::map<int, Nanos>{{0, 2 * kMillisecond}, {1, 2 * kMillisecond}});
    CHECK_FALSE(found.scheduled.contains("updatedb"));
    CHECK(found.warnings == "");
  }
}

TEST_CASE("samples have their inlined frames and their zone, and those that are left out are counted") {
  for (const uint32_t protocol : {69U, 82U}) {
    CAPTURE(protocol);
    HandmadeStream stream = stream_with_a_schedule(protocol);
    const Replay replay(stream);
    CHECK(replay.sql("SELECT stack, name, sum(count) FROM samples JOIN zones ON id = zone_id GROUP BY 1 ORDER BY 1") ==
          "main,work,2\n\"main;update;inlined\",work,2\n");
    CHECK(replay.sql("SELECT DISTINCT module, file FROM stack_frames WHERE name = 'inlined'") == "? game,game.cpp\n");
    CHECK(contains(replay.notes(), "samples of other processes (1), stacks of waits, which need --wall (1)"));
  }
}

TEST_CASE("samples count although they come long after the zones of their time") {
  constexpr int kSamples = 3000;
  HandmadeStream stream = stream_with_a_zone();
  stream.context_switch(0, 0, 103, kMainThread, kMillisecond / 2);
  stream.sample(kMainThread, kMillisecond, {0x2000});
  stream.answer_thread_on_core(kMainThread, kMainThread, "main", "game");
  stream.answer_frames(0x2000, {"spin + 115"});
  Replay replay(82);
  for (Nanos time = 2 * kMillisecond; time <= kSamples * kMillisecond; time += kMillisecond) {
    stream.zone(1, time, time + 10);
    stream.sample(kMainThread, time, {0x2000});
    if (time % (100 * kMillisecond) == 0) replay.catch_up(stream.bytes());
  }
  stream.item(wire::kTerminate);
  replay.catch_up(stream.bytes());
  replay.finish();
  CHECK(samples(replay.path).at("spin").samples == kSamples);
  CHECK(samples(replay.path)["[unsampled]"].weight < 2 * kMillisecond);
}

TEST_CASE("samples without times give a warning") {
  HandmadeStream stream = stream_with_a_zone();
  stream.sample(kMainThread, 0, {0x2000});
  CHECK(contains(info(Replay(stream).path).warnings, "TRACY_TIMER_FALLBACK"));
}

TEST_CASE("other processes and the stacks of waits are kept on request") {
  HandmadeStream stream = stream_with_a_schedule(82);
  const Replay replay(stream, {.system = {.has_other_processes = true, .is_wall = true}});
  CHECK(replay.sql(R"(SELECT sum(duration_ns) FROM scheduling JOIN tracks t ON t.id = track_id
                      WHERE tid = 200 AND state = 'running')") == "4500000\n");
  CHECK(samples(replay.path).at("nap").weight > 0);
  CHECK_FALSE(contains(replay.notes(), "left out"));
}

TEST_CASE("where Kymo observes the program itself, Tracy's samples and switches are not used") {
  HandmadeStream stream = stream_with_a_schedule(82);
  const Replay replay(stream, {.system = {.is_wanted = false}, .host = "here", .pid = 4321});
  CHECK(replay.sql("SELECT (SELECT count(*) FROM samples), (SELECT count(*) FROM scheduling)") == "0,0\n");
  CHECK(replay.sql("SELECT pid, host FROM processes") == "4321,here\n");
  CHECK(replay.sql(kZoneLengths) == "work,8000000\n");
}

TEST_CASE("the kernel's half of a sample is joined to the program's") {
  constexpr uint64_t kInKernel = 0xffff'8000'0000'1000;
  HandmadeStream stream = stream_with_a_zone(82, HandmadeStream::kSplitSamples);
  stream.sample(kMainThread, kMillisecond, {kInKernel});
  stream.sample(kMainThread, kMillisecond, {0x2000});
  stream.sample(kMainThread, 2 * kMillisecond, {0x2000});
  stream.answer_frames(kInKernel, {"read_file"});
  stream.answer_frames(0x2000, {"main"});
  const Replay replay(stream);
  CHECK(replay.sql("SELECT stack, count FROM samples ORDER BY time_ns") == "\"main;read_file\",1\nmain,1\n");
}

TEST_CASE("a GPU's ticks follow its period and its calibration, and a counter of few bits wraps around") {
  constexpr int64_t kRange = int64_t{1} << 36U;
  HandmadeStream stream = stream_with_a_zone();
  int64_t last_ticks = 0;
  const auto draw = [&](uint8_t context, Nanos submitted, int64_t begin, int64_t end) {
    stream.item(wire::kGpuBegin, stream.thread_distance(submitted), kMainThread, uint16_t{0}, context, uint64_t{1});
    stream.item(wire::kGpuEnd, stream.thread_distance(submitted), kMainThread, uint16_t{1}, context);
    stream.item(wire::kGpuTime, begin - std::exchange(last_ticks, begin), uint16_t{0}, context);
    stream.item(wire::kGpuTime, end - std::exchange(last_ticks, end), uint16_t{1}, context);
  };
  constexpr uint8_t kCalibrated = 1;
  constexpr uint8_t kOpenGl = 1;
  constexpr uint8_t kVulkan = 2;
  stream.item(wire::kGpuContext, Nanos{1000}, kRange - 300, 0, 4.0F, uint8_t{0}, uint8_t{0}, kOpenGl);
  draw(0, 1000, kRange - 100, 150);
  stream.item(wire::kGpuContext, Nanos{10'000}, int64_t{0}, 0, 1.0F, uint8_t{1}, kCalibrated, kVulkan);
  stream.item(wire::kGpuCalibration, int64_t{5000}, Nanos{20'000}, Nanos{10'000}, uint8_t{1});
  draw(1, 20'000, 6000, 6300);
  const Replay replay(stream);
  CHECK(replay.sql(R"(SELECT t.name, start_ns - (SELECT start_ns - 10 FROM zones), duration_ns FROM gpu_zones
                      JOIN tracks t ON t.id = track_id ORDER BY 2)") ==
        "OpenGL context 0,1800,1000\nVulkan context 1,22000,600\n");
}

TEST_CASE("what Kymo has no place for is counted and named") {
  for (const uint32_t protocol : {69U, 82U}) {
    HandmadeStream stream = stream_with_a_zone(protocol);
    for (int round = 0; round < 3; ++round) stream.item(wire::kLockMark, kMainThread, 1, uint64_t{1});
    for (int round = 0; round < 2; ++round) stream.item(wire::kVsync, Nanos{40}, 1);
    stream.item(wire::kPower, Nanos{40}, uint64_t{5}, uint64_t{1});
    stream.item(wire::kCycleSample, uint64_t{0x1000}, Nanos{40});
    stream.item(wire::kGpuContext, Nanos{40}, int64_t{0}, 0, 1.0F, uint8_t{0}, uint8_t{0}, uint8_t{1});
    stream.item(wire::kGpuBegin, stream.thread_distance(50), kMainThread, uint16_t{0}, uint8_t{0}, uint64_t{1});
    stream.item(wire::kGpuEnd, stream.thread_distance(60), kMainThread, uint16_t{1}, uint8_t{0});
    stream.zone(1, 70, 75);
    const Replay replay(stream);
    CHECK(replay.notes() ==
          R"x(["left out of what Tracy's client sent: GPU zones without timestamps (1), lock marks (3), )x"
          R"x(power readings (1), samples of hardware counters (1), vertical syncs (2)"])x");
    CHECK(replay.sql(kZoneLengths) == "early,20\nearly,5\n");
    CHECK(replay.warnings() == "");
  }
}

TEST_CASE("an image whose frame never comes is counted, as is a GPU zone that never ends") {
  HandmadeStream stream = stream_with_a_zone();
  stream.item(wire::kImagePayload, uint64_t{0}, uint32_t{8}, uint64_t{0});
  stream.item(wire::kFrameImage, uint32_t{50}, uint16_t{4}, uint16_t{4}, uint8_t{0});
  stream.item(wire::kGpuContext, Nanos{40}, int64_t{0}, 0, 1.0F, uint8_t{0}, uint8_t{0}, uint8_t{1});
  stream.item(wire::kGpuBegin, stream.thread_distance(50), kMainThread, uint16_t{0}, uint8_t{0}, uint64_t{1});
  const Replay replay(stream);
  CHECK(contains(replay.notes(), "images of unknown frames (1)"));
  CHECK(contains(replay.notes(), "GPU zones without timestamps (1)"));
}

TEST_CASE("events that make no sense are reported, and the rest is kept") {
  HandmadeStream stream = stream_with_a_zone();
  stream.end(40);
  stream.describe(wire::kZoneText, "of no zone");
  for (const Nanos time : {50, 60}) stream.item(wire::kLockRelease, 1, stream.serial_distance(time));
  stream.item(wire::kGpuEnd, stream.thread_distance(70), kMainThread, uint16_t{1}, uint8_t{9});
  stream.item(wire::kImagePayload, uint64_t{0}, uint32_t{8}, uint64_t{0});
  stream.item(wire::kFrameImage, uint32_t{0}, uint16_t{4000}, uint16_t{4000}, uint8_t{0});
  stream.zone(1, 90'000, 80'000);
  const Replay replay(stream);
  CHECK(replay.sql(kZoneLengths) == "early,20\nearly,0\n");
  const std::string warnings = replay.warnings();
  for (const char* words : {"a lock was released that no thread held (2 times)", "GPU context that was never announced",
                            "a frame image whose size does not fit its data", "earlier than the one before it"})
    CHECK_MESSAGE(contains(warnings, words), warnings);
  const ProblemCounts problems = must_open(replay.path)->snapshot()->problems;
  CHECK(problems[static_cast<size_t>(Problem::end_without_begin)] == 1);
  CHECK(problems[static_cast<size_t>(Problem::detail_without_zone)] == 1);
}

TEST_CASE("in on-demand mode, the ends of what began before the connection are no fault") {
  for (const bool is_on_demand : {true, false}) {
    HandmadeStream stream = stream_with_a_zone(82, is_on_demand ? HandmadeStream::kOnDemand : 0);
    stream.end(40);
    stream.item(wire::kLockRelease, 1, stream.serial_distance(50));
    stream.free(kMainThread, 0x9000, 60);
    stream.item(wire::kFrameEnd, Nanos{70}, uint64_t{0x600});
    stream.data(wire::kString, 0x600, "audio");
    const Replay replay(stream);
    CHECK(replay.sql(kZoneLengths) == "early,20\n");
    CHECK(std::ranges::count(replay.warnings(), '\n') == (is_on_demand ? 0 : 4));
  }
}

TEST_CASE("a parameter's change is sent to the program and recorded, and an unknown name is ignored") {
  constexpr uint8_t kSetParameter = 6;
  HandmadeStream stream = stream_with_a_zone();
  stream.item(wire::kParameter, 7, uint64_t{0x600}, uint8_t{0}, 3);
  stream.item(wire::kParameter, 9, uint64_t{0x700}, uint8_t{2}, 42);
  stream.data(wire::kString, 0x600, "enemies");
  stream.data(wire::kString, 0x700, "quit");
  stream.zone(1, 100, 200);
  Replay replay(stream.protocol);
  replay.catch_up(stream.bytes());
  queries_of(replay);

  replay.translator.set_parameter("no such parameter", 1);
  CHECK(queries_of(replay).empty());
  replay.translator.set_parameter("enemies", -2);
  CHECK(queries_of(replay) == query_bytes(kSetParameter, 0x7'ffff'fffe));
  replay.translator.set_parameter("enemies", INT64_MAX);
  CHECK(queries_of(replay) == query_bytes(kSetParameter, 0x7'7fff'ffff));
  // A trigger's callback gets the value that the program registered.
  replay.translator.set_parameter("quit", 1);
  CHECK(queries_of(replay) == query_bytes(kSetParameter, 0x9'0000'0000 + 42));
  replay.finish();
  CHECK(replay.sql("SELECT name, unit, value FROM counters ORDER BY 1, 3") ==
        "enemies,(parameter),-2\nenemies,(parameter),3\nenemies,(parameter),2147483647\n"
        "quit,(trigger),0\nquit,(trigger),1\n");
}

TEST_CASE("a queue keeps few pages in memory, and gives back every event in order") {
  using namespace record::tracy;
  constexpr int kEvents = 20'000;
  const auto text_of = [](int index) {
    return std::string(static_cast<size_t>(index % 700), static_cast<char>(index));
  };
  QueueStorage storage(2 * QueueStorage::kPageBytes);
  EventQueue queue;
  size_t most_bytes = 0;
  int wrong = 0;
  // The second round uses the file's pages again.
  for (int round = 0; round < 2; ++round) {
    for (int index = 0; index < kEvents; ++index) {
      queue.push(storage, {round * kEvents + index, index, make_symbol(EventKind::begin)});
      wrong += queue.name_last_begin(storage, text_of(index)) ? 0 : 1;
      most_bytes = std::max(most_bytes, storage.bytes());
    }
    int popped = 0;
    for (; !queue.empty(); ++popped) {
      const QueuedEvent event = queue.front();
      wrong += event.number == popped && queue.text(event) == text_of(popped) ? 0 : 1;
      queue.pop(storage, event);
      most_bytes = std::max(most_bytes, storage.bytes());
    }
    CHECK(popped == kEvents);
    CHECK(storage.bytes() == 0);
  }
  CHECK(wrong == 0);
  CHECK(most_bytes <= 4 * QueueStorage::kPageBytes);
  CHECK(storage.status().ok());
}

TEST_CASE("a backlog that is far over the limit on memory waits in a file, and loses nothing") {
  // Their texts alone are more than the translator would hold before it gave up on waiting.
  constexpr Nanos kZones = 30'000;
  constexpr size_t kTextBytes = 1000;
  static_assert(kZones * kTextBytes > record::tracy::QueueStorage::kUsualBytes + (1U << 20U));
  HandmadeStream stream;
  for (const uint32_t thread : {kMainThread, kMainThread + 1}) {
    stream.thread(thread);
    for (Nanos index = 0; index < kZones / 2; ++index) {
      stream.begin(1, (index + 1) * kMillisecond);
      stream.describe(wire::kZoneText, std::to_string(index).append(kTextBytes, ' '));
      if (index % 2 == 0) stream.describe(wire::kZoneName, "even");
      stream.end((index + 1) * kMillisecond + index);
    }
  }
  // The serial queue is a whole recording behind.
  stream.allocate(kMainThread, 0x9000, 64, 11 * kMillisecond + 5);
  Replay replay(stream.protocol, {.queue_bytes = size_t{256} << 10U});
  replay.catch_up(stream.bytes(), 4096);
  CHECK(replay.released_zones() == 0);

  stream.answer_thread(kMainThread, "main");
  stream.answer_thread(kMainThread + 1, "worker");
  stream.answer_location("odd");
  stream.item(wire::kTerminate);
  replay.catch_up(stream.bytes());
  replay.finish();
  CHECK(replay.error == "");
  CHECK(replay.warnings() == "");
  CHECK(replay.sql(R"(SELECT name, count(*), sum(duration_ns % 2), sum(cast(value AS integer) = duration_ns)
                      FROM zones JOIN args ON id = zone_id GROUP BY 1 ORDER BY 1)") ==
        "even,15000,0,15000\nodd,15000,15000,15000\n");
  CHECK(replay.sql("SELECT function, bytes FROM allocations") == "even,64\n");
}

TEST_CASE("a busy program's zones are released while it runs, and a slower queue still finds its zone") {
  constexpr Nanos kTurns = 20;
  constexpr Nanos kZonesPerTurn = 4096;
  constexpr Nanos kStep = 10 * kMicrosecond;
  HandmadeStream stream = stream_with_a_zone();
  Replay replay(stream.protocol);
  for (Nanos turn = 0; turn < kTurns; ++turn) {
    const Nanos start = (1 + turn * kZonesPerTurn) * kStep;
    for (const uint32_t thread : {kMainThread, kMainThread + 1}) {
      stream.thread(thread);
      for (Nanos index = 0; index < kZonesPerTurn; ++index)
        stream.zone(1, start + index * kStep, start + index * kStep + 100);
    }
    stream.allocate(kMainThread, static_cast<uint64_t>(start), 8, start + 50);
    if (turn == 0) stream.answer_thread(kMainThread + 1, "worker");
  }
  replay.catch_up(stream.bytes(), 256);
  CHECK(replay.released_zones() > kTurns * kZonesPerTurn);
  stream.item(wire::kTerminate);
  replay.catch_up(stream.bytes());
  replay.finish();
  CHECK(stats(replay.path).at("early").inclusive == 20 + 2 * kTurns * kZonesPerTurn * 100);
  CHECK(replay.sql("SELECT function, sum(blocks) FROM allocations GROUP BY 1") == "early,20\n");
  CHECK(replay.warnings() == "");
}

TEST_CASE("a plot's value keeps its time, though it comes after later events have been released") {
  HandmadeStream stream = stream_with_a_zone();
  Replay replay(stream.protocol);
  stream.zone(1, kSecond, 2 * kSecond);
  replay.catch_up(stream.bytes());
  replay.translator.release(true);
  stream.item(wire::kPlotInteger, uint64_t{0x600}, stream.thread_distance(510), int64_t{7});
  stream.data(wire::kString, 0x600, "load");
  stream.item(wire::kTerminate);
  replay.catch_up(stream.bytes());
  replay.finish();
  CHECK(replay.sql("SELECT name, time_ns - (SELECT min(start_ns) FROM zones), value FROM counters") == "load,500,7\n");
  CHECK(replay.warnings() == "");
}

TEST_CASE("a damaged frame ends the recording with a message, and what came before it is kept") {
  const std::pair<std::string, std::string> cases[] = {
      {packed_fields(4, uint32_t{0xffffffff}), "it sent a frame that cannot be decompressed"},
      {packed_fields(uint32_t{1} << 30U), "it sent a frame of over 256 KiB"},
      {compressed_frame(std::string(300'000, '\x4a')), "it sent a frame that cannot be decompressed"},
      {compressed_frame("\xf0"), "it sent an item of the unknown kind 240"},
      {compressed_frame(packed_fields(wire::kThreadContext.in_82, uint16_t{1})), "it sent an item that is cut short"},
      {compressed_frame(packed_fields(wire::kString.in_82, uint64_t{1}, uint16_t{9}) + "few"),
       "it sent an item that is cut short"}};
  for (const auto& each : cases) {
    CAPTURE(each.second);
    HandmadeStream stream = stream_with_a_zone();
    stream.begin(1, 40);
    Replay replay(stream.protocol);
    replay.catch_up(stream.bytes() + each.first);
    replay.finish();
    CHECK(replay.error == each.second);
    CHECK(replay.sql(kZoneLengths) == "early,20\nearly,\n");
    CHECK(contains(replay.warnings(), "the recording of game broke off: " + each.second));
    CHECK_FALSE(info(replay.path).complete);
  }
}

TEST_CASE("a stream that is cut anywhere keeps its whole frames, and says that it broke off") {
  HandmadeStream stream = stream_with_a_zone();
  const size_t first_end = stream.bytes().size();
  stream.zone(1, 40, 45);
  const size_t second_end = stream.bytes().size();
  stream.item(wire::kTerminate);
  for (const size_t size : {first_end, first_end + 2, first_end + 4, second_end - 1, second_end, second_end + 5}) {
    CAPTURE(size);
    Replay replay(stream.protocol);
    replay.catch_up(stream.bytes().substr(0, size));
    replay.finish();
    CHECK(replay.error == "");
    CHECK(replay.sql(kZoneLengths) == (size < second_end ? "early,20\n" : "early,20\nearly,5\n"));
    CHECK(contains(replay.warnings(), "the stream of game (pid 100) broke off"));
  }
}

TEST_CASE("a welcome that is cut short begins nothing, and one with an impossible clock is refused") {
  for (const uint8_t flags : {uint8_t{0}, HandmadeStream::kOnDemand}) {
    const std::string welcome = HandmadeStream(82, flags).bytes();
    Replay replay(82);
    replay.catch_up(welcome.substr(0, welcome.size() - 1));
    CHECK_FALSE(replay.translator.has_begun());
    replay.catch_up(welcome);
    CHECK(replay.translator.has_begun());
  }
  for (const double tick : {0.0, -1.0, 1e30, std::nan("")}) {
    Replay replay(82);
    replay.catch_up(HandmadeStream(82, 0, tick).bytes());
    CHECK(replay.error == "its clock has an impossible rate");
    CHECK_FALSE(replay.translator.has_begun());
  }
}
