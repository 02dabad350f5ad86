// Tests on real programs: the ranks of unmodified ones, and flows whose ids come from a traceparent header.
#include <doctest/doctest.h>

#define KYMO_DISABLE
#include <kymo/kymo.h>

#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("peer_programs");

namespace {

uint64_t id_of_header(const std::string& header) {
  return kymo_traceparent_id(header.data(), header.size());
}

}  // namespace

TEST_CASE("a launched program's ranks are found, and nothing else of the environment is kept") {
  const Folder folder;
  const Recording job{folder / "job.kymo"};
  const std::string script = R"(for rank in 3 2 1 0; do
    work=100; [ $rank != 2 ] || work=400
    XOMPI_COMM_WORLD_RANK=9 PASSWORD=hunter$((rank * 1111)) OMPI_COMM_WORLD_RANK=$rank "$0" $work $((410 - work)) &
  done; wait)";
  must_succeed(run(launched_to(job.path, {"sh", "-c", script, built("kymo-rank")}, {"--sample", "1000"})));
  CHECK(job.json({"imbalance"}, "/groups/0/kind") == "\"ranks\"");
  CHECK(job.json({"imbalance"}, "/groups/0/peers/3/rank") == "3");
  CHECK(job.json({"imbalance"}, "/groups/0/rows/0/slowest/rank") == "2");
  CHECK(job.json({"imbalance"}, "/groups/0/culprit") == "\"relax\"");
  const auto capture = must_open(job.path);
  for (const Process& process : capture->snapshot()->processes)
    CHECK((process.rank == kNoRank) == (process.name != "kymo-rank"));
  CHECK(!contains(read_file(job.path), "hunter2222"));
}

TEST_CASE("a running program's rank is found") {
  const Folder folder;
  const std::string path = folder / "rank.kymo";
  Child rank({built("kymo-rank"), "50", "50", "wait"}, {"SLURM_STEP_ID=0", "SLURM_PROCID=41"});
  rank.read_line();
  must_succeed(test::kymo({"record", "-o", path, "--pid", std::to_string(rank.pid()), "--duration", "300ms"}));
  CHECK(std::ranges::count(must_open(path)->snapshot()->processes, 41U, &Process::rank) == 1);
}

TEST_CASE("a traceparent header is read as the W3C's Trace Context says") {
  const std::string trace = "4bf92f3577b34da6a3ce929d0e0e4736";
  const std::string ids = "-" + trace + "-00f067aa0ba902b7-";
  const std::string header = "00" + ids + "01";
  const uint64_t of_trace = 0x4bf92f3577b34da6 * 0x9e3779b97f4a7c15 + 0xa3ce929d0e0e4736 * 0xd1342543de82ef95;
  CHECK(kymo_traceparent_trace_id(header.c_str(), KYMO_C_STRING) == of_trace);
  for (const std::string& same : {header, "00" + ids + "00", "00" + ids + "ff", " \t" + header + "\t ",
                                  "cc" + ids + "01", "cc" + ids + "01-what-the-future-will-be-like"}) {
    CAPTURE(same);
    CHECK(id_of_header(same) == of_trace + 0x00f067aa0ba902b7);
  }
  for (const std::string& bad : {header + "-more", header + "0", "ff" + ids + "01", "cc" + ids + "01.more",
                                 "0" + header, "00-" + std::string(32, '0') + "-00f067aa0ba902b7-01",
                                 "00-" + trace + "-0000000000000000-01", std::string(60, ' ')}) {
    CAPTURE(bad);
    CHECK(id_of_header(bad) == 0);
  }
  for (size_t index = 0; index < header.size(); ++index) {
    CHECK(id_of_header(header.substr(0, index)) == 0);
    for (const char letter : {'A', 'g', '/', ':', '`', ' ', '\0', '\xe9'})
      CHECK(id_of_header(std::string(header).replace(index, 1, 1, letter)) == 0);
  }
  CHECK(kymo_traceparent_id(nullptr, KYMO_C_STRING) == 0);
  // Some tracers make a root span's id the lower half of the trace's.
  CHECK(id_of_header("00-0000000000000000a3ce929d0e0e4736-a3ce929d0e0e4736-01") > 1);
}

TEST_CASE("a traceparent joins a client to its server, for arrows and the critical path") {
  const Folder folder;
  const Recording calls{folder / "calls.kymo"};
  must_succeed(run(launched_to(calls.path, {built("kymo-traced-calls")})));
  CHECK(calls.rows({"stats", "--flows"}).at("http").at("count") == 9);
  CHECK(contains(must_succeed(test::kymo({"path", calls.path, "call"})), "query"));
}
