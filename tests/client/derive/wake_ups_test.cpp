// Tests that critical paths, arrows and exports follow the kernel's wake-ups, on synthetic observations.
#include <doctest/doctest.h>

#include <fmt/core.h>

#include <sstream>

#include "client/analysis/waits/path_report.hpp"
#include "client/analysis/zones/events.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "tests/client/derive/derived.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_wake_ups");

namespace {

/// Builds observations from times in milliseconds, given in any order. A thread's pid is its id's hundreds, and each
/// thread has a core of its own.
class KernelScript {
 public:
  void start(uint32_t thread, const std::string& name, Nanos time = 0) {
    cores_.try_emplace(thread, static_cast<uint32_t>(cores_.size()));
    put(time, thread, {.kind = Observed::found}, name);
  }
  void run(uint32_t thread, Nanos from, Nanos to) {
    put(from, thread, {.kind = Observed::switch_in, .core = cores_.at(thread)});
    put(to, thread, {.kind = Observed::blocked, .core = cores_.at(thread)});
  }
  /// A `waker` of 0 is a timer.
  void wake(uint32_t thread, Nanos time, uint32_t waker, const std::string& means) {
    put(time, thread, {.kind = Observed::woken, .number = int64_t{pid_of(waker)} << 32U | waker}, means);
  }
  /// One sample that lasts from `from` until `to`. The stack is outermost first.
  void sample(uint32_t thread, Nanos from, Nanos to, const Words& stack) {
    constexpr uint64_t kBytes = 0x10000;
    std::vector<uint64_t> addresses;
    for (const std::string& function : stack) {
      const auto [entry, is_new] = functions_.try_emplace({pid_of(thread), function}, (functions_.size() + 1) * kBytes);
      if (is_new) put(0, thread, {.kind = Observed::jit}, function, {entry->second, entry->second + kBytes});
      addresses.insert(addresses.begin(), entry->second + 1);
    }
    put(from, thread, {.kind = Observed::sample, .number = (to - from) * kMillisecond}, {}, addresses);
  }

  std::string save(Nanos end, const std::string& path, uint32_t setup = Observation::kSwitches) {
    constexpr size_t kEntriesPerChunk = 1000;
    ObservationBuilder builder(static_cast<uint32_t>(cores_.size()), setup);
    size_t count = 0;
    for (auto& [time, entry] : entries_) {
      if (++count % kEntriesPerChunk == 0) builder.flush(time * kMillisecond);
      entry.observation.text = entry.text;
      entry.observation.addresses = entry.addresses;
      builder.add(entry.observation);
    }
    return builder.save(end * kMillisecond, path);
  }

  /// Adds the observations to a capture, as its second stream.
  void add_to(LiveCapture& live, Nanos end) {
    const Folder folder;
    const std::string stream = read_file(save(end, folder / "kernel"));
    Chunk chunk;
    for (Bytes rest = as_bytes(stream).subspan(sizeof(Preamble)); parse_chunk(rest, chunk) == ChunkCheck::ok;
         rest = rest.subspan(chunk.size())) {
      std::vector<uint8_t> copy(rest.data(), rest.data() + chunk.size());
      live.indexer.append(1, copy);
    }
    live.capture.publish(live.indexer.snapshot());
  }

 private:
  struct Entry {
    Observation observation;
    std::string text;
    std::vector<uint64_t> addresses;
  };

  static uint32_t pid_of(uint32_t thread) { return thread / 100 * 100; }

  void put(Nanos time, uint32_t thread, Observation observation, const std::string& text = {},
           const std::vector<uint64_t>& addresses = {}) {
    observation.time = time * kMillisecond;
    observation.pid = pid_of(thread);
    observation.thread = thread;
    entries_.emplace(time, Entry{observation, text, addresses});
  }

  std::multimap<Nanos, Entry> entries_;
  std::map<uint32_t, uint32_t> cores_;
  std::map<std::pair<uint32_t, std::string>, uint64_t> functions_;
};

constexpr const char* kSocketWait = "[blocked in read: socket:[7]]";

/// "front" serves a request from 0 to 60 ms, and a short one later. For the first it asks the process "db", whose main
/// thread waits for "disk". That thread has no samples, and sleeps on a timer for a while.
KernelScript slow_request() {
  KernelScript script;
  script.start(101, "front");
  script.start(200, "db");
  script.start(201, "disk");
  script.run(101, 0, 10);
  script.sample(101, 0, 10, {"main", "serve", "parse", "std::sort"});
  script.sample(101, 10, 52, {"main", "serve", "ask", kSocketWait});
  script.wake(101, 50, 200, "socket");
  script.run(101, 52, 60);
  script.sample(101, 52, 60, {"main", "serve", "render"});
  script.run(101, 80, 85);
  script.sample(101, 80, 85, {"main", "serve", "render"});

  script.wake(200, 9, 101, "epoll");
  script.run(200, 12, 20);
  script.sample(200, 12, 20, {"main", "plan"});
  script.wake(200, 40, 201, "futex");
  script.run(200, 41, 51);
  script.sample(200, 41, 51, {"main", "reply"});

  script.run(201, 15, 22);
  script.wake(201, 36, 0, "timer");
  script.run(201, 37, 45);
  return script;
}

/// One key of each step of `kymo path`, in milliseconds.
std::string milliseconds_in(const Recording& recording, const Words& words, const std::string& key) {
  std::istringstream numbers(recording.column(words, key));
  std::string text;
  for (Nanos number = 0; numbers >> number;) text += fmt::format("{} ", static_cast<double>(number) / 1e6);
  return text;
}

void check_slow_request(const Recording& recording) {
  const Words serve{"path", "serve"};
  CHECK(recording.column(serve, "thread") == "front db disk db front ");
  CHECK(recording.column(serve, "process") == "invented db db db invented ");
  CHECK(recording.column(serve, "name") == "front: parse db: plan disk: [blocked] db: reply front: render ");
  CHECK(recording.column(serve, "then") == "  wake-up by futex wake-up by socket  ");
  CHECK(milliseconds_in(recording, serve, "duration_ns") == "10 10 20 10 10 ");
  CHECK(milliseconds_in(recording, serve, "running_ns") == "10 8 5 9 8 ");
  CHECK(milliseconds_in(recording, serve, "runnable_ns") == "0 2 1 1 2 ");
  CHECK(milliseconds_in(recording, serve, "blocked_ns") == "0 0 14 0 0 ");
  CHECK(milliseconds_in(recording, serve, "unknown_ns") == "0 0 0 0 0 ");
}

/// A timeline of the program's own stream, to which a test adds observations.
struct WakeUpView {
  explicit WakeUpView(uint32_t threads) : fixture(false, threads, &deriver) {
    fixture.timeline.edit_tracks().shows_arrows = true;
  }

  void finish(KernelScript script, Nanos end) {
    fixture.builder.finish(end * kMillisecond);
    fixture.live.catch_up(fixture.builder.bytes());
    script.add_to(fixture.live, end);
    snapshot = fixture.live.capture.snapshot();
  }
  const Scene& settle() {
    while (fixture.timeline.update()) continue;
    return fixture.timeline.scene();
  }
  std::string selected() { return settle().selected ? settle().selected->description.title : ""; }

  /// The thread's outermost zone on its track of that kind.
  Call call_at(TrackKind kind, uint32_t thread, Nanos time) {
    for (const TrackIndex index : snapshot->tracks.indices()) {
      const Track& track = *snapshot->tracks[index];
      if (track.kind == kind && track.system_id == thread)
        return {index, zone_near(reader, track, 0, time * kMillisecond, 0).value()};
    }
    throw std::runtime_error("the thread has no such track");
  }
  std::string path_of(const Call& call) {
    std::string text;
    for (const PathStep& step : critical_path(reader, *snapshot, call)) {
      text += fmt::format("{}:{}-{}{}; ", snapshot->tracks[step.track]->system_id, step.range.from / kMillisecond,
                          step.range.to / kMillisecond, step.next ? " " + step.next->name : "");
    }
    return text;
  }
  std::string names_of_links(const Call& call, LinkEnd end) {
    std::string text;
    for (const CausalLink& link : links_of(reader, *snapshot, call, end, 10)) text += link.name + " ";
    return text;
  }

  TrackDeriver deriver;
  TimelineFixture fixture;
  Reader reader{fixture.live.capture};
  std::shared_ptr<const Snapshot> snapshot;
};

/// In its zone "frame", thread 100 waits for a lock that 101 holds, and then reads a pipe that 200 writes. The kernel
/// sees both hand-overs, and the program only the first.
void add_lock_and_pipe(WakeUpView& view) {
  StreamBuilder& builder = view.fixture.builder;
  builder.begin(0, "frame", 0);
  builder.event(0, EventKind::wait, "cache", 10 * kMillisecond, 1, fields_of({0}));
  builder.event(0, EventKind::waited, "", 23 * kMillisecond, 13 * kMillisecond);
  builder.end(0, 50 * kMillisecond);
  builder.begin(1, "save", kMillisecond);
  builder.event(1, EventKind::acquire, "cache", 2 * kMillisecond, 1);
  builder.event(1, EventKind::release, "cache", 20 * kMillisecond, 1);
  builder.end(1, 25 * kMillisecond);

  KernelScript script;
  script.start(100, "thread 0");
  script.start(101, "thread 1");
  script.start(200, "child");
  script.run(100, 0, 11);
  script.wake(100, 21, 101, "futex");
  script.run(100, 22, 30);
  script.wake(100, 40, 200, "pipe");
  script.run(100, 41, 50);
  script.run(101, 0, 25);
  script.run(200, 28, 45);
  script.sample(200, 28, 45, {"main", "produce"});
  view.finish(script, 60);
}

}  // namespace

TEST_CASE("the path of a sampled function crosses processes, and its steps add up") {
  const Folder folder;
  const Recording recording{slow_request().save(100, folder / "request")};
  check_slow_request(recording);
  CHECK(recording.json({"path", "serve"}, "/duration_ns") == "60000000");
  CHECK(recording.column({"path", "serve", "--at", "82ms"}, "name") == "front: render ");
  CHECK(recording.column({"path", "main", "--thread", "db", "--at", "45ms"}, "thread") == "db ");
  const std::string text = must_succeed(test::kymo(recording.command({"path", "serve"})));
  CHECK(contains(text, "db/disk (pid 200, tid 201): [blocked]"));
  CHECK(contains(text, "In all: 40.00 ms running, 6.000 ms waiting for a core, 14.00 ms blocked\n"));
  CHECK(contains(test::kymo(recording.command({"path", "serv"})).errors, "the nearest are 'serve'"));
}

TEST_CASE("a wait's frame and a thread's state have paths too") {
  const Folder folder;
  const Recording recording{slow_request().save(100, folder / "request")};
  CHECK(recording.column({"path", kSocketWait}, "name") == "db: plan disk: [blocked] db: reply front: ask ");
  CHECK(milliseconds_in(recording, {"path", kSocketWait}, "duration_ns") == "10 20 10 2 ");
  CHECK(recording.column({"path", "[blocked]", "--thread", "^db$", "--at", "30ms"}, "thread") == "disk db ");
}

TEST_CASE("a wait that no recorded thread ended is named by its frame, and time that was not observed is unknown") {
  KernelScript script;
  script.start(101, "reader");
  script.run(101, 0, 2);
  script.sample(101, 0, 2, {"load"});
  script.sample(101, 2, 31, {"load", "fill", "[blocked in read: /data]"});
  script.wake(101, 30, 0, "device");
  script.run(101, 31, 32);
  const Folder folder;
  const Recording recording{script.save(40, folder / "read")};
  CHECK(recording.column({"path", "load"}, "name") == "reader: fill [blocked in read: /data] ");
  CHECK(recording.column({"path", "load"}, "wait") == "[blocked in read: /data] ");
  CHECK(milliseconds_in(recording, {"path", "load"}, "blocked_ns") == "28 ");

  KernelScript unnamed;
  unnamed.start(101, "sleeper");
  unnamed.run(101, 0, 2);
  unnamed.sample(101, 0, 30, {"doze"});
  const Recording wall{unnamed.save(40, folder / "wall", Observation::kSwitches | Observation::kWall)};
  CHECK(wall.column({"path", "doze"}, "name") == "sleeper: doze [blocked] ");

  StreamBuilder builder(1);
  builder.begin(0, "plain", 0);
  builder.end(0, 70);
  builder.finish(70);
  write_file(folder / "plain", as_text(builder.bytes()));
  const Recording plain{folder / "plain"};
  CHECK(plain.column({"path", "plain"}, "running_ns") == "null ");
  CHECK(plain.column({"path", "plain"}, "unknown_ns") == "70 ");
}

TEST_CASE("a hand-over that the program and the kernel both record counts once") {
  WakeUpView view(2);
  add_lock_and_pipe(view);
  const Call frame = view.call_at(TrackKind::zones, 100, 5);
  CHECK(view.path_of(frame) == "100:0-10; 101:10-20 cache; 100:23-30; 200:30-40 pipe; 100:40-50; ");
  CHECK(view.names_of_links(frame, LinkEnd::arrival) == "cache pipe ");
  CHECK(view.names_of_links(view.call_at(TrackKind::zones, 101, 5), LinkEnd::departure) == "cache ");
  CHECK(view.settle().arrows.all.size() == 2);
  CHECK(view.path_of(view.call_at(TrackKind::schedule, 100, 15)) == "101:11-21 futex; 100:21-21; ");
  CHECK(view.names_of_links(view.call_at(TrackKind::schedule, 100, 15), LinkEnd::arrival) == "futex ");

  // A capture with zones still has paths for the functions of its other processes.
  const Folder folder;
  const Recording recording{view.fixture.live.save(folder / "both")};
  CHECK(recording.column({"path", "frame"}, "name") ==
        "thread 0: frame thread 1: save thread 0: frame child: produce thread 0: frame ");
  CHECK(recording.column({"path", "produce"}, "name") == "child: produce ");
  CHECK(recording.column({"path", "save", "--thread", "thread 1"}, "name") == "thread 1: save ");
  CHECK_FALSE(contains(test::kymo(recording.command({"path", "produce", "--thread", "child"})).errors, "matches"));
}

TEST_CASE("a flow through a pipe is one hand-over") {
  WakeUpView view(2);
  StreamBuilder& builder = view.fixture.builder;
  builder.begin(0, "take", 0);
  builder.event(0, EventKind::flow, "job", 23 * kMillisecond, 1, fields_of({static_cast<uint64_t>(Phase::end)}));
  builder.end(0, 30 * kMillisecond);
  builder.begin(1, "give", 5 * kMillisecond);
  builder.event(1, EventKind::flow, "job", 20 * kMillisecond, 1, fields_of({static_cast<uint64_t>(Phase::begin)}));
  builder.end(1, 25 * kMillisecond);
  KernelScript script;
  script.start(100, "thread 0");
  script.start(101, "thread 1");
  script.run(100, 0, 2);
  script.wake(100, 21, 101, "pipe");
  script.run(100, 22, 30);
  script.run(101, 0, 25);
  view.finish(script, 40);
  const Call take = view.call_at(TrackKind::zones, 100, 1);
  CHECK(view.path_of(take) == "101:5-20 job; 100:23-30; ");
  CHECK(view.names_of_links(take, LinkEnd::arrival) == "job ");
}

TEST_CASE("a waker explains only the part of a wait in which it lived, and wake-ups at one time form no cycle") {
  KernelScript script;
  script.start(101, "first");
  script.start(102, "second");
  script.start(103, "late", 30);
  script.run(101, 0, 10);
  script.sample(101, 0, 50, {"work"});
  script.run(102, 0, 5);
  script.wake(101, 20, 102, "futex");
  script.wake(102, 20, 101, "futex");
  script.run(101, 21, 25);
  script.run(103, 30, 41);
  script.wake(101, 40, 103, "exit");
  script.run(101, 42, 50);
  WakeUpView view(1);
  view.finish(script, 60);
  CHECK(view.path_of(view.call_at(TrackKind::samples, 101, 1)) ==
        "101:0-10; 102:10-20 futex; 101:20-30; 103:30-40 exit; 101:40-50; ");
}

TEST_CASE("among very many wake-ups, a path still adds up, and arrows and the list of events are not swamped") {
  constexpr Nanos kEnd = 20'000;
  KernelScript script;
  script.start(100, "thread 0");
  script.start(200, "pong");
  for (Nanos time = 0; time < kEnd; time += 4) {
    script.run(100, time, time + 2);
    script.wake(200, time + 1, 100, "pipe");
    script.run(200, time + 2, time + 4);
    script.wake(100, time + 3, 200, "pipe");
  }
  WakeUpView view(2);
  StreamBuilder& builder = view.fixture.builder;
  builder.begin(0, "all", 0);
  builder.event(0, EventKind::flow, "job", kSecond, 1, fields_of({static_cast<uint64_t>(Phase::begin)}));
  builder.end(0, kEnd * kMillisecond);
  builder.begin(1, "other", 0);
  builder.event(1, EventKind::flow, "job", 2 * kSecond, 1, fields_of({static_cast<uint64_t>(Phase::end)}));
  builder.end(1, 3 * kSecond);
  view.finish(script, kEnd);

  const Call all = view.call_at(TrackKind::zones, 100, 1);
  const std::vector<PathStep> path = critical_path(view.reader, *view.snapshot, all);
  CHECK(path.size() == 2001);
  CHECK(path.front().is_cut_short);
  Nanos reached = 0;
  CHECK(std::ranges::all_of(
      path, [&](const PathStep& step) { return std::exchange(reached, step.range.to) == step.range.from; }));
  CHECK(reached == kEnd * kMillisecond);
  CHECK(link_near(view.reader, *view.snapshot, all, LinkEnd::arrival, 18 * kSecond).value().to_time ==
        17'999 * kMillisecond);

  const Folder folder;
  const Outcome printed = test::kymo({"path", view.fixture.live.save(folder / "many"), "all"});
  CHECK(contains(printed.errors, "the path is too long"));
  std::string unspaced = printed.output;
  std::erase(unspaced, ' ');
  CHECK(contains(unspaced, "\npong(pid200,tid200)1.000s1,000\n"));

  REQUIRE(view.settle().arrows.all.size() == 1);
  CHECK(view.settle().arrows.all[0].kind == CausalLink::Kind::flow);
  CHECK(events_near(view.reader, *view.snapshot, {}, {0}, false, 100).size() < 10);
}

TEST_CASE("the keys follow wake-ups between sampled functions and states") {
  WakeUpView view(1);
  view.finish(slow_request(), 100);
  Timeline& timeline = view.fixture.timeline;
  CHECK(view.settle().arrows.all.size() == 3);
  const Call request = view.call_at(TrackKind::samples, 101, 30);
  timeline.selector().select(TimelineItem{{DisplayKind::zones, request.track}, request.zone});
  follow_arrow(timeline, LinkEnd::arrival);
  CHECK(view.selected() == "reply");
  CHECK(timeline.caret() == 50 * kMillisecond);

  const Call blocked = view.call_at(TrackKind::schedule, 200, 30);
  timeline.selector().select(
      TimelineItem{.track = {DisplayKind::zones, view.call_at(TrackKind::samples, 200, 15).track},
                   .stretch = blocked.zone,
                   .stretch_track = blocked.track});
  REQUIRE(view.selected() == "db: blocked");
  REQUIRE(view.settle().selected->description.arrow_targets.size() == 1);
  CHECK(view.settle().selected->description.arrow_targets[0].text == "futex from disk");
  follow_arrow(timeline, LinkEnd::arrival);
  CHECK(view.selected() == "disk: on core 2");
  follow_arrow(timeline, LinkEnd::departure);
  CHECK(view.selected() == "db: woken");
}

TEST_CASE("a cut and a merge keep wake-ups, and other formats leave them out") {
  const Folder folder;
  const std::string whole = slow_request().save(100, folder / "request");
  must_succeed(test::kymo({"export", whole, "-o", folder / "cut.kymo", "--to", "70ms"}));
  check_slow_request({folder / "cut.kymo"});

  KernelScript other;
  other.start(300, "other");
  other.run(300, 0, 5);
  must_succeed(test::kymo({"merge", "-o", folder / "merged.kymo", other.save(100, folder / "other"), whole}));
  check_slow_request({folder / "merged.kymo"});

  must_succeed(test::kymo({"export", whole, "-o", folder / "front.kymo", "--thread", "front"}));
  CHECK(Recording{folder / "front.kymo"}.column({"path", "serve"}, "name") ==
        fmt::format("front: ask {} ", kSocketWait));

  const Outcome exported = test::kymo({"export", whole, "-o", folder / "events.json"});
  CHECK(contains(exported.errors, "scheduling is left out"));
  CHECK(contains(read_file(folder / "events.json"), "render"));
  CHECK_FALSE(contains(read_file(folder / "events.json"), "futex"));
}
