// A long recording, while its connection breaks, its client stalls, and other clients come and are killed.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "server/sources/procfs.hpp"
#include "tests/bench/parts.hpp"
#include "tests/support/hazards.hpp"
#include "tests/support/sockets.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

double resident_megabytes(const Child& child) {
  const uint64_t pages = sources::read_task(child.pid()).value_or(sources::TaskState()).resident_pages;
  if (pages == 0) throw std::runtime_error("a process of the soak has ended");
  return static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / 1e6;
}

/// The first quarter is left for buffers to fill.
void judge_memory(const std::string& whose, const std::vector<double>& megabytes, Results& results) {
  const auto quarter = static_cast<ptrdiff_t>(megabytes.size() / 4);
  const Samples second{{megabytes.begin() + quarter, megabytes.begin() + 2 * quarter}};
  const Samples last{{megabytes.end() - quarter, megabytes.end()}};
  Results::figure(whose + " memory in the second quarter, MB", second.text());
  Results::figure("  in the last", last.text());
  results.goal("  last over second", last.median() / second.median(), 1.1, "times");
}

}  // namespace

void soak(int minutes, Results& results) {
  const Folder folder;
  const Words token{"KYMO_TOKEN=soak"};
  Child program(hazard({"endure", "4"}), {token[0], "KYMO_HISTORY_MB=2"});
  wait_until("the program", [&] { return list().contains(program.pid()); });
  Relay relay(list().at(program.pid()).address);
  Child recorder(kymo_command({"record", "-o", folder / "out", "--connect", relay.address}), token);
  program.read_line();

  std::mt19937 random(1);
  std::vector<double> programs;
  std::vector<double> recorders;
  int killed = 0;
  for (const Nanos end = now() + minutes * 60 * kSecond; now() < end; ++killed) {
    Words words{"record", "-o", folder / "visitor", "--pid", std::to_string(program.pid())};
    if (killed % 2 == 0) words.emplace_back("--lossless");
    Child visitor(kymo_command(words));
    relay.is_down = killed % 16 >= 12;
    if (killed % 16 == 2) recorder.signal(SIGSTOP);
    if (killed % 16 == 9) recorder.signal(SIGCONT);
    usleep(static_cast<useconds_t>(random() % 2'000'000));
    visitor.signal(killed % 3 == 0 ? SIGSTOP : SIGCONT);
    usleep(static_cast<useconds_t>(random() % 500'000));
    visitor.signal(SIGKILL);
    visitor.wait();
    programs.push_back(resident_megabytes(program));
    recorders.push_back(resident_megabytes(recorder));
  }
  relay.is_down = false;
  recorder.signal(SIGCONT);
  sleep(3);  // for it to connect again
  program.send_line();
  const int64_t emitted = std::stoll(program.read_line());
  if (program.wait().status != 0 || recorder.wait().status != 0) throw std::runtime_error("the soak ended badly");

  const Info found = info(folder / "out");
  Results::figure("clients killed; connections of the recorder",
                  fmt::format("{}; {}", killed, relay.connections.load()));
  Results::figure("events emitted; kept; lost", fmt::format("{}; {}; {}", emitted, found.events, found.lost_events));
  Results::figure("size of the capture, MB", std::to_string(std::filesystem::file_size(folder / "out") / 1'000'000));
  results.goal("events not accounted for", static_cast<double>(std::abs(emitted - found.events - found.lost_events)), 0,
               "");
  judge_memory("the program's", programs, results);
  judge_memory("the recorder's", recorders, results);
}

}  // namespace kymo::bench
