// Tests the command line's messages for wrong options, unknown names, and captures that lack the requested data.
#include <doctest/doctest.h>
#include <unistd.h>

#include "tests/client/derive/recordings.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/mixed_example.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_usage");

namespace {

void check_refusal(const Words& arguments, int status, const std::string& cause) {
  const Outcome outcome = test::kymo(arguments);
  CAPTURE(outcome.errors);
  CAPTURE(cause);
  CHECK(outcome.status == status);
  CHECK(outcome.output.empty());
  CHECK(contains(outcome.errors, cause));
}

}  // namespace

TEST_CASE("options that do not go together are wrong usage") {
  const std::string own = std::to_string(getpid());
  check_refusal({"record", "--locks", "--pid", own}, 2, "--locks needs -- PROGRAM");
  check_refusal({"view", "--memory-sample", "64K", "file"}, 2, "--memory needs -- PROGRAM");
  check_refusal({"record", "--lock-threshold", "5", "--", "true"}, 2, "'5' is not a time");
  for (const char* bytes : {"-1", "4X", "2048M", "", "99999999999999999999"})
    check_refusal({"record", "--memory-sample", bytes, "--", "true"}, 2, "is not a number of bytes");
  check_refusal({"stats", "file", "--locks", "--spans"}, 2, "--locks does not go with --spans");
  check_refusal({"stats", "file", "--states", "--at", "peak"}, 2, "--states does not go with --memory");
  check_refusal({"stats", "file", "--memory", "--at", "top"}, 2, "neither peak nor a time");
  check_refusal({"stats", "file", "--locks", "--samples"}, 2, "--locks does not go with samples");
  check_refusal({"stats", "file", "--spans", "--thread", "main"}, 2, "belong to no thread");
  check_refusal({"tree", "file", "--while", "loading"}, 2, "VARIABLE=VALUE");
  check_refusal({"tree", "file", "--unknown"}, 2, "--unknown needs --core");
  check_refusal({"tree", "file", "--task", "a", "--thread", "b"}, 2, "--thread does not go with --task");
  check_refusal({"path", "file", "f", "--at", "1s", "--to", "2s"}, 2, "--at does not go with");
}

TEST_CASE("a capture without such data says how to get it") {
  const Folder folder;
  const Recording plain{save(recursion_example(), folder / "plain")};
  for (const auto& [flag, advice] : {std::pair{"--locks", "kymo::Mutex"},
                                     {"--states", "KYMO_STATE"},
                                     {"--tasks", "kymo::Task"},
                                     {"--spans", "KYMO_SPAN_BEGIN"},
                                     {"--flows", "KYMO_FLOW_BEGIN"},
                                     {"--signals", "KYMO_DIGITAL"},
                                     {"--memory", "KYMO_ALLOCATE"}}) {
    check_refusal(plain.command({"stats", flag}), 0, advice);
    CHECK(plain.json({"stats", flag}, "/rows") == "[]");
  }
  check_refusal(plain.command({"tree", "--while", "a=b"}), 1, "the capture has no states");
  check_refusal(plain.command({"tree", "--task", "a"}), 1, "the capture has no tasks");
  check_refusal(plain.command({"path", "g", "--at", "5ns"}), 1, "no zone named 'g' is open at 5 ns");
  CHECK(plain.json({"path", "f"}, "/duration_ns") == "60");
  CHECK(plain.json({"path", "f", "--at", "85ns"}, "/duration_ns") == "10");
}

TEST_CASE("an unknown state, task or span gets the known ones") {
  const Folder folder;
  check_refusal(launched(folder, subject("states")).command({"tree", "--while", "level=Loading"}), 1,
                "'level=loading'");
  check_refusal(launched(folder, subject("tasks")).command({"tree", "--task", "fibre"}), 1, "'fiber', 'other'");
  check_refusal(launched(folder, subject("spans")).command({"stats", "--spans", "--function", "x"}), 1,
                "'download', 'session'");
  check_refusal(launched(folder, subject("memory")).command({"stats", "--at", "60min"}), 1, "after the capture's end");
}

TEST_CASE("a wrong inspector is refused with its file, line and cause") {
  const Folder folder;
  const Recording plain{save(recursion_example(), folder / "plain")};
  write_file(folder / "wrong", "inspector a\n\n  x -> y on start f\n");
  check_refusal(plain.command({"stats", "--inspect", folder / "wrong"}), 1, "/wrong, line 3: after 'on' comes");
  check_refusal(plain.command({"stats", "--inspect", folder / "missing"}), 1, "/missing");
  write_file(folder / "empty", "# nothing\n");
  check_refusal(plain.command({"stats", "--inspect", folder / "empty"}), 1, "has no inspector");
  write_file(folder / "vain", "inspector a\n  x -> y on begin h\n");
  CHECK(contains(plain.json({"stats", "--inspect", folder / "vain"}, "/warnings"), "no zone named 'h' begins"));
  write_file(folder / "namesake", "inspector phase\n  x -> y on begin draw\n");
  check_refusal({"stats", save_mixed_example(folder / "mixed"), "--inspect", folder / "namesake"}, 1,
                "needs another name");
}
