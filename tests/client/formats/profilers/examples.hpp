// A small file of each format, for the tests and as the fuzzers' seeds.
#pragma once

#include "tests/client/formats/profilers/perf_maker.hpp"
#include "tests/client/formats/profilers/proto_maker.hpp"

namespace kymo::test {

/// The first writer counts microseconds since its last packet, on a clock that a later snapshot ties to the trace's.
/// Its time 0 is 1 ms on the trace's clock.
inline std::string perfetto_events() {
  using namespace proto;
  const auto clock = [](int64_t id, int64_t time, const std::string& more = {}) {
    return text(1, number(1, id) + number(2, time) + more);
  };
  const std::string nested =
      text(4, text(10, "data") + text(11, text(10, "sizes") + text(12, number(4, 3)) + text(12, number(2, 1))));
  return packet(number(13, 1) + text(6, clock(3, 500) + clock(64, 0, number(3, 1) + number(4, 1000))) +
                text(59, number(58, 64) + text(11, number(11, 2))) +
                text(12, interned(2, 1, "outer") + interned(1, 1, "io") + interned(3, 1, "path") +
                             interned(29, 1, "/etc"))) +
         packet(text(60, number(1, 1) + text(3, number(1, 7) + text(6, "app")))) + thread(2, 7, 8, "main") +
         packet(text(60, number(1, 4) + number(5, 1) + text(2, "heap") +
                             text(8, number(3, 3) + number(4, 1024) + number(5, 1)))) +
         packet(text(60, number(1, 5) + number(5, 1))) +
         packet(text(60, number(1, 6) + number(5, 1) + text(2, "queue"))) +
         event(0, 1, 0, number(10, 1) + number(3, 1) + text(4, number(1, 1) + number(17, 1)) + nested + fixed(47, 9)) +
         event(2, 1, 0, text(23, "inner") + number(31, 4) + number(12, 2)) + event(3, 2, 0) +
         event(1, 3, 0, text(23, "hello")) + event(0, 4, 4, number(30, 1)) + event(4, 2, 0) +
         event(0, 1, 5, text(23, "request")) + event(5, 2, 5) +
         event(1'020'000, 1, 3, text(23, "work") + fixed(48, 9), 2) + event(1'021'000, 2, 3, {}, 2) +
         event(1'020'000, 1, 6, text(23, "job"), 2) + event(1'023'000, 2, 6, {}, 2) +
         event(1'030'000, 0, 3, text(23, "old") + text(6, number(2, 'X') + number(3, 4)), 2) +
         thread(3, 7, 9, "worker") + packet(text(6, clock(6, 1'000'000) + clock(3, 500)), 3);
}

/// Thread 11 runs on core 0 from 1 to 3 µs, and from 6 to 9 µs after thread 12 has woken it at 5 µs.
inline std::string perfetto_system() {
  using namespace proto;
  const auto kernel = [](int64_t time, int64_t thread, const std::string& fields) {
    return text(2, number(1, time) + number(2, thread) + fields);
  };
  const auto marker = [&](int64_t time, const std::string& line) {
    return kernel(time, 11, text(3, text(2, line + "\n")));
  };
  const auto turn = [&](int64_t time, int64_t from, int64_t state, int64_t to) {
    return kernel(time, from,
                  text(4, number(2, from) + number(4, state) + text(5, to != 0 ? "waker" : "swapper") + number(6, to)));
  };
  const std::string compact = text(5, "swapper") + text(5, "sleeper") + list(1, {1000, 2000, 3000, 3000}) +
                              list(2, {0, 1, 0, 256}) + list(3, {11, 0, 11, 0}) + list(6, {1, 0, 1, 0});
  const std::string stacks =
      interned(5, 1, "main") + interned(17, 1, "lib.so") + text(19, number(1, 1) + number(7, 1)) +
      text(6, number(1, 1) + number(2, 1) + number(3, 1)) + text(6, number(1, 2) + number(3, 1) + number(4, 0x40)) +
      text(7, number(1, 1) + list(2, {1, 2}));
  const auto line = [](const std::string& function) { return text(2, text(1, function)); };
  return packet(text(1, number(1, 0) + text(4, compact) + marker(1500, "B|10|draw") + marker(2500, "E|10") +
                            marker(2600, "C|10|level|4"))) +
         packet(text(1, number(1, 1) + turn(4000, 0, 0, 12) + kernel(5000, 12, text(20, number(2, 11))) +
                            turn(10000, 12, 1, 0))) +
         packet(number(13, 1) + text(59, text(12, text(1, number(2, 1'000'000) + number(4, 1)))) + text(12, stacks),
                2) +
         packet(number(8, 2000) + text(66, number(2, 10) + number(3, 11) + number(4, 1)), 2) +
         packet(text(2, text(1, number(1, 10) + text(3, "game")) + text(2, number(1, 11) + number(3, 10)) +
                            text(2, number(1, 12) + number(3, 10)))) +
         packet(text(61, text(1, "/lib.so") + text(3, number(1, 0x40) + line("inlined") + line("leaf"))));
}

/// Thread 11 runs on core 0 from 1 to 3 µs, and from 6 to 9 µs after thread 12 has woken it at 5 µs. The records are
/// not in order of time.
inline PerfMaker perf_example() {
  PerfMaker perf;
  perf.add_event("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
  perf.add_event("cycles:u", PERF_TYPE_HARDWARE, 0);
  perf.add_event("sched:sched_switch", PERF_TYPE_TRACEPOINT, 1).sample_type |= PERF_SAMPLE_RAW;
  perf.add_event("sched:sched_waking", PERF_TYPE_TRACEPOINT, 2).sample_type |= PERF_SAMPLE_RAW;
  perf.formats =
      "name: sched_switch\n\tfield:pid_t prev_pid;\toffset:8;\tsize:4;\n\tfield:long "
      "prev_state;\toffset:12;\tsize:4;\n\tfield:pid_t next_pid;\toffset:16;\tsize:4;\nprint fmt:\n"
      "name: sched_waking\n\tfield:int common_pid;\toffset:4;\tsize:4;\n\tfield:pid_t pid;\toffset:8;\tsize:4;\nprint "
      "fmt:\n";
  const auto turn = [&](uint64_t time, uint64_t core, uint32_t from, uint32_t state, uint32_t to) {
    perf.sample(3, {from != 0 ? 10U : 0U, from, time, core}, 1, {}, packed(20, uint64_t{0}, from, state, to));
  };
  perf.sample(1, {10, 11, 2000}, 1000,
              {PERF_CONTEXT_KERNEL, 0xffffffff81000100, PERF_CONTEXT_USER, 0x401010, 0x402021});
  perf.sample(2, {10, 12, 4500, 1}, 77, {PERF_CONTEXT_USER, 0x401010});
  turn(4000, 1, 0, 0, 12);
  perf.sample(4, {10, 12, 5000, 1}, 1, {}, packed(12, uint64_t{0}, 11));
  turn(10000, 1, 12, 1, 0);
  turn(1000, 0, 0, 0, 11);
  turn(3000, 0, 11, 1, 0);
  turn(6000, 0, 0, 0, 11);
  turn(9000, 0, 11, 256, 0);
  perf.name({10, 10}, "game");
  perf.name({10, 11}, "sleeper");
  perf.name({10, 12}, "waker");
  perf.map({10, 11, 1000}, 0x401000, 0x403000, 0x1000, "/nowhere/game", "0123456789");
  return perf;
}

constexpr std::string_view kSpeedscopeExample = R"({"profiles":[
{"type":"sampled","name":"first","unit":"milliseconds","startValue":0,"samples":[[0,1],[0],[0,1]],"weights":[1.5,2,0.25]},
{"type":"evented","name":"second","unit":"microseconds","events":[{"type":"O","at":1,"frame":0},{"type":"O","at":2,"frame":1},{"type":"C","at":4,"frame":1},{"type":"C","at":7,"frame":0}]},
{"type":"evented","name":"third","unit":"bytes","events":[{"type":"O","at":0,"frame":1},{"type":"C","at":64,"frame":1}]}],
"shared":{"frames":[{"name":"main","file":"a.py","line":3},{"name":"caf\u00e9"}]}})";

constexpr std::string_view kFirefoxExample =
    R"({"meta":{"interval":1,"startTime":1700000000000,"preprocessedProfileVersion":48,
"markerSchema":[{"name":"Text","data":[{"key":"name","format":"unique-string"}]}]},"libs":[{"name":"lib.so","path":"/nowhere/lib.so","codeId":"00ff"}],
"counters":[{"name":"malloc","category":"Memory","pid":"7","samples":{"time":[1,2],"count":[100,-30]}}],
"threads":[{"name":"main","processName":"app","pid":"7","tid":8,"samples":{"stack":[1,0,null],"time":[1,2,5],"weight":[1,3,1],"weightType":"samples"},
"markers":{"name":[2,2,2,3],"startTime":[1,2,null,3],"endTime":[4,null,7,null],"phase":[1,2,3,0],"data":[{"type":"Text","name":0},null,null,null]},
"stackTable":{"frame":[0,1],"prefix":[null,0]},"frameTable":{"func":[0,1],"address":[-1,64]},"funcTable":{"name":[0,1],"resource":[-1,0]},
"resourceTable":{"lib":[0]},"stringArray":["main","0x40","load","click"]}]})";

constexpr std::string_view kSharedFirefoxExample = R"({"meta":{"interval":1,"preprocessedProfileVersion":66},
"threads":[{"name":"main","pid":"7","tid":"8","samples":{"stack":[1,2],"timeDeltas":[1,2],"weight":[0.5,2],"weightType":"tracing-ms"}}],
"shared":{"stringArray":["main","left","right"],"stackTable":{"frame":[0,1,2],"prefixOffset":[0,1,2]},"frameTable":{"func":[0,1,2]},"funcTable":{"name":[0,1,2]}}})";

/// Two builds, a minute apart. One step has two files, and one has left its file as it was.
constexpr std::string_view kNinjaExample =
    "# ninja log "
    "v5\n0\t10\t1700000000010000000\ta.o\t1\n0\t30\t1700000000030000000\tb.h\t2\n0\t30\t1700000000030000000\tb.cpp\t2\n"
    "10\t40\t1600000000000000000\tkept.h\t3\n40\t50\t1700000000050000000\tmy "
    "app\t4\n0\t900\t1700000060900000000\ta.o\t1\n";

}  // namespace kymo::test
