// Benchmarks the import of 2 GB of Trace Event JSON, in order and shuffled, against a parser that only parses.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "tests/bench/parts.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr uint32_t kEventsPerRound = 8;
constexpr uint32_t kZonesPerRound = 5;
constexpr uint32_t kManyEvents = 16'000'000;

uint64_t mixed(uint64_t number) {
  number *= 0x9e3779b97f4a7c15;
  return (number ^ number >> 31U) * 0xbf58476d1ce4e5b9 >> 24U;
}

/// Writes one event as Chrome would. Each round is on one of 16 threads: a begin, four complete events of which two
/// have arguments, a counter, an instant, and the end.
void write_event(uint32_t number, fmt::memory_buffer& out) {
  const uint32_t round = number / kEventsPerRound;
  const uint32_t step = number % kEventsPerRound;
  const uint64_t noise = mixed(number);
  const uint64_t time = 9'632'390'457'000 + uint64_t{number} * 20'000 + noise % 5000;
  const auto to = std::back_inserter(out);
  fmt::format_to(to, R"({{"pid":6543,"tid":{},"ts":{}.{:03},"ph":"{}","cat":"toplevel",)", 259 + mixed(round) % 16,
                 time / 1000, time % 1000, "BXXXXCiE"[step]);
  if (step == 0 || step == 7) {
    fmt::format_to(to, R"("name":"ThreadControllerImpl::RunTask","args":{{}}}})");
  } else if (step <= 4) {
    fmt::format_to(to, R"("name":"LayerTreeHost::Update{}","dur":{}.{:03},"args":)", noise % 200,
                   step == 1 ? 85 : noise % 12, noise % 1000);
    step % 2 == 0 ? fmt::format_to(to, R"({{"file":"cc/trees/layer.cc","id":{}}}}})", round)
                  : fmt::format_to(to, "{{}}}}");
  } else {
    fmt::format_to(to, R"("name":"{}","args":{{"value":{}}}}})", step == 5 ? "heap" : "tick", noise % 100'000);
  }
}

/// simdjson reads a long list only as lines without commas.
void write_trace(const std::string& path, uint32_t events, bool is_shuffled, bool is_lines) {
  std::vector<uint32_t> order(events);
  std::iota(order.begin(), order.end(), 0);
  if (is_shuffled) std::shuffle(order.begin(), order.end(), std::mt19937_64(1));
  std::ofstream file(path);
  file << (is_lines ? "" : "{\"traceEvents\":[\n");
  fmt::memory_buffer line;
  for (const uint32_t number : order) {
    line.clear();
    write_event(number, line);
    file.write(line.data(), static_cast<std::streamsize>(line.size()))
        << (is_lines || number == order.back() ? "\n" : ",\n");
  }
  if (!(file << (is_lines ? "" : "]}\n") << std::flush)) throw std::runtime_error("cannot write " + path);
}

struct Case {
  const char* name;
  uint32_t events;
  bool is_shuffled;
  Samples seconds;
  Samples megabytes;
};

}  // namespace

void measure_importing(const std::string& path, Results& results) {
  const Folder folder;
  Case cases[] = {{"in order", kManyEvents, false},
                  {"shuffled", kManyEvents, true},
                  {"a tenth, in order", kManyEvents / 10, false},
                  {"a tenth, shuffled", kManyEvents / 10, true}};
  for (const Case& each : cases) write_trace(folder / each.name, each.events, each.is_shuffled, false);
  write_trace(folder / "lines", kManyEvents, false, true);
  sync();

  Samples parsing;
  int64_t missing = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Outcome parsed = run({built("kymo-workload-simdjson"), folder / "lines"});
    if (parsed.status != 0 || std::stoll(parsed.output) != kManyEvents)
      throw std::runtime_error("simdjson failed: " + parsed.errors);
    parsing.values.push_back(std::stod(parsed.output.substr(parsed.output.find(' '))) / kSecond);
    for (Case& each : cases) {
      std::filesystem::remove(path);
      const Nanos start = now();
      const Outcome outcome = kymo::test::kymo({"import", folder / each.name, "-o", path});
      each.seconds.values.push_back(static_cast<double>(now() - start) / kSecond);
      if (outcome.status != 0) throw std::runtime_error("the import failed: " + outcome.errors);
      each.megabytes.values.push_back(static_cast<double>(outcome.peak_megabytes));
      const Info found = info(path);
      const int64_t rounds = each.events / kEventsPerRound;
      missing += std::abs(found.zones - rounds * kZonesPerRound) + found.unfinished_zones +
                 std::abs(found.instants - rounds) + std::abs(found.counter_points - rounds);
    }
  }
  Results::figure(
      "size, GB; events",
      fmt::format("{:.2f}; {}", static_cast<double>(std::filesystem::file_size(folder / cases[0].name)) / 1e9,
                  kManyEvents));
  Results::figure("simdjson, parsing from memory, s", parsing.text(1, 2));
  for (const Case& each : cases)
    Results::figure(fmt::format("start to finished file, {}, s", each.name), each.seconds.text(1, 2));
  results.goal("in order, over simdjson", cases[0].seconds.median() / parsing.median(), 4, "times");
  for (size_t index = 0; index < 2; ++index) {
    results.goal(fmt::format("memory, {}", cases[index].name), cases[index].megabytes.greatest(), 256, "MB");
    results.goal(fmt::format("time over that of a tenth, {}", cases[index].name),
                 cases[index].seconds.median() / cases[index + 2].seconds.median(), 12, "times");
  }
  results.goal("events missing, in all rounds", static_cast<double>(missing), 0, "");
}

}  // namespace kymo::bench
