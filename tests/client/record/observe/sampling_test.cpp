// Tests the sampling of real programs, as an ordinary user. Where perf events are refused, most cases test the timer.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/source/annotation.hpp"
#include "client/derive/track_deriver.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("sampling");

namespace {

namespace fs = std::filesystem;

double share_of(const SampleRow& part, const SampleRow& whole) {
  return static_cast<double>(part.weight) / static_cast<double>(whole.weight);
}

/// Of the time in work::spin, 80% comes from work::heavy.
void check_split(const std::string& path, double tolerance) {
  const auto rows = samples(path);
  CHECK(std::abs(share_of(rows.at("work::heavy"), rows.at("work::spin")) - 0.8) < tolerance);
  CHECK(std::abs(share_of(rows.at("work::light"), rows.at("work::spin")) - 0.2) < tolerance);
  CHECK(rows.at("main").samples >= rows.at("work::spin").samples);
  CHECK(rows.at("work::heavy").samples + rows.at("work::light").samples >= rows.at("work::spin").samples);
}

}  // namespace

TEST_CASE("an 80/20 split is found without frame pointers" * doctest::skip(!has_perf_events())) {
  OrdinaryUser user;
  for (const char* name : {"kymo-busy", "kymo-busy-static"}) {
    const std::string path = user.record({"--", user.program(name), "split", "2500"});
    fs::remove(user.program(name));
    check_split(path, 0.04);
    const auto rows = samples(path);
    // Every stack of the work reaches main. Loading and exiting are outside it, and take as long as the machine needs.
    CHECK(samples(path, {"--under", "main"}).at("work::spin").samples == rows.at("work::spin").samples);
    auto placed = rows.at("main").samples;
    for (const char* outside : {"_dl_start", "_dl_init", "exit", "[unsampled]"}) {
      if (rows.contains(outside)) placed += rows.at(outside).samples;
    }
    CHECK(placed >= info(path).samples - 5);
    CHECK(rows.at("main").samples > 2000);
    // It calls nothing, but an interrupt puts the kernel under any function.
    auto under_mix = samples(path, {"--under", "work::mix"});
    CHECK(rows.at("work::mix").self_samples + under_mix["[kernel]"].samples == rows.at("work::mix").samples);
    CHECK(json_at("/callers/0/name", {"callers", path, "work::mix"}) == "\"work::spin\"");
    CHECK(stats(path).at("work::heavy").inclusive == rows.at("work::heavy").weight);
  }
}

TEST_CASE("a timer takes over where perf events are refused") {
  OrdinaryUser user(Perf::refuse);
  const std::string path = user.record({"--", user.program("kymo-busy"), "split", "2500"});
  CHECK(contains(info(path).warnings, "samples come from a timer: perf events are refused"));
  CHECK(share_of(samples(user.record({"--", user.program("kymo-busy"), "plugin", user.program("kymo-plugin.so")}))
                     .at("plugin_work"),
                 {.weight = 300 * kMillisecond}) > 0.9);
  CHECK(share_of(samples(user.record({"--", user.program("kymo-busy"), "jit"})).at("JS:*hot loop (app.js:3)"),
                 {.weight = 400 * kMillisecond}) > 0.85);
  check_split(path, 0.08);
}

TEST_CASE("a running program is sampled by its pid, and goes on" * doctest::skip(!has_perf_events())) {
  OrdinaryUser user;
  Child program(user.command({user.program("kymo-busy"), "serve"}));
  program.read_line();
  check_split(user.record({"--duration", "1500ms", "--pid", std::to_string(program.pid())}), 0.08);
  CHECK(program.is_running());
}

TEST_CASE("a server samples itself for a client at an address") {
  for (const Perf perf : {Perf::allow, Perf::refuse}) {
    OrdinaryUser user(perf);
    Child program(user.command({user.program("kymo-busy-zones"), "serve"}));
    program.read_line();
    std::string listing;
    wait_until("its address", [&] {
      return contains(listing = run(user.command({user.program("kymo"), "list"})).output, "127.");
    });
    listing.erase(0, listing.find("127."));
    const std::string address = listing.substr(0, listing.find_first_of(" \n"));
    const auto rows = samples(user.record({"--duration", "1s", "--sample", "1000", "--connect", address}));
    CHECK(share_of(rows.at("work::spin"), rows.at("work::split")) > 0.8);
    CHECK(rows.at("main").samples >= rows.at("work::split").samples);
  }
}

TEST_CASE("samples join a program's zones only when asked, and can be limited to one") {
  OrdinaryUser user;
  CHECK(info(user.record({"--", user.program("kymo-busy-zones"), "split", "100"})).samples == 0);
  const std::string path = user.record({"--sample", "2000", "--", user.program("kymo-busy-zones"), "split", "500"});
  CHECK(stats(path).contains("heavy zone"));
  const auto within = samples(path, {"--within", "light zone"});
  CHECK(share_of(within.at("work::light"), within.at("main")) > 0.8);
  CHECK(share_of(within.at("main"), samples(path).at("main")) < 0.4);
}

TEST_CASE("--wall counts a blocked thread where it waits" * doctest::skip(!has_ptrace())) {
  OrdinaryUser user;
  const auto rows = samples(user.record({"--wall", "--", user.program("kymo-busy"), "waits"}));
  CHECK(rows.at("work::doze").weight > 500 * kMillisecond);
  CHECK(rows.at("main").weight >= rows.at("work::doze").weight + rows.at("work::split").weight);
  auto busy = samples(user.record({"--", user.program("kymo-busy"), "waits"}));
  CHECK(busy["work::doze"].weight < 20 * kMillisecond);
}

TEST_CASE("another counter is a metric of its own" * doctest::skip(!has_perf_events())) {
  OrdinaryUser user;
  const std::string path =
      user.record({"--sample-on", "cpu-clock,page-faults,cycles", "--", user.program("kymo-busy"), "grow"});
  auto faults = samples(path, {"--event", "page-faults"});
  CHECK(faults.at("work::grow").weight > 10 * faults["work::spin"].weight);
  CHECK(samples(path, {"--event", "cpu-clock"}).at("work::spin").weight > 300 * kMillisecond);
  CHECK(contains(json_at("/sampled_events", {"info", path}), "cycles") !=
        contains(info(path).warnings, "cycles is not sampled: "));
}

TEST_CASE("code is named in a library that came and went, and from a JIT map") {
  OrdinaryUser user;
  auto rows = samples(user.record({"--", user.program("kymo-busy"), "plugin", user.program("kymo-plugin.so")}));
  CHECK(share_of(rows.at("plugin_work"), rows.at("main")) > 0.9);
  rows = samples(user.record({"--", user.program("kymo-busy"), "jit"}));
  CHECK(share_of(rows.at("JS:*hot loop (app.js:3)"), rows.at("main")) > 0.9);
}

TEST_CASE("symbols come from a debug file, then or later, and never from another build") {
  OrdinaryUser user;
  const Folder symbols;
  const std::string program = user.program("kymo-busy");
  must_succeed(run({"objcopy", "--only-keep-debug", program, symbols / "busy.debug"}));
  must_succeed(run({"objcopy", "--strip-all", "--add-gnu-debuglink=" + symbols / "busy.debug", program}));

  const std::string stripped = user.record({"--", program, "split", "200"});
  const auto count_nameless = [](const auto& rows) {
    return std::ranges::count_if(rows, [](const auto& row) { return row.first.starts_with("kymo-busy+0x"); });
  };
  // Each of main, heavy, light and spin has a row.
  CHECK(count_nameless(samples(stripped)) >= 4);
  CHECK_FALSE(samples(stripped).contains("main"));
  const auto later = samples(stripped, {"--symbols", symbols.path()});
  CHECK((later.contains("work::mix") && count_nameless(later) == 0));

  fs::copy_file(symbols / "busy.debug", user.folder / "busy.debug");
  CHECK(samples(user.record({"--", program, "split", "200"})).contains("work::mix"));

  fs::remove(user.folder / "busy.debug");
  const Folder others;
  fs::copy_file(built("kymo-busy-zones"), others / "kymo-busy");
  const auto refused = load_symbols(*File::open_for_reading(stripped), {others.path()}, {});
  CHECK(contains(refused.error().message, "names any more of the code; " + others / "kymo-busy" + " is not used"));
  CHECK(load_symbols(*File::open_for_reading(stripped), {symbols.path()}, {}).ok());
  fs::remove(program);
  CHECK_FALSE(samples(stripped, {"--symbols", others.path()}).contains("main"));
  CHECK(contains(info(stripped, {"--symbols", others.path()}).warnings, "another build id"));
  CHECK(contains(test::kymo({"stats", stripped, "--symbols", others / "none"}).errors, "cannot look for symbols in"));
}

TEST_CASE("a binary that is damaged beyond its code gives its own name in brackets") {
  OrdinaryUser user;
  const std::string program = user.program("kymo-busy");
  std::string bytes = read_file(program);
  // Symbols, DWARF and the section headers are all in the last three quarters.
  std::fill(bytes.begin() + static_cast<ptrdiff_t>(bytes.size() / 4), bytes.end(), '\x7f');
  write_file(program, bytes);
  const std::string path = user.record({"--", program, "split", "200"});
  CHECK(samples(path).at("[kymo-busy]").self_samples > info(path).samples / 2);
}

TEST_CASE("samples are found by line and by instruction") {
  OrdinaryUser user;
  const std::shared_ptr<Capture> capture = must_open(user.record({"--", user.program("kymo-busy"), "split", "300"}));
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  const Dictionary& dictionary = capture->dictionary;
  Reader reader(*capture);
  const Scope scope = Scope::everything(*snapshot, usual_event(*snapshot));
  const Site& spin =
      dictionary.site(dictionary.first_site_of(*find_function(reader, *snapshot, "work::spin", scope.event)));
  const Annotation annotation = *annotate(reader, *snapshot, scope, spin);

  const std::string source = read_file(dictionary.text(spin.file));
  const auto line_of = [&](const char* text) {
    return static_cast<uint32_t>(
        1 + std::count(source.begin(), source.begin() + static_cast<ptrdiff_t>(source.find(text)), '\n'));
  };
  CHECK(annotation.hottest_line == line_of("value = mix(value)"));
  CHECK(annotation.lines.at(line_of("the hot line")).self > 0);
  CHECK(annotation.lines.at(line_of("spin(4 * steps)")).inclusive > annotation.total / 2);

  Modules modules({});
  Result<CodeListing> listing = list_code({modules}, dictionary, spin, annotation);
  REQUIRE(listing.ok());
  int64_t weight = 0;
  int64_t hottest_weight = 0;
  for (const CodeListing::Row& row : listing->rows) {
    weight += row.values.inclusive;
    if (row.line == annotation.hottest_line) hottest_weight += row.values.inclusive;
  }
  CHECK(hottest_weight == annotation.lines.at(annotation.hottest_line).inclusive);
  CHECK(weight_of_code(reader, *snapshot, scope, *listing).value() == weight);
  CHECK(std::ranges::any_of(listing->arrows, [](const JumpArrow& loop) { return loop.target < loop.sources.back(); }));
  // The listing reaches the function's end, wherever the compiler has put its return.
  const std::string& last = listing->rows.back().instruction.mnemonic;
  CHECK((last == "ret" || last == "jmp"));
  CHECK(std::any_of(listing->rows.begin(), listing->rows.end(),
                    [](const auto& row) { return row.instruction.mnemonic == "ret"; }));
  CHECK(listing->rows[listing->hottest].line == annotation.hottest_line);
}

TEST_CASE("an inlined or a nameless function is disassembled with all of the code around it") {
  OrdinaryUser user;
  const auto code_of = [&](const std::string& name) {
    const std::string path = user.record({"--", user.program("kymo-busy"), "split", "300"});
    const std::shared_ptr<Capture> capture = must_open(path);
    const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
    Reader reader(*capture);
    const Scope scope = Scope::everything(*snapshot, usual_event(*snapshot));
    const Site& site = capture->dictionary.site(
        capture->dictionary.first_site_of(*find_function(reader, *snapshot, name, scope.event)));
    const Annotation annotation = *annotate(reader, *snapshot, scope, site);
    Modules modules({});
    const CodeListing listing = *list_code({modules}, capture->dictionary, site, annotation);
    int64_t weight = 0;
    for (const CodeListing::Row& row : listing.rows) weight += row.values.self;
    // The other time has no instruction.
    auto rows = samples(path);
    CHECK(weight > (annotation.total - rows["[kernel]"].weight - rows["[unsampled]"].weight) * 9 / 10);
    return listing.rows.at(0).instruction.address;
  };
  const uint64_t start = code_of("work::spin");
  CHECK(code_of("work::mix") == start);
  must_succeed(run({"objcopy", "--strip-all", user.program("kymo-busy")}));
  CHECK(code_of(fmt::format("kymo-busy+{:#x}", start)) == start);
}

TEST_CASE("two sampled runs are compared") {
  OrdinaryUser user;
  const std::string before = user.record({"--", user.program("kymo-busy"), "split", "300"});
  const std::string after = user.record({"--", user.program("kymo-busy"), "split", "900"});
  CHECK(test::kymo({"compare", before, after, "--fail-over", "50%"}).status == 1);
  CHECK(test::kymo({"compare", after, before, "--fail-over", "50%"}).status == 0);
}
