// An example capture with locks, flows, spans, tasks, states and allocations, which many tests share.
#pragma once

#include "client/derive/track_deriver.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

/// Ten seconds with every kind of cause. The phase is "loading" for four, and then "idle".
///
///   thread 0   frame 0–6, which waits for the cache 1–5 and sends a job at 0.4; draw 7–9, which leaks 100 bytes
///   thread 1   save 0.2–4.9, which holds the cache until 4.8, and has 5,000 bytes 1–3
///   thread 2   decode 0.6–3, which takes the job; messages "ask" at 1 and 6, and "answer" at 3 and 6.5
///   fiber      fetch 4.2–8.8: on thread 2 and core 0 from 4 to 5, ready from 7, on thread 1 and core 1 from 8 to 9
inline StreamBuilder mixed_example() {
  using enum EventKind;
  constexpr Nanos kTenth = kSecond / 10;
  StreamBuilder builder(3);
  const auto put = [&](uint32_t thread, EventKind kind, const char* name, Nanos tenths, int64_t number = 1,
                       std::initializer_list<uint64_t> fields = {}) {
    builder.event(thread, kind, name, tenths * kTenth, number, fields_of(fields));
  };
  const auto field = [](Phase phase) { return static_cast<uint64_t>(phase); };
  const auto in_task = [](EventKind kind) { return kind_of(make_symbol(kind) | kInTask); };

  builder.event(0, state, "phase", 0, 0, "loading", "idle");
  builder.begin(0, "frame", 0);
  put(0, flow, "job", 4, 1, {field(Phase::begin)});
  put(0, wait, "cache", 10, 1, {0});
  put(0, waited, "", 50, 4 * kSecond);
  put(0, acquire, "cache", 50);
  put(0, release, "cache", 55);
  builder.end(0, 6 * kSecond);
  builder.begin(0, "draw", 7 * kSecond);
  put(0, task, "fiber", 70, 1, {field(Phase::ready)});
  put(0, allocate, "heap", 80, 1, {100, 1});
  builder.end(0, 9 * kSecond);

  builder.begin(1, "save", 2 * kTenth);
  put(1, acquire, "cache", 2);
  put(1, allocate, "heap", 10, 2, {5000, 1});
  put(1, EventKind::free, "heap", 30, 2);
  builder.event(1, state, "phase", 4 * kSecond, 0, "idle", "idle");
  put(1, release, "cache", 48);
  builder.end(1, 49 * kTenth);
  put(1, span, "download", 60, 1, {field(Phase::end)});
  put(1, task, "fiber", 80, 1, {field(Phase::begin), 2, 1});
  put(1, in_task(end), "", 88, 0);
  put(1, task, "", 90, 0, {field(Phase::step)});
  put(1, task, "fiber", 90, 1, {field(Phase::end)});

  builder.begin(2, "decode", 6 * kTenth);
  put(2, flow, "job", 6, 1, {field(Phase::end)});
  builder.message(2, "ask", kSecond);
  builder.event(2, packet, "wire", 2 * kSecond, 0, std::string_view("\x01\xff", 2));
  put(2, span, "download", 20, 1, {field(Phase::begin)});
  builder.message(2, "answer", 3 * kSecond);
  builder.end(2, 3 * kSecond);
  put(2, task, "fiber", 40, 1, {field(Phase::ready)});
  put(2, task, "fiber", 40, 1, {field(Phase::begin), 1, 0});
  put(2, in_task(begin), "fetch", 42, 0);
  put(2, task, "", 50, 0, {field(Phase::step)});
  builder.message(2, "ask", 6 * kSecond);
  builder.message(2, "answer", 65 * kTenth);
  builder.finish(10 * kSecond);
  return builder;
}

/// Saves the example as a capture with its derived tracks, and returns `path`.
inline std::string save_mixed_example(const std::string& path) {
  TrackDeriver deriver;
  LiveCapture live(kDefaultCacheBytes, &deriver);
  live.catch_up(mixed_example().bytes());
  return live.save(path);
}

}  // namespace kymo::test
