// A launched program in namespaces of its own is recorded as it is outside. The ordinary user makes them within a user
// namespace.
#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "client/record/observe/processes/namespace_ids.hpp"
#include "server/observe/sources/module.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("containers");

namespace {

const Words kPidNamespace{"unshare", "-rpf", "--mount-proc"};

std::string record_within(OrdinaryUser& user, Words options, const Words& container, const Words& program) {
  options.emplace_back("--");
  for (const Words* words : {&container, &program}) options.insert(options.end(), words->begin(), words->end());
  return user.record(options);
}

/// The names of the threads that have a schedule, which they get from their zones when the two are matched.
std::multiset<std::string> scheduled_threads(const std::string& path) {
  std::multiset<std::string> names;
  const std::shared_ptr<const Snapshot> snapshot = must_open(path)->snapshot();
  for (const auto& track : snapshot->tracks) {
    if (track->kind == TrackKind::schedule) names.insert(track->name);
  }
  return names;
}

}  // namespace

TEST_CASE("zones are matched with their scheduling" * doctest::skip(!has_user_namespaces() || !has_perf_events())) {
  OrdinaryUser user;
  const std::vector<std::pair<Words, std::string>> cases{
      {kPidNamespace, "exit"},
      {kPidNamespace, "crash"},
      {{"unshare", "-rpf"}, "exit"},
      {{"unshare", "-rn"}, "exit"},
      {{"unshare", "-rnmpf", "--mount-proc", "sh", "-c", R"(mount -t tmpfs none /dev/shm && exec "$@")", "sh"},
       "exit"}};
  for (const auto& each : cases) {
    CAPTURE(each.first[1]);
    const std::string path = record_within(user, {}, each.first, {user.program("kymo-workers"), each.second});
    const Row work = stats(path, {"--cpu-time"}).at("work");
    CHECK(work.count == 40);
    CHECK(work.inclusive > 390 * kMillisecond);
    const std::multiset<std::string> threads = scheduled_threads(path);
    for (const char* name : {"main", "first", "second", "child"}) CHECK(threads.count(name) == 1);
    const std::vector<Process> processes = must_open(path)->snapshot()->processes;
    CHECK(std::count_if(processes.begin(), processes.end(),
                        [](const Process& process) { return process.name == "kymo-workers"; }) == 2);
  }
}

TEST_CASE("zones are matched with their samples in a PID namespace" * doctest::skip(!has_user_namespaces())) {
  for (const Perf perf : {Perf::allow, Perf::refuse}) {
    OrdinaryUser user(perf);
    const std::string path = record_within(user, {"--sample", "1000"}, kPidNamespace, {user.program("kymo-workers")});
    for (const char* thread : {"^main$", "^first$", "^second$", "^child$"}) {
      const std::string shown = thread;
      CHECK_MESSAGE(samples(path, {"--within", "work", "--thread", thread}).contains("work"), shown);
    }
  }
}

TEST_CASE("a program that only its own mount namespace has keeps its names" * doctest::skip(!has_user_namespaces())) {
  for (const Perf perf : {Perf::allow, Perf::refuse}) {
    OrdinaryUser user(perf);
    std::filesystem::create_directory(user.folder / "private");
    const std::string script = R"(mount -t tmpfs none "$0" && cp "$1" "$0/moved" && "$0/moved" && umount "$0")";
    const std::string path = record_within(user, {"--sample", "1000"}, {"unshare", "-rm", "sh", "-c", script},
                                           {user.folder / "private", user.program("kymo-workers")});
    const std::map<std::string, SampleRow> rows = samples(path);
    CHECK(rows.contains("work"));
    CHECK_FALSE(rows.contains("[moved]"));
  }
}

TEST_CASE("a mapping is not taken for the file that has replaced it") {
  const Folder folder;
  const std::string path = folder / "program";
  std::filesystem::copy_file(built("kymo-workers"), path);
  struct stat file {};
  REQUIRE(stat(path.c_str(), &file) == 0);
  const auto is_identified = [&](uint64_t inode, Nanos time) {
    std::string module;
    sources::observe_code(getpid(), {0x1000, 0x2000, 0, path, file.st_dev, inode}, time,
                          [&](const Observation& mapping) { module = mapping.text; });
    return !module.starts_with('?');
  };
  CHECK(is_identified(file.st_ino, now()));
  CHECK_FALSE(is_identified(file.st_ino + 1, now()));
  CHECK_FALSE(is_identified(file.st_ino, now() - 10 * kSecond));
}

TEST_CASE("a join finds its thread in a PID namespace" * doctest::skip(!has_user_namespaces())) {
  OrdinaryUser user;
  const std::string path = record_within(
      user, {}, kPidNamespace,
      {"env", "LD_PRELOAD=" + user.folder / "libkymo-locks.so", user.program("kymo-workers"), "deadlock"});
  CHECK(contains(info(path).warnings, "to join"));
}

TEST_CASE("a descendant that has lost its environment still reaches the launcher") {
  OrdinaryUser user;
  const Words cleared{"sh", "-c", R"(env -i LD_LIBRARY_PATH="$LD_LIBRARY_PATH" "$@"; true)", "sh"};
  const std::string path = record_within(user, {}, cleared, {user.program("kymo-workers")});
  CHECK(stats(path).at("work").count == 40);
  CHECK(scheduled_threads(path).count("first") == 1);
}

TEST_CASE("the launcher leaves no socket behind") {
  OrdinaryUser user;
  const std::string list = R"(for folder in /dev/shm /var/tmp; do ls "$folder/${KYMO_LAUNCHER%%:*}"; done)";
  const std::string listed = must_succeed(
      run(user.command({user.program("kymo"), "record", "-o", user.folder / "out", "--", "sh", "-c", list})));
  const size_t end = listed.find('\n');
  REQUIRE(listed.starts_with("/dev/shm/kymo-"));
  CHECK_FALSE(std::filesystem::exists(listed.substr(0, end)));
  CHECK_FALSE(std::filesystem::exists(listed.substr(end + 1, listed.size() - end - 2)));
}

TEST_CASE("a thread that was never seen gets an outer id only where that is certain") {
  constexpr uint32_t kNoSuchProcess = 5'000'000;
  NamespaceIds ids(kNoSuchProcess, 1);
  ids.learn(5, kNoSuchProcess + 4);
  ids.learn(9, kNoSuchProcess + 9);
  CHECK(ids.outer_id(3) == kNoSuchProcess + 2);
  CHECK(ids.outer_id(9) == kNoSuchProcess + 9);
  CHECK(ids.outer_id(7) == NamespaceIds::kUnmatched + 7);
  CHECK(ids.outer_id(10) == NamespaceIds::kUnmatched + 10);
}
