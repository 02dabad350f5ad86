// Tests locks, tasks, states, spans, flows and memory on real programs with known results. A sleep gives only a lower
// bound for a time.
#include <doctest/doctest.h>
#include <sched.h>

#include <csignal>

#include "tests/client/derive/recordings.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_programs");

namespace {

void check_no_repairs(const Recording& recording) {
  CHECK(recording.json({"info"}, "/repairs") == "{}");
}

}  // namespace

TEST_CASE("waits for a wrapped mutex are counted, and idle waits are kept apart") {
  check_each_recording_mode("locks", [](const Recording& recording) {
    check_no_repairs(recording);
    const auto locks = recording.rows({"stats", "--locks"});
    const Numbers& context = locks.at("ledger");
    CHECK(context.at("wait_count") == 5);
    CHECK(context.at("wait_ns") >= nap_of(100));
    CHECK(context.at("hold_count") == 10);
    CHECK(context.at("idle_count") == 0);
    CHECK(locks.at("has mail").at("wait_count") == 0);
    CHECK(locks.at("has mail").at("idle_ns") >= nap_of(30));
    CHECK(locks.at("table").at("wait_count") == 1);
    CHECK(locks.at("table").at("hold_count") == 3);
    CHECK(recording.rows({"stats", "--locks", "--thread", "keeper"}).at("ledger").at("wait_count") == 0);
    CHECK(recording.column({"stats", "--locks", "--under", "ask"}, "wait_count") == "5 ");

    const auto zones = recording.rows({"stats"});
    CHECK(zones.at("ask").at("metrics/waits/self") == 5);
    CHECK(zones.at("ask").at("metrics/wait time/self") == context.at("wait_ns"));
    CHECK(zones.at("serve").at("metrics/wait time/self") == 0);
    CHECK(zones.at("serve").at("metrics/wait time/inclusive") == context.at("wait_ns"));
    CHECK(zones.at("listen").at("metrics/waits/inclusive") == 0);
    CHECK(zones.at("listen").at("metrics/idle time/self") == locks.at("has mail").at("idle_ns"));
    CHECK(recording.rows({"tree"}, "/roots").at("serve").at("children/0/metrics/waits/self") == 5);
    CHECK(recording.rows({"callers", "ask"}, "/callers").at("serve").at("metrics/waits/attributed") == 5);

    CHECK(recording.column({"path", "ask"}, "thread") == "main keeper main ");
    CHECK(contains(recording.column({"path", "ask"}, "then"), "released ledger"));
    CHECK(contains(recording.column({"path", "listen"}, "then"), "woke has mail"));
  });
}

TEST_CASE("a program that is deadlocked shows the cycle") {
  const Folder folder;
  Child program(subject("deadlock"));
  program.read_line();
  REQUIRE(test::kymo({"record", "-o", folder / "out", "--duration", "300ms", "--pid", std::to_string(program.pid())})
              .status == 0);
  const Recording recording{folder / "out"};
  const std::string cycle = recording.json({"info"}, "/deadlocks/0");
  for (const char* part : {"waits for fork, which right (tid", "waits for knife, which left (tid"}) {
    CHECK(contains(cycle, part));
    CHECK(contains(test::kymo({"info", folder / "out"}).output, part));
  }
  CHECK(recording.json({"info"}, "/deadlocks") == "[" + cycle + "]");
  CHECK(recording.rows({"stats", "--locks"}).at("fork").at("wait_ns") >= nap_of(100));
}

TEST_CASE("a task's zones stay open while it changes threads") {
  check_each_recording_mode("tasks", [](const Recording& recording) {
    check_no_repairs(recording);
    const auto roots = recording.rows({"tree", "--sort", "count"}, "/roots");
    CHECK(roots.at("fiber").at("count") == 2);
    CHECK(roots.at("fiber").at("children/0/inclusive_ns") >= 2 * nap_of(25));
    CHECK(roots.at("fiber").at("children/0/children/0/count") == 2);
    CHECK(roots.at("fiber").at("metrics/stacks bytes/inclusive") == 200);
    CHECK_FALSE(roots.at("dispatch").contains("children/0/count"));

    const Numbers fiber = recording.rows({"stats", "--tasks"}).at("fiber");
    CHECK(fiber.at("count") == 2);
    CHECK(fiber.at("runs") == 4);
    CHECK(fiber.at("waiting_ns") >= 2 * nap_of(20));
    CHECK(fiber.at("ready_ns") >= 2 * nap_of(5));
    CHECK(fiber.at("running_ns") + fiber.at("ready_ns") + fiber.at("waiting_ns") ==
          roots.at("fiber").at("inclusive_ns"));
    const auto zones = recording.rows({"stats", "--task", "fiber"});
    CHECK(zones.at("[ready]").at("inclusive_ns") == fiber.at("ready_ns"));
    CHECK(zones.at("[waiting]").at("inclusive_ns") == fiber.at("waiting_ns"));
    Numbers cpu_time = recording.rows({"stats", "--task", "fiber", "--cpu-time"}).at("fiber");
    const double on_core = cpu_time["inclusive_ns"];
    const std::string scheduling = recording.json({"info"}, "/scheduling");
    const bool is_exact = scheduling == "\"exact\"";
    if (is_exact && recording.path.ends_with("/joined")) {
      // A client that joins when the threads have ended sees none of their switches.
      CHECK(on_core == 0);
      CHECK(cpu_time.at("unknown_ns") == fiber.at("running_ns"));
    } else if (scheduling == "\"approximate\"") {
      CHECK(on_core + cpu_time.at("unknown_ns") <= fiber.at("running_ns"));
    } else if (is_exact) {
      CHECK(on_core > 0);
      CHECK(on_core <= fiber.at("running_ns") - 2 * nap_of(5));
    } else {
      CHECK(on_core == fiber.at("running_ns"));
    }

    CHECK(recording.rows({"stats"}).at("parse").at("count") == 3);
    CHECK(recording.column({"stats", "--task", "other", "--sort", "name"}, "name") == "[ready] [waiting] other parse ");
    CHECK(recording.column({"stats", "--memory", "--task", "other"}, "live_bytes") == "7 ");
  });
}

TEST_CASE("a coroutine's scoped zones follow it over three threads") {
  check_each_recording_mode("coroutines", [](const Recording& recording) {
    check_no_repairs(recording);
    CHECK(info(recording.path).unfinished_zones == 0);
    CHECK(recording.rows({"stats", "--tasks"}).at("journey").at("runs") == 6);
    const auto zones = recording.rows({"stats", "--task", "journey"});
    CHECK(zones.size() == 5);
    CHECK(zones.at("travel").at("count") == 2);
    CHECK(zones.at("leg").at("count") == 4);
    CHECK(zones.at("leg").at("min_ns") >= nap_of(10));
    CHECK(recording.column({"stats", "--under", "dispatch"}, "name") == "dispatch ");
    // What each thread allocated shows which part of the coroutines it ran.
    for (const auto& [thread, bytes, stack] : {std::tuple{"first", "2 ", R"(["journey","travel"] )"},
                                               {"second", "4 ", R"(["journey","travel","leg"] )"},
                                               {"third", "8 ", R"(["journey","travel","leg"] )"}}) {
      CHECK(recording.column({"stats", "--memory", "--thread", thread}, "bytes") == bytes);
      CHECK(recording.column({"stats", "--memory", "--thread", thread}, "stack") == stack);
    }
  });
}

TEST_CASE("what a core does before its first task is its unknown context") {
  const Folder folder;
  Words program = subject("tasks");
  const std::string core = std::to_string(sched_getcpu());
  program.insert(program.begin(), {"taskset", "-c", core});
  const Recording recording = launched(folder, program);
  const auto all = recording.rows({"stats", "--core", core});
  const auto unknown = recording.rows({"stats", "--core", core, "--unknown"});
  CHECK(all.at("parse").at("count") == 3);
  CHECK(unknown.size() == 1);
  CHECK(unknown.at("dispatch").at("inclusive_ns") < all.at("dispatch").at("inclusive_ns"));
}

TEST_CASE("the coroutines of the example job system keep their zones") {
  const Folder folder;
  const Recording recording = launched(folder, {built("kymo-jobs"), "30"});
  check_no_repairs(recording);
  CHECK(info(recording.path).unfinished_zones == 0);
  const auto tasks = recording.rows({"stats", "--tasks"});
  CHECK(tasks.at("scene").at("runs") == 2 * 30);
  // The assets of three scenes have 10, 14 and 18 pieces. Each runs once for a piece, and twice more.
  CHECK(tasks.at("mesh").at("runs") + tasks.at("texture").at("runs") == 10 * (42 + 2 * 12));
  CHECK(recording.column({"stats", "--task", "scene", "--sort", "name"}, "count") == "0 0 30 30 30 ");
  CHECK(recording.json({"callers", "piece"}, "/callers/0/name") == R"("decode")");
  CHECK(recording.json({"callers", "piece"}, "/callers/0/count") == "420");
  const std::string path = recording.column({"path", "load assets"}, "thread");
  CHECK((contains(path, "mesh") || contains(path, "texture")));
}

TEST_CASE("each state has its time, entries and period, and can be a scope") {
  check_each_recording_mode("states", [](const Recording& recording) {
    const auto states = recording.rows({"stats", "--states"});
    CHECK(states.size() == 2);
    const Numbers& loading = states.at("level = loading");
    CHECK(loading.at("entries") == 3);
    CHECK(loading.at("time_ns") >= nap_of(30));
    CHECK(loading.at("min_period_ns") >= nap_of(15));
    CHECK(states.at("level = idle").at("entries") == 3);
    CHECK(loading.at("share") + states.at("level = idle").at("share") == doctest::Approx(1));
    CHECK(recording.column({"stats", "--while", "level=loading"}, "name") == "read ");
    CHECK(recording.column({"stats", "--while", "level = idle"}, "name") == "play ");
  });
}

TEST_CASE("spans overlap, and end on another thread") {
  check_each_recording_mode("spans", [](const Recording& recording) {
    check_no_repairs(recording);
    CHECK(recording.json({"info"}, "/spans") == "4");
    CHECK(recording.json({"info"}, "/zones") == "0");
    const auto spans = recording.rows({"stats", "--spans"});
    const Numbers& download = spans.at("download");
    CHECK(download.at("count") == 3);
    CHECK(download.at("most_at_once") == 3);
    CHECK(download.at("min_ns") >= nap_of(10));
    CHECK(download.at("inclusive_ns") >= 2 * download.at("min_ns") + download.at("max_ns"));
    CHECK(download.at("self_ns") == download.at("inclusive_ns"));
    CHECK(spans.at("session").at("unfinished") == 1);
    CHECK(spans.at("session").at("max_ns") == 0);
    CHECK(recording.json({"stats", "--spans", "--function", "download"}, "/count") == "3");
  });
}

TEST_CASE("flows cross processes, and a critical path follows them") {
  const auto check = [](const Recording& recording) {
    check_no_repairs(recording);
    const Numbers order = recording.rows({"stats", "--flows"}).at("order");
    CHECK(order.at("count") == 9);
    CHECK(order.at("max_ns") >= nap_of(10));
    CHECK(recording.column({"stats", "--flows", "--thread", "main"}, "count") == "3 ");
    CHECK(recording.column({"path", "serve"}, "thread") == "main kitchen main ");
    CHECK(recording.rows({"path", "serve"}).at("kitchen: cook").at("duration_ns") >= nap_of(10));
  };
  check_each_recording_mode("flows", check, true);
}

TEST_CASE("signals keep the program's own times") {
  check_each_recording_mode("signals", [](const Recording& recording) {
    check_no_repairs(recording);
    // The capture starts with the first of them.
    const auto signals = recording.rows({"stats", "--signals", "--to", "4ms"});
    CHECK(signals.at("pin").at("count") == 4);
    CHECK(signals.at("pin").at("mean") == 0.25);
    CHECK(signals.at("supply").at("mean") == 3.75);
    CHECK(signals.at("supply").at("max") == 4.5);
    CHECK(signals.at("wire").at("bytes") == 3);
    CHECK(recording.rows({"stats", "--signals"}).at("wire").at("bytes") == 8);
  });
}

TEST_CASE("a leak and a peak are found to the byte") {
  check_each_recording_mode("memory", [](const Recording& recording) {
    check_no_repairs(recording);
    const auto pools = recording.rows({"stats", "--memory"}, "/pools");
    CHECK(pools.at("heap").at("live_bytes") == 300);
    CHECK(pools.at("heap").at("live_blocks") == 3);
    CHECK(pools.at("heap").at("peak_bytes") == 5300);
    CHECK(pools.at("heap").at("bytes") == 5340);
    CHECK(pools.at("video").at("live_bytes") == 0);
    CHECK(recording.json({"stats", "--memory"}, "/rows/0/stack") == R"(["run","leak"])");
    CHECK(recording.column({"stats", "--memory"}, "live_bytes") == "300 0 0 ");
    CHECK(recording.column({"stats", "--memory", "--at", "peak"}, "live_bytes") == "5000 300 9 ");
    CHECK(recording.rows({"stats", "--memory", "--under", "leak"}, "/pools").at("heap").at("bytes") == 300);

    const auto zones = recording.rows({"stats"});
    CHECK(zones.at("run").at("metrics/heap bytes/inclusive") == 5340);
    CHECK(zones.at("scratch").at("metrics/heap allocations/self") == 2);
    CHECK(recording.rows({"callers", "run"}, "/callees").at("leak").at("metrics/heap bytes/attributed") == 300);
    const std::string tree = test::kymo(recording.command({"tree", "--metric", "video bytes"})).output;
    CHECK(contains(tree, "scratch"));
    CHECK_FALSE(contains(tree, "leak"));
  });
}

TEST_CASE("mistakes across threads are repaired, counted and shown") {
  check_each_recording_mode("mistakes", [](const Recording& recording) {
    CHECK(recording.json({"info"}, "/repairs") ==
          R"({"bad_own_time":1,"end_without_flow":1,"end_without_span":2,"release_without_lock":1,"reused_address":1,)"
          R"("reused_id":1,"task_entered_twice":1,"unknown_free":1})");
    const std::string text = test::kymo(recording.command({"info"})).output;
    for (const char* part : {"did not hold it", "a free of an address", "end without a begin was ignored (2 times)",
                             "the id of an open one", "entered while it was running", R"('\x1b[2J{}\xff')"})
      CHECK(contains(text, part));
    CHECK(contains(test::kymo(recording.command({"stats", "--locks"})).output, R"(\x1b[2J{}\xff  (lock))"));
    CHECK(recording.rows({"stats", "--locks"}).at("\x1b[2J{}\\xff").at("hold_count") == 1);
    CHECK(recording.column({"stats", "--memory"}, "live_bytes") == "20 ");
    CHECK(recording.column({"stats", "--spans"}, "unfinished") == "1 ");
    CHECK(recording.column({"stats", "--task", "shared", "--sort", "name"}, "name") ==
          "[ready] [waiting] here shared there ");
  });
}

TEST_CASE("what began before the history is no mistake, and its state is known") {
  const Folder folder;
  const Recording recording = joined(folder, subject("late"), {"KYMO_HISTORY_MB=1"});
  check_no_repairs(recording);
  CHECK(info(recording.path).counter_points < 300'000);
  CHECK(recording.column({"stats", "--states", "--sort", "name"}, "value") == "busy calm ");
  CHECK(recording.rows({"stats", "--locks"}).at("held").at("hold_count") == 2);
  CHECK(recording.column({"stats", "--task", "(unknown task)", "--while", "mode=calm"}, "name") ==
        "(unknown task) inner ");
}

TEST_CASE("a pause forgets who holds a lock and runs a task") {
  const Folder folder;
  const Recording recording = launched(folder, subject("paused"));
  check_no_repairs(recording);
  CHECK(recording.rows({"stats", "--locks"}).at("held").at("hold_count") == 3);
  CHECK(recording.column({"stats", "--task", "fiber", "--sort", "name"}, "name") ==
        "[ready] [waiting] fiber of the task ");
  CHECK(recording.rows({"tree"}, "/roots").contains("of the thread"));
}

TEST_CASE("the demo has every kind of data, and its inspectors fit it") {
  const Folder folder;
  // It is stopped once it has answered some requests, however slow the machine is.
  const Recording recording{folder / "out", {"--inspect", KYMO_EXAMPLES "/requests.inspector"}};
  Child demo({built("kymo-demo")}, {"KYMO_OUTPUT=" + recording.path});
  wait_until("ten replies", [&] {
    return test::kymo({"stats", recording.path, "--spans"}).status == 0 &&
           recording.rows({"stats", "--spans"})["round trip"]["count"] > 10;
  });
  demo.signal(SIGKILL);
  demo.wait();
  check_no_repairs(recording);
  CHECK(recording.rows({"stats", "--locks"}).at("histogram").at("hold_count") >= 6);
  CHECK(recording.rows({"stats", "--locks"}).at("has jobs").at("idle_count") > 0);
  CHECK(recording.rows({"stats", "--states"}).at("level = loading").at("entries") >= 1);
  CHECK(recording.rows({"stats", "--states"}).at("request = serving").at("entries") >= 1);
  CHECK(recording.rows({"stats", "--tasks"}).at("request").at("runs") >= 10);
  CHECK(recording.rows({"stats", "--spans"}).at("round trip").at("count") >= 5);
  CHECK(recording.rows({"stats", "--flows"}).at("job").at("count") >= 15);
  CHECK(recording.rows({"stats", "--signals"}).size() == 4);
}
