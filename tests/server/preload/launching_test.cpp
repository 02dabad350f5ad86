// Tests preloading the tracing libraries into a program and its children, the messages where that is impossible, and
// real programs under both libraries.
#include <doctest/doctest.h>
#include <elf.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <filesystem>

#include "tests/server/preload/traced.hpp"
#include "tests/support/machine.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("preloading");

namespace {

namespace files = std::filesystem;

const Words kBoth{"--locks", "--memory"};

void check_refused(const Words& program, const std::string& why) {
  for (const std::string option : {"--locks", "--memory"}) {
    const Traced traced({option}, program);
    CHECK(traced.outcome.status == 1);
    CHECK_MESSAGE(contains(traced.outcome.errors, option + " works by preloading"), traced.outcome.errors);
    CHECK_MESSAGE(contains(traced.outcome.errors, why), traced.outcome.errors);
    CHECK(traced.outcome.output.empty());
    CHECK(traced.folder.count_entries() == 0);
  }
}

std::string write_program(const std::string& path, std::string_view contents) {
  write_file(path, contents);
  chmod(path.c_str(), S_IRWXU);
  return path;
}

double allocations_in(const Recording& recording) {
  return recording.rows({"stats", "--memory"}, "/pools").at("malloc").at("count");
}

}  // namespace

TEST_CASE("a static program says why it cannot be traced, also as a script's interpreter") {
  check_refused({built("kymo-busy-static")}, "kymo-busy-static is linked statically");
  const Folder folder;
  files::create_symlink(built("kymo-busy-static"), folder / "shell");
  check_refused({write_program(folder / "script", "#!" + folder / "shell" + "\n")}, "shell is linked statically");
}

TEST_CASE("a sanitized, foreign or privileged program says why it cannot be traced") {
  check_refused({built("kymo-subject-tsan")}, "is built with a sanitizer");
  const Folder folder;
  std::string code = read_file(built("kymo-unmodified"));
  const std::string privileged = write_program(folder / "privileged", code);
  code[offsetof(Elf64_Ehdr, e_machine)] = EM_SPARCV9;
  check_refused({write_program(folder / "foreign", code)}, "another kind of processor");

  // Only root can give a file away, and only some file systems honour the bit.
  struct statvfs system {};
  constexpr uid_t kNobody = 65534;
  if (chown(privileged.c_str(), kNobody, kNobody) != 0 || getuid() == kNobody ||
      statvfs(privileged.c_str(), &system) != 0 || (system.f_flag & ST_NOSUID) != 0)
    return note_skip("a set-user-id program is refused");
  chmod(privileged.c_str(), S_ISUID | S_IRWXU);
  check_refused({privileged}, "is set-user-id");
}

TEST_CASE("a running program cannot be traced, and wrong values are refused") {
  const Folder folder;
  for (const auto& [words, why] :
       {std::pair<Words, std::string>{{"--locks", "--pid", std::to_string(getpid())}, "--locks needs -- PROGRAM"},
        {{"--memory-sample", "lots", "--", "true"}, "is not a number of bytes"},
        {{"--lock-threshold", "soon", "--", "true"}, "--lock-threshold"}}) {
    Words command{"record", "-o", folder / "out"};
    command.insert(command.end(), words.begin(), words.end());
    const Outcome outcome = test::kymo(command);
    CHECK(outcome.status == 2);
    CHECK_MESSAGE(contains(outcome.errors, why), outcome.errors);
  }
}

TEST_CASE("the libraries are found beside a copy of Kymo, also in a folder with a space") {
  const Folder folder;
  const files::path prefix = folder / "my tools";
  files::create_directories(prefix / "bin");
  files::create_directories(prefix / "lib");
  files::copy_file(built("kymo"), prefix / "bin/kymo");
  const Words command{prefix / "bin/kymo",      "record", "-o", folder / "out", "--locks", "--memory", "--",
                      built("kymo-unmodified"), "barrier"};
  const Outcome without = run(command);
  CHECK(without.status == 1);
  CHECK_MESSAGE(contains(without.errors, "it is not in"), without.errors);

  for (const std::string name : {"libkymo.so.1", "libkymo-locks.so", "libkymo-memory.so"})
    files::copy_file(built("../lib/" + name), prefix / "lib" / name);
  REQUIRE(run(command).status == 0);
  const Recording recording{folder / "out"};
  CHECK(recording.rows({"stats", "--locks"}).contains("finish_line"));
  CHECK(allocations_in(recording) > 0);
}

TEST_CASE("a library that the user preloads stays, after Kymo's") {
  const std::string own = built("libkymo-early.so");
  const Traced traced(kBoth, {"sh", "-c", "echo $LD_PRELOAD"}, {"LD_PRELOAD=" + own});
  traced.check_clean();
  CHECK(traced.outcome.output.ends_with("/libkymo-memory.so:" + own + "\n"));
}

TEST_CASE("children of fork, exec and posix_spawn are traced, and what they inherit is not theirs") {
  const Traced traced(kBoth, unmodified("family"));
  traced.check_clean();
  traced.check_unchanged();
  // One that forks; one that forks, and again after its exec; and one that is spawned.
  CHECK(traced.allocations(">in_child>leak").at("count") == 4);
  CHECK(traced.allocations(">make_block").at("count") == 1);
  CHECK(traced.allocations(">make_block").at("live_blocks") == 0);
}

TEST_CASE("a child that cannot take the libraries runs as it does alone, and is named") {
  const Folder folder;
  write_file(folder / "hello.c", "int puts(const char*); int main(void) { return puts(\"hello\") < 0; }");
  for (const std::string sanitizer : {"address", "leak", "thread"}) {
    INFO(sanitizer);
    must_succeed(
        run({KYMO_COMPILER, "-x", "c", "-fsanitize=" + sanitizer, folder / "hello.c", "-o", folder / sanitizer}));
    const Traced traced(kBoth, {"sh", "-c", R"("$0"; echo $?)", folder / sanitizer});
    traced.check_unchanged();
    CHECK(traced.outcome.output == "hello\n0\n");
    if (has_perf_events()) CHECK(contains(traced.outcome.errors, "allocations of " + sanitizer + " are unknown"));
  }
  const Traced cleared({"--memory"}, {"env", "-i", "/bin/sleep", "0.2"});
  CHECK(contains(cleared.outcome.errors, "allocations of sleep are unknown"));
  CHECK_FALSE(contains(cleared.outcome.errors, "allocations of env"));
}

TEST_CASE("forks do not hang while new threads hold a lock that a library's fork handler takes") {
  const Traced traced(kBoth, unmodified("busy-forks", 50));
  traced.check_clean();
  traced.check_unchanged();
}

TEST_CASE("a program whose main thread ends first is traced to its last exit handler") {
  const Traced traced(kBoth, unmodified("main-ends-first"));
  traced.check_clean();
  traced.check_unchanged();
  CHECK(traced.allocations(">in_child>leak").at("bytes") == 100);
}

TEST_CASE("a compiler gives the same code") {
  const Folder folder;
  write_file(folder / "count.cpp",
             "#include <map>\n"
             "int count(std::map<int, int>& seen, int key) { seen.erase(key - 1); return ++seen[key]; }\n");
  const Traced traced(kBoth, {KYMO_COMPILER, "-O2", "-S", "-o", "-", folder / "count.cpp"});
  traced.check_clean();
  traced.check_unchanged();
  CHECK(allocations_in(traced.recording) > 10'000);
}

TEST_CASE("Python gives the same output, with threads, modules and a child") {
  const Traced traced(kBoth, {"python3", "-c", R"(
import concurrent.futures, hashlib, json, subprocess, zlib
def work(seed):
    text = json.dumps([{"key": number * seed, "text": "x" * (number % 900)} for number in range(3000)])
    return hashlib.sha256(zlib.compress(text.encode())).hexdigest()
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    print(*pool.map(work, range(16)), sep="\n")
print(subprocess.run(["echo", "child"], capture_output=True).stdout)
)"});
  traced.check_clean();
  traced.check_unchanged();
  CHECK(allocations_in(traced.recording) > 10'000);
  CHECK_FALSE(traced.locks().empty());
}

TEST_CASE("a threaded compressor gives the same bytes") {
  const Folder folder;
  std::string text;
  for (uint64_t line = 0; line < 200'000; ++line) text += std::to_string(line * line % 100'003) + "\n";
  write_file(folder / "text", text);
  const Traced traced(kBoth, {"xz", "-T2", "-1", "--block-size=100000", "-c", folder / "text"});
  traced.check_clean();
  traced.check_unchanged();
  CHECK(allocations_in(traced.recording) > 10);
  CHECK(contains(traced.recording.column({"stats", "--locks"}, "kind"), "condition"));
}
