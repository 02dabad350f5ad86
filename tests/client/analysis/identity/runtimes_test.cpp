// Frames of Python, Java and JavaScript, and of code that a perf map or a jitdump file names, in real runtimes.
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "client/symbols/runtimes/jit/jit_names.hpp"
#include "client/symbols/runtimes/jvm/java_methods.hpp"
#include "tests/client/analysis/identity/split.hpp"
#include "tests/support/ordinary_user.hpp"

namespace kymo::test {
namespace {

#if defined(__x86_64__)
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

/// TEST_PYTHONS, TEST_JAVAS and TEST_NODES may list other versions, with colons between their paths.
Words versions_of(const char* variable, const char* usual) {
  const char* list = std::getenv(variable);
  Words paths;
  std::istringstream in(list != nullptr ? list : usual);
  for (std::string path; std::getline(in, path, ':');) paths.push_back(path);
  return paths;
}

Words pythons() {
  return versions_of("TEST_PYTHONS", KYMO_PYTHON);
}

constexpr const char* kPythonFunctions = R"(import os, subprocess, sys, threading, time, zlib
def step(count):
    total = 0
    for index in range(count):
        total += index * index % 7
def heavy():
    for _ in range(4): step(5000)
def light():
    step(5000)
def split(seconds):
    start = time.process_time()
    while time.process_time() < start + seconds:
        heavy()
        light()
def pack(data=os.urandom(4000)):
    step(1000)
    zlib.compress(data)
)";

std::string write_script(const Folder& folder, const std::string& main) {
  write_file(folder / "script.py", kPythonFunctions + main);
  return folder / "script.py";
}

double share_of(const std::map<std::string, SampleRow>& rows, const std::string& part, const std::string& whole) {
  return static_cast<double>(rows.at(part).weight) / static_cast<double>(rows.at(whole).weight);
}

/// The inclusive weight of each line of a function.
std::map<int, double> lines_of(const std::string& path, const std::string& function) {
  std::map<int, double> lines;
  for (const nlohmann::json& line : nlohmann::json::parse(json_at("/lines", {"annotate", path, function})))
    lines[line["line"]] = line["inclusive_weight"];
  return lines;
}

}  // namespace

TEST_SUITE("symbols") {
  TEST_CASE("V8's names give a function, its file and its line, in every tier") {
    for (const char* name : {"JS:*parse /my app/main.js:12:3", "JS:o+'parse file:///my%20app/main.js:12:3",
                             "LazyCompile:~parse /my app/main.js:12"}) {
      const CodeFrame frame = javascript_function(name).value();
      CHECK(frame.name == "parse");
      CHECK(frame.own_file == "/my app/main.js");
      CHECK(frame.own_line == 12);
    }
    CHECK(javascript_function("JS:~get size node:internal/x:1:2")->name == "get size");
    CHECK(javascript_function("JS:~ /a.js:1:1")->name == "(anonymous)");
    CHECK(!javascript_function("Builtin:ArrayPush"));
  }

  TEST_CASE("a Java descriptor is spelt as the source has it") {
    CHECK(jvm::parameters_of("(I[[Ljava/lang/String;J)V") == "(int, String[][], long)");
    CHECK(jvm::parameters_of("()V") == "()");
  }
}

TEST_SUITE("runtimes") {
  TEST_CASE("an 80/20 split in Python is found by its names and lines, with perf events and without") {
    for (const std::string& python : pythons()) {
      for (const Perf perf : {Perf::allow, Perf::refuse}) {
        CAPTURE(python);
        OrdinaryUser user(perf);
        // Timers give only 250 samples a second.
        const std::string path = user.record(
            {"--", python,
             write_script(user.folder, perf == Perf::allow && has_perf_events() ? "split(2)" : "split(8)")});
        const auto rows = samples(path);
        check_language(rows, "heavy", "light");
        CHECK(!rows.contains("_PyEval_EvalFrameDefault"));
        const std::map<int, double> lines = lines_of(path, "split");
        CHECK(lines.at(13) > 2 * lines.at(14));
        CHECK(lines.at(14) > 10 * lines.at(12));
      }
    }
  }

  TEST_CASE("a short native call lies under the Python line that made it" * doctest::skip(!has_perf_events())) {
    for (const std::string& python : pythons()) {
      CAPTURE(python);
      OrdinaryUser user;
      const std::string script = write_script(user.folder, "for _ in range(8000): pack()");
      const std::string path = user.record({"--", python, script});
      const auto all = samples(path);
      const auto in_step = samples(path, {"--under", "step"});
      CHECK(share_of(all, "deflate", "pack") > 0.1);
      CHECK((in_step.contains("deflate") ? in_step.at("deflate").weight : 0) < all.at("deflate").weight / 20);
      CHECK(lines_of(path, "pack").at(17) >= 0.95 * static_cast<double>(all.at("deflate").weight));
      CHECK(samples(user.record({"--interpreter-frames", "--", python, script})).contains("_PyEval_EvalFrameDefault"));
    }
  }

  TEST_CASE("Python's threads have their names, wait for the GIL, and its children are followed" *
            doctest::skip(!has_perf_events())) {
    for (const std::string& python : pythons()) {
      CAPTURE(python);
      OrdinaryUser user;
      const std::string script = write_script(user.folder, R"(
def child(): split(0.3)
if len(sys.argv) > 1: sys.exit(child())
threads = [threading.Thread(target=split, args=[1], name='a worker with a long name, número %d' % each) for each in (1, 2)]
for each in threads: each.start()
for each in threads: each.join()
subprocess.run([sys.executable, __file__, 'child'], check=True)
sys.exit(0 if getattr(sys, '_is_gil_enabled', lambda: True)() else open(__file__ + '.free', 'w').close()))");
      const Recording recording{user.record({"--", python, script})};
      // A hypervisor can take samples away, but those that there are have the name.
      const auto in_child = samples(recording.path, {"--process", " child$"});
      CHECK(in_child.at("child").samples > 100);
      CHECK(share_of(in_child, "child", "step") > 0.95);
      const Info about = info(recording.path);
      double blocked = 0;
      for (const char* number : {"1", "2"})
        blocked +=
            static_cast<double>(about.scheduled.at(std::string("a worker with a long name, número ") + number).blocked);
      const auto locks = recording.rows({"stats", "--locks"});
      const bool has_gil = !std::filesystem::exists(script + ".free");
      REQUIRE(locks.contains("Python's GIL") == has_gil);
      if (has_gil) CHECK(locks.at("Python's GIL").at("wait_ns") == doctest::Approx(blocked).epsilon(0.15));
    }
  }

  TEST_CASE("a running Python in a virtual environment is joined, and its waits have frames" *
            doctest::skip(!has_perf_events())) {
    for (const std::string& python : pythons()) {
      CAPTURE(python);
      const Folder folder;
      must_succeed(run({python, "-m", "venv", "--without-pip", folder / "venv"}));
      Child program({folder / "venv/bin/python", write_script(folder, R"(
import ctypes
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))  # lets any process trace it
def nap(): time.sleep(60)
threading.Thread(target=nap, daemon=True).start()
print(flush=True)
split(60))")});
      program.read_line();
      must_succeed(kymo(
          {"record", "-o", folder / "joined", "--wall", "--duration", "2s", "--pid", std::to_string(program.pid())}));
      const auto rows = samples(folder / "joined", {"--idle"});
      check_language(rows, "heavy", "light");
      CHECK(rows.at("nap").weight > 1800 * kMillisecond);
    }
  }

  TEST_CASE("a crash in Python's native code shows the Python frames") {
    for (const std::string& python : pythons()) {
      CAPTURE(python);
      const Folder folder;
      const std::string script = write_script(folder, "import ctypes\ndef peek(): ctypes.string_at(0)\npeek()");
      CHECK(run(launched_to(folder / "capture", {python, script})).status == 128 + SIGSEGV);
      CHECK(contains(info(folder / "capture").warnings, "peek (script.py:19) ← <module> (script.py:20)"));
    }
  }

  TEST_CASE("an unknown version of Python is named, and gets native stacks") {
    const Folder folder;
    write_file(folder / "python.c", R"(#include <time.h>
      const unsigned long Py_Version = 0x036300f0;
      void PyEval_EvalFrameEx(void) {}
      void _PyEval_EvalFrameDefault(void) { while (clock() < CLOCKS_PER_SEC / 4) for (volatile int i = 0; i < 100000; ++i) {} }
      int main(void) { _PyEval_EvalFrameDefault(); })");
    must_succeed(run({"cc", "-rdynamic", "-o", folder / "python", folder / "python.c"}));
    must_succeed(run(launched_to(folder / "capture", {folder / "python"})));
    CHECK(contains(info(folder / "capture").warnings, "python is Python 3.99, so it has only native stacks"));
    CHECK(samples(folder / "capture").at("_PyEval_EvalFrameDefault").weight > 200 * kMillisecond);
  }

  TEST_CASE("an 80/20 split in Java is found by its names and lines" * doctest::skip(!kIsX86 || !has_perf_events())) {
    OrdinaryUser user;
    must_succeed(run({"javac", "--release", "11", "-d", user.folder.path(), source_named("Split.java")}));
    for (const std::string& java : versions_of("TEST_JAVAS", "java")) {
      for (const char* mode : {"-Xmixed", "-Xint"}) {
        CAPTURE(java);
        CAPTURE(mode);
        const std::string path = user.folder / "java.kymo";
        const Outcome outcome = run(user.command(
            {user.program("kymo"), "record", "-o", path, "--", java, mode, "-cp", user.folder.path(), "Split"}));
        CHECK(must_succeed(outcome) == "started\n");
        const auto rows = samples(path);
        check_language(rows, "Split.heavy", "Split.light");
        CHECK(share_of(rows, "Split.step", "Split.main") > 0.95);
        CHECK(share_of(rows, "Split.main", "Split.step") > 0.99);
        write_file(user.folder / "Split.java", read_file(source_named("Split.java")));
        const std::map<int, double> lines = lines_of(path, "Split.main");
        CHECK(lines.at(24) / (lines.at(24) + lines.at(25)) == doctest::Approx(0.8).epsilon(0.03));
      }
    }
  }

  TEST_CASE("a running JVM is joined, and Kymo says how to see its inlined methods" *
            doctest::skip(!kIsX86 || !has_perf_events() || geteuid() != 0)) {
    const Folder folder;
    must_succeed(run({"javac", "-d", folder.path(), source_named("Split.java")}));
    Child program({"java", "-cp", folder.path(), "Split"});
    program.read_line();
    must_succeed(kymo({"record", "-o", folder / "joined", "--duration", "1s", "--pid", std::to_string(program.pid())}));
    CHECK(samples(folder / "joined").at("Split.main").weight > 700 * kMillisecond);
    CHECK(contains(info(folder / "joined").warnings, "-XX:+DebugNonSafepoints"));
  }

  TEST_CASE("an 80/20 split in Node is found by its names, and Node's output and folders are as without Kymo" *
            doctest::skip(!has_perf_events())) {
    for (const std::string& node : versions_of("TEST_NODES", "node")) {
      CAPTURE(node);
      OrdinaryUser user;
      const Folder empty;
      write_file(user.folder / "split.js", read_file(source_named("split.js")));
      std::filesystem::permissions(empty.path(), std::filesystem::perms::all);
      const std::string path = user.folder / "node.kymo";
      const Outcome outcome = run(user.command({"env", "-C", empty.path(), user.program("kymo"), "record", "-o", path,
                                                "--", node, user.folder / "split.js"}));
      CHECK(must_succeed(outcome) == "[[],null]\n");
      check_language(samples(path), "heavy", "light");
      CHECK(lines_of(path, "light").at(7) > 0);
      CHECK(empty.count_entries() == 0);
      CHECK(!std::filesystem::exists("/tmp/perf-" + json_at("/processes/0/pid", {"info", path}) + ".map"));
    }
  }

  TEST_CASE("for a running Node without a map, Kymo says what to run" * doctest::skip(!has_perf_events())) {
    const Folder folder;
    Child program({"node", source_named("split.js")});
    program.read_line();
    must_succeed(
        kymo({"record", "-o", folder / "joined", "--duration", "500ms", "--pid", std::to_string(program.pid())}));
    CHECK(contains(info(folder / "joined").warnings, "--perf-basic-prof --interpreted-frames-native-stack"));
  }

  TEST_CASE("names that are written only at exit are used, and moved code keeps its name" *
            doctest::skip(!kIsX86 || !has_perf_events() || !has_user_namespaces())) {
    const Folder folder;
    must_succeed(run({"c++", "-O1", "-o", folder / "jit", source_named("jit.cpp")}));
    std::vector<Words> commands{{folder / "jit", "map"}, {"env", "-C", folder.path(), folder / "jit", "dump"}};
    // A container has its own pids, and its own /tmp.
    const Words container{"unshare",    "--map-root-user",
                          "--mount",    "--pid",
                          "--fork",     "sh",
                          "-c",         "cd \"$0\"; mount -t tmpfs none /tmp && exec ./jit map",
                          folder.path()};
    commands.push_back(container);
    for (const Words& command : commands) {
      CAPTURE(command[0]);
      must_succeed(run(launched_to(folder / "capture", command)));
      const auto rows = samples(folder / "capture");
      check_language(rows, "heavy", "light");
      CHECK(share_of(rows, "heavy", "main") > 0.7);
      CHECK(share_of(rows, "heavy", "main") < 0.85);
      CHECK(contains(info(folder / "capture").warnings, "jitdump file of process") == (command.back() == "dump"));
      std::filesystem::remove("/tmp/perf-" + json_at("/processes/0/pid", {"info", folder / "capture"}) + ".map");
    }
  }
}

}  // namespace kymo::test
