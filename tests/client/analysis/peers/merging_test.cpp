// Tests how a merge lines clocks up by flows, and that cuts and merges keep machines, ranks and clock fits.
#include <doctest/doctest.h>

#include <random>

#include "client/formats/kymo/clock_solver.hpp"
#include "tests/client/analysis/peers/several_streams.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("merging");

namespace {

using Basis = ClockFit::Basis;

constexpr Nanos kSomeDate = 1'800'000'000 * kSecond;
constexpr Nanos kHour = 3600 * kSecond;

/// A machine whose wall clock is off, and whose raw clock drifts. Its methods take the true time.
struct InventedHost {
  [[nodiscard]] Nanos own(Nanos time) const {
    return uptime + time + std::llround(drift * static_cast<double>(time)) + (time >= step_at ? step : 0);
  }
  void flow(Phase phase, int64_t id, Nanos time) {
    events.event(0, EventKind::flow, "rpc", own(time), id, fields_of({static_cast<uint64_t>(phase)}));
  }
  /// A zone named after the host, which shows where a true time has been put.
  void mark(Nanos time) {
    events.begin(0, "mark " + name, own(time));
    events.end(0, own(time));
  }
  std::string save(const std::string& path, Nanos end) {
    events.finish(own(end));
    SeveralStreams streams;
    streams.add(events, {100, uptime, kSomeDate + wall_error, "program", name, boot});
    return streams.save(path);
  }

  std::string name;
  Nanos uptime = 0;
  Nanos wall_error = 0;
  double drift = 0;
  std::string boot;
  Nanos step_at = kEndOfTime;
  Nanos step = 0;
  StreamBuilder events{1};
};

/// Calls with replies, which take from `delay` to 1.5 times that each way.
void call_back_and_forth(InventedHost& client, InventedHost& server, int calls, Nanos interval, Nanos delay) {
  std::mt19937 random(7);
  const auto way = [&] { return delay + static_cast<Nanos>(random()) % (delay / 2); };
  for (int call = 0; call < calls; ++call) {
    Nanos time = call * interval;
    for (InventedHost* host : {&client, &server}) host->mark(time);
    client.flow(Phase::begin, call, time);
    server.flow(Phase::step, call, time += way());
    client.flow(Phase::end, call, time + way());
  }
}

struct MergedFile {
  MergedFile(const Folder& folder, Words arguments) : path(folder / "merged.kymo") {
    arguments.insert(arguments.begin(), {"merge", "-o", path});
    const Outcome outcome = test::kymo(arguments);
    must_succeed(outcome);
    messages = outcome.errors;
    snapshot = must_open(path)->snapshot();
  }

  [[nodiscard]] const Machine& machine(uint32_t index) const { return snapshot->machines.at(MachineIndex(index)); }
  [[nodiscard]] Numbers arrows() const { return Recording{path}.rows({"stats", "--flows"}).at("rpc"); }
  /// The most by which the nth marks of two hosts differ.
  [[nodiscard]] Nanos worst_mark(const std::string& one, const std::string& other) const {
    const auto marks = [](const std::string& host) {
      return "(SELECT start_ns, row_number() OVER (ORDER BY start_ns) AS n FROM zones WHERE name = 'mark " + host +
             "')";
    };
    return std::stoll(sql_rows(path, "SELECT max(abs(a.start_ns - b.start_ns)) FROM " + marks(one) + " a JOIN " +
                                         marks(other) + " b USING (n)"));
  }

  std::string path;
  std::string messages;
  std::shared_ptr<const Snapshot> snapshot;
};

}  // namespace

TEST_CASE("flows both ways put a clock in the middle of its range, however wrong its wall clock is") {
  for (const Nanos wall_error : {Nanos{0}, -3 * kSecond, 5 * kHour, -5 * kHour}) {
    CAPTURE(wall_error);
    const Folder folder;
    InventedHost client{"north", 50 * kSecond};
    InventedHost server{"south", 9 * kHour, wall_error};
    call_back_and_forth(client, server, 100, 20 * kMillisecond, kMillisecond);
    const MergedFile both(folder, {client.save(folder / "a", 3 * kSecond), server.save(folder / "b", 3 * kSecond)});
    const ClockFit fit = both.machine(1).clock;
    CHECK(both.machine(0).clock == ClockFit{});
    CHECK((fit.basis == Basis::flows && fit.drift == 0));
    CHECK(std::abs(fit.offset - (client.uptime - server.uptime)) == both.worst_mark("north", "south"));
    CHECK(both.worst_mark("north", "south") < 20 * kMicrosecond);
    CHECK((fit.error >= kMillisecond && fit.error < 1020 * kMicrosecond));
    CHECK(both.arrows().at("count") == 200);
    CHECK(std::abs(both.arrows().at("min_ns") - static_cast<double>(fit.error)) <= 1);
    CHECK(info(both.path).warnings.empty());
    CHECK(contains(both.messages, "to fit its flows, which leave it free by 1.0"));
  }
}

TEST_CASE("flows one way move a clock only as far as they must") {
  for (const Nanos wall_error : {kSecond, -2 * kHour}) {
    const Folder folder;
    InventedHost sender{"north"};
    InventedHost receiver{"south", 0, wall_error};
    sender.flow(Phase::begin, 1, 10 * kMillisecond);
    receiver.flow(Phase::end, 1, 13 * kMillisecond);
    const MergedFile both(folder, {sender.save(folder / "a", kSecond), receiver.save(folder / "b", kSecond)});
    const ClockFit expected{wall_error > 0 ? Basis::wall_clock : Basis::flows,
                            wall_error > 0 ? kSecond : -3 * kMillisecond, 0, kUnknownClockError};
    CHECK(both.machine(1).clock == expected);
    CHECK(both.arrows().at("max_ns") == (wall_error > 0 ? 1003 * kMillisecond : 0));
  }
}

TEST_CASE("drift that no constant offset fits is taken out") {
  const Folder folder;
  InventedHost client{"north"};
  InventedHost server{"south", kHour, 4 * kSecond, 50e-6};
  call_back_and_forth(client, server, 600, 100 * kMillisecond, 100 * kMicrosecond);
  const MergedFile both(folder, {client.save(folder / "a", 60 * kSecond), server.save(folder / "b", 60 * kSecond)});
  const ClockFit fit = both.machine(1).clock;
  CHECK(std::abs(fit.drift + 50e-6) < 0.2e-6);
  CHECK(both.worst_mark("north", "south") < 10 * kMicrosecond);
  CHECK(both.arrows().at("min_ns") > 95'000);
  CHECK(info(both.path).warnings.empty());
}

TEST_CASE("a clock that steps gets a warning, and all of its arrows") {
  const Folder folder;
  InventedHost client{"north"};
  InventedHost server{.name = "south", .step_at = kSecond, .step = 8 * kMillisecond};
  call_back_and_forth(client, server, 100, 20 * kMillisecond, 100 * kMicrosecond);
  const MergedFile both(folder, {client.save(folder / "a", 3 * kSecond), server.save(folder / "b", 3 * kSecond)});
  CHECK(contains(both.messages, "No offset and drift fit all flows"));
  CHECK(contains(info(both.path).warnings, "differ by at least 3.89"));
  CHECK(both.machine(1).clock.error == kUnknownClockError);
  CHECK(both.arrows().at("count") == 200);
}

TEST_CASE("flows whose ids are used again still keep arrows from running backwards") {
  const Folder folder;
  InventedHost sender{"north"};
  InventedHost receiver{"south", 0, -5 * kMillisecond};
  for (const Nanos time : {100 * kMillisecond, 200 * kMillisecond}) {
    sender.flow(Phase::begin, 7, time);
    receiver.flow(Phase::end, 7, time + time / 100);
  }
  const MergedFile both(folder, {sender.save(folder / "a", kSecond), receiver.save(folder / "b", kSecond)});
  CHECK(both.machine(1).clock == ClockFit{Basis::flows, -kMillisecond, 0, kUnknownClockError});
  CHECK(both.arrows().at("max_ns") == kMillisecond);
}

TEST_CASE("an offset by hand wins over the flows") {
  const Folder folder;
  InventedHost client{"north"};
  InventedHost server{"south", 0, 2 * kSecond};
  call_back_and_forth(client, server, 5, 20 * kMillisecond, kMillisecond);
  const std::string first = client.save(folder / "a", kSecond);
  const std::string second = server.save(folder / "b=1", kSecond);
  const MergedFile right(folder, {first, second, "--offset", second + "=-2s"});
  CHECK(right.machine(1).clock == ClockFit{Basis::manual, 0, 0, kUnknownClockError});
  CHECK(right.worst_mark("north", "south") == 0);
  CHECK(MergedFile(folder, {first, second, "--offset", first + "=+2s"}).worst_mark("north", "south") == 0);
  const MergedFile wrong(folder, {first, second, "--offset", second + "=0"});
  CHECK(contains(wrong.messages, "differ by at least 1.99"));
  CHECK(contains(wrong.messages, "The flows contradict --offset"));
  for (const auto& [offset, message] :
       {std::pair{second + "=2", "not a time"}, {first, "FILE=TIME"}, {"c=1s", "not among"}}) {
    const Outcome outcome = test::kymo({"merge", first, second, "-o", right.path, "--offset", offset});
    CHECK((outcome.status == 2 && contains(outcome.errors, message)));
  }
}

TEST_CASE("captures of one boot stay one machine, and two machines with one name stay apart") {
  const Folder folder;
  const auto save_host = [&](const std::string& file, const std::string& boot, Nanos uptime, Nanos wall_error) {
    return InventedHost{"box", uptime, wall_error, 0, boot}.save(folder / file, kSecond);
  };
  const std::string first = save_host("first", "one", kHour, 0);
  const std::string twin = save_host("twin", "two", kHour, 0);
  const std::string later = save_host("later", "two", 2 * kHour, kHour + 300 * kMillisecond);
  const MergedFile two(folder, {first, twin});
  CHECK((two.snapshot->machines.size() == 2 && two.machine(1).name == "box (2)"));
  write_file(folder / "two.kymo", read_file(two.path));
  for (const Words& files : {Words{first, twin, later}, Words{folder / "two.kymo", later}}) {
    const MergedFile three(folder, files);
    CHECK(three.snapshot->machines.size() == 2);
    CHECK(three.snapshot->streams.at(2).machine == MachineIndex(1));
    CHECK(three.snapshot->streams.at(2).start == 2 * kHour);
  }
}

TEST_CASE("recordings of one remote boot are one machine, and a stream that both hold gets a warning") {
  const Folder folder;
  const auto record = [&](const std::string& file, Nanos from, Nanos to, Nanos offset) {
    InventedHost host{"db", kHour};
    for (const Nanos time : {from, to}) host.mark(time);
    host.events.finish(host.own(to));
    SeveralStreams streams;
    streams.set_clock(
        {1, {Basis::measured, offset, 0, 2 * kMillisecond, 80'000, 12, 0, 40'000}, {}, {{kHour, kHour + offset}}});
    streams.add(host.events, {100, kHour, kSomeDate, "server", "db", "one"}, 1);
    return streams.save(folder / file);
  };
  const std::string first = record("first", 0, 2 * kSecond, 4 * kSecond);
  const MergedFile both(folder, {first, record("second", kSecond, 3 * kSecond, 9 * kSecond)});
  CHECK(both.snapshot->machines.size() == 1);
  CHECK(both.snapshot->end - both.snapshot->begin == 3 * kSecond);
  CHECK(both.machine(0).clock.error == 6 * kMillisecond);
  CHECK(
      contains(info(both.path).warnings, "the same 1.000 s of server (pid 100), so those events count more than once"));
  CHECK(json_at("/machines/0/measured_error_ns", {"info", first}) == "40000");
}

TEST_CASE("a cut or merge of several machines keeps them, their ranks, their fits and their times") {
  const Folder folder;
  InventedHost here{"box"};
  InventedHost there{"box", 7 * kSecond};
  for (InventedHost* host : {&here, &there}) {
    for (const Nanos time : {100 * kMillisecond, 500 * kMillisecond}) host->mark(time);
    host->events.finish(host->own(kSecond));
  }
  const ClockFit fit{Basis::measured, -7 * kSecond, 1e-6, 40 * kMicrosecond, 80 * kMicrosecond, 12};
  SeveralStreams streams;
  streams.set_clock({1, fit, {}, {{7 * kSecond, 0}}});
  streams.add(here.events, {100, 0, kSomeDate, "solver", "box", "one", 0});
  streams.add(there.events, {100, there.uptime, kSomeDate, "solver", "box", "two", 1}, 1);
  const std::string whole = streams.save(folder / "whole.kymo");
  must_succeed(test::kymo({"export", whole, "--from", "200ms", "-o", folder / "cut.kymo"}));
  const MergedFile merged(folder, {whole, InventedHost{"other"}.save(folder / "other", kSecond)});
  for (const std::string& path : {folder / "cut.kymo", merged.path}) {
    CAPTURE(path);
    const auto snapshot = must_open(path)->snapshot();
    const Process& second = snapshot->processes.at(ProcessIndex(1));
    CHECK(second.rank == 1);
    CHECK(snapshot->machines.at(second.machine).name == "box (2)");
    CHECK(snapshot->machines.at(second.machine).clock == fit);
    CHECK(sql_rows(path, "SELECT DISTINCT count(*) FROM zones WHERE name = 'mark box' GROUP BY start_ns") == "2\n");
  }
}

TEST_CASE("random clocks and messages are solved, with each truth within its bound") {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const auto below = [&](Nanos limit) { return static_cast<Nanos>(random() % static_cast<uint64_t>(limit)); };
    const uint32_t count = 2 + seed % 7;
    const bool drifts = seed % 4 == 0;
    std::vector<ClockMove> truths(count);
    for (ClockMove& truth : std::span(truths).subspan(1))
      truth = {below(2 * kHour) - kHour, drifts ? 1e-6 * static_cast<double>(below(100) - 50) : 0};
    std::vector<Passage> passages;
    for (Nanos left = drifts ? 4000 : 1 + below(20); left != 0; --left) {
      const auto from = static_cast<uint32_t>(below(count));
      // Every eighth job is a ring, in which no two clocks have messages both ways.
      const auto to = static_cast<uint32_t>(from + 1 + (seed % 8 == 0 ? 0 : below(count - 1))) % count;
      const Nanos time = below(100 * kSecond);
      passages.push_back({from, to, truths[from](time), truths[to](time + 100'000 + below(100'000))});
    }
    std::vector freedoms(count, ClockFreedom::middle);
    freedoms[0] = ClockFreedom::fixed;
    const ClockSolution solution = solve_clocks(freedoms, passages);
    CHECK(solution.fits);
    CHECK(std::ranges::all_of(passages, [&](const Passage& each) {
      return solution.clocks[each.from].move(each.sent) <= solution.clocks[each.to].move(each.arrived);
    }));
    for (uint32_t clock = 1; clock < count; ++clock) {
      const auto& [move, error] = solution.clocks[clock];
      CHECK((error != kUnknownClockError || !drifts));
      for (const Nanos time : {Nanos{0}, 100 * kSecond})
        CHECK((error == kUnknownClockError || std::abs(move(truths[clock](time)) - time) <= error));
    }
  }
}
