// Tests --memory on programs with known results.
#include <doctest/doctest.h>

#include "tests/server/preload/traced.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("preloaded_memory");

TEST_CASE("a leak is found to the byte, with its stack") {
  const Traced traced({"--memory"}, unmodified("leak"));
  traced.check_clean();
  const Numbers leak = traced.allocations(">forgetful>leak");
  CHECK(leak.at("live_bytes") == 10'000);
  CHECK(leak.at("live_blocks") == 10);
  const Words paths = traced.paths(">forgetful>leak");
  REQUIRE(paths.size() == 1);
  CHECK(paths[0].starts_with(">_start>"));
  CHECK(contains(paths[0], ">main>"));

  const auto tidy = traced.recording.rows({"stats", "--memory", "--under", "tidy"}, "/pools").at("malloc");
  CHECK(tidy.at("bytes") == 500'000);
  CHECK(tidy.at("count") == 100);
  CHECK(tidy.at("live_bytes") == 0);
  // The leak, and one of the blocks that came and went.
  CHECK(traced.allocations("", {"--at", "peak"}).at("live_bytes") >= 15'000);
  CHECK(traced.allocations("", {"--at", "peak", "--under", "tidy"}).at("live_bytes") == 5000);

  const auto functions = traced.recording.rows({"stats"});
  CHECK(functions.at("forgetful").at("metrics/malloc bytes/inclusive") == 10'000);
  CHECK(functions.at("forgetful").at("metrics/malloc bytes/self") == 0);
  CHECK(functions.at("leak").at("metrics/malloc allocations/self") == 10);
}

TEST_CASE("every function of the malloc family counts once") {
  const Traced traced({"--memory"}, unmodified("leak"));
  // Each size is another power of two, so the sum says which are missing.
  const Numbers family = traced.allocations(">every_way");
  CHECK(family.at("bytes") == 2047);
  CHECK(family.at("count") == 11);
  CHECK(family.at("live_blocks") == 0);
}

TEST_CASE("a library's constructor is traced, but the C++ runtime's own reserve is no leak") {
  const Traced traced({"--memory"}, unmodified("leak"));
  CHECK(traced.allocations(">start_early").at("live_bytes") == 10);
  CHECK(traced.allocations("").at("live_bytes") < 20'000);
}

TEST_CASE("allocations that fail give the same results and errno") {
  const Traced traced({"--memory"}, unmodified("failures"));
  traced.check_clean();
  traced.check_unchanged();
  CHECK(traced.allocations("").at("bytes") >= 100);
  CHECK(traced.allocations("").at("bytes") < 1e6);
}

TEST_CASE("sampling by bytes estimates the small blocks, and keeps the large ones exact") {
  const Traced all({"--memory"}, unmodified("many"));
  all.check_clean();
  CHECK(all.allocations(">small_blocks").at("count") == 1'000'000);
  CHECK(all.allocations(">small_leaks").at("live_bytes") == 30'000'000);

  const Traced sampled({"--memory-sample", "4K"}, unmodified("many"));
  sampled.check_clean();
  CHECK(info(sampled.recording.path).events < info(all.recording.path).events / 20);
  // Each is some 7,000 to 10,000 samples, so a tenth is over eight standard deviations.
  const auto about = [](double value) { return doctest::Approx(value).epsilon(0.1); };
  const Numbers blocks = sampled.allocations(">small_blocks");
  CHECK(blocks.at("bytes") == about(40e6));
  CHECK(blocks.at("count") == about(1e6));
  CHECK(blocks.at("live_bytes") == 0);
  const Numbers leaks = sampled.allocations(">small_leaks");
  CHECK(leaks.at("live_bytes") == about(30e6));
  CHECK(leaks.at("live_blocks") == about(1e5));
  CHECK(sampled.allocations(">large_leaks").at("live_bytes") == 700'000);
  CHECK(sampled.allocations(">large_leaks").at("live_blocks") == 7);
}

TEST_CASE("odd stacks are followed, and one that makes no sense is cut") {
  const Traced traced({"--memory"}, unmodified("stacks"));
  traced.check_clean();
  const auto path_to = [&](const std::string& end) {
    const Words paths = traced.paths(end);
    REQUIRE_MESSAGE(paths.size() == 1, end);
    return paths[0];
  };
  CHECK(path_to(">odd_stacks>realigned>with_alloca>leak").starts_with(">_start>"));
  CHECK_FALSE(path_to(">on_small_stack>leak").starts_with(">[truncated]"));
  CHECK(traced.allocations(">in_fiber>leak").at("bytes") == 8);
  CHECK(traced.allocations(">behind_nonsense>leak").at("count") == 6);
  const std::string deep = path_to(">recurse>leak");
  CHECK(deep.starts_with(">[truncated]>recurse>"));
  CHECK(std::count(deep.begin(), deep.end(), '>') > 340);
#if defined(__x86_64__)
  CHECK(contains(path_to(">in_handler>leak"), ">odd_stacks>interrupted>"));
#endif
}

TEST_CASE("blocks go from thread to thread, and threads come and go") {
  const Traced traced({"--memory", "--locks"}, unmodified("threads", 200));
  traced.check_clean();
  traced.check_unchanged();
  CHECK(traced.allocations(">make_block").at("count") == 200 * 100);
  CHECK(traced.allocations(">make_block").at("live_blocks") == 0);
}

TEST_CASE("a plugin that takes another's place has its own names and stacks") {
  const Traced traced({"--memory"}, unmodified("plugins", 3));
  traced.check_clean();
  traced.check_unchanged();
  CHECK(traced.allocations(">first_plugin").at("bytes") == 3 * 1000);
  CHECK(traced.allocations(">other_plugin").at("bytes") == 3 * 2000);
  for (const std::string& path : traced.paths("_plugin")) CHECK(contains(path, ">main>"));
}
