// Runs a workload alone, under Kymo or under another profiler, and collects its time, memory and file size.
#include "tests/bench/variant.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "tests/bench/memory.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr Nanos kLongest = 600 * kSecond;

Outcome must_end(Child& child, const std::string& name) {
  Outcome outcome = child.wait(kLongest);
  if (outcome.status != 0) throw std::runtime_error(name + " failed: " + outcome.errors);
  return outcome;
}

Words command_for(Words start, const Workload& workload) {
  start.insert(start.end(), {workload.name, std::to_string(workload.events)});
  return start;
}

Words command_for(const std::string& kind, const Workload& workload) {
  if (!workload.program.empty()) return {workload.program, kind};
  return command_for(Words{built("kymo-workload-" + kind)}, workload);
}

void check_count(const std::string& whose, const Workload& workload, int64_t found) {
  if (found == workload.events) return;
  throw std::runtime_error(
      fmt::format("{}'s capture of '{}' has {} events of {}", whose, workload.name, found, workload.events));
}

}  // namespace

Outcome must_run(const Words& command) {
  Child child(command);
  return must_end(child, command[0]);
}

std::optional<Peer> Peer::find() {
  const char* command = std::getenv("KYMO_BENCH_PEER");
  if (command == nullptr || *command == '\0') return std::nullopt;
  const std::string output = must_run({command, "name"}).output;
  return Peer{command, output.substr(0, output.find('\n'))};
}

/// Without a `recorder`, the command itself is measured as the recorder.
std::string Variant::run(const Words& command, const Words& variables, const Words& recorder) {
  constexpr Nanos kPollInterval = 20 * kMillisecond;
  const Nanos start = now();
  Child program(command, variables);
  std::optional<Child> other;
  Child& watched = recorder.empty() ? program : other.emplace(recorder);
  recorder_bytes_over_time = {{0}};
  while (!watched.ends_within(kPollInterval)) {
    if (now() > start + kLongest) throw std::runtime_error("gave up waiting for " + command[0]);
    const auto bytes = static_cast<double>(peak_resident_bytes(std::to_string(watched.pid())));
    recorder_bytes_over_time.values.push_back(std::max(bytes, recorder_bytes_over_time.values.back()));
  }
  wall_time.values.push_back(static_cast<double>(now() - start));
  const Nanos recorder_time = other ? must_end(*other, recorder[0]).cpu_time : 0;
  const Outcome outcome = must_end(program, command[0]);
  all_time.values.push_back(static_cast<double>(outcome.cpu_time + recorder_time));
  recorder_bytes.values.push_back(recorder_bytes_over_time.values.back());
  return outcome.output;
}

void Variant::read_figures(const Workload& workload, const std::string& output) {
  if (!workload.program.empty()) return;
  std::istringstream numbers(output);
  numbers >> thread_time.values.emplace_back() >> program_bytes.values.emplace_back();
  tenth_times = tenth_bytes = {};
  for (int tenth = 0; tenth < 10; ++tenth)
    numbers >> tenth_times.values.emplace_back() >> tenth_bytes.values.emplace_back();
  if (!numbers) throw std::runtime_error("the workload '" + workload.name + "' did not print its figures");
}

std::string Variant::read_stats(const Words& command, const std::string& path) {
  file_bytes.values.push_back(static_cast<double>(std::filesystem::file_size(path)));
  const Nanos start = now();
  const Outcome outcome = must_run(command);
  stats_time.values.push_back(static_cast<double>(now() - start));
  stats_bytes.values.push_back(static_cast<double>(outcome.peak_megabytes << 20U));
  return outcome.output;
}

void Variant::run_alone(const std::string& kind, const Workload& workload) {
  read_figures(workload, run(command_for(kind, workload), {"KYMO_MODE=on-demand"}));
}

void Variant::run_alone(const Peer& peer, const Workload& workload) {
  read_figures(workload, run(command_for(Words{peer.command, "idle"}, workload)));
}

void Variant::record(const Workload& workload, const std::string& path) {
  std::filesystem::remove(path);
  Words command = kymo_command({"record", "-o", path, "--"});
  for (const std::string& word : command_for("kymo", workload)) command.push_back(word);
  read_figures(workload, run(command));
  check_capture(workload, path);
}

void Variant::record_through_kymo(const Peer& peer, const Workload& workload, const std::string& path) {
  std::filesystem::remove(path);
  const Words recorder = kymo_command({"record", "-o", path, "--tracy", "127.0.0.1"});
  read_figures(workload, run(command_for(Words{peer.command, "program"}, workload), {}, recorder));
  check_capture(workload, path);
}

void Variant::check_capture(const Workload& workload, const std::string& path) {
  read_stats(kymo_command({"stats", path}), path);
  const Info found = info(path);
  if (!found.complete || found.unfinished_zones != 0 || found.lost_events != 0)
    throw std::runtime_error("the capture of '" + workload.name + "' is not whole: " + found.warnings);
  check_count("Kymo", workload, found.zones + found.counter_points);
}

void Variant::record(const Peer& peer, const Workload& workload, const std::string& path) {
  std::filesystem::remove(path);
  const Words command =
      workload.program.empty() ? command_for(Words{peer.command, "program"}, workload) : command_for("peer", workload);
  read_figures(workload, run(command, {}, {peer.command, "record", path}));
  const std::string output = read_stats({peer.command, "stats", workload.name, path}, path);
  check_count(peer.name, workload, std::atoll(output.c_str() + output.rfind('\n', output.size() - 2) + 1));
  std::filesystem::remove(path);
}

Samples Variant::added_to(const Variant& base) const {
  Samples added = thread_time;
  for (size_t round = 0; round < added.values.size(); ++round) added.values[round] -= base.thread_time.values.at(round);
  return added;
}

}  // namespace kymo::bench
