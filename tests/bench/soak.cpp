// The soak test: a long recording, while its connection breaks, its client stalls, and other clients are killed.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "server/observe/sources/procfs.hpp"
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

/// Ignores the first quarter of the readings, during which buffers are still filling.
void check_memory_goals(const std::string& whose, const std::vector<double>& megabytes, Results& results) {
  const auto quarter = static_cast<ptrdiff_t>(megabytes.size() / 4);
  const Samples second{{megabytes.begin() + quarter, megabytes.begin() + 2 * quarter}};
  const Samples last{{megabytes.end() - quarter, megabytes.end()}};
  Results::figure(whose + " memory in the second quarter, MB", second.text());
  Results::figure("  in the last", last.text());
  results.goal("  last over second", last.median() / second.median(), 1.1, "times");
}

/// One program, with a recorder that stays throughout.
class Trial {
 public:
  explicit Trial(bool starts_threads)
      : program_(hazard({"endure", "4", starts_threads ? "1" : "0"}), {kToken, "KYMO_HISTORY_MB=2"}),
        relay_(address_of(program_)),
        recorder_(kymo_command({"record", "-o", folder_ / "out", "--connect", relay_.address}), {kToken}) {
    program_.read_line();
  }

  /// Injects the faults of this round, and returns an extra client for the caller to kill.
  std::unique_ptr<Child> inject_faults(size_t round) {
    programs_.push_back(resident_megabytes(program_));
    recorders_.push_back(resident_megabytes(recorder_));
    relay_.is_down = round % 16 >= 12;
    if (round % 16 == 2) recorder_.signal(SIGSTOP);
    if (round % 16 == 9) recorder_.signal(SIGCONT);
    Words words{"record", "-o", folder_ / "visitor", "--pid", std::to_string(program_.pid())};
    if (round % 2 == 0) words.emplace_back("--lossless");
    return std::make_unique<Child>(kymo_command(words));
  }

  void check_goals(Results& results) {
    relay_.is_down = false;
    recorder_.signal(SIGCONT);
    sleep(3);  // lets the recorder reconnect
    program_.send_line();
    const int64_t emitted = std::stoll(program_.read_line());
    if (program_.wait().status != 0 || recorder_.wait().status != 0) throw std::runtime_error("the soak ended badly");

    const Info found = info(folder_ / "out");
    Results::figure("clients killed; connections of the recorder",
                    fmt::format("{}; {}", programs_.size(), relay_.connections.load()));
    Results::figure("events emitted; kept; lost", fmt::format("{}; {}; {}", emitted, found.events, found.lost_events));
    Results::figure("size of the capture, MB", std::to_string(std::filesystem::file_size(folder_ / "out") / 1'000'000));
    results.goal("events not accounted for", static_cast<double>(std::abs(emitted - found.events - found.lost_events)),
                 0, "");
    check_memory_goals("the program's", programs_, results);
    check_memory_goals("the recorder's", recorders_, results);
  }

 private:
  static constexpr const char* kToken = "KYMO_TOKEN=soak";

  static std::string address_of(const Child& program) {
    wait_until("the program", [&] { return list().contains(program.pid()); });
    return list().at(program.pid()).address;
  }

  Folder folder_;
  Child program_;
  Relay relay_;
  Child recorder_;
  std::vector<double> programs_;
  std::vector<double> recorders_;
};

}  // namespace

void soak(int minutes, Results& results) {
  Trial steady(false);
  Trial churning(true);
  std::mt19937 random(1);
  size_t round = 0;
  for (const Nanos end = now() + minutes * 60 * kSecond; now() < end; ++round) {
    const std::unique_ptr<Child> extra_clients[] = {steady.inject_faults(round), churning.inject_faults(round)};
    usleep(static_cast<useconds_t>(random() % 2'000'000));
    for (const auto& visitor : extra_clients) visitor->signal(round % 3 == 0 ? SIGSTOP : SIGCONT);
    usleep(static_cast<useconds_t>(random() % 500'000));
  }
  Results::section(fmt::format("A soak of {} minutes, with four new threads a second", minutes));
  churning.check_goals(results);
  Results::section("The same, with no new threads");
  steady.check_goals(results);
}

}  // namespace kymo::bench
