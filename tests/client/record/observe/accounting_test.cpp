// Tests that a real program's time adds up: in the kernel, in short threads, in waits and in whole families of
// processes. Most cases run three times: as root, as an ordinary user, and with perf events refused.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "client/analysis/waits/links.hpp"
#include "tests/client/record/observe/stolen_time.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("accounting");

namespace {

enum class Rights { root, ordinary, refused };

/// Records kymo-timed with some rights.
class TimedRecorder {
 public:
  explicit TimedRecorder(Rights given) : rights(given), user_(given == Rights::refused ? Perf::refuse : Perf::allow) {}

  [[nodiscard]] Words command(const Words& words) const {
    return rights == Rights::root ? words : user_.command(words);
  }
  [[nodiscard]] Words program(const Words& scenario) const { return with({user_.program("kymo-timed")}, scenario); }

  /// `kymo record` to a new `path`.
  Words recorder(const Words& options) {
    stolen_before_ = stolen_time();
    path = user_.folder / fmt::format("{}.kymo", ++captures_);
    return command(with({user_.program("kymo"), "record", "-o", path}, options));
  }

  /// Launches a scenario, and reads the truth that it prints and the capture's rows.
  void launch(const Words& scenario, const Words& options = {}) {
    outcome = run(recorder(with(with(options, {"--"}), program(scenario))));
    std::istringstream numbers(must_succeed(outcome));
    truth.clear();
    for (double number = 0; numbers >> number;) truth.push_back(number);
    rows = samples(path);
  }

  /// Starts to record by pid, and returns once the recording has begun.
  std::unique_ptr<Child> join(const Words& options) {
    auto child = std::make_unique<Child>(recorder(options));
    wait_until("the recording", [&] { return access(path.c_str(), F_OK) == 0; });
    return child;
  }

  [[nodiscard]] double milliseconds(const std::string& name) const {
    return rows.contains(name) ? static_cast<double>(rows.at(name).weight) / kMillisecond : 0;
  }

  /// The inclusive time of all rows whose names start so.
  [[nodiscard]] double milliseconds_from(const std::string& prefix) const {
    double sum = 0;
    for (const auto& row : rows) sum += row.first.starts_with(prefix) ? milliseconds(row.first) : 0;
    return sum;
  }

  /// The weight of all samples.
  [[nodiscard]] double total(const Words& options = {}) const {
    double sum = 0;
    for (const auto& row : stats(path, with({"--samples"}, options))) sum += static_cast<double>(row.second.self);
    return sum / kMillisecond;
  }

  /// Matches milliseconds within `percent` of the truth, and within what has been stolen since the recording began.
  [[nodiscard]] doctest::Approx within(double percent, double expected) const {
    const double stolen = static_cast<double>(stolen_time() - stolen_before_) / kMillisecond;
    return doctest::Approx(expected).epsilon(percent / 100).scale(stolen * 100 / percent);
  }

  Rights rights;
  std::string path;
  Outcome outcome;
  std::vector<double> truth;
  std::map<std::string, SampleRow> rows;

 private:
  static Words with(Words first, const Words& rest) {
    first.insert(first.end(), rest.begin(), rest.end());
    return first;
  }

  OrdinaryUser user_;
  int captures_ = 0;
  Nanos stolen_before_ = 0;
};

void for_all_rights(const std::function<void(TimedRecorder&)>& check) {
  for (const Rights rights : {Rights::root, Rights::ordinary, Rights::refused}) {
    const std::string name = rights == Rights::root ? "root" : rights == Rights::ordinary ? "ordinary" : "refused";
    CAPTURE(name);
    if ((rights == Rights::root && geteuid() != 0) || (rights != Rights::refused && !has_perf_events())) {
      note_skip("accounting with the rights " + name);
      continue;
    }
    TimedRecorder recorder(rights);
    check(recorder);
  }
}

}  // namespace

TEST_CASE("time in the kernel is under the function that caused it" * doctest::skip(!has_timer_task_work())) {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"modes", "32", "16", "1", "15"});
    CHECK(recorder.milliseconds("timed::in_kernel") == recorder.within(15, 480));
    CHECK(recorder.milliseconds("timed::in_user") == recorder.within(15, 240));
    CHECK(recorder.milliseconds(recorder.rights == Rights::root ? "vfs_read" : "[kernel]") == recorder.within(15, 480));
    const Scheduled thread = info(recorder.path).scheduled.at("kymo-timed");
    CHECK(recorder.total() == doctest::Approx(static_cast<double>(thread.running) / kMillisecond).epsilon(0.005));
  });
}

TEST_CASE("a program that switches all the time has its true shares, and nothing of its core's other programs" *
          doctest::skip(geteuid() != 0 || !has_perf_events())) {
  TimedRecorder recorder(Rights::root);
  const std::string core = std::to_string(sched_getcpu());
  const Child neighbour({"taskset", "-c", core, "nice", built("kymo-timed"), "modes", "0", "60000", "0", "1"});
  std::istringstream output(
      must_succeed(run(recorder.recorder({"--", "taskset", "-c", core, built("kymo-timed"), "turns", "4000"}))));
  double in_long = 0;
  double in_short = 0;
  output >> in_long >> in_short;
  recorder.rows = samples(recorder.path);
  CHECK(recorder.milliseconds("timed::turns") == recorder.within(15, in_long));
  CHECK(recorder.milliseconds("timed::short_turns") == recorder.within(15, in_short));
  CHECK(!recorder.rows.contains("timed::in_user"));
  CHECK(must_open(recorder.path)->snapshot()->processes.size() == 1);
}

TEST_CASE("a capture has the names of the kernel's functions, and none of its addresses" *
          doctest::skip(geteuid() != 0 || !has_perf_events())) {
  TimedRecorder recorder(Rights::root);
  recorder.launch({"modes", "50", "0", "0", "1"});
  const std::shared_ptr<Capture> capture = must_open(recorder.path);
  const Dictionary& dictionary = capture->dictionary;
  CHECK(dictionary.text(dictionary.site(dictionary.first_site_of(*dictionary.find_name("vfs_read"))).module) ==
        "? [kernel]");
  for (SiteId id = 0; dictionary.has_site(id); ++id) CHECK(dictionary.site(id).address <= INT64_MAX);
}

TEST_CASE("without a library in the program, time in the kernel is one row with the right total" *
          doctest::skip(!has_perf_events())) {
  for (const Rights rights : {Rights::ordinary, Rights::refused}) {
    TimedRecorder recorder(rights);
    recorder.launch({"modes", "32", "16", "1", "15"}, {"--no-preload"});
    CHECK(recorder.milliseconds("[kernel]") == recorder.within(15, 480));
    CHECK(recorder.milliseconds(rights == Rights::ordinary ? "timed::in_user" : "[unsampled]") ==
          recorder.within(25, 240));
  }
}

TEST_CASE("a program with the library places its time in the kernel for an ordinary user who joins it" *
          doctest::skip(!has_perf_events() || !has_timer_task_work())) {
  OrdinaryUser user;
  Child program(user.command({user.program("kymo-timed-zones"), "modes", "20", "10", "1", "2000"}));
  program.read_line();
  // The second recording gets a new ring.
  for (int round = 0; round < 2; ++round) {
    const auto rows =
        samples(user.record({"--duration", "1s", "--sample", "1000", "--pid", std::to_string(program.pid())}));
    CHECK(rows.at("timed::in_kernel").weight > rows.at("[kernel]").weight * 2 / 3);
    CHECK(rows.at("timed::in_kernel").weight > rows.at("timed::in_user").weight);
    CHECK(rows.at("main").weight >= rows.at("timed::in_kernel").weight);
  }
}

TEST_CASE("more time in the kernel is a regression") {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"modes", "1", "20", "0", "10"});
    const std::string before = recorder.path;
    recorder.launch({"modes", "18", "20", "0", "10"});
    CHECK(test::kymo({"compare", before, recorder.path, "--fail-over", "50%"}).status == 1);
    CHECK(test::kymo({"compare", recorder.path, before, "--fail-over", "50%"}).status == 0);
  });
}

TEST_CASE("wall-clock samples add up to the thread's life" * doctest::skip(!has_ptrace() || !has_timer_task_work())) {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"modes", "40", "10", "10", "15"}, {"--wall"});
    CHECK(recorder.milliseconds("timed::in_kernel") == recorder.within(10, recorder.truth[0]));
    CHECK(recorder.milliseconds("timed::in_user") == recorder.within(25, recorder.truth[1]));
    CHECK(recorder.milliseconds("timed::asleep") == recorder.within(25, recorder.truth[2]));
    const Scheduled thread = info(recorder.path).scheduled.at("kymo-timed");
    CHECK(recorder.total() ==
          doctest::Approx(static_cast<double>(thread.running + thread.preempted + thread.blocked) / kMillisecond)
              .epsilon(0.005));
  });
}

TEST_CASE("short waits have their true shares, and no CPU time" * doctest::skip(!has_ptrace())) {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"short-waits"}, {"--wall"});
    CHECK(recorder.milliseconds_from("[blocked in epoll_") == recorder.within(15, recorder.truth[0]));
    CHECK(recorder.milliseconds("[blocked in clock_nanosleep]") == recorder.within(35, recorder.truth[2]));
    CHECK(recorder.total() == recorder.within(3, recorder.truth[0] + recorder.truth[1] + recorder.truth[2]));
    recorder.rows = samples(recorder.path, {"--cpu-time"});
    CHECK(recorder.milliseconds_from("[blocked") == 0);
    CHECK(recorder.milliseconds("timed::in_epoll") < recorder.total({"--cpu-time"}) / 6);
  });
}

TEST_CASE("a wait names its system call and its pipe or socket" * doctest::skip(!has_ptrace())) {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"replies"}, {"--wall", "--sample", "500"});
    recorder.rows = samples(recorder.path, {"--thread", "timed"});
    CHECK(recorder.milliseconds_from("[blocked in read: pipe:[") > 130);
    CHECK(recorder.milliseconds(fmt::format("[blocked in read: TCP to 127.0.0.1:{}]", recorder.truth[0])) > 130);
  });
}

TEST_CASE("a wake-up leads to the process that caused it" * doctest::skip(geteuid() != 0 || !has_perf_events())) {
  TimedRecorder recorder(Rights::root);
  recorder.launch({"replies"});
  if (contains(json_at("/notes", {"info", recorder.path}), "wake-ups are not recorded")) return note_skip("wake-ups");
  const std::shared_ptr<Capture> capture = must_open(recorder.path);
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  Reader reader(*capture);
  std::string means;
  for (const TrackIndex index : snapshot->tracks.indices()) {
    const Track& track = *snapshot->tracks[index];
    if (track.kind != TrackKind::schedule || track.process != ProcessIndex(0)) continue;
    for (const CausalLink& link : links_in(reader, *snapshot, index, LinkEnd::arrival, {}, 100)) {
      CHECK(snapshot->tracks[link.from]->process == ProcessIndex(1));
      if (link.wait > 100 * kMillisecond) means += link.name + " ";
    }
  }
  CHECK(means == "pipe socket ");

  must_succeed(
      run(recorder.recorder({"--wall", "--", "sh", "-c", recorder.program({})[0] + " modes 0 150 0 1; true"})));
  CHECK(
      contains(test::kymo({"path", recorder.path, "[blocked in wait4]"}).output, "timed::compute  (wake-up by exit)"));
}

TEST_CASE("threads that are shorter than a sampling period get their true time") {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"short-threads", "0.4", "0", "700"});
    CHECK(recorder.milliseconds("timed::job") == recorder.within(15, recorder.truth[0]));
    CHECK(recorder.milliseconds("[unsampled]") > recorder.truth[0] / 2);
  });
}

TEST_CASE("a thread that starts short threads keeps its own samples") {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"short-threads", "1.5", "0.8", "400"});
    CHECK(recorder.milliseconds("timed::job") == recorder.within(15, recorder.truth[0]));
    CHECK(recorder.milliseconds("timed::in_user") == recorder.within(25, recorder.truth[1]));
  });
}

TEST_CASE("short processes get their true time, and have their command lines") {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"short-processes"});
    CHECK(recorder.total() == recorder.within(20, recorder.truth[0]));
    CHECK(json_at("/processes/100/command", {"info", recorder.path}) == R"(["kymo-timed","brief","99"])");
    CHECK(json_at("/processes/100/parent_pid", {"info", recorder.path}) ==
          json_at("/processes/0/pid", {"info", recorder.path}));
  });
}

TEST_CASE("a child is recorded until it ends, after its parent") {
  for_all_rights([](TimedRecorder& recorder) {
    recorder.launch({"orphan", "600"});
    CHECK(recorder.milliseconds("timed::in_user") == recorder.within(10, 600));
    CHECK(contains(recorder.outcome.errors, "the program has ended; waiting for kymo-timed (pid "));
  });
}

TEST_CASE("Ctrl-C ends the wait for a child") {
  TimedRecorder recorder(Rights::ordinary);
  Words options = recorder.program({"orphan", "30000"});
  options.insert(options.begin(), "--");
  const std::unique_ptr<Child> recording = recorder.join(options);
  wait_until("the parent's end", [&] {
    return contains(test::kymo({"info", recorder.path, "--json"}).output, "\"exited\"");
  });
  recording->signal(SIGINT);
  CHECK(recording->wait(10 * kSecond).status == 0);
  CHECK(json_at("/processes/1/ending", {"info", recorder.path}) == "\"client_stopped\"");
}

TEST_CASE("a process is joined after its main thread has gone") {
  for_all_rights([](TimedRecorder& recorder) {
    Child program(recorder.command(recorder.program({"main-gone"})));
    program.read_line();
    must_succeed(run(recorder.recorder({"--duration", "400ms", "--pid", std::to_string(program.pid())})));
    recorder.rows = samples(recorder.path);
    CHECK(recorder.milliseconds(recorder.rights == Rights::refused ? "[unsampled]" : "timed::in_user") > 200);
    CHECK(json_at("/processes/0/name", {"info", recorder.path}) == "\"kymo-timed\"");
    CHECK(json_at("/processes/0/command/1", {"info", recorder.path}) == "\"main-gone\"");
  });
}

TEST_CASE("several pids are joined, with the children that they have and those that they start") {
  for_all_rights([](TimedRecorder& recorder) {
    Child one(recorder.command(recorder.program({"master"})));
    Child other(recorder.command(recorder.program({"master"})));
    for (Child* master : {&one, &other}) master->read_line();
    const std::unique_ptr<Child> recording =
        recorder.join({"--pid", std::to_string(one.pid()), "--pid", std::to_string(other.pid())});
    for (const Child* master : {&one, &other}) master->send_line();
    must_succeed(recording->wait());
    recorder.rows = samples(recorder.path);
    CHECK(info(recorder.path).processes == 6);
    CHECK(recorder.total() == recorder.within(15, 1200));
    CHECK(contains(json_at("/processes/5/label", {"info", recorder.path}), "titled"));
    if (recorder.rights == Rights::refused) return;
    CHECK(json_at("/processes/5/title", {"info", recorder.path}) != "null");
    CHECK(recorder.milliseconds("timed::first_worker") == recorder.within(15, 600));
    CHECK(recorder.milliseconds("timed::late_worker") == recorder.within(15, 600));
  });
}

TEST_CASE("what the kernel had no room for is unknown" * doctest::skip(!has_perf_events())) {
  OrdinaryUser user;
  const std::string path = user.folder / "out.kymo";
  // The program stops the recorder, and fills the ring of switches. Before Linux 6.0, the kernel tells how much it has
  // lost only with that core's next record, so the program goes there once more.
  const std::string rally = user.program("kymo-busy") + " rally ";
  const std::string script = "kill -STOP $PPID; " + rally + "40000; kill -CONT $PPID; sleep 0.2; " + rally + "1";
  must_succeed(run(user.command({user.program("kymo"), "record", "-o", path, "--", "sh", "-c", script})));
  CHECK(json_at("/lost_kernel_records", {"info", path}) != "0");
  CHECK(std::stoll(json_at("/threads/0/unknown_ns", {"info", path, "--thread", "^sh$"})) > 20 * kMillisecond);
}
