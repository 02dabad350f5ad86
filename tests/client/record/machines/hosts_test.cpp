// Records programs on hosts in network namespaces, whose clocks are seconds apart and drift.
#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <sstream>

#include "tests/client/record/machines/test_network.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("hosts" * doctest::skip(!can_make_hosts()));

namespace {

constexpr Nanos kLinkDelay = 5 * kMillisecond;

int64_t number_by_sql(const std::string& path, const std::string& query) {
  return std::stoll(sql_rows(path, query));
}

/// A recorder on host 0, and a program on each of three others, which send messages round in a ring. Two of the hosts
/// have one name, and all programs have one pid. The third calls the recorder, which connects to the others.
struct ThreeHosts {
  explicit ThreeHosts(int zones_of_second = 0, const Words& options = {}) {
    const std::array<Words, 3> clocks{{{"3000", "50"}, {"-7000", "-50"}, {"12000", "50"}}};
    for (size_t host = 1; host <= 3; ++host) {
      const Words command{built("kymo-host"), clocks[host - 1][0], clocks[host - 1][1],
                          std::to_string(host == 2 ? zones_of_second : 0), TestNetwork::address_of(host % 3 + 1)};
      const std::string way = host == 3 ? "KYMO_RECORDER=10.9.0.1:7000" : "KYMO_LISTEN=0.0.0.0:7000";
      programs.emplace_back(network.on(host, host == 2 ? "beta" : "alpha", command),
                            Words{way, host == 2 ? "KYMO_TOKEN=other" : "KYMO_TOKEN=secret", "KYMO_HISTORY_MB=1"});
    }
    for (Child& program : programs) program.read_line();
    Words command = kymo_command({"record", "-o", path, "--connect", "10.9.0.2:7000", "--connect", "10.9.0.3:7000",
                                  "--listen", "10.9.0.1:7000"});
    command.insert(command.end(), options.begin(), options.end());
    recorder.emplace(network.on(0, {}, command), Words{"KYMO_TOKEN=secret", "KYMO_TOKEN_2=other"});
    wait_until("all hosts",
               [&] { return !read_file(path).empty() && must_open(path)->snapshot()->machines.size() == 3; });
  }

  /// Ends the programs and then the recorder.
  Outcome finish() {
    for (Child& program : programs) program.send_line();
    for (Child& program : programs) emitted.push_back(std::stoull(program.read_line()));
    recorder->signal(SIGINT);
    return recorder->wait();
  }

  /// For each machine by name: by how much its ticks from `from_ns` on are off at most.
  [[nodiscard]] std::map<std::string, Nanos> errors(Nanos from_ns = 0) const {
    const std::string start = "(start_ns + " + std::to_string(must_open(path)->snapshot()->begin) + ")";
    std::istringstream rows(
        sql_rows(path, "SELECT max(max(0, arg(z.id, 'before') - " + start + ", " + start +
                           " - arg(z.id, 'after'))), m.name "
                           "FROM zones z JOIN tracks t ON t.id = track_id JOIN machines m ON m.id = machine_id "
                           "WHERE z.name = 'tick' AND start_ns >= " +
                           std::to_string(from_ns) + " GROUP BY m.name"));
    std::map<std::string, Nanos> all;
    for (std::string row; std::getline(rows, row);) all[row.substr(row.find(',') + 1)] = std::stoll(row);
    return all;
  }

  const Folder folder;
  const std::string path = folder / "out.kymo";
  TestNetwork network{4, kLinkDelay, kMillisecond};
  std::deque<Child> programs;
  std::optional<Child> recorder;
  std::vector<uint64_t> emitted;
};

}  // namespace

TEST_CASE("three hosts line up, no arrow runs backwards, and a partition of one costs the others nothing") {
  ThreeHosts hosts(400);
  sleep(3);
  hosts.network.partition(2, true);
  const size_t before = read_file(hosts.path).size();
  sleep(10);
  CHECK(read_file(hosts.path).size() > before + 20'000);
  hosts.network.partition(2, false);
  // TCP tries again only after its back-off.
  wait_until("the gap", [&] { return info(hosts.path).lost_events != 0; });
  sleep(3);
  const Outcome outcome = hosts.finish();
  CHECK(outcome.status == 0);
  CHECK_FALSE(contains(outcome.errors, "stepped"));

  const std::shared_ptr<const Snapshot> snapshot = must_open(hosts.path)->snapshot();
  REQUIRE(snapshot->streams.size() == 3);
  CHECK(snapshot->processes.size() == 3);
  const std::map<std::string, Nanos> errors = hosts.errors();
  CHECK(errors.size() == 3);
  for (const Stream& stream : snapshot->streams) {
    const Machine& machine = snapshot->machines[stream.machine];
    const ClockFit& clock = machine.clock;
    MESSAGE(machine.name, ": off by ", errors.at(machine.name), " ns, bound ", clock.error, ", least round trip ",
            clock.least_round_trip, ", drift ", clock.drift * 1e6, " ppm, lost ", stream.lost_events);
    CHECK(stream.pid == 1);
    CHECK(errors.at(machine.name) <= clock.least_round_trip / 2);
    CHECK(errors.at(machine.name) <= clock.error);
    CHECK(clock.error < 2 * clock.least_round_trip);
    const size_t host = clock.offset > 0 ? 1 : clock.offset > -5 * kSecond ? 0 : 2;
    CHECK(stream.events + stream.lost_events == hosts.emitted[host]);
    CHECK((stream.lost_events != 0) == (host == 1));
    CHECK(stream.ending == Ending::client_stopped);
  }

  // Each arrow is at least most of the way's delay long, so none was bent to run forwards.
  const std::string arrows = " FROM flows WHERE name = 'message'";
  CHECK(number_by_sql(hosts.path, "SELECT min(duration_ns)" + arrows) > kLinkDelay / 2);
  CHECK(number_by_sql(hosts.path, "SELECT count(*)" + arrows + " AND from_track_id = to_track_id") == 0);
  // Every message whose two ends were kept has its arrow, also where one end came 10 s late.
  const auto count_on = [&](const std::string& zone, const std::string& more) {
    return number_by_sql(hosts.path,
                         "SELECT count(*) FROM zones z JOIN tracks t ON t.id = track_id JOIN machines m ON "
                         "m.id = machine_id WHERE z.name = '" +
                             zone + "' AND " + more);
  };
  const std::string is_linked = " AND z.id IN (SELECT to_zone_id" + arrows + ")";
  for (const std::string machine : {"m.offset_ns > 0", "m.offset_ns BETWEEN -5e9 AND 0"})
    CHECK(count_on("receive", machine + is_linked) == count_on("receive", machine));
  CHECK(count_on("send", "m.offset_ns > 0 AND z.id NOT IN (SELECT from_zone_id" + arrows + ")") < 20);

  const std::string path = must_succeed(kymo::test::kymo({"path", hosts.path, "receive", "--machine", "^beta$"}));
  CHECK(contains(path, "alpha"));
}

TEST_CASE("an unreachable host, a wrong token and a clock that steps are told, and the others are right") {
  ThreeHosts hosts(0, {"--connect", "10.9.0.77:7000", "--connect", "10.9.0.3:07000"});
  sleep(1);
  hosts.programs[1].send_line("step 4000");
  sleep(5);
  const Outcome outcome = hosts.finish();
  CHECK(outcome.status == 0);
  for (const std::string& told : {outcome.errors, info(hosts.path).warnings}) {
    CHECK(contains(told, "cannot connect to 10.9.0.77:7000: no answer within 5 seconds"));
    CHECK(contains(told, "cannot connect to 10.9.0.3:07000: wrong token"));
    CHECK(contains(told, "the clock of beta stepped ahead by "));
  }
  CHECK(info(hosts.path).lost_events == 0);
  for (const auto& [name, error] : hosts.errors(info(hosts.path).duration - 4 * kSecond)) CHECK(error < kLinkDelay);
  CHECK(hosts.errors().at("beta") < 200 * kMillisecond);
}
