// `kymo record -- PROGRAM`.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("launch");

namespace {

Words launch(const std::string& path, Words arguments, const Words& options = {}) {
  arguments.insert(arguments.begin(), built("kymo-subject"));
  return launched_to(path, arguments, options);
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
