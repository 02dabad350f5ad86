#include "server/observe/sources/charts.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {
namespace {

template <typename T>
bool refill(List<T>& list, size_t size) {
  list.shorten(0);
  while (list.size() < size && list.push({})) {
  }
  return list.size() == size;
}

template <typename T>
T after(T first, size_t steps) {
  return static_cast<T>(static_cast<size_t>(first) + steps);
}

}  // namespace

void Charts::start(const ObserveOptions& observe_options, const Subject& subject, int switches, Observe observe) {
  const uint32_t cores = count_cores();
  if (!refill(slots_, kGauges * (cores + 1)) || !refill(switches_, cores) || !refill(counts_, cores) ||
      !refill(ticks_, cores + 1))
    return;
  charts_ = observe_options.charts & ObserveOptions::kAllCharts;
  last_time_ = kStartOfTime;
  const uint32_t code = observe_options.has_chosen_charts ? Observation::kWarning : 0;
  const auto require = [&](Chart chart, int error, const char* file = nullptr) {
    if (error == 0 || (charts_ & bit_of(chart)) == 0) return;
    charts_ &= ~bit_of(chart);
    char what[64];
    std::snprintf(what, sizeof what, "the chart '%s' is missing", kChartNames[static_cast<size_t>(chart)]);
    if (file == nullptr) note_refusal(observe, code, what, error);
    if (file != nullptr) observe_note(observe, code, "%s: %s cannot be read", what, file);
  };
  require(Chart::switches, switches);
  for (const auto& [chart, file] : {std::pair{Chart::cpu, "/proc/stat"},
                                    {Chart::memory, "/proc/self/stat"},
                                    {Chart::faults, "/proc/self/stat"},
                                    {Chart::io, "/proc/self/io"}})
    require(chart, access(file, R_OK), file);
  Subject rest = subject;
  for (size_t index = 0; index < hardware_.size(); ++index) {
    if ((charts_ & bit_of(after(Chart::cycles, index))) == 0) continue;
    // Where switches could not be had, these are not tried: the system call itself may be what is not allowed.
    require(after(Chart::cycles, index),
            switches != 0 ? switches : hardware_[index].attach(event_for(after(Counter::cycles, index)), rest));
    rest.most_descriptors -= hardware_[index].descriptors();
  }
}

void Charts::stop() {
  for (EventSet& events : hardware_) events.close();
  charts_ = 0;
}

void Charts::abandon() {
  for (EventSet& events : hardware_) events.abandon();
}

void Charts::count_switch(uint32_t core) {
  if (core < switches_.size()) ++switches_[core];
}

Charts::Slot& Charts::slot(Gauge gauge, uint32_t core) {
  return slots_[std::min<size_t>(core, switches_.size()) * kGauges + static_cast<size_t>(gauge)];
}

void Charts::set(const Reading& reading, Gauge gauge, uint32_t core, int64_t value) {
  if (last_time_ != kStartOfTime && std::exchange(slot(gauge, core).value, value) != value)
    reading.observe({Observed::value, last_time_, 0, 0, core, static_cast<uint32_t>(gauge), value});
}

void Charts::set_rate(const Reading& reading, Gauge gauge, uint32_t core, uint64_t total) {
  // A sum falls when a process ends, and rises again when its parent has waited for it.
  uint64_t& most = slot(gauge, core).total;
  const auto growth = static_cast<double>(std::max(total, most) - most);
  most = std::max(total, most);
  set(reading, gauge, core, static_cast<int64_t>(growth * kSecond / static_cast<double>(reading.time - last_time_)));
}

void Charts::set_rates(const Reading& reading, Gauge gauge, const List<uint64_t>& totals) {
  set_rate(reading, gauge, kNoCore, std::accumulate(totals.begin(), totals.end(), uint64_t{0}));
  for (uint32_t core = 0; core < totals.size(); ++core) set_rate(reading, gauge, core, totals[core]);
}

void Charts::read_cores(const Reading& reading) {
  enum Field { kUser, kNice, kSystem, kIdle, kWaiting, kHard, kSoft, kStolen, kFields };
  constexpr uint64_t kWhole = 10'000;
  visit_lines("/proc/stat", [&](std::string_view line) {
    if (!line.starts_with("cpu")) return;
    line.remove_prefix(3);
    const auto core = line.starts_with(' ') ? kNoCore : static_cast<uint32_t>(take_number(line));
    if (core != kNoCore && core >= switches_.size()) return;
    std::array<uint64_t, kFields> fields{};
    for (uint64_t& field : fields) field = take_number(line);
    const std::array<uint64_t, 3> ticks{std::accumulate(fields.begin(), fields.end(), uint64_t{0}),
                                        fields[kIdle] + fields[kWaiting],
                                        fields[kSystem] + fields[kHard] + fields[kSoft]};
    const auto before = std::exchange(ticks_[std::min<size_t>(core, switches_.size())], ticks);
    if (ticks[0] <= before[0]) return;
    const auto share = [&](size_t index) {
      return static_cast<int64_t>(
          std::min((std::max(ticks[index], before[index]) - before[index]) * kWhole / (ticks[0] - before[0]), kWhole));
    };
    set(reading, Gauge::load, core, static_cast<int64_t>(kWhole) - share(1));
    if (core != kNoCore) return;
    set(reading, Gauge::idle, core, share(1));
    set(reading, Gauge::kernel, core, share(2));
  });
}

int64_t Charts::read_processes(const Reading& reading, std::span<const int> pids) {
  TaskState sum;
  std::optional<uint64_t> read;
  uint64_t written = 0;
  for (const int pid : pids) {
    const TaskState task = read_task(pid).value_or(TaskState());
    sum.faults += task.faults;
    sum.resident_pages += task.resident_pages;
    if ((charts_ & bit_of(Chart::io)) == 0) continue;
    visit_lines(process_path(pid, "io"), [&](std::string_view line) {
      const std::string_view key = take_word(line);
      if (key == "rchar:") read = read.value_or(0) + take_number(line);
      if (key == "wchar:") written += take_number(line);
    });
  }
  if (sum.resident_pages == 0) return 0;
  if ((charts_ & bit_of(Chart::faults)) != 0) set_rate(reading, Gauge::faults, kNoCore, sum.faults);
  if (read) set_rate(reading, Gauge::read, kNoCore, *read);
  if (read) set_rate(reading, Gauge::written, kNoCore, written);
  return static_cast<int64_t>(sum.resident_pages) * sysconf(_SC_PAGESIZE);
}

void Charts::read(std::span<const int> pids, Observe observe) {
  const Reading reading{now(), observe};
  if (charts_ == 0 || reading.time <= last_time_) return;
  if ((charts_ & bit_of(Chart::cpu)) != 0) read_cores(reading);
  const int64_t resident = read_processes(reading, pids);
  if ((charts_ & bit_of(Chart::switches)) != 0) set_rates(reading, Gauge::switches, switches_);
  for (size_t index = 0; index < hardware_.size(); ++index) {
    if (!hardware_[index].is_open()) continue;
    std::fill(counts_.begin(), counts_.end(), 0);
    hardware_[index].add_counts({counts_.begin(), counts_.size()});
    set_rates(reading, after(Gauge::cycles, index), counts_);
  }
  // Memory is no mean, and so holds from now on. At the first reading, a launched program has not begun.
  const bool is_first = std::exchange(last_time_, reading.time) == kStartOfTime;
  if (!is_first && resident != 0 && (charts_ & bit_of(Chart::memory)) != 0)
    set(reading, Gauge::memory, kNoCore, resident);
}

}  // namespace kymo::sources
