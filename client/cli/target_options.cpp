#include "client/cli/target_options.hpp"

#include <regex.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>

#include "common/base/time_text.hpp"
#include "common/format/format.hpp"
#include "common/format/hook_variables.hpp"

namespace kymo::cli {
namespace {

void add_bits(CLI::App& command, const std::string& name, std::span<const char* const> words,
              const std::function<void(uint32_t)>& take, const std::string& help) {
  const std::string all = CLI::detail::join(std::vector<std::string>(words.begin(), words.end()), ", ");
  const auto read = [=](const std::string& text) {
    uint32_t bits = 0;
    if (!read_bits(text, words, bits))
      throw CLI::ValidationError(name, "'" + text + "' is not a list, with commas, of " + all);
    take(bits);
  };
  command.add_option_function<std::string>(name, read, help + all)->type_name("LIST");
}

void add_observing(CLI::App& command, Target& target) {
  const auto set_rate = [&target](uint32_t rate) {
    target.observe_options.rate = rate;
    target.samples_by_default = false;
  };
  const auto need_samples = [&target] {
    if (target.samples_by_default) target.observe_options.rate = ObserveOptions::kUsualRate;
  };
  command
      .add_option_function<uint32_t>("--sample", set_rate,
                                     "Sample stacks so often a second; 1000 for a program without Kymo, and else 0")
      ->type_name("HZ")
      ->check(CLI::Range(0U, ObserveOptions::kGreatestRate).description(""));
  command.add_flag_callback(
      "--wall", [&target, need_samples] { target.observe_options.wall = true, need_samples(); },
      "Sample blocked threads too, where they wait");
  add_bits(
      command, "--sample-on", kCounterNames,
      [&target, need_samples](uint32_t bits) { target.observe_options.counters = bits, need_samples(); },
      "Sample on these: ");
  add_bits(
      command, "--charts", kChartNames,
      [&target](uint32_t bits) {
        target.observe_options.charts = bits, target.observe_options.has_chosen_charts = true;
      },
      "Only these, or none: ");
  command.add_flag_callback(
      "--no-preload", [&target] { target.may_preload = false; },
      "Load no library into a launched program to sample it; more of its time is then unplaced");
  command.add_flag("--interpreter-frames", target.shows_interpreter,
                   "Keep the frames of Python's, Java's and Node's own interpreters");
  command.add_flag_callback(
      "--no-source", [&target] { target.embeds_source = false; },
      "Put no source files and no machine code into the capture");
  command.add_flag("--system", target.has_system, "Add other processes' scheduling, and interrupts; needs privileges");
}

void check_posix_expression(const std::string& option, const std::string& source) {
  regex_t compiled{};
  const int error = regcomp(&compiled, source.c_str(), REG_EXTENDED | REG_NOSUB);
  char cause[100] = {};
  regerror(error, &compiled, cause, sizeof cause);
  if (error != 0) throw CLI::ValidationError(option + " is not a regular expression: " + cause);
  regfree(&compiled);
}

/// The program's own server applies these limits, so they are passed to it as environment variables.
void add_function_limits(CLI::App& command, Target& target) {
  const auto add = [&](const std::string& name, const std::string& variable, const char* kind, const char* help) {
    const auto read = [&target, name, variable, kind = std::string(kind)](const std::string& text) {
      if (kind == "REGEX") check_posix_expression(name, text);
      if (kind == "TIME" && !parse_time(text))
        throw CLI::ValidationError(name, "'" + text + "' is not a time with a unit, such as 5us");
      target.variables.push_back(variable + "=" + text);
    };
    return command.add_option_function<std::string>(name, read, help)
        ->type_name(kind)
        ->group("With -finstrument-functions");
  };
  add("--include", "KYMO_INCLUDE", "REGEX", "Only the functions whose name has a match");
  add("--exclude", "KYMO_EXCLUDE", "REGEX", "Leave out those whose name has a match");
  add("--max-depth", "KYMO_MAX_DEPTH", "N", "Only so many levels of calls")
      ->check(CLI::Range(1U, kMaxDepth).description(""));
  add("--min-duration", "KYMO_MIN_DURATION", "TIME", "Only the calls that last so long");
}

uint64_t read_bytes(const std::string& option, const std::string& text) {
  constexpr uint64_t kMost = uint64_t{1} << 30U;
  constexpr std::pair<std::string_view, uint64_t> kUnits[] = {
      {"", 1}, {"B", 1}, {"k", 1 << 10}, {"K", 1 << 10}, {"KiB", 1 << 10}, {"M", 1 << 20}, {"MiB", 1 << 20}};
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  for (const auto& [unit, bytes] : kUnits) {
    if (error == std::errc() && unit == end && number <= kMost / bytes) return number * bytes;
  }
  throw CLI::ValidationError(option, "'" + text + "' is not a number of bytes up to 1024M, such as 4096 or 64K");
}

void add_tracing(CLI::App& command, Target& target) {
  constexpr const char* kGroup = "For a launched program that is linked dynamically";
  const auto read_threshold = [&target](const std::string& text) {
    target.lock_threshold = read_time("--lock-threshold", text);
    target.traces_locks = true;
  };
  const auto read_sample = [&target](const std::string& text) {
    target.memory_sample = read_bytes("--memory-sample", text);
    target.traces_memory = true;
  };
  command.add_flag("--locks", target.traces_locks, "Trace its mutexes, conditions, semaphores, barriers and joins")
      ->group(kGroup);
  command
      .add_option_function<std::string>("--lock-threshold", read_threshold,
                                        "The same, with stacks for waits of this length; 10us by default")
      ->type_name("TIME")
      ->group(kGroup);
  command.add_flag("--memory", target.traces_memory, "Trace its malloc family, with stacks")->group(kGroup);
  command
      .add_option_function<std::string>("--memory-sample", read_sample,
                                        "The same, but only one block in so many bytes on average: 64K")
      ->type_name("BYTES")
      ->group(kGroup);
  command.add_flag("--gpu", target.traces_gpu, "Record its frames and GPU zones, from Vulkan or OpenGL")->group(kGroup);
  const auto take_frame_images = [&target] {
    target.traces_gpu = true;
    target.variables.emplace_back(hooks::kWithFrameImages);
  };
  command.add_flag_callback("--frame-images", take_frame_images, "The same, with a small picture of each frame")
      ->group(kGroup);
}

}  // namespace

void add_ssh_host(CLI::App& command, std::string& host, const std::string& help) {
  const auto read = [&host](const std::string& text) {
    if (text.empty() || text[0] == '-')
      throw CLI::ValidationError("--ssh", "'" + text + "' is not a host, such as me@box");
    host = text;
  };
  command.add_option_function<std::string>("--ssh", read, help)->type_name("HOST");
}

void check_target(const Target& target) {
  if (!target.ssh_host.empty() && (target.empty() || !target.listen.empty() || !target.tracy_addresses.empty()))
    throw CLI::ValidationError("--ssh goes with -- PROGRAM ARGS, --pid PID or --connect HOST:PORT, which apply there");
  if (!target.command.empty() && !target.pids.empty())
    throw CLI::ValidationError("a recording needs one of -- PROGRAM ARGS and --pid PID, not both");
  if (target.command.empty() && std::ranges::count(target.variables, hooks::kWithFrameImages) != 0)
    throw CLI::ValidationError(
        "--frame-images needs -- PROGRAM, since it loads a library into the program as that starts");
  if (!target.variables.empty() && target.command.empty())
    throw CLI::ValidationError(
        "the limits on functions need -- PROGRAM; a running program has those of its KYMO_ variables");
  if (target.is_traced() && target.command.empty())
    throw CLI::ValidationError(std::string(target.traces_locks    ? "--locks"
                                           : target.traces_memory ? "--memory"
                                                                  : "--gpu") +
                               " needs -- PROGRAM, since it loads a library into the program as that starts");
  if (target.has_system && !target.empty() && !target.has_processes() && target.tracy_addresses.empty())
    throw CLI::ValidationError("--system needs a program on this machine: -- PROGRAM or --pid");
  if (target.observe_options.rate == 0 && target.observe_options.wall)
    throw CLI::ValidationError("--wall does not go with --sample 0");
}

void add_target(CLI::App& command, Target& target) {
  command.add_option("--pid", target.pids, "Join this running program and its descendants; may be repeated")
      ->allow_extra_args(false)
      ->type_name("PID")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  command
      .add_option("--connect", target.addresses, "Join the program at this address, with KYMO_TOKEN; may be repeated")
      ->allow_extra_args(false)
      ->type_name("HOST:PORT");
  command
      .add_option("--tracy", target.tracy_addresses,
                  "Join the program with Tracy's own client at this address; the port is 8086 unless given")
      ->allow_extra_args(false)
      ->type_name("HOST:PORT");
  command
      .add_option("--listen", target.listen,
                  "Record the programs whose KYMO_RECORDER names this address, until stopped")
      ->type_name("[HOST:]PORT");
  add_ssh_host(command, target.ssh_host, "Launch or join the program on another machine, through your ssh");
  command.add_flag("--lossless", target.lossless, "Make a joined program wait rather than lose events");
  add_observing(command, target);
  add_tracing(command, target);
  add_function_limits(command, target);
  add_symbols(command, target.symbol_folders);
}

}  // namespace kymo::cli
