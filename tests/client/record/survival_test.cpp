// Tests that a capture survives the program's death, and that a hitch leaves a snapshot file.
#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "tests/support/hazards.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("survival");

namespace {

void check_last_moments(const std::string& path, const std::string& words) {
  const auto rows = stats(path);
  CHECK(rows.at("work").count == 1000);
  CHECK(rows.at("work").unfinished == 0);
  CHECK(rows.at("outer").unfinished == 1);
  CHECK(rows.at("dying").unfinished == 1);
  CHECK(info(path).instants == 1);
  CHECK(contains(test::kymo({"info", path}).output, words));
}

struct Death {
  const char* how;
  int status;
  const char* words;
};
constexpr Death kCrashes[] = {{"segv", 128 + SIGSEGV, "was killed by SIGSEGV"},
                              {"overflow", 128 + SIGSEGV, "was killed by SIGSEGV"},
                              {"abort", 128 + SIGABRT, "was killed by SIGABRT"}};
constexpr Death kOthers[] = {
    {"kill", 128 + SIGKILL, "was killed by SIGKILL"}, {"_exit", 9, "quit with status 9"}, {"exec", 0, "called exec"}};

std::vector<Bookmark> bookmarks_of(const std::string& path) {
  return must_open(path)->snapshot()->annotations.bookmarks;
}

}  // namespace

TEST_CASE("a launcher has every event after a crash, _exit, exec or SIGKILL, and says which it was") {
  for (const auto& deaths : {kCrashes, kOthers}) {
    for (const Death& death : std::span(deaths, 3)) {
      CAPTURE(death.how);
      const Folder folder;
      CHECK(run(launched_to(folder / "out", hazard({"die", death.how}))).status == death.status);
      check_last_moments(folder / "out", death.words);
      CHECK(info(folder / "out").complete == (death.status < 128));
    }
  }
}

TEST_CASE("a launcher has every event of the program's children, however they end") {
  const Folder folder;
  CHECK(run(launched_to(folder / "out", hazard({"child-dies", "segv"}))).status == 0);
  check_last_moments(folder / "out", "was killed by SIGSEGV");
}

TEST_CASE("the death of a program without zones is in its capture too") {
  const Folder folder;
  CHECK(run(launched_to(folder / "out", {"sh", "-c", "ulimit -c 0; sleep 0.1; kill -SEGV $$"})).status ==
        128 + SIGSEGV);
  CHECK(contains(info(folder / "out").warnings, "was killed by SIGSEGV"));
  CHECK_FALSE(info(folder / "out").complete);
}

TEST_CASE("SIGKILL at any moment loses no event and doubles none, even while the launcher is behind") {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    CAPTURE(round);
    const Folder folder;
    Child recorder(launched_to(folder / "out", hazard({"victim", folder / "counts"})), {"KYMO_HISTORY_MB=1"});
    const int victim = std::stoi(recorder.read_line());
    if (round % 3 == 0) recorder.signal(SIGSTOP);
    usleep(static_cast<useconds_t>(random() % 150'000));
    kill(victim, SIGKILL);
    recorder.signal(SIGCONT);
    CHECK(recorder.wait().status == 128 + SIGKILL);

    const std::string counts = read_file(folder / "counts");
    const Info found = info(folder / "out");
    CHECK(found.lost_events == 0);
    CHECK(found.warnings.find('\n') == found.warnings.size() - 1);
    CHECK(contains(found.warnings, "was killed by SIGKILL"));
    for (int index = 0; index < 3; ++index) {
      const auto finished = load<int64_t>(as_bytes(counts).data() + index * 16 * sizeof(int64_t));
      if (finished == 0) continue;
      // Beside those there is its outer zone, and perhaps a round that it had not counted yet.
      const int64_t more = found.threads.at("victim " + std::to_string(index)) - finished;
      CHECK((more == 1 || more == 2));
    }
  }
}

TEST_CASE("a program that writes over its mapping cannot hurt the launcher") {
  int noticed = 0;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const Folder folder;
    const Outcome outcome = run(launched_to(folder / "out", hazard({"scribble", std::to_string(seed)})));
    CHECK(contains(outcome.errors, "wrote " + folder / "out"));
    CHECK(stats(folder / "out").at("work").count >= 20'000);
    noticed += contains(outcome.errors, "broke off") ? 1 : 0;
  }
  CHECK(noticed > 20);
}

TEST_CASE("with KYMO_OUTPUT a crash is flushed, and then ends the program as usual") {
  const Folder folder;
  const Words output{"KYMO_OUTPUT=" + folder / "out"};
  for (const Death& death : kCrashes) {
    CAPTURE(death.how);
    const Outcome outcome = run(hazard({"die", death.how}), output);
    CHECK(outcome.status == death.status);
    CHECK(outcome.errors == "");
    check_last_moments(folder / "out", death.words);
  }
  CHECK(run(hazard({"own-handler"}), output).status == 42);
  CHECK(run(hazard({"leave", "quick_exit"}), output).status == 6);
  CHECK(info(folder / "out").complete);
}

TEST_CASE("a launcher that is killed leaves a file that opens, and releases the program") {
  const Folder folder;
  Child recorder(launched_to(folder / "out", hazard({"victim", folder / "counts"})), {"KYMO_HISTORY_MB=1"});
  const int victim = std::stoi(recorder.read_line());
  wait_until("blocks in the file", [&] { return read_file(folder / "out").size() > 500'000; });
  recorder.signal(SIGKILL);
  const auto rounds = [&] { return load<int64_t>(as_bytes(read_file(folder / "counts")).data()); };
  const int64_t enough = rounds() + 3'000'000;
  wait_until("the program to go on", [&] { return rounds() > enough; });
  kill(victim, SIGKILL);
  CHECK(info(folder / "out").zones > 10'000);
}

TEST_CASE("a full disk under KYMO_OUTPUT gets one line, and the program runs on") {
  const Outcome outcome = run(hazard({"starved", "nothing"}), {"KYMO_OUTPUT=/dev/full", "KYMO_HISTORY_MB=1"});
  CHECK(outcome.status == 0);
  CHECK(outcome.errors == "kymo: cannot write KYMO_OUTPUT: No space left on device\n");
}

TEST_CASE("a snapshot has the history and the following second, bookmarked at the hitch") {
  struct Case {
    const char* letters;
    const char* budget;
    const char* title;
  };
  std::vector<std::pair<Case, Folder>> cases(4);
  cases[0].first = {"sw", "", "asked for"};
  cases[1].first = {"obzw", "", "load took"};
  cases[2].first = {"ozw", "frame=1s, load=150ms", "load took"};
  cases[3].first = {"ofw", "frame=150ms", "frame took"};
  std::vector<std::unique_ptr<Child>> programs;
  programs.reserve(cases.size());
  for (const auto& each : cases) {
    programs.push_back(std::make_unique<Child>(
        hazard({"hitches", each.first.letters}),
        Words{"KYMO_SNAPSHOT=" + each.second / "hitch.kymo", std::string("KYMO_BUDGET=") + each.first.budget}));
  }
  for (const auto& program : programs) CHECK(program->wait().errors == "");
  for (const auto& each : cases) {
    CAPTURE(each.first.letters);
    const std::string path = each.second / "hitch-1.kymo";
    CHECK(each.second.count_entries() == 1);
    CHECK(info(path).complete);
    const auto rows = stats(path);
    CHECK(rows.at("work").count == 1000);
    CHECK(rows.contains("soon after"));
    CHECK_FALSE(rows.contains("long after"));
    const std::vector<Bookmark> bookmarks = bookmarks_of(path);
    REQUIRE(bookmarks.size() == 1);
    CHECK(bookmarks[0].title.starts_with(each.first.title));
    const std::string before = std::to_string(bookmarks[0].time - must_open(path)->snapshot()->begin) + "ns";
    const auto earlier = stats(path, {"--to", before});
    CHECK(earlier.at("work").count == 1000);
    CHECK_FALSE(earlier.contains("load"));
  }
}

TEST_CASE("snapshots have a cool-down and a cap, overwrite nothing, and catch a hitch just before exit") {
  const Folder folder;
  const std::string name = "KYMO_SNAPSHOT=" + folder / "hitch.kymo";
  CHECK(run(hazard({"hitches", "sosos"}), {name}).output == "1\n0\n0\n");
  CHECK(run(hazard({"hitches", "sosos"}), {name, "KYMO_SNAPSHOT_COOLDOWN=100ms", "KYMO_SNAPSHOT_LIMIT=2"}).output ==
        "1\n1\n0\n");
  CHECK(run(hazard({"hitches", "s"}), {"KYMO_SNAPSHOT=off"}).output == "0\n");
  CHECK(run(hazard({"hitches", "bz"}), {name}).status == 0);
  CHECK(run(hazard({"hitches", "sk"}), {name}).status == 128 + SIGKILL);
  CHECK(folder.count_entries() == 5);
  CHECK(stats(folder / "hitch-5.kymo").at("work").count == 1000);
  CHECK(bookmarks_of(folder / "hitch-3.kymo").at(0).title == "asked for");
  CHECK(stats(folder / "hitch-4.kymo").at("load").count == 1);
}

TEST_CASE("a save that runs out of room says so, and leaves the earlier file as it was") {
  const Folder folder;
  CHECK(run(launched_to(folder / "large", hazard({"names", "10000"}))).status == 0);
  const std::shared_ptr<Capture> capture = must_open(folder / "large");
  write_file(folder / "file", "earlier");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{10'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const Result<FileStamp> saved = save_capture(*capture, capture->snapshot()->bytes, {}, folder / "file");
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK(contains(saved.error().message, "File too large"));
  CHECK(read_file(folder / "file") == "earlier");
  CHECK(folder.count_entries() == 2);
}

TEST_CASE("neither a pause nor a time without a budget is a hitch, and a %p in the folder's name stays") {
  const Folder folder;
  const std::string odd = folder / "50%pass";
  std::filesystem::create_directory(odd);
  const auto count_snapshots = [&](const std::string& letters) {
    const Outcome outcome =
        run({"env", "-C", odd, built("kymo-hazards"), "hitches", letters}, {"KYMO_BUDGET=frame=150ms"});
    CHECK(outcome.errors == "");
    return std::distance(std::filesystem::directory_iterator(odd), {});
  };
  CHECK(count_snapshots("p") == 0);
  CHECK(count_snapshots("g") == 0);
  CHECK(count_snapshots("f") == 1);
}
