#include "client/analysis/gpu/gpu_frame_report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "client/analysis/units.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

class MeanTime {
 public:
  void add(std::optional<Nanos> time) {
    if (!time) return;
    add_to(sum_, *time);
    ++count_;
  }
  [[nodiscard]] std::optional<Nanos> value() const { return count_ != 0 ? std::optional(sum_ / count_) : std::nullopt; }

 private:
  Nanos sum_ = 0;
  int64_t count_ = 0;
};

/// A GPU time that lacks untimed work is only a lower bound.
std::optional<Nanos> whole_gpu_time(const FrameTimes& times) {
  return times.untimed == 0 ? times.gpu : std::nullopt;
}

double known_or_nan(std::optional<Nanos> time) {
  return time ? to_double(*time) : NAN;
}

std::array<Column, 3> time_columns() {
  return {{{"CPU", "The frame, less its thread's waits for the GPU and the display", Column::Form::time, 1},
           {"GPU", "How long the work that it submitted kept the GPU busy", Column::Form::time, 1},
           {"Delay", "From its first submit to the start of that work", Column::Form::time, 2}}};
}

}  // namespace

bool visit_frame_times(Reader& reader, const Snapshot& snapshot, SeriesIndex series, const Scope& scope,
                       const OnProgress& on_progress, const std::function<void(const FrameTimes&)>& visit) {
  constexpr size_t kMostInBatch = 512;
  constexpr Nanos kLongestBatch = 2 * kSecond;
  std::vector<Range> batch;
  const auto flush = [&] {
    for (const FrameTimes& times : times_of_frames(reader, snapshot, *snapshot.series[series], batch)) visit(times);
    batch.clear();
  };
  const bool is_whole = visit_frames(reader, snapshot, series, scope, on_progress, [&](Nanos begin, Nanos end) {
    if (!batch.empty() &&
        (batch.size() == kMostInBatch || end - batch[0].from > kLongestBatch || begin < batch.back().to))
      flush();
    batch.push_back({begin, end});
  });
  if (is_whole) flush();
  return is_whole;
}

std::optional<GpuFrameReport> gpu_frame_report(Reader& reader, const Snapshot& snapshot, SeriesIndex series,
                                               const Scope& scope, const OnProgress& on_progress) {
  GpuFrameReport report;
  MeanTime cpu;
  MeanTime gpu;
  MeanTime delay;
  const auto add = [&](const FrameTimes& times) {
    ++report.frames[static_cast<size_t>(bound_of(times))];
    cpu.add(times.cpu);
    gpu.add(whole_gpu_time(times));
    delay.add(times.delay);
  };
  if (!visit_frame_times(reader, snapshot, series, scope, on_progress, add)) return std::nullopt;
  std::tie(report.cpu, report.gpu, report.delay) = std::tuple(cpu.value(), gpu.value(), delay.value());
  return report;
}

std::optional<Report> list_gpu_frames(Reader& reader, const Snapshot& snapshot, const Scope& scope, size_t most,
                                      const OnProgress& on_progress) {
  Report report;
  report.add_column("number", {"Number", "From 1", Column::Form::count});
  report.add_column("start_ns", {"Start", "From the capture's start", Column::Form::time, 3});
  report.add_column("duration_ns", {"Duration", "The whole frame"});
  const auto [cpu, gpu, delay] = time_columns();
  report.add_column("cpu_ns", cpu);
  report.add_column("gpu_ns", gpu);
  report.add_column("delay_ns", delay);
  report.add_column("unknown_ns", {"Not timed", "For so long, work without times may have run", Column::Form::time, 2});
  for (const SeriesIndex series_index : frame_series(snapshot)) {
    const Series& series = *snapshot.series[series_index];
    if (!scope.has_process(series.process) || !has_gpu_work(snapshot, reader.dictionary(), series)) continue;
    const auto add = [&](const FrameTimes& times) {
      if (report.rows.size() == most) return;
      const Bound bound = bound_of(times);
      const std::string reason = reason_for_bound(times);
      Report::Row& row = report.add_row(
          reader.dictionary().text(series.name),
          {to_double(count_points(reader, series, {kStartOfTime, times.frame.from + 1})),
           to_double(times.frame.from - snapshot.begin), to_double(times.length()), known_or_nan(times.cpu),
           known_or_nan(whole_gpu_time(times)), known_or_nan(times.delay), to_double(times.untimed)},
          fmt::format("{}: {}", title_of(bound), reason));
      row.texts.insert(row.texts.end(), {{"bound", key_of(bound)}, {"reason", reason}});
    };
    const auto goes_on = [&](double done) { return report.rows.size() < most && (!on_progress || on_progress(done)); };
    if (!visit_frame_times(reader, snapshot, series_index, scope, goes_on, add) && report.rows.size() < most)
      return std::nullopt;
  }
  return report;
}

std::vector<FrameTimes> times_of_each(Reader& reader, const Snapshot& snapshot, SeriesIndex series,
                                      std::span<const Frame> frames) {
  std::vector<FrameTimes> all;
  for (const Frame& frame : frames) {
    const Range range{frame.begin, *frame.end};
    all.push_back(times_of_frames(reader, snapshot, *snapshot.series[series], {&range, 1})[0]);
  }
  return all;
}

std::string gpu_cause_of(Reader& reader, const Snapshot& snapshot, SeriesIndex series, const Frame& median,
                         const Frame& frame) {
  if (bound_of(times_of_each(reader, snapshot, series, {&frame, 1})[0]) != Bound::gpu) return {};
  Scope scope = Scope::on_gpu(snapshot);
  std::erase_if(scope.tracks,
                [&](TrackIndex each) { return snapshot.tracks[each]->process != snapshot.series[series]->process; });
  const std::vector<Difference> changes = against_median(reader, snapshot, scope, median, frame);
  if (changes.empty() || changes[0].change() <= 0) return {};
  return fmt::format("On the GPU, '{}' took {} longer than in the median frame.", printable(changes[0].name),
                     format_time(std::llround(changes[0].change())));
}

std::vector<Fact> facts_of(const GpuFrameReport& report) {
  constexpr std::array<const char*, kBounds> kTitles{"CPU-bound", "GPU-bound", "Waiting to present", "Other waits",
                                                     "Bound unknown"};
  std::vector<Fact> facts;
  const uint64_t all = std::accumulate(report.frames.begin(), report.frames.end(), uint64_t{0});
  for (size_t bound = 0; bound < kBounds; ++bound) {
    if (const uint64_t count = report.frames[bound]; count != 0)
      facts.push_back(
          {kTitles[bound], fmt::format("{} ({:.1f} %)", format_count(count), 100 * to_double(count) / to_double(all))});
  }
  for (const auto& [title, time] :
       {std::pair{"Mean CPU time", report.cpu}, {"Mean GPU time", report.gpu}, {"Mean submit to start", report.delay}})
    facts.push_back({title, time ? format_time(*time) : "unknown"});
  return facts;
}

void add_frame_times(std::span<const FrameTimes> times, Table& table) {
  if (times.empty()) return;
  const auto [cpu, gpu, delay] = time_columns();
  table.columns[1].spare = 3;
  table.columns.insert(
      table.columns.begin() + 1,
      {cpu, gpu, delay, {"Bound by", "What would have to be faster, for a shorter frame", Column::Form::note}});
  for (size_t index = 0; index < table.rows.size(); ++index) {
    TableRow& row = table.rows[index];
    const FrameTimes& each = times[index];
    row.values.insert(row.values.begin() + 1,
                      {known_or_nan(each.cpu), known_or_nan(whole_gpu_time(each)), known_or_nan(each.delay), NAN});
    row.note = title_of(bound_of(each));
  }
}

}  // namespace kymo::analysis
