// Tests that queries keep unknown, kernel and idle time apart from the rest, and that their sums hold.
#include <doctest/doctest.h>

#include "client/capture/model/sample_frames.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/sum_rule.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

/// A thread that runs for a second in "work", and whose last `unobserved` of that is a hole without samples.
std::string save_sampled_run(const std::string& path, Nanos unobserved, Nanos unsampled = 0) {
  InventedCapture capture;
  const auto thread = capture.add_thread(capture.add_process(100, "run"), 100, "main", 0, "cpu-clock");
  const Nanos end = kSecond - unobserved;
  capture.spend(thread, RunState::running, {"work"}, 0, end - unsampled);
  if (unsampled != 0) capture.spend(thread, RunState::running, {"[unsampled]"}, end - unsampled, end);
  return capture.save(kSecond, path);
}

}  // namespace

TEST_SUITE_BEGIN("unknown_time");

TEST_CASE("a thread's times add up to its life, in every range") {
  const Folder folder;
  const Recording late{save_late_join(folder / "late")};
  const Numbers all = late.rows({"info"}, "/threads").begin()->second;
  CHECK(all.at("wall_ns") == 600 * kMs);
  CHECK(all.at("running_ns") == 310 * kMs);
  CHECK(all.at("runnable_ns") == 20 * kMs);
  CHECK(all.at("blocked_ns") == 20 * kMs);
  CHECK(all.at("unknown_ns") == 250 * kMs);
  CHECK(late.json({"info"}, "/threads/0/kernel_ns") == "null");
  const Numbers part = late.rows({"info", "--from", "200ms", "--to", "9s"}, "/threads").begin()->second;
  CHECK(part.at("wall_ns") == 400 * kMs);
  CHECK(part.at("unknown_ns") == 50 * kMs);
  CHECK(contains(test::kymo({"info", late.path}).output, "250.0 ms (41.7 % of the threads' time)"));

  const Recording unscheduled{save(recursion_example(), folder / "zones")};
  CHECK(unscheduled.json({"info"}, "/threads/0/unknown_ns") == "100");
  CHECK(unscheduled.json({"info"}, "/threads/0/wall_ns") == "100");
}

TEST_CASE("a zone whose scheduling is partly unknown has no CPU time of its own") {
  const Folder folder;
  const Recording late{save_late_join(folder / "late"), {"--cpu-time"}};
  const Numbers work = late.rows({"stats"}).at("work");
  CHECK(work.at("count") == 3);
  CHECK(work.at("unfinished") == 0);
  CHECK(work.at("unknown_count") == 2);
  CHECK(work.at("inclusive_ns") == 110 * kMs);
  CHECK(work.at("unknown_ns") == 150 * kMs);
  for (const char* key : {"min_ns", "mean_ns", "max_ns"}) CHECK(work.at(key) == 60 * kMs);
  CHECK(late.rows({"stats"}).at("inner").at("unknown_ns") == 0);
  // The range has only the known half of this zone, but the zone's length needs all of it.
  CHECK(late.json({"stats", "--from", "260ms", "--to", "300ms"}, "/rows/0/unknown_ns") == "0");
  CHECK(late.json({"stats", "--from", "260ms", "--to", "300ms"}, "/rows/0/mean_ns") == "null");

  CHECK(late.json({"tree"}, "/roots/0/unknown_ns") == "150000000");
  CHECK(late.json({"tree", "--bottom-up"}, "/roots/0/unknown_ns") == "150000000");
  CHECK(late.json({"tree", "--per-thread"}, "/roots/0/unknown_ns") == "150000000");
  CHECK(late.json({"callers", "work"}, "/unknown_ns") == "150000000");
  CHECK(late.json({"callers", "work"}, "/callers/0/unknown_ns") == "150000000");
  CHECK(late.json({"callers", "work"}, "/callees/0/unknown_ns") == "0");
  CHECK(test::kymo(late.command({"stats", "--csv", "--to", "100ms"}))
            .output.ends_with("unknown_ns,note\nwork,,,,,1,,,,,100000000,1 not fully observed\n"));
}

TEST_CASE("running time is split as the samples are, where they can tell") {
  const Folder folder;
  const Recording server{save_server(folder / "server"), {"--thread", "worker"}};
  const Numbers all = server.rows({"info"}, "/threads").at("worker");
  CHECK(all.at("kernel_ns") == 800 * kMs * 4 / 7);
  CHECK(all.at("user_ns") + all.at("kernel_ns") == 800 * kMs);
  CHECK(server.json({"info", "--to", "400ms"}, "/threads/0/kernel_ns") == "100000000");
  CHECK(server.json({"info", "--from", "690ms"}, "/threads/0/kernel_ns") == "null");  // mostly unsampled
  CHECK(server.json({"info", "--to", "2ms"}, "/threads/0/kernel_ns") == "null");      // two samples
}

TEST_CASE("the CPU time of accounted samples follows their frames, and not the schedule at their times") {
  const Folder folder;
  InventedCapture capture;
  const auto thread = capture.add_thread(capture.add_process(100, "skew"), 100, "main", 0, "wall-clock");
  capture.state(thread, RunState::running, 0, 100 * kMs);
  capture.state(thread, RunState::blocked, 100 * kMs, 200 * kMs);
  capture.sample(thread, {"poll", name_of_wait("epoll_wait", "")}, 0, 100 * kMs);
  capture.sample(thread, {"serve", "k:tcp_sendmsg"}, 100 * kMs, 200 * kMs);
  const Recording skewed{capture.save(200 * kMs, folder / "skew"), {"--cpu-time"}};
  CHECK(skewed.column({"stats"}, "name") == "tcp_sendmsg serve ");
  CHECK(skewed.json({"stats"}, "/total_ns") == "100000000");
  CHECK(test::kymo(skewed.command({"export", "-o", "-", "--format", "folded"})).output ==
        "serve;tcp_sendmsg_[k] 100000000\n");
  CHECK(!contains(test::kymo(skewed.command({"export", "-o", "-", "--format", "csv"})).output, "epoll_wait"));
}

TEST_CASE("kernel functions are marked, and keep their names") {
  const Folder folder;
  const Recording server{save_server(folder / "server")};
  CHECK(server.json({"stats"}, "/rows/0/name") == R"("copy_page")");
  CHECK(server.json({"stats"}, "/rows/0/kind") == R"("kernel")");
  CHECK(server.json({"callers", "flush"}, "/callees/0/kind") == R"("kernel")");
  for (const Words& words : {Words{"stats"}, {"tree"}, {"callers", "flush"}}) {
    const std::string text = test::kymo(server.command(words)).output;
    CHECK(contains(text, "vfs_write  (kernel)  "));
    CHECK(contains(text, "flush  "));
    CHECK(!contains(text, "flush  (kernel)"));
  }
}

TEST_CASE("idle threads are one last row, and the sums hold") {
  const Folder folder;
  const Recording server{save_server(folder / "server")};
  CHECK(server.column({"stats"}, "name").ends_with(" [idle threads] "));
  const std::map<std::string, Numbers> rows = server.rows({"stats"});
  CHECK(rows.at("[idle threads]").at("self_ns") == 3 * kSecond);
  CHECK(rows.at("[idle threads]").at("threads") == 3);
  CHECK(!rows.contains("wait_for_job"));
  CHECK(rows.contains("load"));
  CHECK(server.json({"stats"}, "/total_ns") == "4000000000");
  CHECK(server.json({"tree"}, "/roots/2/name") == R"("[idle threads]")");
  const Outcome table = test::kymo(server.command({"stats"}));
  CHECK(contains(table.output, "40.0 %"));
  CHECK(contains(table.errors, "--idle"));
  for (const Words& words : {Words{"stats", "--idle"}, {"stats", "--thread", "."}, {"stats", "--per-thread"}})
    CHECK(server.rows(words).at("wait_for_job").at("inclusive_ns") == 3 * kSecond);
  // No thread works in this range, so the waits are all that there is to see.
  CHECK(!server.rows({"stats", "--from", "900ms"}).contains("[idle threads]"));
}

TEST_CASE("the gate does not pass on what is unknown") {
  const Folder folder;
  const auto gate = [](const std::string& before, const std::string& after, const Words& more = {}) {
    return test::kymo(Recording{before, more}.command({"compare", after, "--fail-over", "10%", "--fail-status", "3"}));
  };
  const std::string late = save_late_join(folder / "late");
  CHECK(gate(late, late).status == 0);
  CHECK(gate(late, late, {"--cpu-time"}).status == 1);
  CHECK(contains(gate(late, late, {"--cpu-time"}).errors, "150.0 ms (58 %) in which its threads were not observed"));
  CHECK(gate(late, late, {"--cpu-time", "--from", "350ms"}).status == 0);

  const std::string whole = save_sampled_run(folder / "whole", 0);
  CHECK(gate(whole, whole).errors == "");
  const std::string holed = save_sampled_run(folder / "holed", 400 * kMs);
  CHECK(gate(whole, holed).status == 1);
  CHECK(gate(holed, whole).status == 1);  // the rise is only what the old side lacks
  const std::string unplaced = save_sampled_run(folder / "unplaced", 0, 400 * kMs);
  CHECK(gate(unplaced, unplaced).status == 0);
  CHECK(contains(gate(unplaced, unplaced).errors, "has 40 % of its time in [unsampled]"));
  CHECK(gate(save_sampled_run(folder / "placed", 0, 100 * kMs), unplaced).status == 3);
  const Outcome slight = gate(whole, save_sampled_run(folder / "slight", 20 * kMs));
  CHECK(slight.status == 0);
  CHECK(contains(slight.errors, "note: the new side has 20.00 ms (2 %)"));
}

TEST_CASE("cuts, merges and compacting keep what is accounted and what is unknown") {
  const Folder folder;
  const std::string server = save_server(folder / "server");
  const std::string late = save_late_join(folder / "late");
  must_succeed(test::kymo({"compact", server, "-o", folder / "small.kymo"}));
  must_succeed(test::kymo({"merge", server, late, "-o", folder / "both.kymo"}));
  CHECK(json_at("/threads", {"info", folder / "small.kymo"}) == json_at("/threads", {"info", server}));
  CHECK(json_at("/threads", {"info", folder / "both.kymo", "--process", "server"}) ==
        json_at("/threads", {"info", server}));
  for (const std::string& path : {server, late}) {
    must_succeed(test::kymo({"export", path, "-o", folder / "cut.kymo", "--from", "150ms", "--to", "450ms"}));
    CHECK(json_at("/threads", {"info", folder / "cut.kymo"}) ==
          json_at("/threads", {"info", path, "--from", "150ms", "--to", "450ms"}));
  }
}

TEST_CASE("the check of the sum rule finds samples that do not add up") {
  const Folder folder;
  InventedCapture capture;
  const auto thread = capture.add_thread(capture.add_process(100, "short"), 100, "main", 0, "cpu-clock");
  capture.state(thread, RunState::running, 0, 100 * kMs);
  capture.sample(thread, {"work"}, 0, 98 * kMs);
  const std::string path = capture.save(100 * kMs, folder / "short", true);
  CHECK(sum_rule_violations(path) == Words{"main (tid 100): the samples' weight is 98000000 ns, and not 100000000"});
  CHECK_THROWS(test::kymo({"compact", path, "-o", folder / "again.kymo"}));
}

TEST_SUITE_END();

TEST_CASE("work before a late join is unknown, and not zero" * doctest::test_suite("late_cpu_time") *
          doctest::skip(!has_perf_events())) {
  const Folder folder;
  const Recording joined{folder / "joined.kymo"};
  Child program({built("kymo-early-work")});
  program.read_line();
  Child recorder(kymo_command({"record", "-o", joined.path, "--pid", std::to_string(program.pid())}));
  wait_until("the join", [&] {
    return test::kymo({"info", joined.path}).status == 0 && info(joined.path).scheduling == "exact";
  });
  program.send_line();
  program.read_line();
  program.wait();
  must_succeed(recorder.wait());

  const Numbers work = joined.rows({"stats", "--cpu-time"}).at("work");
  CHECK(work.at("count") == 2);
  CHECK(work.at("unknown_ns") > 0);
  CHECK(work.at("inclusive_ns") + work.at("unknown_ns") >= 390 * kMs);
  CHECK(work.at("min_ns") >= 190 * kMs);
  CHECK(work.at("mean_ns") >= 190 * kMs);
}
