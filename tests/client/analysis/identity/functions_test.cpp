// Tests that different functions with the same name get different rows: in real programs, in a live capture, and in the
// naming rules themselves.
#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/function_names.hpp"
#include "common/format/signature.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;
using Json = nlohmann::json;
using Counts = std::map<std::string, int64_t>;

TEST_SUITE_BEGIN("function_names");

namespace {

bool has_program(const char* path) {
  return access(path, X_OK) == 0;
}

/// The program in programs/, built in a folder of its own.
class Program {
 public:
  /// `blank_lines` go before each file's first line. With `in_libraries`, each util.cpp is a shared library.
  Program(const std::string& compiler, const Words& flags, size_t blank_lines = 0, bool in_libraries = false) {
    const std::string sources = KYMO_SOURCE "/tests/client/analysis/identity/programs/";
    const std::string headers = KYMO_SOURCE "/server/include";
    const auto compile = [&](const std::string& source, const std::string& copy, const Words& more) {
      std::filesystem::create_directories(std::filesystem::path(folder_ / copy).parent_path());
      write_file(folder_ / copy, std::string(blank_lines, '\n') + read_file(sources + source));
      Words command{compiler, "-fPIC", "-I" + sources, "-I" + headers, folder_ / copy};
      for (const Words& words : {flags, more}) command.insert(command.end(), words.begin(), words.end());
      must_succeed(run(command));
    };
    Words linking{"-o", folder_ / "program"};
    for (const std::string part : {"audio", "video"}) {
      linking.push_back(folder_ / (in_libraries ? "lib" + part + ".so" : part + ".o"));
      compile("util.cpp", in_libraries ? "util.cpp" : part + "/util.cpp",
              {"-DENTRY=run_" + part, in_libraries ? "-shared" : "-c", "-o", linking.back()});
    }
    linking.insert(linking.end(), {"-L" KYMO_LIBRARIES, "-Wl,--as-needed,-rpath," KYMO_LIBRARIES, "-lkymo"});
    compile("main.cpp", "main.cpp", linking);
  }

  /// Returns the capture's path. Without `calls_all`, the program calls only one function of each name.
  std::string record(const Words& options = {}, bool calls_all = true) {
    std::string path = folder_ / (std::to_string(++captures_) + ".kymo");
    Words command{folder_ / "program"};
    if (!calls_all) command.emplace_back("one");
    must_succeed(run(launched_to(path, command, options)));
    return path;
  }

 private:
  Folder folder_;
  int captures_ = 0;
};

/// One number from each row of a command's output, by the row's name. The names must be unique.
Counts numbers_of(const Words& command, const std::string& pointer) {
  Counts counts;
  for (const Json& row : Json::parse(json_at("/rows", command)))
    CHECK_MESSAGE(counts.emplace(row["name"], row.value(Json::json_pointer(pointer), 0)).second, row["name"]);
  return counts;
}

void check_has(const Counts& found, const Counts& wanted, int64_t factor = 1) {
  INFO(Json(found).dump());
  for (const auto& row : wanted)
    CHECK_MESSAGE((found.contains(row.first) ? found.at(row.first) : -1) == row.second * factor, row.first);
}

/// Checks that each name that is in both captures has the same count in both.
void check_pairs(const std::string& before, const std::string& after, const Counts& paired) {
  for (const char* side : {"/old_count", "/new_count"}) check_has(numbers_of({"compare", before, after}, side), paired);
}

void check_macros(const std::string& compiler) {
  Program program(compiler, {"-DWITH_MACROS"});
  const std::string all = program.record();
  const Counts called_by_both{{"update (video/util.cpp)", 3},
                              {"Sound::Impl::load", 4},
                              {"scale(float)", 6},
                              {"clamp [T = int]", 8},
                              {"frame(int)::<lambda()> #2", 10}};
  Counts wanted{{"update (audio/util.cpp)", 1},
                {"Mesh::Impl::load", 3},
                {"scale(int)", 5},
                {"clamp [T = char]", 7},
                {"frame(int)::<lambda()> #1", 9},
                {"frame", 1},
                {"shared_helper", 2},
                {"reset", 2},
                {"work", 58}};
  wanted.insert(called_by_both.begin(), called_by_both.end());
  CHECK(Json(numbers_of({"stats", all}, "/count")).dump() == Json(wanted).dump());
  CHECK(json_at("/count", {"stats", all, "--function", "scale(float)"}) == "6");
  CHECK(stats(all, {"--under", "Mesh::Impl::load"}).at("work").count == 3);

  // Another folder, and lines that have moved as far as from the first lambda to the second.
  Program moved(compiler, {"-DWITH_MACROS"}, 4);
  const std::string moved_all = moved.record();
  CHECK(numbers_of({"stats", moved_all}, "/count") == wanted);
  check_pairs(all, moved_all, wanted);
  const std::string moved_some = moved.record({}, false);
  check_has(numbers_of({"stats", moved_some}, "/count"), {{"update", 3}, {"frame(int)::<lambda()>", 10}});
  check_pairs(all, moved_some, called_by_both);
  check_pairs(moved_some, all, called_by_both);
}

/// How often the program calls these functions, by their names in machine code.
Counts calls_in_code(const std::string& first_update, const std::string& second_update) {
  return {{first_update, 1}, {second_update, 3}, {"Mesh::Impl::load", 3}, {"scale(int)", 5}, {"scale(float)", 6}};
}

std::string joined(const std::vector<FunctionSite>& sites) {
  std::string text;
  for (const std::string& name : distinct_names(sites)) text += name + ";";
  return text;
}

/// The same stream, in which the sites "first" and "second" are both functions called "update".
std::vector<uint8_t> with_duplicate_names(Bytes stream) {
  Buffer out;
  out.put_bytes(stream.first(sizeof(Preamble)));
  Chunk chunk;
  for (Bytes rest = stream.subspan(sizeof(Preamble)); parse_chunk(rest, chunk) == ChunkCheck::ok;
       rest = rest.subspan(chunk.size())) {
    ByteReader in(chunk.body);
    const SiteRecord site = chunk.header.kind == ChunkKind::sites ? SiteRecord::read(in) : SiteRecord();
    if (site.name != "first" && site.name != "second") {
      out.put_bytes(rest.first(chunk.size()));
      continue;
    }
    const std::string file = std::string(site.name) + ".c";
    put_chunk(out, ChunkKind::sites,
              [&](Buffer& body) { SiteRecord{site.id, 3, 0, "update", "update", file, kFunctionUnit}.write(body); });
  }
  return {out.written().begin(), out.written().end()};
}

std::string totals_of(Capture& capture) {
  Reader reader(capture);
  const auto snapshot = capture.snapshot();
  std::string text;
  for (const NameRow& row : statistics(reader, *snapshot, Scope::everything(*snapshot)))
    text += capture.dictionary.text(row.name) + " " + std::to_string(row.count()) + " " +
            std::to_string(row.inclusive) + ";";
  return text;
}

}  // namespace

TEST_CASE("KYMO_FUNCTION tells functions apart with GCC" * doctest::skip(!has_program(KYMO_GCC))) {
  check_macros(KYMO_GCC);
}

TEST_CASE("KYMO_FUNCTION tells functions apart with Clang" * doctest::skip(!has_program(KYMO_CLANG))) {
  check_macros(KYMO_CLANG);
}

TEST_CASE("instrumented functions are told apart, also without debug information" *
          doctest::skip(!has_program(KYMO_GCC))) {
  Program program(KYMO_GCC, {"-g", "-finstrument-functions"});
  const Counts counts = numbers_of({"stats", program.record()}, "/count");
  check_has(counts, calls_in_code("update (audio/util.cpp)", "update (video/util.cpp)"));
  check_has(counts, {{"shared_helper", 2}});
  Program bare(KYMO_GCC, {"-finstrument-functions"});
  check_has(numbers_of({"stats", bare.record()}, "/count"), calls_in_code("update #1", "update #2"));
}

TEST_CASE("the stacks of allocations tell modules apart" * doctest::skip(!has_program(KYMO_GCC))) {
  Program program(KYMO_GCC, {"-g"}, 0, true);
  check_has(numbers_of({"stats", program.record({"--memory"})}, "/metrics/malloc bytes/inclusive"),
            calls_in_code("update (libaudio.so)", "update (libvideo.so)"), 1000);

  // Without samples there is no time, so the bytes are compared.
  const Words unsampled{"--memory", "--sample", "0"};
  const Words compare{"compare", program.record(unsampled, false), program.record(unsampled)};
  CHECK(json_at("/metric", compare) == R"("malloc bytes")");
  check_has(numbers_of(compare, "/change_ns"), {{"update (libaudio.so)", 1000}, {"update (libvideo.so)", 0}});
}

TEST_CASE("inlined lambdas, and local classes of one name, are told apart" * doctest::skip(!has_program(KYMO_GCC))) {
  const Folder folder;
  write_file(folder / "local.cpp", R"(#include <cstdlib>
#include <functional>
void* volatile kept;
void twice() {
  { struct Part { __attribute__((noinline)) static void load() { kept = malloc(1000); } }; Part::load(); }
  { struct Part { __attribute__((noinline)) static void load() { kept = malloc(2000); } }; Part::load(); }
}
std::function<void()> jobs[2];
int main() {
  twice();
  jobs[0] = [] { kept = malloc(4000); };
  jobs[1] = [] { kept = malloc(8000); };
  for (auto& job : jobs) job();
}
)");
  must_succeed(run({KYMO_GCC, "-O2", "-g", folder / "local.cpp", "-o", folder / "local"}));
  must_succeed(run(launched_to(folder / "run", {folder / "local"}, {"--memory"})));
  std::multiset<int64_t> bytes;
  for (const auto& row : numbers_of({"stats", folder / "run"}, "/metrics/malloc bytes/self")) {
    if (row.second != 0) bytes.insert(row.second);
  }
  CHECK(Json(bytes).dump() == "[1000,2000,4000,8000]");
}

TEST_CASE("samples tell functions apart" * doctest::skip(!has_program(KYMO_GCC) || !has_perf_events())) {
  Program program(KYMO_GCC, {"-g", "-DSPIN"});
  const std::string all = program.record({"--sample", "2000"});
  const Counts counts = numbers_of({"stats", all}, "/count");
  CHECK_FALSE(counts.contains("update"));
  CHECK(counts.at("update (audio/util.cpp)") < counts.at("update (video/util.cpp)"));
  CHECK(counts.contains("scale(int)"));
  const Counts paired = numbers_of({"compare", program.record({"--sample", "2000"}, false), all}, "/old_count");
  CHECK(paired.at("update (audio/util.cpp)") == 0);
  CHECK(paired.at("update (video/util.cpp)") > 0);
}

TEST_CASE("a function that was indexed long before another of its name arrives gets its own row") {
  // With many names around the calls, the index keeps no table of paths to correct its table of names from.
  for (const int outer_names : {0, 2000}) {
    StreamBuilder builder(1);
    Nanos time = 0;
    for (int turn = 0; turn < 60'000; ++turn) {
      if (outer_names != 0) builder.begin(0, "outer " + std::to_string(turn % outer_names), time);
      builder.begin(0, "first", time);
      builder.end(0, time += 5);
      if (outer_names != 0) builder.end(0, time);
    }
    builder.begin(0, "update", time);  // a zone that the user named so
    builder.end(0, time += 1000);
    builder.progress(time);
    LiveCapture live;
    live.catch_up(with_duplicate_names(builder.bytes()));
    CHECK(totals_of(live.capture).starts_with("update 60001 301000;"));

    builder.begin(0, "second", time);
    builder.begin(0, "first", time);
    builder.end(0, time += 5);
    builder.end(0, time += 1995);
    builder.finish(time);
    live.catch_up(with_duplicate_names(builder.bytes()));
    const std::string wanted = "update (first.c) 60001 300005;update (second.c) 1 2000;update 1 1000;";
    CHECK(totals_of(live.capture).substr(0, wanted.size()) == wanted);
    const Folder folder;
    const std::string path = live.save(folder / "saved.kymo");
    CHECK(totals_of(*must_open(path)).substr(0, wanted.size()) == wanted);
    CHECK(json_at("/count", {"stats", path, "--function", "update (first.c)"}) == "60001");
    must_succeed(test::kymo({"compact", path, "-o", folder / "small.kymo"}));
    CHECK(totals_of(*must_open(folder / "small.kymo")).substr(0, wanted.size()) == wanted);
  }
}

TEST_CASE("the copies of one function keep one name") {
  using enum FunctionSite::Origin;
  // Out of line, split off, and inlined, for which GCC gives no parameters.
  CHECK(joined({{sampled, "f", "f", "/a.c", "1 /app", 3}, {sampled, "f", "f.cold", "/a.c", "1 /app", 3}}) == "f;f;");
  CHECK(joined({{sampled, "f", "f(int)", "/a.cpp", "1 /app", 3},
                {sampled, "f", "f", "/a.cpp", "1 /app", 3},
                {sampled, "f", "f(char)", "/a.cpp", "1 /app", 9}}) == "f(int);f(int);f(char);");
  // From a header, in two modules, of which one has no debug information.
  CHECK(joined({{sampled, "f", "f(int)", "/usr/include/lib/f.h", "1 /app", 3},
                {sampled, "f", "f(int)", "/include/lib/f.h", "2 /liba.so", 3},
                {sampled, "f", "f(int)", "", "3 /libb.so"}}) == "f;f;f;");
  // The parts of a C library function. The program's own function of that name is not one of them.
  CHECK(joined({{sampled, "time", "time", "", "1 /lib/libc.so.6"}, {sampled, "time", "time", "", "2 [vdso]"}}) ==
        "time;time;");
  CHECK(joined({{sampled, "read", "read", "/usr/include/bits/unistd.h", "1 /app", 3},
                {sampled, "read", "read", "", "2 /lib/libc.so.6"},
                {sampled, "read", "read", "/a.c", "1 /app", 3}}) == "read (libc.so.6);read (libc.so.6);read (a.c);");
  // Two macros in its body, and two ways to include it.
  CHECK(joined({{declared, "f", "void f()", "a.cpp", "", 3}, {declared, "f", "void f()", "a.cpp", "", 9}}) == "f;f;");
  CHECK(joined({{declared, "f", "f", "../inc/f.h", "", 3}, {declared, "f", "f", "src/../inc/f.h", "", 3}}) == "f;f;");
  // Both a macro and the compiler instrument it.
  CHECK(joined({{declared, "f", "f", "a.c", "", 4}, {instrumented, "f", "f", "/src/a.c", "1 /app", 3}}) == "f;f;");
}

TEST_CASE("a name gains only what tells it apart") {
  using enum FunctionSite::Origin;
  CHECK(joined({{declared, "B::f", "void x::A::B::f()", "a.cpp", "", 1},
                {declared, "B::f", "int* y::A::B::f() const", "a.cpp", "", 2},
                {declared, "B::f", "int* y::A::B::f()", "a.cpp", "", 3},
                {declared, "B::f", "void {anonymous}::B::f()", "b.cpp", "", 4},
                {declared, "B::f", "void C::g(int) const::B::f()", "b.cpp", "", 5}}) ==
        "x::A::B::f;y::A::B::f() const;y::A::B::f();B::f;g(int) const::B::f;");
  CHECK(joined({{declared, "operator()",
                 "auto g()::(anonymous class)::operator()()::(anonymous class)::operator()(int) const"}}) ==
        "g()::<lambda()>::<lambda(int)>;");
  CHECK(joined({{sampled, "main", "main", "", "1 /bin/cc"}, {sampled, "main", "main", "", "2 /bin/ld"}}) ==
        "main (cc);main (ld);");
  // What was sampled does not rename a zone.
  CHECK(joined({{declared, "f", "f", "a.c", "", 4}, {sampled, "f", "f", "/b.c", "1 /app", 3}}) == "f;f;");
  // Imported scripts.
  CHECK(joined({{declared, "run", "column 1", "a.js", "", 1},
                {declared, "run", "column 1", "a.js", "", 9},
                {declared, "run", "column 1", "b.js", "", 1}}) == "run (a.js:1);run (a.js:9);run (b.js);");
  CHECK(joined({{declared, "(anonymous)", "column 1", "lib/a.js", "", 5}}) == "(anonymous) (a.js:5);");
  CHECK(joined({{declared, "main", "main", "", "/bin/cc", 0, true}, {declared, "main", "main", "", "/bin/ld"}}) ==
        "main;main (ld);");
}
