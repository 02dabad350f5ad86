#include "server/api/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string_view>

#include "common/base/time_text.hpp"
#include "common/format/rendezvous.hpp"
#include "server/api/warnings.hpp"
#include "server/observe/sources/ranks.hpp"
#include "server/platform/process.hpp"
#include "server/platform/threads.hpp"

namespace kymo::server {
namespace {

constexpr size_t kMaxHistoryMegabytes = 65536;
constexpr size_t kMaxSummaryMegabytes = 128;
constexpr size_t kMostSnapshots = 1000;

constinit PathText first_folder{};
constinit std::array<char, 256> first_name{};
constinit decltype(Settings::launcher) first_launcher{};
constinit std::array<char, 8> launchers_scheduling{};

// Whether `claim_output` has decided who owns KYMO_OUTPUT, and whether this process does.
constinit bool is_output_decided = false;
constinit bool owns_output = true;

/// The value of an environment variable, NUL-terminated, or empty.
std::string_view variable(const char* name) {
  const char* value = environment_variable(name);
  return value != nullptr ? value : "";
}

template <size_t Size>
bool copy_variable(const char* name, std::array<char, Size>& to) {
  const std::string_view value = variable(name);
  if (value.size() >= Size) {
    warn("%s is longer than %zu bytes, and is ignored", name, Size - 1);
    return false;
  }
  std::memcpy(to.data(), value.data(), value.size() + 1);
  return true;
}

void make_absolute(PathText& path) {
  const size_t folder = std::strlen(first_folder.data());
  const size_t size = std::strlen(path.data()) + 1;
  if (path[0] == '/' || folder == 0 || folder + 1 + size > path.size()) return;
  std::memmove(&path[folder + 1], path.data(), size);
  *std::copy_n(first_folder.data(), folder, path.data()) = '/';
}

Mode read_mode() {
  const std::string_view text = variable("KYMO_MODE");
  if (text == "on-demand") return Mode::on_demand;
  if (text == "off") return Mode::off;
  if (!text.empty() && text != "history") {
    warn("KYMO_MODE is '%s', not history, on-demand or off; using history", text.data());
  }
  return Mode::history;
}

template <typename T>
void read_number(const char* name, size_t most, T& number, size_t least = 1) {
  const std::string_view text = variable(name);
  if (text.empty()) return;
  size_t read = SIZE_MAX;  // stays so if the number is too large
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, read).ptr == end && read >= least && read <= most) {
    number = static_cast<T>(read);
  } else {
    warn("%s is '%s', not a whole number from %zu to %zu; it is ignored", name, text.data(), least, most);
  }
}

void read_time(const char* name, Nanos& time) {
  const std::string_view text = variable(name);
  time = parse_time(text).value_or(time);
  if (!text.empty() && !parse_time(text))
    warn("%s is '%s', not a time with a unit, such as 5us or 2s; it is ignored", name, text.data());
}

Scheduling read_scheduling() {
  constexpr std::string_view kWords[] = {"", "on", "cores", "off"};
  const std::string_view text =
      variable("KYMO_SCHEDULING").empty() ? launchers_scheduling.data() : variable("KYMO_SCHEDULING");
  const auto* found = std::find(std::begin(kWords), std::end(kWords), text);
  if (found != std::end(kWords)) return static_cast<Scheduling>(found - kWords);
  warn("KYMO_SCHEDULING is '%s', not on, cores or off; it is ignored", text.data());
  return Scheduling::usual;
}

void read_observe_options(ObserveOptions& observe_options) {
  read_number("KYMO_SAMPLE", ObserveOptions::kGreatestRate, observe_options.rate);
  const std::string_view charts = variable("KYMO_CHARTS");
  observe_options.has_chosen_charts = !charts.empty() && read_bits(charts, kChartNames, observe_options.charts);
  if (!charts.empty() && !observe_options.has_chosen_charts)
    warn("KYMO_CHARTS is '%s', not none or a list such as cpu,memory; it is ignored", charts.data());
}

void read_function_limits(Settings& settings) {
  copy_variable("KYMO_INCLUDE", settings.include);
  copy_variable("KYMO_EXCLUDE", settings.exclude);
  read_number("KYMO_MAX_DEPTH", kMaxDepth, settings.max_depth);
  read_time("KYMO_MIN_DURATION", settings.min_duration);
}

void read_snapshots(Settings& settings) {
  if (copy_variable("KYMO_BUDGET", settings.budgets) &&
      !visit_budgets(settings.budgets.data(), [](std::string_view, Nanos) {})) {
    warn("KYMO_BUDGET is '%s', not a list such as frame=20ms,load=1s; it is ignored", settings.budgets.data());
    settings.budgets = {};
  }
  copy_variable("KYMO_SNAPSHOT", settings.snapshot);
  make_absolute(settings.snapshot);
  read_number("KYMO_SNAPSHOT_LIMIT", kMostSnapshots, settings.most_snapshots);
  read_time("KYMO_SNAPSHOT_COOLDOWN", settings.cool_down);
  if (variable("KYMO_SNAPSHOT") == "off") settings.most_snapshots = 0;
}

bool read_switch(const char* name, bool usual) {
  const std::string_view text = variable(name);
  if (text == "on" || text == "off") return text == "on";
  if (!text.empty()) warn("%s is '%s', not on or off; it is ignored", name, text.data());
  return usual;
}

}  // namespace

bool visit_budgets(std::string_view list, Callback<std::string_view, Nanos> visit) {
  while (!list.empty()) {
    std::string_view part(list.data(), std::min(list.find(','), list.size()));
    list.remove_prefix(std::min(part.size() + 1, list.size()));
    while (part.starts_with(' ')) part.remove_prefix(1);
    const size_t sign = part.rfind('=');
    if (sign == std::string_view::npos || sign == 0) return false;
    const std::optional<Nanos> limit = parse_time({part.data() + sign + 1, part.size() - sign - 1});
    if (!limit) return false;
    visit({part.data(), sign}, *limit);
  }
  return true;
}

void Settings::read_environment() {
  constexpr unsigned kCoresAnEncoder = 6;
  mode = read_mode();
  if (mode == Mode::off) return;
  size_t megabytes = history_bytes >> 20U;
  read_number("KYMO_HISTORY_MB", kMaxHistoryMegabytes, megabytes);
  history_bytes = megabytes << 20U;
  megabytes = summary.bytes >> 20U;
  read_number("KYMO_SUMMARY_MB", kMaxSummaryMegabytes, megabytes, 0);
  summary.bytes = megabytes << 20U;
  encoders = std::clamp(process_cores() / kCoresAnEncoder, 1U, kMostEncoders);
  read_number("KYMO_ENCODERS", kMostEncoders, encoders);
  scheduling = read_scheduling();
  read_observe_options(observe_options);
  read_function_limits(*this);
  read_snapshots(*this);

  if (const std::string_view seccomp = variable("KYMO_SECCOMP"); !seccomp.empty() && seccomp != "trust")
    warn("KYMO_SECCOMP is '%s', not trust; it is ignored", seccomp.data());

  const std::string_view clock = variable("KYMO_CLOCK");
  system_clock = clock == "system";
  if (!clock.empty() && !system_clock) warn("KYMO_CLOCK is '%s', not system; it is ignored", clock.data());

  const std::string_view where = variable("KYMO_LISTEN");
  listen = where != "off";
  if (listen && !where.empty() && !parse_host_and_port(where, address)) {
    warn("KYMO_LISTEN is '%s', not host:port or off; not listening", where.data());
    listen = false;
  }
  if (const std::string_view text = variable(kRecorderVariable);
      !text.empty() && (!parse_host_and_port(text, recorder) || recorder.port == 0)) {
    warn("%s is '%s', not host:port; it is ignored", kRecorderVariable, text.data());
    recorder = {};
  }
  rank = sources::rank_in(variable);
  copy_variable("KYMO_TOKEN", token);
  copy_variable(kLauncherVariable, launcher);
  if (launcher[0] == '\0') launcher = first_launcher;
  // Blocks are the dearest part of the summary, above all under --memory, and a launcher has them all anyway.
  summary.has_blocks = launcher[0] == '\0' || !variable("KYMO_SUMMARY_MB").empty();
  if (copy_variable("KYMO_OUTPUT", output)) output_is_taken = !claim_output();
  if (output[0] != '\0') make_absolute(output);
  catches_crashes = read_switch("KYMO_CATCH_CRASHES", output[0] != '\0' || launcher[0] != '\0' || recorder.port != 0);
  sends_at_crash = output[0] != '\0' || launcher[0] == '\0';
}

bool is_switched_off() {
  return variable("KYMO_MODE") == "off";
}

bool is_launched() {
  return first_launcher[0] != '\0';
}

const char* program_name() {
  return first_name.data();
}

void note_origin() {
  std::strncpy(first_name.data(), invocation_name(), first_name.size() - 1);
  if (!read_working_folder(first_folder)) first_folder = {};
  const auto keep = [](std::string_view launcher, std::string_view scheduling) {
    if (launcher.size() >= first_launcher.size() || scheduling.size() >= launchers_scheduling.size()) return;
    std::copy(launcher.begin(), launcher.end(), first_launcher.begin());
    std::copy(scheduling.begin(), scheduling.end(), launchers_scheduling.begin());
  };
  keep(variable(kLauncherVariable), "");
  // An empty value is how a process says that it wants no launcher.
  if (environment_variable(kLauncherVariable) == nullptr && !is_switched_off()) find_launch_entry(keep);
}

size_t length_of_origin(std::string_view path) {
  const std::string_view folder = first_folder.data();
  return path.starts_with(folder) && path.size() > folder.size() && path[folder.size()] == '/' ? folder.size() : 0;
}

bool claim_output() {
  if (std::exchange(is_output_decided, true)) return owns_output;
  const std::string_view path = variable("KYMO_OUTPUT");
  if (path.empty() || path.find("%p") != std::string_view::npos) return owns_output;
  owns_output = variable(kClaimVariable) != path;
  if (owns_output) set_environment_variable(kClaimVariable, path.data());
  return owns_output;
}

void disclaim_output() {
  owns_output = variable("KYMO_OUTPUT").find("%p") != std::string_view::npos;
}

}  // namespace kymo::server
