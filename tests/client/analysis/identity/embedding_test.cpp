// The source and the code that a capture carries, and debug files from a debuginfod server on loopback.
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "tests/client/analysis/identity/split.hpp"

namespace kymo::test {
namespace {

constexpr const char* kSpinner = R"(#include <kymo/kymo.h>
#include <stdio.h>
#include <time.h>
static __attribute__((noinline)) void spin(void) {
  for (volatile int index = 0; index < 1000000; ++index) {}  /* the hot line */
}
static void forged(void);
int main(int count, char** arguments) {
  KYMO_ZONE("everything");
  puts(arguments[0]), fflush(stdout);
  while (clock() < (count > 1 ? 60 : 0.4) * CLOCKS_PER_SEC) spin(), forged();
}
static void forged(void) {
#ifndef KYMO_DISABLE
  static kymo_site site = {0, 1, 0, 0, "forged", "forged", SECRET, ""};
  kymo_end(kymo_begin(&site, 1));
#endif
}
)";

/// A program that is built in a folder of its own. One of its zones claims to be in a file that has nothing to do with
/// it.
struct Spinner {
  explicit Spinner(bool has_kymo) {
    std::filesystem::create_directory(folder / "build");
    write_file(folder / "build/spinner.c", kSpinner);
    write_file(folder / "secret", "the password\n");
    Words command{"env", "-C", folder / "build", "cc",
                  "-O1", "-g", "-Wl,--build-id", kIncludeFlag,
                  "-o",  path, "spinner.c",      "-DSECRET=\"" + folder / "secret" + "\""};
    if (has_kymo) command.insert(command.end(), {"-L" KYMO_LIBRARIES, "-Wl,-rpath," KYMO_LIBRARIES, "-lkymo"});
    if (!has_kymo) command.emplace_back("-DKYMO_DISABLE");
    must_succeed(run(command));
  }

  void remove() const {
    std::filesystem::remove_all(folder / "build");
    std::filesystem::remove(folder / "secret");
  }

  Folder folder;
  std::string path = folder / "build/spinner";
  std::string capture = folder / "capture.kymo";
};

/// Answers every request with one file, after a delay.
class DebugServer {
 public:
  DebugServer(const std::string& file, const char* seconds)
      : server_({KYMO_PYTHON, "-c", R"(import http.server, sys, time
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(float(sys.argv[2]))
        data = open(sys.argv[1], 'rb').read()
        self.send_response(200)
        self.send_header('Content-Length', str(len(data)))
        self.end_headers()
        self.wfile.write(data)
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
print(server.server_port, flush=True)
server.serve_forever())",
                 file, seconds}) {}

  Words variables(const Folder& folder) {
    return {"DEBUGINFOD_URLS=http://127.0.0.1:" + server_.read_line(), "DEBUGINFOD_CACHE_PATH=" + folder / "cache",
            "no_proxy=*"};
  }

 private:
  Child server_;
};

bool has_source_of(const std::string& capture, const std::string& function) {
  return contains(kymo({"annotate", capture, function}).output, ", as recorded");
}

}  // namespace

TEST_SUITE("embedding") {
  TEST_CASE("source and disassembly are shown after the files have gone, also from a compacted, cut or merged copy") {
    const Spinner spinner(false);
    const Folder& folder = spinner.folder;
    CHECK(contains(run(launched_to(spinner.capture, {spinner.path})).errors,
                   "embedded 1 source file and the machine code of "));
    must_succeed(run(launched_to(folder / "bare.kymo", {spinner.path}, {"--no-source"})));
    const std::string before = must_succeed(kymo({"annotate", spinner.capture, "spin"}));
    CHECK(contains(before, "the hot line"));
    CHECK(contains(before, "spin in spinner"));
    CHECK(contains(before, "  ret"));
    CHECK(contains(must_succeed(kymo({"info", spinner.capture})), "1 source file"));
    write_file(folder / "build/spinner.c", "\n\n\n\nedited\n");
    CHECK(must_succeed(kymo({"annotate", spinner.capture, "spin"})) == before);
    spinner.remove();
    CHECK(must_succeed(kymo({"annotate", spinner.capture, "spin"})) == before);
    CHECK(std::stod(json_at("/lines/1/self_weight", {"annotate", spinner.capture, "spin"})) >
          0.9 * std::stod(json_at("/total_weight", {"annotate", spinner.capture, "spin"})));
    const Outcome bare = kymo({"annotate", folder / "bare.kymo", "spin"});
    CHECK(bare.status == 1);
    CHECK(contains(bare.errors, "is not on this machine"));

    const auto keeps_source = [&](Words command) {
      command.insert(command.end(), {"-o", folder / "copy.kymo"});
      must_succeed(kymo(command));
      return !must_open(folder / "copy.kymo")->snapshot()->attachments.empty() &&
             has_source_of(folder / "copy.kymo", "spin");
    };
    CHECK(keeps_source({"compact", spinner.capture}));
    CHECK(keeps_source({"export", spinner.capture, "--from", "100ms"}));
    CHECK(keeps_source({"merge", spinner.capture, folder / "bare.kymo"}));
    for (const char* flag : {"--strip", "--no-source"}) {
      CHECK(!keeps_source({"export", spinner.capture, flag}));
      CHECK(must_open(folder / "copy.kymo")->snapshot()->attachments.empty());
    }
    must_succeed(kymo({"export", spinner.capture, "-o", folder / "plain.html"}));
    must_succeed(kymo({"export", spinner.capture, "-o", folder / "source.html", "--source"}));
    CHECK(!contains(read_file(folder / "plain.html"), "the hot line"));
    CHECK(contains(read_file(folder / "source.html"), "index &lt; 1000000"));
  }

  TEST_CASE(
      "a launched program names its files; a running one only through its debug information; a remote one never") {
    const Spinner spinner(true);
    const Folder& folder = spinner.folder;
    must_succeed(run(launched_to(folder / "launched", {spinner.path})));
    Child program({spinner.path, "long"});
    program.read_line();
    wait_until("the server", [&] { return list().contains(program.pid()); });
    const Listing listing = list().at(program.pid());
    must_succeed(
        kymo({"record", "-o", folder / "joined", "--duration", "300ms", "--pid", std::to_string(program.pid())}));
    must_succeed(kymo({"record", "-o", folder / "remote", "--duration", "300ms", "--connect", listing.address},
                      {"KYMO_TOKEN=" + listing.token}));
    must_succeed(kymo({"export", folder / "remote", "-o", folder / "exported.kymo"}));
    must_succeed(kymo({"export", folder / "remote", "-o", folder / "remote.html", "--source"}));
    spinner.remove();
    CHECK(has_source_of(folder / "launched", "everything"));
    CHECK(has_source_of(folder / "joined", "everything"));
    CHECK(stats(folder / "joined").contains("forged"));
    CHECK(!has_source_of(folder / "joined", "forged"));
    for (const char* name : {"remote", "exported.kymo"})
      CHECK(must_open(folder / name)->snapshot()->attachments.empty());
    CHECK(!contains(read_file(folder / "remote.html"), "the password"));
  }

  TEST_CASE("a file that is edited while the program runs is not taken for what ran") {
    const Spinner spinner(false);
    Child recorder(launched_to(spinner.capture, {spinner.path, "long"}));
    recorder.read_line();
    usleep(300'000);
    write_file(spinner.folder / "build/spinner.c", std::string("\n\n\n") + kSpinner);
    recorder.signal(SIGTERM);
    recorder.wait();
    CHECK(contains(must_succeed(kymo({"annotate", spinner.capture, "spin"})), "changed after the capture"));
  }

  TEST_CASE("debuginfod names stripped code, and a wrong or slow server costs no name and no recording") {
    const Spinner spinner(false);
    const Folder& folder = spinner.folder;
    must_succeed(run({"objcopy", "--only-keep-debug", spinner.path, folder / "debug"}));
    must_succeed(run({"strip", spinner.path}));
    const auto record = [&](const Words& variables) {
      const Outcome outcome = run(launched_to(spinner.capture, {spinner.path}), variables);
      must_succeed(outcome);
      CHECK(info(spinner.capture).samples > 50);
      return outcome.errors;
    };
    CHECK(contains(record({}), "are in code of spinner without names; to name it, build it with -g"));

    DebugServer wrong(built("kymo-busy"), "0");
    CHECK(contains(record(wrong.variables(folder)), "for spinner: the server sent a file with another build id"));
    CHECK(!samples(spinner.capture).contains("main"));
    DebugServer slow(folder / "debug", "50");
    CHECK(contains(record(slow.variables(folder)), "gave up fetching the debug file of "));

    Words variables;
    {
      DebugServer right(folder / "debug", "0");
      CHECK(!contains(record(variables = right.variables(folder)), "without names"));
      CHECK(has_source_of(spinner.capture, "spin"));
    }
    CHECK(!contains(record(variables), "for spinner"));
    CHECK(samples(spinner.capture).contains("spin"));
  }
}

}  // namespace kymo::test
