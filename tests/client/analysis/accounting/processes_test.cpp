// Tests processes' parents, command lines and labels, and that exports keep private what they should.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "client/capture/model/process_labels.hpp"
#include "client/formats/kymo/stripping.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/support/examples.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("processes");

namespace {

/// The details of processes of one name with these commands, in which '|' stands for the end of an argument.
Words details_of(const Words& commands) {
  Snapshot snapshot;
  for (std::string command : commands) {
    std::ranges::replace(command, '|', '\0');
    snapshot.processes.push_back({.name = "same", .command = command + '\0'});
  }
  Words details;
  for (const ProcessLabel& label : process_labels_of(snapshot).by_process) details.push_back(label.detail);
  return details;
}

/// All texts of the capture's dictionary and of `kymo info`, the file's bytes, and its events as CSV.
std::string all_texts_in(const std::string& path) {
  const std::shared_ptr<Capture> capture = must_open(path);
  std::string text = must_succeed(test::kymo({"info", path, "--json"}));
  for (NameId name = 0; capture->dictionary.has_name(name); ++name) text += capture->dictionary.text(name) + "\n";
  return text + read_file(path) + must_succeed(test::kymo({"export", path, "-o", "-", "--format", "csv"}));
}

}  // namespace

TEST_CASE("processes of one name are told apart by the shortest telling word") {
  CHECK(details_of({"g++|-MT|a.o|-o|a.o|-c|../src/a.cpp", "g++|-MT|b.o|-o|b.o|-c|../src/b.cpp"}) ==
        Words{"a.cpp", "b.cpp"});
  CHECK(details_of({"as|-o|alpha.o|/tmp/cc1.s", "as|-o|beta.o|/tmp/cc2.s"}) == Words{"alpha.o", "beta.o"});
  CHECK(details_of({"cc|audio/util.c", "cc|video/util.c", "cc|main.c"}) ==
        Words{"audio/util.c", "video/util.c", "main.c"});
  CHECK(details_of({"sh|-c|cc -c a.c", "sh|-c|cc -c b.c"}) == Words{"a.c", "b.c"});
  CHECK(details_of({"worker|--fast", "worker|--fast"}) == Words{"", ""});
  CHECK(details_of({"worker", "worker|--fast"}) == Words{"", "--fast"});
}

TEST_CASE("each process has its parent, command line and title, and the table ranks them") {
  const Folder folder;
  const Recording build{save_build(folder / "build")};
  CHECK(build.json({"info"}, "/processes/0/command") == R"(["make","-j2"])");
  CHECK(build.json({"info"}, "/processes/0/title") == "null");
  CHECK(build.json({"info"}, "/processes/2/parent_pid") == "10");
  CHECK(build.json({"info"}, "/processes/4/title") == R"("postgres: checkpointer")");
  CHECK(build.column({"stats", "--processes"}, "label") ==
        "cc1 · beta.c postgres · checkpointer cc1 · alpha.c postgres make ");
  CHECK(build.column({"stats", "--processes", "--top", "2"}, "running_ns") == "300000000 200000000 ");
  CHECK(contains(test::kymo({"stats", build.path, "--per-thread"}).output, "in_11  (cc1 · alpha.c (pid 11, tid 11))"));

  must_succeed(test::kymo({"export", build.path, "-o", folder / "cut.kymo", "--from", "1ms"}));
  must_succeed(test::kymo({"compact", folder / "cut.kymo", "-o", folder / "small.kymo"}));
  CHECK(json_at("/processes", {"info", folder / "small.kymo"}) == build.json({"info"}, "/processes"));
}

TEST_CASE("a server's label has its client's address, and not what it last did") {
  const Folder folder;
  InventedCapture capture;
  for (const uint32_t pid : {7, 8}) {
    const uint32_t process =
        capture.add_process(pid, "db", {"db"}, 0, fmt::format("db: shop 10.0.0.1(500{}) idle", pid));
    capture.state(capture.add_thread(process, pid, "db", 0), RunState::running, 0, pid * kMs);
  }
  CHECK(Recording{capture.save(kSecond, folder / "db")}.column({"stats", "--processes"}, "label") ==
        "db · shop 10.0.0.1(5008) db · shop 10.0.0.1(5007) ");
}

TEST_CASE("--process narrows by command line, title, name or pid") {
  const Folder folder;
  const Recording build{save_build(folder / "build")};
  const auto pids = [&](const std::string& expression) {
    return build.column({"stats", "--processes", "--process", expression}, "pid");
  };
  CHECK(pids(R"(alpha\.c -o)") == "11 ");
  CHECK(pids("checkpointer") == "21 ");
  CHECK(pids("^postgres$") == "21 20 ");
  CHECK(pids("12") == "12 ");
  CHECK(pids("1[01]") == "11 10 ");
  CHECK(build.column({"stats", "--process", "beta"}, "name") == "in_12 main ");
  CHECK(info(build.path, {"--process", "cc1"}).processes == 2);
  must_succeed(test::kymo({"export", build.path, "--process", "cc1", "-o", folder / "compilers.kymo"}));
  CHECK(info(folder / "compilers.kymo").processes == 2);
  CHECK(contains(test::kymo({"stats", build.path, "--process", "nothing"}).errors, "no process's command line"));
  CHECK(test::kymo({"stats", build.path, "--process", "("}).status == 2);

  // Frames belong to a process, and to none of its threads.
  must_succeed(
      test::kymo({"merge", build.path, save(frames_example({}), folder / "game"), "-o", folder / "both.kymo"}));
  CHECK(json_at("/rows", {"stats", folder / "both.kymo", "--frames", "--process", "make"}) == "[]");
  CHECK(json_at("/rows/0/count", {"stats", folder / "both.kymo", "--frames", "--process", "100"}) == "10");
}

TEST_CASE("info stays short with 10,000 processes, and starts with the busiest") {
  constexpr uint32_t kProcesses = 10'000;
  const Folder folder;
  InventedCapture capture;
  for (uint32_t pid = 1; pid <= kProcesses; ++pid) {
    const uint32_t process = capture.add_process(pid, "cc1", {"cc1", "src/" + std::to_string(pid) + ".c"});
    capture.state(capture.add_thread(process, pid, "cc1", 0), RunState::running, 0, pid == 777 ? kSecond : pid);
  }
  const std::string path = capture.save(kSecond, folder / "many");
  const std::string text = must_succeed(test::kymo({"info", path}));
  CHECK(std::ranges::count(text, '\n') < 90);
  CHECK(contains(text.substr(0, text.find('\n')), "cc1 · 777.c (pid 777)"));
  CHECK(info(path).processes == kProcesses);
}

TEST_CASE("a command line cannot act on the terminal") {
  const Folder folder;
  InventedCapture capture;
  for (const uint32_t pid : {1U, 2U}) {
    const std::string text = "\x1b[2J\r\x9b" + std::to_string(pid);
    const uint32_t process = capture.add_process(pid, "same", {"same", text}, 0, pid == 1 ? text : "");
    capture.spend(capture.add_thread(process, pid, "same", 0, "cpu-clock"), RunState::running, {"main"}, 0, kMs);
  }
  const Recording recording{capture.save(kMs, folder / "escapes")};
  for (const Words& words : {Words{"info"},
                             {"info", "--json"},
                             {"stats", "--processes"},
                             {"stats", "--processes", "--csv"},
                             {"tree", "--per-thread"}}) {
    const std::string text = must_succeed(test::kymo(recording.command(words)));
    CHECK(contains(text, "[2J"));
    CHECK(text.find_first_of("\x1b\r\x9b") == std::string::npos);
  }
}

TEST_CASE("exports for other tools have command lines only on request") {
  const Folder folder;
  const std::string path = save_build(folder / "build");
  for (const char* format : {"html", "json", "csv", "txt", "xml", "btf", "folded"}) {
    CAPTURE(format);
    const std::string text = must_succeed(test::kymo({"export", path, "-o", "-", "--format", format}));
    for (const char* part : {"hunter2", "alpha.c", "checkpointer"}) CHECK(!contains(text, part));
  }
  for (const char* format : {"html", "json"})
    CHECK(contains(must_succeed(test::kymo({"export", path, "-o", "-", "--format", format, "--command-lines"})),
                   "hunter2"));
}

TEST_CASE("a report's picture has no part of a command line") {
  const auto report_of = [](const std::string& file, const Words& options) {
    const Folder folder;
    InventedCapture capture;
    for (const uint32_t pid : {1U, 2U}) {
      const uint32_t process = capture.add_process(pid, "cc1", {"cc1", file + std::to_string(pid)});
      capture.state(capture.add_thread(process, pid, "cc1", 0), RunState::running, 0, kMs);
    }
    const Recording recording{capture.save(kMs, folder / "build"), options};
    const std::string html = must_succeed(test::kymo(recording.command({"export", "-o", "-", "--format", "html"})));
    REQUIRE(contains(html, "<picture>"));
    return html.substr(html.find("<picture>"), html.find("</picture>") - html.find("<picture>"));
  };
  CHECK((report_of("alpha", {}) == report_of("beta", {})));
  CHECK((report_of("alpha", {"--command-lines"}) != report_of("beta", {"--command-lines"})));
}

TEST_CASE("only paths lose their folders") {
  CHECK(without_folders("(lambda at /home/me/a.cpp:3:1) in src/b.c") == "(lambda at a.cpp:3:1) in b.c");
  CHECK(without_folders("I/O read, Matrix::operator/(int)") == "I/O read, Matrix::operator/(int)");
}

TEST_CASE("a warning loses the capture's host names") {
  Snapshot snapshot;
  snapshot.machines.push_back({"db"});
  CHECK(stripped("db: no db.example, but gdb and /srv/a.so", snapshot) == "host1: no host1.example, but gdb and a.so");
}

TEST_CASE("a warning loses the addresses of peers") {
  const std::pair<const char*, const char*> warnings[] = {
      {"cannot connect to 10.9.0.4:7000: wrong token", "cannot connect to [address]: wrong token"},
      {"me@gate: cannot connect to db.lan:70: wrong token", "[address]: cannot connect to [address]: wrong token"},
      {"a program that called from [fe80::1] was refused: why",
       "a program that called from [address] was refused: why"},
      {"db.lan:70: cannot record the program: why", "[address]: cannot record the program: why"},
      {"the connection to db.lan:70 was lost for good", "the connection to [address] was lost for good"},
      {"cannot reach gate: ssh: connect to host gate.lan port 22", "cannot reach [address]"},
      {"gate refused the login: me@gate.lan: Permission denied", "[address] refused the login"},
      {"ssh does not trust the key of gate; `ssh gate` says",
       "ssh does not trust the key of [address]; `ssh [address]` says"},
      {"by 10.0.0.1:80 or 2001:db8::1.", "by [address]:80 or [address]."},
      {"std::bad in a.c:6 took 1.5 s on 6.1.0", "std::bad in a.c:6 took 1.5 s on 6.1.0"}};
  for (const auto& [warning, expected] : warnings) CHECK(stripped(warning, Snapshot()) == expected);
}

TEST_CASE("--strip removes paths and texts, and keeps the numbers") {
  const Folder folder;
  StreamBuilder program(1);
  program.declare("load", "/srv/private/load.cpp", 3);
  program.begin(0, "load", 0);
  program.text(0, "private text", 1);
  program.message(0, "private message", 20);
  program.event(0, EventKind::packet, "bus", 30, 0, "private packet");
  program.end(0, 100);
  program.finish(100);
  must_succeed(test::kymo({"merge", save_server(folder / "server"), save(std::move(program), folder / "zones"), "-o",
                           folder / "both.kymo"}));
  const std::string before = all_texts_in(folder / "both.kymo");
  for (const char* part : {"hunter2", "private-host", "private/data", "private/main.c", "private/load.cpp",
                           "private text", "private message"})
    CHECK_MESSAGE(contains(before, part), part);

  // The cut begins after the zone has got its text.
  for (const Words& range : {Words{}, {"--from", "10ns"}}) {
    must_succeed(test::kymo(
        Recording{folder / "both.kymo", range}.command({"export", "--strip", "-o", folder / "stripped.kymo"})));
    const std::string after = all_texts_in(folder / "stripped.kymo");
    for (const char* part : {"hunter2", "private"}) CHECK_MESSAGE(!contains(after, part), part);
    std::string threads = Recording{folder / "both.kymo", range}.json({"info"}, "/threads");
    for (const auto& [host, stripped] : {std::pair{"\"private-host\"", "\"host1\""}, {"\"here\"", "\"host2\""}}) {
      for (size_t at = 0; (at = threads.find(host, at)) != std::string::npos;)
        threads.replace(at, std::string_view(host).size(), stripped);
    }
    CHECK(json_at("/threads", {"info", folder / "stripped.kymo"}) == threads);
    CHECK(samples(folder / "stripped.kymo").at("[blocked in read]").weight == 150 * kMs);
    CHECK(info(folder / "stripped.kymo").instants == 2);
  }
  CHECK(test::kymo({"export", folder / "both.kymo", "--strip", "-o", folder / "out.json"}).status == 2);
}

TEST_SUITE_END();
