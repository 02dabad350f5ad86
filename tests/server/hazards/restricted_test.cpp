// Tests that real-time policies, resource limits, seccomp filters and namespaces work as they do without Kymo.
#include <doctest/doctest.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <sstream>
#include <thread>

#include "server/platform/linux/sandbox/feature_calls.hpp"
#include "server/platform/mutex.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("restricted");

namespace {

Words restricted(Words scenario, const std::string& kind = "") {
  scenario.insert(scenario.begin(), built("kymo-restricted" + kind));
  return scenario;
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

bool works_in_child(bool (*attempt)()) {
  const pid_t child = fork();
  if (child == 0) _exit(attempt() ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

bool take_real_time_policy() {
  const sched_param priority{10};
  return syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &priority) == 0;
}

bool has_real_time() {
  return works_in_child(take_real_time_policy);
}

bool has_deadline_policy() {
  return works_in_child([] {
    const std::array<uint64_t, 6> attributes{48 | uint64_t{6} << 32U, 0, 0, 2'000'000, 20'000'000, 20'000'000};
    return syscall(SYS_sched_setattr, 0, attributes.data(), 0) == 0;
  });
}

bool can_be_any_user() {
  return works_in_child([] { return syscall(SYS_setuid, 2'000'000'000) == 0; });
}

bool may_lock_8_megabytes() {
  rlimit limit{};
  return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_max >= 8 << 20U;
}

void check_first_event(const std::string& policy) {
  CAPTURE(policy);
  const Folder folder;
  const Outcome outcome = run(restricted({"first-event", policy}), {"KYMO_OUTPUT=" + folder / "out"});
  CHECK(outcome.errors == "");
  const Words lines = lines_of(outcome.output);
  REQUIRE(lines.size() == 4);
  CHECK(lines[1] == lines[0]);  // the thread itself is as it was
  CHECK(lines[3] == lines[2]);  // and the server's is like the main thread
  CHECK(info(folder / "out").zones == 1000);
}

}  // namespace

TEST_CASE("the server's thread has neither the priority nor the pinning of the thread with the first event" *
          doctest::skip(!has_real_time())) {
  for (const char* policy : {"fifo", "rr", "nice"}) check_first_event(policy);
}

TEST_CASE("the server starts from a deadline thread" * doctest::skip(!has_deadline_policy())) {
  check_first_event("deadline");
}

TEST_CASE("the holder of a lock of the server's runs at the priority of a real-time thread that wants it" *
          doctest::skip(!has_real_time())) {
  const auto own_priority = [] {
    const std::string status = read_file("/proc/thread-self/stat");
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    std::string field;
    for (int index = 3; index <= 18; ++index) fields >> field;
    return std::stoi(field);
  };
  const int usual = own_priority();
  server::Mutex mutex;
  mutex.lock();
  std::jthread urgent([&] {
    take_real_time_policy();
    const server::Lock lock(mutex);
  });
  CHECK_NOTHROW(wait_until("the real-time priority", [&] { return own_priority() == -11; }));
  mutex.unlock();
  CHECK(own_priority() == usual);
}

TEST_CASE("a real-time thread never waits for a lossless reader, and what it loses is counted" *
          doctest::skip(!has_real_time())) {
  constexpr int64_t kZones = 1'000'000;
  const Folder folder;
  Child recorder(launched_to(folder / "out", restricted({"real-time-flood", std::to_string(kZones)})),
                 {"KYMO_HISTORY_MB=1"});
  recorder.read_line();
  recorder.signal(SIGSTOP);
  recorder.send_line();
  CHECK(recorder.read_line() == "1");
  recorder.signal(SIGCONT);
  CHECK(recorder.wait().status == 0);
  const Info found = info(folder / "out");
  CHECK(found.lost_events > 0);
  CHECK(found.events + found.lost_events == 3 * kZones + 4);
  CHECK(contains(found.warnings, "real-time thread"));
  const auto rows = stats(folder / "out");
  CHECK(rows.at("cut short").unfinished == 1);
  CHECK(rows.at("afterwards").count == 1);
  CHECK(rows.at("afterwards").unfinished == 0);
}

TEST_CASE("a real-time thread finds its pages mapped and touched" * doctest::skip(!has_real_time())) {
  CHECK(std::stoi(must_succeed(run(restricted({"real-time-faults"})))) < 16);  // of some 500 that it writes to
}

TEST_CASE("address space is taken as it is needed, and as far as the settings say") {
  const Folder folder;
  const auto megabytes = [&](const Words& command, const Words& variables = {}) {
    return std::stoi(must_succeed(run(command, variables))) / 1024;
  };
  const int bare = megabytes(restricted({"address-space", "1"}, "-bare"));
  CHECK(megabytes(restricted({"address-space", "1"}), {"KYMO_HISTORY_MB=65536"}) <= bare + 6);
  CHECK(megabytes(launched_to(folder / "out", restricted({"address-space", "1"}))) <= bare + 7);
  // These zones would fill 30 MB of history. Beside that there is the pool, and a second thread that encodes.
  CHECK(megabytes(restricted({"address-space", "3000000"}), {"KYMO_HISTORY_MB=1", "KYMO_ENCODERS=1"}) <=
        bare + 6 + 16 + 3);
}

TEST_CASE("a launcher drains a program whose history and pool could not grow") {
  const Folder folder;
  CHECK(run(launched_to(folder / "out", restricted({"killed-when-short", "1500000"}))).status == 128 + SIGKILL);
  CHECK(info(folder / "out").zones == 1'500'000);
  CHECK(info(folder / "out").lost_events == 0);
}

TEST_CASE("mlockall works at a limit of 8 MB, and locks next to nothing of Kymo's" *
          doctest::skip(!may_lock_8_megabytes())) {
  OrdinaryUser user;
  const Words bare =
      lines_of(must_succeed(run(user.command({user.program("kymo-restricted-bare"), "lock-memory", "0", "0"}))));
  for (const int before : {0, 1, 1'000'000}) {
    CAPTURE(before);
    const Words program{user.program("kymo-restricted"), "lock-memory", std::to_string(before), "1000000"};
    const std::string path = user.folder / std::to_string(before);
    const Words lines = lines_of(must_succeed(run(user.command(program), {"KYMO_OUTPUT=" + path})));
    CHECK(std::stoi(lines.at(0)) >= std::stoi(bare.at(0)));
    CHECK(std::stoi(lines.at(0)) <= std::stoi(bare.at(0)) + 1024);
    CHECK(lines.at(1) == bare.at(1));
    CHECK(info(path).zones == before + 1'000'000);
    Words launch = program;
    launch.insert(launch.begin(), "--");
    CHECK(info(user.record(launch)).zones == before + 1'000'000);
  }
}

TEST_CASE("a program gets every one of the few threads that it may have, and is recorded all the same" *
          doctest::skip(!can_be_any_user())) {
  const OrdinaryUser user;  // for a folder that anyone can write in
  const Outcome outcome = run(restricted({"few-threads", "0"}), {"KYMO_OUTPUT=" + user.folder / "all"});
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.errors, "RLIMIT_NPROC"));
  CHECK(info(user.folder / "all").zones == 3000);
  CHECK(info(user.folder / "all").complete);

  CHECK(
      run(restricted({"few-threads", "1000000"}), {"KYMO_OUTPUT=" + user.folder / "end", "KYMO_HISTORY_MB=1"}).status ==
      0);
  const Info end = info(user.folder / "end");
  CHECK(end.lost_events > 0);
  CHECK(end.events + end.lost_events == 2 * 3000 + 3 * 1'000'000);

  // Writing the history at exit is cut short.
  const std::string script = R"(ulimit -f 1; exec "$0" few-threads 100000)";
  CHECK(run({"sh", "-c", script, built("kymo-restricted")}, {"KYMO_OUTPUT=" + user.folder / "cut"}).status == 0);
}

TEST_CASE("a resource limit of 0 neither kills the program nor makes the server spin") {
  for (const int resource :
       {RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_SIGPENDING, RLIMIT_RTTIME, RLIMIT_NPROC, RLIMIT_MEMLOCK}) {
    for (const int before : {0, 1000}) {
      CAPTURE(resource);
      CAPTURE(before);
      const Folder folder;
      const Words program = restricted({"zero-limit", std::to_string(resource), std::to_string(before)});
      CHECK(run(launched_to(folder / "out", program), {"KYMO_OUTPUT=" + folder / "own"}).status == 0);
      if (resource != RLIMIT_NOFILE || before != 0) CHECK(info(folder / "out").zones == before + 200'000);
    }
  }
}

TEST_CASE("whichever call a seccomp filter kills for, Kymo does not make it") {
  const Folder folder;
  std::set<long> listed;  // the others are tried too, only in fewer runs
  for (const server::FeatureCall& call : server::feature_calls()) listed.insert(call.number);
  for (const std::string when : {"before", "after", "all", "exec"}) {
    CAPTURE(when);
    Words scenario{"try-every-call", when};
    for (const long call : listed) scenario.push_back(std::to_string(call));
    Words fatal = lines_of(must_succeed(run(restricted(scenario), {"KYMO_OUTPUT=" + folder / "out-%p"})));
    for (const std::string& call : lines_of(must_succeed(run(restricted(scenario, "-bare"))))) std::erase(fatal, call);
    // An inherited filter cannot be read, and probing it in a child process needs this call.
    if (when == "exec") std::erase(fatal, std::to_string(SYS_clone));
    std::string numbers;
    for (const std::string& call : fatal) numbers.append(call).append(" ");
    CHECK(numbers == "");
  }
}

TEST_CASE("a filter costs only the feature that needs the call") {
  constexpr long kCloseRange = 436;
  constexpr long kClone3 = 435;
  for (const std::string when : {"before", "all", "exec"}) {
    for (const long call : {long{SYS_socket}, kCloseRange, long{SYS_prctl}, long{SYS_tgkill}, kClone3}) {
      CAPTURE(when);
      CAPTURE(call);
      const Folder folder;
      const Words program = restricted({"under-filter", when, std::to_string(call)});
      const int zones = when == "all" ? 70'020 : 70'000;
      CHECK(run(program, {"KYMO_OUTPUT=" + folder / "own-%p"}).status == 0);
      REQUIRE(folder.count_entries() == 1);
      const Info own = info(std::filesystem::directory_iterator(folder.path())->path());
      CHECK(own.zones == zones);
      CHECK(own.complete);
      if (when == "exec") continue;
      CHECK(run(launched_to(folder / "out", program)).status == 0);
      CHECK(info(folder / "out").zones == zones);
    }
  }
  CHECK(run(restricted({"under-filter", "before", std::to_string(SYS_socket)})).errors ==
        "kymo: not listening: a seccomp filter forbids socket\n");
}

TEST_CASE("in seccomp's strict mode the program runs on, and what came before is saved") {
  const Folder folder;
  const Outcome outcome = run(restricted({"strict-mode"}), {"KYMO_OUTPUT=" + folder / "out"});
  CHECK(outcome.status == 0);
  CHECK(outcome.output == "done\n");
  CHECK(contains(outcome.errors, "not recording from here on"));
  CHECK(info(folder / "out").zones == 1000);
}

TEST_CASE("a program in a container keeps its listener") {
  const Folder folder;
  Child program(restricted({"contain", built("kymo-restricted"), "wait-for-client"}, "-bare"));
  const std::string pid = program.read_line();
  must_succeed(test::kymo({"record", "-o", folder / "out", "--pid", pid, "--duration", "100ms"}));
  CHECK(stats(folder / "out").at("work").count == 1000);
  const Outcome outcome = program.wait();
  CHECK(outcome.status == 0);
  CHECK(outcome.errors == "");
}

namespace {

void check_one_stream_across(const std::string& change) {
  CAPTURE(change);
  const Folder folder;
  const Words scenario{"change-identity", change};
  const std::string expected = must_succeed(run(restricted(scenario, "-bare")));
  CHECK(must_succeed(run(restricted(scenario), {"KYMO_OUTPUT=" + folder / "own"})) == expected);
  CHECK(must_succeed(run(launched_to(folder / "out", restricted(scenario)))) == expected);
  for (const std::string& path : {folder / "own", folder / "out"}) {
    CHECK(info(path).processes == 1);
    CHECK(info(path).complete);
    const auto rows = stats(path);
    CHECK(rows.at("work").count == 2000);
    CHECK(rows.at("across").count == 1);
    CHECK(rows.at("across").unfinished == 0);
  }
}

}  // namespace

TEST_CASE("a program can make and enter namespaces, and its stream goes on" * doctest::skip(!has_user_namespaces())) {
  for (const char* change : {"user", "user+net", "user+pid", "mount"}) check_one_stream_across(change);
  const Folder folder;
  for (const char* option : {"--memory", "--locks"}) {
    CAPTURE(option);
    CHECK(run(launched_to(folder / "out", {"unshare", "-U", "true"}, {option})).status == 0);
    CHECK(run(launched_to(folder / "out", restricted({"change-identity", "mount"}, "-bare"), {option})).status == 0);
    CHECK(info(folder / "out").processes == 1);
  }
}

TEST_CASE("a program can make and enter namespaces where only a plugin links Kymo" *
          doctest::skip(!has_user_namespaces())) {
  for (const char* plugin : {"kymo-zones-shared.so", "kymo-zones-static.so"}) {
    for (const char* change : {"user", "user+net", "mount"}) {
      CAPTURE(plugin);
      CAPTURE(change);
      const Folder folder;
      const Words program = restricted({"change-identity", change, built(plugin)}, "-bare");
      must_succeed(run(program, {"KYMO_OUTPUT=" + folder / "own"}));
      must_succeed(run(launched_to(folder / "out", program)));
      for (const char* file : {"own", "out"}) CHECK(stats(folder / file).at("plugin").count == 2);
    }
  }
}

TEST_CASE("a program can keep a capability across a change of user" * doctest::skip(!can_be_any_user())) {
  check_one_stream_across("capabilities");
}
