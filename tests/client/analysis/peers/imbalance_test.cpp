// Tests the imbalance of invented jobs and pools, whose times are exact.
#include <doctest/doctest.h>

#include <random>

#include "client/analysis/imbalance/imbalance_report.hpp"
#include "client/viewer/models/reports/imbalance_model.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/client/analysis/peers/several_streams.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("imbalance");

namespace {

/// Ranks that repeat "step", which is "compute" and then a wait until the last of them has computed.
struct InventedJob {
  using Length = std::function<Nanos(uint32_t rank, int step)>;

  explicit InventedJob(uint32_t count = 4) {
    for (uint32_t rank = 0; rank < count; ++rank) ranks.emplace_back(1);
  }

  void play(int steps, const Length& length_of) {
    for (int step = 0; step < steps; ++step) {
      std::vector<Nanos>& lengths = played.emplace_back();
      for (uint32_t rank = 0; rank < ranks.size(); ++rank) lengths.push_back(length_of(rank, step));
      const Nanos end = time + std::ranges::max(lengths) + kMicrosecond;
      for (uint32_t rank = 0; rank < ranks.size(); ++rank) {
        StreamBuilder& builder = ranks[rank];
        builder.begin(0, "step", time);
        if (!work.empty()) builder.begin(0, work, time);
        if (!work.empty()) builder.end(0, time + lengths[rank]);
        builder.begin(0, wait, time + lengths[rank]);
        builder.begin(0, "poll", time + lengths[rank]);
        for (int depth = 0; depth < 3; ++depth) builder.end(0, end);
      }
      time = end + kMicrosecond;
    }
  }

  /// The pids descend, so that only the ranks can give the order. The rank `live` does not end.
  void finish(bool has_ranks = true, uint32_t live = kNoRank) {
    for (uint32_t rank = 0; rank < ranks.size(); ++rank) {
      if (rank != live) ranks[rank].finish(time);
      streams.add(ranks[rank], {900 - rank, 0, 0, "solver", "here", "", has_ranks ? rank : kNoRank});
    }
    snapshot = streams.snapshot();
  }

  const GroupImbalance& compare(Range range = {}) {
    Scope scope = Scope::everything(*snapshot);
    scope.range = range;
    Reader reader(streams.live.capture);
    imbalance = find_imbalance(reader, *snapshot, scope, {}).value();
    REQUIRE(imbalance.groups.size() == 1);
    return imbalance.groups[0];
  }
  [[nodiscard]] ImbalanceReport report() const {
    return {*snapshot, streams.live.capture.dictionary, imbalance.metric, imbalance.groups.at(0)};
  }
  [[nodiscard]] const ImbalanceRow& row(const std::string& name) const {
    const std::vector<ImbalanceRow>& rows = imbalance.groups.at(0).rows;
    const NameId wanted = streams.live.capture.dictionary.find_name(name).value();
    return rows.at(static_cast<size_t>(std::ranges::find(rows, wanted, &ImbalanceRow::name) - rows.begin()));
  }

  std::string work = "compute";
  std::string wait = "MPI_Barrier";
  std::deque<StreamBuilder> ranks;
  std::vector<std::vector<Nanos>> played;  // by step and rank
  Nanos time = 0;
  SeveralStreams streams;
  std::shared_ptr<const Snapshot> snapshot;
  Imbalance imbalance;
};

Nanos slow_third(uint32_t rank, int /*step*/) {
  return rank == 2 ? 4 * kMs : 2 * kMs;
}

/// The twin of a peer's time: every zone of the name that is not inside another, clipped to the range.
Nanos true_time(const std::vector<TrueZone>& zones, const std::string& name, Range range) {
  Nanos time = 0;
  for (const TrueZone& zone : zones) {
    bool is_outermost = zone.name == name;
    for (int above = zone.parent; above >= 0; above = zones[static_cast<size_t>(above)].parent)
      is_outermost &= zones[static_cast<size_t>(above)].name != name;
    if (is_outermost) time += range.overlap(zone.begin, zone.end);
  }
  return time;
}

std::string imbalance_json(const std::string& path, const std::string& pointer, const Words& options = {}) {
  return Recording{path, options}.json({"imbalance"}, "/groups/0" + pointer);
}

}  // namespace

TEST_CASE("the slow rank is named, and not those that wait for it") {
  InventedJob job;
  SUBCASE("in a wait that its name tells") {}
  SUBCASE("in a wait that only its times tell") {
    job.wait = "exchange";
  }
  job.play(10, slow_third);
  job.finish();
  CHECK(job.compare().has_culprit);
  CHECK(job.report().title() == "4 ranks of solver");
  CHECK(job.report().headline() ==
        "rank 2 is slowest, in 'compute': 40.00 ms against a mean of 25.00 ms. The others lost 60.00 ms, 37% of all "
        "ranks' time.");
  const ImbalanceRow& compute = job.row("compute");
  CHECK(std::tuple(compute.least(), compute.mean(), compute.greatest()) == std::tuple(20 * kMs, 25 * kMs, 40 * kMs));
  CHECK(compute.rounds == 10);
  for (const std::string& name : {job.wait, job.work, std::string("poll"), std::string("step")}) {
    CAPTURE(name);
    CHECK(job.row(name).is_wait == (name == job.wait || name == "poll"));
    CHECK(job.row(name).slowest() == 2);
    CHECK(job.row(name).loss.lost == 60 * kMs);
  }
}

TEST_CASE("ranks that take turns at being slow show, though their totals are equal") {
  InventedJob job;
  SUBCASE("by their work") {}
  SUBCASE("by their waits, if the work has no zone") {
    job.work.clear();
  }
  job.play(12, [](uint32_t rank, int step) { return rank == static_cast<uint32_t>(step % 4) ? 4 * kMs : 2 * kMs; });
  job.finish();
  const ImbalanceRow& first = job.compare().rows[0];
  CHECK(first.least() == first.greatest());
  CHECK(first.loss.caused == std::vector<int64_t>(4, 18 * kMs));
  CHECK(job.report().headline().starts_with(job.work.empty()
                                                ? "The ranks take turns at being last to reach 'MPI_Barrier'"
                                                : "The ranks take turns at being slowest in 'compute'"));
}

TEST_CASE("a job with a little noise is balanced") {
  InventedJob job;
  std::mt19937 random(1);
  job.play(50, [&](uint32_t, int) { return 2 * kMs + static_cast<Nanos>(random() % 50'000); });
  job.finish();
  CHECK(!job.compare().has_culprit);
  CHECK(contains(job.report().headline(), "balanced"));
}

TEST_CASE("times and losses agree with the twin, for random jobs and ranges") {
  for (uint32_t seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    InventedJob job(2 + seed);
    job.play(seed == 0 ? 6000 : 300, [&](uint32_t, int) { return 1 + static_cast<Nanos>(random() % 100'000); });
    job.finish();
    for (int trial = 0; trial < 6; ++trial) {
      const auto part = [&] { return static_cast<Nanos>(random()) % (job.time / 3); };
      const Range range = trial == 0 ? Range{} : Range{part(), job.time - part()};
      job.compare(range);
      for (const std::string name : {"step", "compute", "MPI_Barrier"}) {
        for (size_t rank = 0; rank < job.ranks.size(); ++rank)
          CHECK(job.row(name).times[rank] == true_time(job.ranks[rank].zones[0], name, range));
      }
      // The twin knows the steps, and so needs no search for rounds.
      Nanos lost = 0;
      Nanos longest = 0;
      for (size_t step = 0; step < job.played.size(); ++step) {
        const Nanos begin = job.ranks[0].zones[0][4 * step].begin;
        const Nanos most = range.overlap(begin, begin + std::ranges::max(job.played[step]));
        for (const Nanos length : job.played[step]) lost += most - range.overlap(begin, begin + length);
        longest = std::max(longest, most);
      }
      // The part of a step at the range's start joins the next step, if some ranks have no call in it.
      const Nanos edge = trial == 0 ? 0 : std::ssize(job.ranks) * longest;
      CHECK(job.row("compute").loss.lost <= lost);
      CHECK(job.row("compute").loss.lost >= lost - edge);
    }
  }
}

TEST_CASE("the times of random threads agree with the twin, with recursion and unfinished zones") {
  for (uint64_t seed = 0; seed < 3; ++seed) {
    StreamBuilder pool(3);
    const Nanos end = add_random_events(pool, seed, 60'000, 0);
    pool.finish(end);
    SeveralStreams streams;
    streams.add(pool, {1, 0, 0, "pool", "here"});
    const auto snapshot = streams.snapshot();
    Scope scope = Scope::everything(*snapshot);
    scope.range = {end / 5, end / 3 * 2};
    Reader reader(streams.live.capture);
    const GroupImbalance group = find_imbalance(reader, *snapshot, scope, {}).value().groups.at(0);
    REQUIRE(group.group.peers.size() == 3);
    CHECK(group.rows.size() > 3);
    for (const ImbalanceRow& row : group.rows) {
      for (size_t thread = 0; thread < 3; ++thread)
        CHECK(row.times[thread] == true_time(pool.zones[thread], reader.dictionary().text(row.name), scope.range));
    }
  }
}

TEST_CASE("calls with no wait between them are one round") {
  // Each peer is slow in one of the two calls, so none waits.
  const std::vector<std::vector<Range>> calls{{{0, 10}, {10, 40}, {50, 60}}, {{0, 30}, {30, 40}, {50, 80}}};
  const Rounds rounds = rounds_of(calls, 0);
  CHECK(rounds.count == 2);
  CHECK(rounds.as_work.lost == 20);
  CHECK(rounds.as_work.worst_round == Range{50, 80});
  // A clock that is off makes a round seem to begin before the last has ended.
  const std::vector<std::vector<Range>> skewed{{{0, 10}, {28, 58}}, {{0, 30}, {31, 41}}};
  CHECK(rounds_of(skewed, 0).as_work.lost == 0);
  CHECK(rounds_of(skewed, 2).as_work.lost == 40);
}

TEST_CASE("a rank with a gap is unknown, and not fast") {
  InventedJob job;
  job.play(3, slow_third);
  job.ranks[1].flush(0);
  job.play(4, slow_third);
  job.ranks[1].flush(0, true);
  const Nanos after = job.time;
  job.play(3, slow_third);
  job.finish();
  const GroupImbalance& whole = job.compare();
  CHECK(whole.group.peers.size() == 3);
  CHECK(job.row("compute").least() == 20 * kMs);
  CHECK(contains(job.report().caution(), "rank 1 has a gap"));
  CHECK(std::isnan(job.report().peer_table(job.row("compute")).rows.back().values[0]));
  CHECK(job.compare({after, kEndOfTime}).unknown.empty());
}

TEST_CASE("a live rank that lags is compared as far as it has come, or is unknown if that is not far") {
  for (const int steps : {9, 3}) {
    InventedJob job;
    job.play(steps, [](uint32_t, int) { return 2 * kMs; });
    const Nanos reached = job.time;
    job.ranks[0].progress(reached);
    const std::string sent(as_text(job.ranks[0].bytes()));
    job.play(10 - steps, [](uint32_t, int) { return 2 * kMs; });
    job.ranks[0].stream() = {};
    job.ranks[0].stream().put_bytes(as_bytes(sent));
    job.finish(true, 0);
    const GroupImbalance& group = job.compare();
    CHECK(group.unknown.size() == (steps == 9 ? 0 : 1));
    CHECK(group.range.to == (steps == 9 ? reached : kEndOfTime));
    CHECK(job.row("compute").loss.lost == 0);
  }
}

TEST_CASE("processes of one program are peers without ranks") {
  InventedJob job;
  job.play(4, slow_third);
  job.finish(false);
  CHECK(job.compare().group.kind == PeerGroup::Kind::processes);
  CHECK(job.report().headline().starts_with("solver (pid 898) is slowest"));
}

TEST_CASE("without known parents, the first process is a peer only if it does the others' work") {
  for (const bool works : {false, true}) {
    SeveralStreams streams;
    for (uint32_t process = 0; process < 4; ++process) {
      const Nanos start = process == 0 ? 0 : kMs;
      StreamBuilder builder(1);
      builder.begin(0, process != 0 || works ? "job" : "setup", start);
      builder.end(0, start + (process == 2 ? 30 * kMs : 10 * kMs));
      builder.finish(40 * kMs);
      streams.add(builder, {100 + process, start, 0, "pool", process == 3 ? "there" : "here"});
    }
    const Folder folder;
    const std::string path = streams.save(folder / "pool.kymo");
    CHECK(imbalance_json(path, "/rows/0/lost_ns") == (works ? "60000000" : "40000000"));
    CHECK(contains(must_succeed(test::kymo({"imbalance", path})), "pool (pid 102 on here) is slowest"));
  }
}

TEST_CASE("the main thread is in a pool only if it does the pool's work") {
  for (const bool works : {false, true}) {
    StreamBuilder pool(4);
    for (uint32_t thread = 0; thread < 4; ++thread) {
      pool.begin(thread, thread != 0 || works ? "job" : "supervise", 0);
      pool.end(thread, thread == 3 ? 30 * kMs : 10 * kMs);
    }
    pool.finish(30 * kMs);
    const Folder folder;
    SeveralStreams streams;
    streams.add(pool, {100, 0, 0, "pool", "here"});
    const std::string path = streams.save(folder / "pool.kymo");
    CHECK(imbalance_json(path, "/rows/0/lost_ns") == (works ? "60000000" : "40000000"));
    CHECK(imbalance_json(path, "/rows/0/slowest/tid") == "103");
  }
}

TEST_CASE("unnamed threads are a pool if they share work, and not if they are a library's helpers") {
  for (const bool is_team : {true, false}) {
    const Folder folder;
    InventedCapture capture;
    const uint32_t process = capture.add_process(10, "solver");
    for (uint32_t tid = 10; tid < 13; ++tid) {
      const auto thread = capture.add_thread(process, tid, "solver", 0, "cpu-clock");
      const Nanos work = tid == 10 ? 900 * kMs : 100 * kMs;
      const std::string name = tid == 10 || is_team ? "relax" : "serve_" + std::to_string(tid);
      capture.spend(thread, RunState::running, {"GOMP_parallel", name}, 0, work);
      capture.spend(thread, RunState::running, {"GOMP_parallel", "k:schedule"}, work, kSecond);
    }
    const Recording pool{capture.save(kSecond, folder / "samples.kymo")};
    CHECK((pool.json({"imbalance"}, "/groups") != "[]") == is_team);
    if (is_team) CHECK(contains(imbalance_json(pool.path, "/headline"), "(tid 10) is slowest, in 'relax'"));
  }
}

TEST_CASE("a main thread's own callers are no imbalance in its team") {
  for (const Nanos last_work : {500 * kMs, 900 * kMs}) {
    const Folder folder;
    InventedCapture capture;
    const uint32_t process = capture.add_process(10, "solver");
    for (uint32_t tid = 10; tid < 13; ++tid) {
      capture.spend(capture.add_thread(process, tid, "solver", 0, "cpu-clock"), RunState::running,
                    tid == 10 ? Words{"main", "GOMP_parallel", "relax"} : Words{"gomp_thread_start", "relax"}, 0,
                    tid == 12 ? last_work : 500 * kMs);
    }
    CHECK(imbalance_json(capture.save(kSecond, folder / "samples.kymo"), "/culprit") ==
          (last_work == 500 * kMs ? "null" : "\"relax\""));
  }
}

TEST_CASE("sampled functions: spinning in MPI is a wait, and a process that was not sampled is unknown") {
  const Folder folder;
  InventedCapture capture;
  for (uint32_t pid = 10; pid < 14; ++pid) {
    const auto thread = capture.add_thread(capture.add_process(pid, "solver"), pid, "solver", 0, "cpu-clock");
    const Nanos work = pid == 12 ? 900 * kMs : 300 * kMs;
    capture.spend(thread, RunState::running, pid == 13 ? Words{"[unsampled]"} : Words{"_start", "main", "relax"}, 0,
                  work);
    capture.spend(thread, RunState::running, {"_start", "main", "PMPI_Allreduce", "opal_progress", "k:sched_yield"},
                  work, kSecond);
  }
  const std::string path = capture.save(kSecond, folder / "samples.kymo");
  CHECK(imbalance_json(path, "/culprit") == "\"relax\"");
  CHECK(imbalance_json(path, "/rows/0/slowest/pid") == "12");
  CHECK(imbalance_json(path, "/rows/0/lost_ns") == "1200000000");
  CHECK(imbalance_json(path, "/unknown/0/pid") == "13");
  const std::string text = must_succeed(test::kymo({"imbalance", path}));
  CHECK(!contains(text, "_start"));
  CHECK(imbalance_json(path, "/rows/0/is_wait", {"--function", "opal_progress"}) == "true");
}

TEST_CASE("in wall-clock samples, sleeping helpers do not thin the loss out, and mere callers come last") {
  const Folder folder;
  InventedCapture capture;
  for (uint32_t pid = 10; pid < 12; ++pid) {
    const uint32_t process = capture.add_process(pid, "solver");
    const auto thread = capture.add_thread(process, pid, "solver", 0, "wall-clock");
    const Nanos work = pid == 11 ? 800 * kMs : 300 * kMs;
    const Nanos packed = work + (pid == 11 ? 100 : 50) * kMs;
    capture.spend(thread, RunState::running, {"main", "run", "relax"}, 0, work);
    capture.spend(thread, RunState::running, {"main", "run", "pack"}, work, packed);
    capture.spend(thread, RunState::blocked, {"main", "run", "MPI_Wait", "[blocked in poll]"}, packed, kSecond);
    capture.spend(capture.add_thread(process, pid + 10, "progress", 0, "wall-clock"), RunState::blocked,
                  {"[blocked in epoll_wait]"}, 0, kSecond);
  }
  const std::string path = capture.save(kSecond, folder / "samples.kymo");
  CHECK(imbalance_json(path, "/rows/0/lost_share") == "0.25");
  CHECK(imbalance_json(path, "/rows/2/name") == "\"pack\"");
  CHECK(contains(must_succeed(test::kymo({"imbalance", path, "--top", "4"})), "\nMPI_Wait "));
}

TEST_CASE("the command prints text, JSON and CSV, and a cut keeps the ranks") {
  const Folder folder;
  InventedJob job;
  job.work = "com\x1b[2Jpute";
  job.play(10, slow_third);
  job.finish();
  const std::string path = job.streams.save(folder / "job.kymo");
  const std::string text = must_succeed(test::kymo({"imbalance", path}));
  CHECK(text.starts_with("4 ranks of solver\nrank 2 is slowest, in 'com\\x1b[2Jpute'"));
  CHECK(contains(text, "a wait for rank 2"));
  CHECK(imbalance_json(path, "/rows/0/times_ns") == "[20000000,20000000,40000000,20000000]");
  CHECK(imbalance_json(path, "/rows/0/lost_ns", {"--to", "8004us"}) == "12000000");
  CHECK(imbalance_json(path, "/peers/1/rank", {"--process", "89[78]"}) == "3");
  CHECK(imbalance_json(path, "/rows/0/is_wait", {"--wait", "pute", "--function", job.work}) == "true");
  CHECK(must_succeed(test::kymo({"imbalance", path, "--csv"}))
            .starts_with(
                "name,lost_ns,lost_percent,least_ns,mean_ns,greatest_ns,rounds,slowest\ncom\\x1b[2Jpute,60000000,"));
  CHECK(contains(must_succeed(test::kymo({"imbalance", path, "--csv", "--function", "step"})),
                 "\nrank 2,40010000,10000,60000000,\n"));
  CHECK(contains(test::kymo({"imbalance", path, "--peers", "threads"}).errors, "no peers to compare"));
  CHECK(test::kymo({"imbalance", path, "--wait", "("}).status == 2);

  must_succeed(test::kymo({"export", path, "--from", "8004us", "-o", folder / "cut.kymo"}));
  CHECK(imbalance_json(folder / "cut.kymo", "/rows/0/slowest/rank") == "2");
  CHECK(imbalance_json(folder / "cut.kymo", "/rows/0/lost_ns") == "48000000");
}

TEST_CASE("the panel's model has the headline and both tables") {
  const Folder folder;
  InventedJob job;
  job.play(10, slow_third);
  job.finish();
  const auto capture = must_open(job.streams.save(folder / "job.kymo"));
  const QuerySource source{capture, capture->snapshot(), [] {}};
  std::vector<AsyncQueryBase*> queries;
  bool has_changed = false;
  QueryTracker tracker{source, queries, has_changed};
  ImbalanceModel model;
  wait_until("the result", [&] {
    model.update(tracker, Scope::everything(*source.snapshot));
    return !model.group_titles().empty();
  });
  CHECK(model.headline().starts_with("rank 2 is slowest"));
  CHECK(model.zones.table().rows.at(0).title == "compute");
  CHECK(model.peers.row(model.peers.order().at(0)).title == "rank 2");
}
