// Tests real processes whose clocks change, and processes in time namespaces. The machine's own clocks are left alone.
#include <doctest/doctest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>

#include "client/viewer/timeline/marks.hpp"
#include "common/base/buffer.hpp"
#include "common/format/clock_change.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words clocked(const Words& arguments) {
  return joined({built("kymo-clocked")}, arguments);
}

/// Checks that the capture has the zones that the program printed, with the lengths that the program measured.
void check_lengths(const std::string& path, const std::string& output, size_t names) {
  const std::map<std::string, Row> rows = stats(path);
  std::istringstream lines(output);
  size_t checked = 0;
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    int64_t count = 0;
    Nanos least = 0;
    Nanos most = 0;
    if (!(std::istringstream(line) >> name >> count >> least >> most)) continue;
    CAPTURE(name);
    REQUIRE(rows.contains(name));
    const Nanos error = 100 * kMicrosecond + most / 200;
    CHECK(rows.at(name).count == count);
    CHECK(rows.at(name).inclusive >= least - error);
    CHECK(rows.at(name).inclusive <= most + error);
    ++checked;
  }
  CHECK(checked == names);
}

std::string bookmarks_of(const std::string& path) {
  std::string titles;
  const std::shared_ptr<const Snapshot> snapshot = must_open(path)->snapshot();
  for (const Bookmark& bookmark : snapshot->annotations.bookmarks) {
    CHECK(bookmark.time >= snapshot->begin);
    CHECK(bookmark.time <= snapshot->end + kMillisecond);
    titles += bookmark.title + ";";
  }
  return titles;
}

/// Joins a program once it is ready, and returns all that the program has printed.
std::string record_joined(const std::string& path, Child& program, const Words& prefix = {},
                          const Words& options = {}) {
  constexpr std::string_view kReady = "ready ";
  std::string line;
  while (!line.starts_with(kReady)) line = program.read_line();
  const Words record = kymo_command({"record", "-o", path, "--pid", line.substr(kReady.size())});
  must_succeed(run(joined(joined(prefix, record), options)));
  return must_succeed(program.wait());
}

/// Without the cycle counter the server reads the system's clock, and changes of the counter do not affect it.
bool uses_cycle_counter() {
#if defined(__aarch64__)
  return true;
#else
  return read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource").starts_with("tsc");
#endif
}

struct Change {
  std::string name;
  std::string bookmarks;
  bool ends_with_true_clocks = true;
};

const std::vector<Change>& changes() {
  static const std::vector<Change> all{{"suspend", "Suspended for 20.0 s;"},
                                       {"suspend-with-reset", "Suspended for 20.0 s;"},
                                       {"suspend-without-counter", "Suspended for 20.0 s;"},
                                       {"jump", "The cycle counter jumped;"},
                                       {"migration", "The cycle counter changed its rate;"},
                                       {"rate", "The cycle counter changed its rate;", false}};
  return all;
}

constexpr size_t kNamesInChange = 5;

bool has_time_namespaces() {
  constexpr int kNewTime = 0x80;  // CLONE_NEWTIME
  const pid_t child = fork();
  if (child == 0) _exit(unshare(kNewTime) == 0 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

/// A namespace may not set a clock back to before the boot.
Words shifted_by(int monotonic, int boottime = 0) {
  return {"unshare", "--time", "--fork", "--monotonic=" + std::to_string(monotonic),
          "--boottime=" + std::to_string(boottime)};
}

/// Scheduling, samples and charts agree with the zones of `work_steadily`.
void check_lined_up(const std::string& path, Nanos elapsed, const std::string& prefix = {}) {
  constexpr Nanos kWork = 100 * kMillisecond;
  const Info all = info(path);
  CHECK(all.duration <= elapsed);
  CHECK(all.complete);
  CHECK(json_at("/repairs", {"info", path}) == "{}");
  CHECK(bookmarks_of(path).empty());
  const std::map<std::string, Row> on_cores = stats(path, {"--cpu-time"});
  CHECK(on_cores.at(prefix + "busy").inclusive >= kWork * 9 / 10);
  CHECK(on_cores.at(prefix + "asleep").inclusive <= kWork / 4);
  int64_t in_zones = 0;
  for (const auto& [name, row] : samples(path, {"--within", prefix + "busy"})) in_zones += row.self_samples;
  CHECK(in_zones >= 50);

  const std::shared_ptr<const Snapshot> snapshot = must_open(path)->snapshot();
  CHECK(std::any_of(snapshot->series.begin(), snapshot->series.end(),
                    [](const auto& series) { return series->kind == SeriesKind::chart && series->total.count != 0; }));
  for (const Stream& stream : snapshot->streams) {
    // The times are the machine's, whichever namespace this test itself is in.
    CHECK(stream.start >= now() - 10 * kTimeout);
    CHECK(stream.start <= now());
  }
}

}  // namespace

TEST_SUITE_BEGIN("clock_changes");

TEST_CASE("lengths stay right through a change of the clocks" * doctest::skip(!uses_cycle_counter())) {
  // It records a change to a path, and returns the program's output.
  std::function<std::string(const std::string&, const std::string&)> record;
  bool needs_true_clocks = false;
  SUBCASE("written by the program") {
    record = [](auto& change, auto& path) { return must_succeed(run(clocked({change}), {"KYMO_OUTPUT=" + path})); };
  }
  SUBCASE("launched") {
    record = [](auto& change, auto& path) { return must_succeed(run(launched_to(path, clocked({change})))); };
  }
  SUBCASE("in the history of an idle server") {
    record = [](auto& change, auto& path) {
      Child program(clocked({change, "await-last"}), {"KYMO_SCHEDULING=off"});
      return record_joined(path, program);
    };
  }
  SUBCASE("on demand") {
    record = [](auto& change, auto& path) {
      Child program(clocked({change, "await-first"}), {"KYMO_MODE=on-demand"});
      return record_joined(path, program);
    };
  }
  SUBCASE("drained from a program that was killed") {
    record = [](auto& change, auto& path) { return run(launched_to(path, clocked({change, "killed"}))).output; };
    needs_true_clocks = true;
  }
  const Folder folder;
  for (const Change& change : changes()) {
    if (needs_true_clocks && !change.ends_with_true_clocks) continue;
    CAPTURE(change.name);
    const std::string path = folder / (change.name + ".kymo");
    check_lengths(path, record(change.name, path), kNamesInChange);
    CHECK(bookmarks_of(path) == change.bookmarks);
  }
}

TEST_CASE("an idle server tells two suspends apart" * doctest::skip(!uses_cycle_counter())) {
  const Folder folder;
  Child program(clocked({"two-suspends", "await-last"}), {"KYMO_SCHEDULING=off"});
  check_lengths(folder / "a.kymo", record_joined(folder / "a.kymo", program), kNamesInChange);
  const std::string titles = bookmarks_of(folder / "a.kymo");
  CHECK(std::count(titles.begin(), titles.end(), ';') == 2);
}

TEST_CASE("the kernel's announcement locates a suspend that the events leave open") {
  const Folder folder;
  Child program(clocked({"short-suspend", "announced", "await-last"}), {"KYMO_SCHEDULING=off"});
  check_lengths(folder / "a.kymo", record_joined(folder / "a.kymo", program), kNamesInChange + 1);
  CHECK(bookmarks_of(folder / "a.kymo") == "Suspended for 50 ms;");
}

TEST_CASE("a suspend is marked on the system's clock too, and info says so") {
  const Folder folder;
  const std::string path = folder / "a.kymo";
  const Outcome outcome = run(clocked({"suspend"}), {"KYMO_OUTPUT=" + path, "KYMO_CLOCK=system"});
  check_lengths(path, must_succeed(outcome), kNamesInChange);
  CHECK(contains(must_succeed(test::kymo({"info", path})), "Suspended for 20.0 s"));
  CHECK(json_at("/bookmarks/0/title", {"info", path}) == R"("Suspended for 20.0 s")");
}

TEST_CASE("a suspend is marked for a program without Kymo") {
  const Folder folder;
  must_succeed(run(launched_to(folder / "a.kymo", {"touch", folder / "flag"}),
                   {"LD_PRELOAD=" + built("kymo-suspending.so"), "SUSPEND_AT=" + folder / "flag"}));
  const std::vector<Bookmark> all = must_open(folder / "a.kymo")->snapshot()->annotations.bookmarks;
  REQUIRE(all.size() == 1);
  CHECK(all[0].title == "Suspended for 1 min 30 s");
}

TEST_CASE("a suspend that several processes notice is marked once, at the soonest") {
  const auto suspend = [](Nanos earliest, Nanos latest) {
    return ClockChange{ClockChange::Kind::suspend, earliest * kSecond, latest * kSecond, 2 * 3600 * kSecond};
  };
  Buffer stream;
  stream.put_bytes(bytes_of(Preamble{}));
  for (const ClockChange& change : {suspend(1, 9), suspend(3, 4), suspend(2, 6), suspend(7, 8), suspend(7, 8)})
    change.put_bookmark(stream);
  const Folder folder;
  write_file(folder / "a.kymo", as_text(stream.written()));
  const std::vector<Bookmark> all = must_open(folder / "a.kymo")->snapshot()->annotations.bookmarks;
  REQUIRE(all.size() == 2);
  CHECK(all[0].title == "Suspended for 2 h 0 min");
  CHECK(all[0].time == 4 * kSecond);
  CHECK(all[1].time == 8 * kSecond);
}

TEST_CASE("a live view takes up new bookmarks, and keeps the user's edits") {
  const Bookmark own{5, "own"};
  const Bookmark noticed_late{9, "Suspended for 2.0 s"};
  const Bookmark noticed_soon{3, "Suspended for 2.0 s"};
  Marks marks;
  marks.follow({noticed_late});
  CHECK(marks.is_saved());
  marks.put_bookmark(own);
  marks.follow({noticed_soon});
  CHECK(marks.now().bookmarks == std::vector{noticed_soon, own});
  marks.undo();
  CHECK(marks.now().bookmarks == std::vector{noticed_soon});
  CHECK(!marks.can_undo());
  marks.remove_bookmark(0);
  marks.follow({noticed_soon, noticed_late});
  CHECK(marks.now().bookmarks == std::vector{noticed_late});
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("time_namespaces");

TEST_CASE("a launched program lines up in any time namespace" *
          doctest::skip(!has_time_namespaces() || !has_perf_events())) {
  const Folder folder;
  const std::string path = folder / "a.kymo";
  Words around_kymo;
  Words around_program;
  Words variables;
  SUBCASE("Kymo is ahead") {
    around_kymo = shifted_by(1000, 2000);
  }
  SUBCASE("Kymo is behind") {
    around_kymo = shifted_by(-5, -5);
  }
  SUBCASE("the program is ahead") {
    around_program = shifted_by(1000);
  }
  SUBCASE("both are, and the program reads the system's clock") {
    around_kymo = shifted_by(1000);
    around_program = shifted_by(-5, 300);
    variables = {"KYMO_CLOCK=system"};
  }
  const Words record = launched_to(path, joined(around_program, clocked({"none"})), {"--sample", "1000"});
  const Nanos start = now();
  check_lengths(path, must_succeed(run(joined(around_kymo, record), variables)), 2);
  check_lined_up(path, now() - start);
}

TEST_CASE("a forked child lines up in the namespace that it enters" *
          doctest::skip(!has_time_namespaces() || !has_perf_events())) {
  const Folder folder;
  const std::string path = folder / "a.kymo";
  const Nanos start = now();
  const Words record = launched_to(path, joined(shifted_by(1000), clocked({"none", "forks"})), {"--sample", "1000"});
  check_lengths(path, must_succeed(run(record)), 4);
  const Nanos elapsed = now() - start;
  check_lined_up(path, elapsed);
  check_lined_up(path, elapsed, "child-");
}

TEST_CASE("a program that enters a namespace while it records lines up" *
          doctest::skip(!has_time_namespaces() || !has_perf_events())) {
  const Folder folder;
  const std::string path = folder / "a.kymo";
  const Nanos start = now();
  check_lengths(path, must_succeed(run(launched_to(path, clocked({"none", "enters"}), {"--sample", "1000"}))), 4);
  const Nanos elapsed = now() - start;
  check_lined_up(path, elapsed);
  check_lined_up(path, elapsed, "later-");
}

TEST_CASE("a server that observes itself lines up" * doctest::skip(!has_time_namespaces() || !has_perf_events())) {
  const Folder folder;
  const std::string path = folder / "a.kymo";
  const Nanos start = now();
  const Words variables{"KYMO_OUTPUT=" + path, "KYMO_SAMPLE=1000", "KYMO_SCHEDULING=on"};
  check_lengths(path, must_succeed(run(joined(shifted_by(1000), clocked({"none"})), variables)), 2);
  check_lined_up(path, now() - start);
}

TEST_CASE("a program is found and joined across time namespaces" *
          doctest::skip(!has_time_namespaces() || !has_perf_events())) {
  const Folder folder;
  const std::string path = folder / "a.kymo";
  const Nanos start = now();
  Child program(joined(shifted_by(1000, 1000), clocked({"none", "await-first"})));
  check_lengths(path, record_joined(path, program, shifted_by(-5, -5), {"--sample", "1000"}), 2);
  check_lined_up(path, now() - start);
}

TEST_CASE("a killed program is drained across time namespaces" * doctest::skip(!has_time_namespaces())) {
  const Folder folder;
  const std::string path = folder / "a.kymo";
  const Words record = launched_to(path, joined(shifted_by(1000, 3000), clocked({"none", "killed"})));
  const Nanos start = now();
  check_lengths(path, run(joined(shifted_by(-5), record)).output, 2);
  CHECK(info(path).duration <= now() - start);
  CHECK(json_at("/repairs", {"info", path}) == "{}");
  CHECK(bookmarks_of(path).empty());
}
