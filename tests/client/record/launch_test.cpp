// Tests `kymo record -- PROGRAM`: following the program and its children, and protecting the output file.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("launch");

namespace {

Words launch(const std::string& path, Words arguments, const Words& options = {}) {
  arguments.insert(arguments.begin(), built("kymo-subject"));
  return launched_to(path, arguments, options);
}

/// Records a program that runs until `wait` closes its input.
class SteadyRecorder : public Child {
 public:
  explicit SteadyRecorder(const std::string& path) : Child(launch(path, {"steady"})) {
    read_line();
    wait_until("the first zones", [&] {
      return test::kymo({"info", path}).status == 0 && stats(path).contains("tick");
    });
  }
};

void check_whole(const std::string& path, const Outcome& outcome) {
  CHECK_MESSAGE(contains(outcome.errors, "wrote " + path + ":"), outcome.errors);
  CHECK(info(path).complete);
  CHECK(stats(path).at("main loop").count == 1);
}

/// `kymo record` with these arguments, run in `folder`.
Words record_in(const Folder& folder, const Words& arguments) {
  Words command{"env", "-C", folder.path(), built("kymo"), "record"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace

TEST_CASE("a short program loses nothing, and keeps its output and status") {
  const Folder folder;
  for (int status = 0; status < 40; ++status) {
    const Outcome outcome = run(launch(folder / "out", {"exit", std::to_string(status)}));
    CHECK(outcome.status == status);
    CHECK(outcome.output == std::to_string(status) + "\n");
    const Info found = info(folder / "out");
    CHECK(found.zones == 2);
    CHECK(found.complete);
  }
}

TEST_CASE("a fast program loses nothing, even through a small history") {
  const Folder folder;
  CHECK(run(launch(folder / "out", {"threads", "3", "2000000"}), {"KYMO_HISTORY_MB=1"}).status == 0);
  const Info found = info(folder / "out");
  CHECK(found.zones == 2 * (3 * 2'000'000 + 3));
  CHECK(found.warnings == "");

  const auto all = stats(folder / "out");
  const std::string middle = std::to_string(found.duration / 2) + "ns";
  const auto before = stats(folder / "out", {"--to", middle});
  const auto after = stats(folder / "out", {"--from", middle});
  CHECK(before.at("outer").self + after.at("outer").self == all.at("outer").self);
  CHECK(all.at("outer").self + all.at("inner").self == all.at("outer").inclusive);
}

TEST_CASE("children are followed, through fork and through a shell") {
  const Folder folder;
  const std::string script = "\"$0\" family; \"$0\" exit 0";
  CHECK(test::kymo({"record", "-o", folder / "out", "--", "sh", "-c", script, built("kymo-subject")}).status == 0);
  const Info found = info(folder / "out");
  // The shell has no Kymo in it, and without perf events it may be over before it is seen.
  CHECK((found.processes == 6 || (found.processes == 5 && found.scheduling != "exact")));
  CHECK(found.zones == 2 + 3 * 20 + 2);
  CHECK(found.complete);
}

TEST_CASE("a program that dies of a signal gives 128 + N, and what it had sent") {
  const Folder folder;
  const Outcome outcome = run(launch(folder / "out", {"abort"}));
  CHECK(outcome.status == 128 + SIGABRT);
  CHECK(contains(outcome.errors, "SIGABRT"));
  CHECK(info(folder / "out").zones == 2);
  CHECK_FALSE(info(folder / "out").complete);
}

TEST_CASE("a program without Kymo gets a warning and an empty capture") {
  const Folder folder;
  const Outcome outcome = test::kymo({"record", "-o", folder / "out", "--", "sh", "-c", "exit 3"});
  CHECK(outcome.status == 3);
  // On a busy machine even the shell runs long enough to be sampled.
  CHECK(contains(outcome.errors, "sent no events") == (info(folder / "out").samples == 0));
  CHECK(info(folder / "out").zones == 0);
}

TEST_CASE("--duration ends the program too") {
  const Folder folder;
  Child recorder(launch(folder / "out", {"steady"}, {"--duration", "500ms"}));
  wait_until("the recorder's end", [&] { return !recorder.is_running(); });
  CHECK(recorder.wait().status == 0);
  CHECK(info(folder / "out").complete);
  CHECK(stats(folder / "out").at("main loop").unfinished == 1);
}

TEST_CASE("on a terminal there is a progress line, and Ctrl-C leaves a whole file") {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  const Folder folder;
  Child recorder(launch(folder / "out", {"steady"}), {}, ptsname(terminal));
  std::string shown;
  wait_until("the progress line", [&] {
    char buffer[256];
    shown.append(buffer, static_cast<size_t>(std::max<ssize_t>(read(terminal, buffer, sizeof buffer), 0)));
    return contains(shown, "events") && info(folder / "out").zones > 3;
  });
  CHECK(write(terminal, "\x03", 1) == 1);
  wait_until("the recorder's end", [&] { return !recorder.is_running(); });
  CHECK(recorder.wait().status == 128 + SIGINT);
  CHECK(info(folder / "out").complete);
  CHECK(info(folder / "out").warnings == "");
  close(terminal);
}

TEST_CASE("an output that is deleted during the recording is written again") {
  const Folder folder;
  SteadyRecorder recorder(folder / "run.kymo");
  std::filesystem::remove(folder / "run.kymo");
  const Outcome outcome = recorder.wait();
  CHECK(outcome.status == 0);
  check_whole(folder / "run.kymo", outcome);
  CHECK(folder.count_entries() == 1);
}

TEST_CASE("a file that takes the output's place stays, and the recording gets another name") {
  const Folder folder;
  SteadyRecorder recorder(folder / "run.kymo");
  write_file(folder / "other", "other");
  std::filesystem::rename(folder / "other", folder / "run.kymo");
  const Outcome outcome = recorder.wait();
  CHECK(outcome.status == 1);
  check_whole(folder / "run-2.kymo", outcome);
  CHECK(read_file(folder / "run.kymo") == "other");
}

TEST_CASE("a recording outlives the removal of its folder") {
  const Folder folder;
  std::filesystem::create_directory(folder / "gone");
  Child recorder(record_in(folder, {"-o", "gone/run.kymo", "--", built("kymo-subject"), "steady"}));
  wait_until("the file", [&] { return std::filesystem::exists(folder / "gone/run.kymo"); });
  std::filesystem::remove_all(folder / "gone");
  const Outcome outcome = recorder.wait();
  CHECK(outcome.status == 1);
  CHECK_MESSAGE(contains(outcome.errors, "wrote run.kymo:"), outcome.errors);
  CHECK(info(folder / "run.kymo").complete);
}

TEST_CASE("an output that is truncated during the recording is an error") {
  const Folder folder;
  SteadyRecorder recorder(folder / "run.kymo");
  std::filesystem::resize_file(folder / "run.kymo", 100);
  const Outcome outcome = recorder.wait();
  CHECK(outcome.status == 1);
  CHECK_MESSAGE(contains(outcome.errors, "something else has changed it"), outcome.errors);
  CHECK_FALSE(contains(outcome.errors, "wrote"));
}

TEST_CASE("no other command writes over a recording in progress") {
  const Folder folder;
  const std::string path = folder / "run.kymo";
  REQUIRE(run(launch(folder / "old.kymo", {"exit", "0"})).status == 0);
  SteadyRecorder recorder(path);
  for (const Words& command : {launch(path, {"exit", "0"}), kymo_command({"export", folder / "old.kymo", "-o", path}),
                               kymo_command({"compact", folder / "old.kymo", "-o", path})}) {
    const Outcome refused = run(command);
    CHECK(refused.status == 1);
    CHECK(refused.output.empty());
    CHECK_MESSAGE(contains(refused.errors, "another process is recording to it"), refused.errors);
  }
  const Outcome outcome = recorder.wait();
  CHECK(outcome.status == 0);
  check_whole(path, outcome);
}

TEST_CASE("recorders that start together each keep their recording, or refuse to start") {
  for (const Words& output : {Words{}, Words{"-o", "capture.kymo"}}) {
    const Folder folder;
    const Folder started;
    Words arguments = output;
    arguments.insert(arguments.end(),
                     {"--", "sh", "-c", R"(: > "$1/$PPID"; exec "$0" steady)", built("kymo-subject"), started.path()});
    Child recorders[] = {Child(record_in(folder, arguments)), Child(record_in(folder, arguments)),
                         Child(record_in(folder, arguments))};
    for (Child& recorder : recorders) {
      wait_until("the program's start or a refusal", [&] {
        return std::filesystem::exists(started / std::to_string(recorder.pid())) || !recorder.is_running();
      });
    }
    size_t written = 0;
    for (Child& recorder : recorders) {
      const Outcome outcome = recorder.wait();
      const bool has_written = contains(outcome.errors, "wrote ");
      CHECK(has_written == !outcome.output.empty());
      CHECK((outcome.status == 0) == (output.empty() || contains(outcome.errors, "wrote capture.kymo:")));
      written += has_written ? 1 : 0;
    }
    CHECK(folder.count_entries() == written);
  }
}

TEST_CASE("standard output is refused as the output, before the program runs") {
  const Folder folder;
  const Outcome outcome = run(record_in(folder, {"-o", "-", "--", "echo", "ran"}));
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.errors, "not standard output"));
  CHECK(outcome.output.empty());
  CHECK(folder.count_entries() == 0);
}
