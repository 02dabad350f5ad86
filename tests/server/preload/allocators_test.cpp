// Tests --memory with allocators other than the C library's, and with plugins that bypass preloaded libraries.
#include <doctest/doctest.h>

#include "tests/server/preload/traced.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("preloaded_memory");

namespace {

bool is_found(std::string_view library) {
  return !library.ends_with("NOTFOUND");
}

/// A build of the scenarios, and what is preloaded into it.
struct Setup {
  std::string program = "kymo-unmodified";
  std::string preloaded;

  [[nodiscard]] Traced trace(const std::string& scenario, const Words& options = {"--memory"}) const {
    return {options, {built(program), scenario}, {"LD_PRELOAD=" + preloaded}};
  }
};

std::vector<Setup> setups_of(const std::string& name, const std::string& library) {
  return {{"kymo-with-" + name, ""}, {"kymo-unmodified", library}};
}

Numbers blocks(double count, double bytes, double live_count, double live_bytes) {
  return {{"count", count}, {"bytes", bytes}, {"live_blocks", live_count}, {"live_bytes", live_bytes}};
}

/// The allocations of a function and of all that it calls, such as the C++ runtime's `operator new`.
Numbers under(const Traced& traced, const std::string& function) {
  return traced.allocations("", {"--under", function});
}

void check_new_and_delete(const Traced& traced) {
  traced.check_clean();
  traced.check_unchanged();
  CHECK(under(traced, "every_new") == blocks(12, 64 * 4095, 0, 0));
  CHECK(under(traced, "leak_arrays") == blocks(100, 200'000, 100, 200'000));
  CHECK(traced.allocations(">fail_to_grow") == blocks(1, 555, 1, 555));
}

void check_allocator(const Setup& setup) {
  CAPTURE(setup.program);
  const Traced traced = setup.trace("news", {"--memory", "--locks"});
  check_new_and_delete(traced);
  for (const std::string& path : traced.paths("")) CHECK_FALSE(contains(path, ">mi_"));
  CHECK(traced.allocations(">mix_with_free") == blocks(6, 63 * 1024, 1, 32 * 1024));
  CHECK(traced.paths(">every_new").size() == 1);

  const Traced late = setup.trace("late-frees");
  late.check_clean();
  CHECK(under(late, "for_late_frees") == blocks(2, 300, 0, 0));
}

void check_new_handler(const Setup& setup) {
  const Traced traced = setup.trace("no-memory");
  traced.check_clean();
  traced.check_unchanged();
  CHECK(traced.outcome.output.ends_with("bad_alloc\nbad_alloc\n"));
  CHECK(traced.allocations(">make_reserve") == blocks(1, 1 << 20, 0, 0));
  CHECK(traced.allocations(">on_no_memory") == blocks(1, 77, 1, 77));
  CHECK(under(traced, "leak_arrays") == blocks(100, 200'000, 100, 200'000));
}

void check_plugin(const std::string& plugin, const std::string& preloaded, double shared_blocks) {
  const Traced traced({"--memory"}, unmodified("deepbind", 4), {"PLUGIN=" + built(plugin), "LD_PRELOAD=" + preloaded});
  traced.check_clean();
  traced.check_unchanged();
  CHECK(under(traced, "work_in_plugin") == blocks(8, 4 * 104'000, 4, 400'000));
  CHECK(under(traced, "start_plugin") == blocks(4, 1200, 4, 1200));
  CHECK(traced.allocations(">make_reserve") == blocks(shared_blocks, shared_blocks * (1 << 20), 0, 0));
}

}  // namespace

TEST_CASE(
    "with the C library, each new counts once, a failed realloc not at all, and no other allocator seems present") {
  const Traced traced = Setup().trace("news");
  check_new_and_delete(traced);
  CHECK(traced.outcome.output.starts_with("mallocx 0, tc_malloc 0, mi_malloc 0\n"));
  check_new_handler({});
}

TEST_CASE("jemalloc's new, delete and own functions are seen" * doctest::skip(!is_found(KYMO_JEMALLOC))) {
  for (const Setup& setup : setups_of("jemalloc", KYMO_JEMALLOC)) check_allocator(setup);
  check_new_handler({"kymo-with-jemalloc", ""});
}

TEST_CASE("tcmalloc's new, delete and own functions are seen" * doctest::skip(!is_found(KYMO_TCMALLOC))) {
  for (const Setup& setup : setups_of("tcmalloc", KYMO_TCMALLOC)) check_allocator(setup);
  check_new_handler({"kymo-with-tcmalloc", ""});
}

TEST_CASE("mimalloc's new, delete and own functions are seen" * doctest::skip(!is_found(KYMO_MIMALLOC))) {
  for (const Setup& setup : setups_of("mimalloc", KYMO_MIMALLOC)) check_allocator(setup);
}

TEST_CASE("an address that a realloc gives up is freed before another thread's block takes it") {
  const Traced traced = Setup{.preloaded = built("kymo-slow-realloc.so")}.trace("overtaken");
  traced.check_clean();
  REQUIRE(traced.outcome.output == "same address\n");
  CHECK(traced.allocations(">take_address") == blocks(1, 20'000, 1, 20'000));
  CHECK(traced.allocations(">give_up_address").at("live_bytes") == 0);
}

TEST_CASE("threads that resize blocks of one heap at once are counted exactly") {
  const Traced traced({"--memory"}, unmodified("moves", 4));
  traced.check_clean();
  CHECK(traced.allocations(">grow_and_free") == blocks(4 * 20'000 * 3, 4 * 20'000 * 13'000, 0, 0));
}

TEST_CASE("a plugin that is opened with RTLD_DEEPBIND is traced from its constructor on") {
  check_plugin("kymo-deep.so", "", 4);
}

TEST_CASE("a deeply bound plugin keeps the C library's allocator when the program has another" *
          doctest::skip(!is_found(KYMO_JEMALLOC))) {
  check_plugin("kymo-deep.so", KYMO_JEMALLOC, 0);
}

TEST_CASE("an allocator that comes with a plugin is traced" * doctest::skip(!is_found(KYMO_MIMALLOC))) {
  check_plugin("kymo-deep-mimalloc.so", "", 0);
}

TEST_CASE("a deeply bound plugin's wait for a lock is seen" * doctest::test_suite("preloaded_locks")) {
  const Traced traced({"--locks"}, unmodified("deepbind-lock"), {"PLUGIN=" + built("kymo-deep.so")});
  traced.check_clean();
  const Numbers plugin = traced.recording.rows({"stats"}).at("lock_in_plugin");
  CHECK(plugin.at("metrics/waits/inclusive") == 1);
  CHECK(plugin.at("metrics/wait time/inclusive") >= nap_of(20));
}

TEST_CASE("a recording without any allocation says what may be the cause") {
  const Traced traced({"--memory"}, {"true"});
  CHECK(contains(traced.outcome.errors, "--memory recorded no allocation"));
  CHECK_FALSE(contains(Setup().trace("news").outcome.errors, "--memory recorded no allocation"));
}
