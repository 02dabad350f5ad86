// What the scheduler did: states, switches, cores and the X-Ray colours.
#include <fmt/core.h>

#include <cmath>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/thread_lives.hpp"
#include "client/viewer/timeline/columns/task_columns.hpp"
#include "client/viewer/timeline/describe/machine_description.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

constexpr uint32_t kPlain = Texel::kNameBits | Texel::kFilled | Texel::kOwnColor;

uint32_t with_busy(uint32_t color, float busy) {
  return color | static_cast<uint32_t>(std::clamp(busy, 0.0F, 1.0F) * 255) << 24U;
}

uint32_t edges_of(const ZoneColumn& cell) {
  return (cell.begins != 0 ? Texel::kBegins : 0) | (cell.ends != 0 ? Texel::kEnds : 0);
}

/// Names each run of columns that have one label, if it is wide enough.
void name_runs(const ViewContext& view_context, std::span<const ZoneColumn> cells, int top, DisplayList& list,
               const std::function<std::string(LabelId)>& name_of_label) {
  const Metrics& metrics = view_context.layout.metrics;
  for (int left = 0, right = 0; left < list.width; left = right) {
    while (right < list.width && cells[right].label == cells[left].label) ++right;
    if (cells[left].label == kNoLabel || right - left < 2 * metrics.least_label) continue;
    list.texts.push_back({left + metrics.padding * 2 / 3, right - metrics.padding / 2, top, TextColor::on_light,
                          name_of_label(cells[left].label), Texel::kNameBits});
  }
}

/// Closer lines would hide the zones.
constexpr int kLeastLineSpacing = 14;

std::vector<SwitchLine> lines_at(const std::function<bool(int)>& has_line, int left, int right, int top, int bottom,
                                 uint32_t color) {
  std::vector<SwitchLine> lines;
  for (int column = left; column < right; ++column) {
    if (has_line(column)) lines.push_back({column, top, bottom, color});
  }
  if (static_cast<int>(lines.size()) * kLeastLineSpacing > right - left) lines.clear();
  return lines;
}

std::string legend_remark(const Snapshot& snapshot, MachineIndex machine) {
  const std::optional<Precision> precision = precision_of(snapshot, machine);
  if (!precision)
    return machine == kNoMachine ? "This capture has no scheduling, so it knows no cores"
                                 : "This machine's scheduling was not recorded, so its cores are not known";
  uint64_t migrations = 0;
  for (const auto& series : snapshot.series) {
    const bool counts = series->kind == SeriesKind::migrations && series->process != kNoProcess &&
                        !snapshot.processes[series->process].is_foreign &&
                        (machine == kNoMachine || machine_of(snapshot, *series) == machine) &&
                        snapshot.tracks[series->track]->schedule == series->track &&
                        snapshot.tracks[series->track]->name != kServerThreadName;
    if (counts) migrations += series->total.count;
  }
  const std::string flagged = count_of(migrations, "migration") + ", flagged";
  if (precision == Precision::exact) return flagged + " · grey is not running";
  return fmt::format("Approximate: without perf events, cores were seen only {} · {}",
                     precision == Precision::edges ? "at the edges of zones" : "now and then", flagged);
}

}  // namespace

TrackIndex schedule_of(const Snapshot& snapshot, const Track& track) {
  return (track.kind == TrackKind::carrier ? subject_of(snapshot, track) : track).schedule;
}

ScheduleColumns::ScheduleColumns(const ViewContext& view_context, const PlacedTrack& placed) {
  const TrackIndex track_index =
      schedule_of(view_context.snapshot, *view_context.snapshot.tracks[placed.id.track_index()]);
  if (track_index == kNoTrack) return;
  schedule = view_context.snapshot.tracks[track_index].get();
  const uint64_t misses = view_context.reader.misses();
  cells_ = zone_columns(view_context.reader, *schedule, view_context.view, 0, 2);
  show_thread_states(view_context.reader, view_context.snapshot, *view_context.snapshot.tracks[placed.id.track_index()],
                     view_context.view, std::span(cells_).first(cells_.size() / 2),
                     std::span(cells_).last(cells_.size() / 2));
  is_loaded = view_context.reader.misses() == misses;
  states = std::span(cells_).first(cells_.size() / 2);
  cores = std::span(cells_).last(cells_.size() / 2);
}

std::optional<uint32_t> ScheduleColumns::core_at(const Dictionary& dictionary, size_t column) const {
  const bool runs =
      schedule != nullptr && cores[column].label != kNoLabel && 4 * cores[column].busy >= states[column].busy;
  return runs ? std::optional(core_of(dictionary, cores[column].label)) : std::nullopt;
}

uint32_t ScheduleColumns::color_at(const Dictionary& dictionary, size_t column) const {
  if (schedule == nullptr || cores[column].label == kNoLabel) return kNoCoreColor;
  // Zoomed out, a thread that mostly waits would otherwise show no core at all.
  constexpr float kSeldomShare = 0.6F;
  const uint32_t color = color_of_core(core_of(dictionary, cores[column].label));
  return core_at(dictionary, column) ? color : mix(kNoCoreColor, color, kSeldomShare);
}

void add_states(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                DisplayList& list) {
  if (columns.schedule == nullptr || (columns.schedule->precision != Precision::exact && !list.shows_cores)) return;
  const Dictionary& dictionary = view_context.reader.dictionary();
  const bool is_thin = placed.padding < view_context.layout.metrics.padding;
  const std::vector<ZoneColumn> locks =
      placed.locks.empty() || list.shows_cores ? std::vector<ZoneColumn>() : lock_columns(view_context, placed.locks);
  const auto waits_for_lock = [&](size_t column) {
    return !locks.empty() && locks[column].busy >= 0.5F && urgency_of_lock_zone(dictionary, locks[column].label) == 2;
  };
  const std::span<Texel> texels = list.add_strip(
      {placed.top + (is_thin ? 0 : 1) - view_context.scroll, placed.padding - (is_thin ? 0 : 2), StripKind::zones, 0});
  for (size_t column = 0; column < texels.size(); ++column) {
    const ZoneColumn& core = columns.cores[column];
    if (waits_for_lock(column)) {
      texels[column] = {with_busy(kActiveColor, 1), kPlain};
    } else if (const RunState state = dictionary.state_of(columns.states[column].label);
               is_runnable(state) && !list.shows_cores) {
      texels[column] = {with_busy(state == RunState::woken ? kWokenColor : kPreemptedColor, 1), kPlain};
    } else if (core.label != kNoLabel) {
      texels[column] = {
          with_busy(list.shows_cores ? color_of_core(core_of(dictionary, core.label)) : kRunningColor, core.busy),
          kPlain | edges_of(core)};
    }
  }
}

void add_unknown_time(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                      DisplayList& list) {
  constexpr float kLeastUnknownShare = 0.25F;  // of a column
  const Track& track = *view_context.snapshot.tracks[placed.id.track_index()];
  const bool has_subject = track.kind == TrackKind::carrier && track.subject != kNoTrack;
  const TrackIndex track_index = has_subject ? track.subject : placed.id.track_index();
  if (!columns.is_loaded || !expects_states(view_context.snapshot, *view_context.snapshot.tracks[track_index])) return;
  const ThreadLife& life = life_of(view_context.snapshot, track_index);
  const double begin = view_context.view.x_of(life.begin);
  const double end = view_context.view.x_of(life.end);
  std::span<Texel> texels;
  for (int column = 0; column < list.width; ++column) {
    const double alive = std::min<double>(end, column + 1) - std::max<double>(begin, column);
    if (alive - (columns.schedule != nullptr ? columns.states[column].busy : 0) < kLeastUnknownShare) continue;
    if (texels.empty())
      texels = list.add_strip({placed.top - view_context.scroll, placed.height - 1, StripKind::notes, kUnknownColor});
    texels[column].second = Texel::kGap;
  }
}

void add_thread_cores(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                      DisplayList& list) {
  const Dictionary& dictionary = view_context.reader.dictionary();
  const int top = view_context.layout.row_top(placed, 0) - view_context.scroll;
  const std::span<Texel> texels = list.add_strip({top, view_context.layout.metrics.line, StripKind::zones, 0});
  for (size_t column = 0; column < texels.size(); ++column) {
    const ZoneColumn& core = columns.cores[column];
    if (core.label != kNoLabel) {
      texels[column] = {with_busy(color_of_core(core_of(dictionary, core.label)), core.busy), kPlain};
    } else if (columns.states[column].label != kNoLabel) {
      texels[column] = {with_busy(kDormantColor, 0), kPlain};
    }
  }
  name_runs(view_context, columns.cores, top, list,
            [&](LabelId label) { return fmt::format("core {}", core_of(dictionary, label)); });
}

std::vector<SwitchLine> switch_lines(const ScheduleColumns& columns, int left, int right, int top, int bottom) {
  if (!columns.has_states()) return {};
  return lines_at([&](int column) { return edges_of(columns.cores[column]) != 0; }, std::max(left, 0),
                  std::min(right, static_cast<int>(columns.cores.size())), top, bottom, kSwitchColor);
}

void add_switches(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                  DisplayList& list) {
  const int band_top = placed.top - view_context.scroll;
  const int top = band_top + placed.padding;
  const int bottom = band_top + placed.height - placed.padding;
  if (view_context.shows_switches && placed.form != Form::heat)
    std::ranges::move(switch_lines(columns, 0, list.width, top, bottom), std::back_inserter(list.lines));

  const std::vector<bool> interrupts = note_columns(view_context, placed, SeriesKind::interrupts);
  if (interrupts.empty()) return;
  if (view_context.shows_switches) {
    std::ranges::move(
        lines_at([&](int column) { return interrupts[column]; }, 0, list.width, top, bottom, kInterruptColor),
        std::back_inserter(list.lines));
  }
  if (placed.role == ThreadRole::part) return;
  // The ticks leave the lower half of the band to the thread's state.
  const int height = std::max(placed.padding / 2, 1);
  const std::span<Texel> texels = list.add_strip({band_top, height, StripKind::notes, kInterruptColor});
  for (size_t column = 0; column < texels.size(); ++column) texels[column].first = interrupts[column] ? height : 0;
}

void add_core(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const Snapshot& snapshot = view_context.snapshot;
  const Dictionary& dictionary = view_context.reader.dictionary();
  const Track& core = *snapshot.tracks[placed.id.track_index()];
  const std::vector<ZoneColumn> cells = zone_columns(view_context.reader, core, view_context.view, 0, 1);
  const int top = view_context.layout.row_top(placed, 0) - view_context.scroll;
  const std::span<Texel> texels = list.add_strip({top, view_context.layout.metrics.line, StripKind::zones, 0});
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::optional<TrackIndex> track_index = occupant_of(snapshot, dictionary, cells[column].label);
    if (!track_index) continue;
    const uint32_t color = is_foreign(snapshot, *snapshot.tracks[*track_index]) ? kNoCoreColor
                           : list.shows_cores                                   ? color_of_core(core.system_id)
                                                                                : color_of_thread(*track_index);
    texels[column] = {with_busy(color, cells[column].busy), kPlain | edges_of(cells[column])};
  }
  name_runs(view_context, cells, top, list, [&](LabelId label) {
    const std::optional<TrackIndex> track_index = occupant_of(snapshot, dictionary, label);
    return track_index ? one_line(name_of(*snapshot.tracks[*track_index])) : "";
  });
  add_switches(view_context, placed, {}, list);
}

double legend_step(const ViewContext& view_context, uint32_t cores) {
  return std::min(2.4 * view_context.layout.metrics.least_label,
                  0.55 * view_context.view.width() / std::max(cores, 1U));
}

void add_legend(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const Metrics& metrics = view_context.layout.metrics;
  const uint32_t cores = count_cores(view_context.snapshot, placed.machine);
  const double step = legend_step(view_context, cores);
  const auto edge = [&](uint32_t core) { return static_cast<int>(std::ceil(step * std::min(core, cores))); };
  const int top = view_context.layout.row_top(placed, 0) - view_context.scroll;
  const std::span<Texel> texels = list.add_strip({top, metrics.line, StripKind::zones, 0});
  for (int column = 0; column < edge(cores); ++column)
    texels[column] = {with_busy(color_of_core(static_cast<uint32_t>(column / step)), 1), kPlain};
  // Where the cores' swatches are narrow, only every `stride`-th is numbered.
  uint32_t stride = 1;
  while (stride * step < 1.3 * metrics.least_label) stride *= 2;
  for (uint32_t core = 0; core < cores; core += stride) {
    list.texts.push_back({edge(core) + metrics.padding * 2 / 3, edge(core + stride), top, TextColor::on_light,
                          fmt::format("{}{}", step > 2 * metrics.least_label ? "core " : "", core), Texel::kNameBits});
  }
  list.texts.push_back({edge(cores) + 2 * metrics.padding, list.width, top, TextColor::muted,
                        legend_remark(view_context.snapshot, placed.machine)});
}

void add_system(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  if (placed.machine != kNoMachine && placed.is_folded) return;
  // A remark does not say which machine lacks the counter.
  std::string missing;
  for (const std::string& name : missing_charts(view_context.snapshot)) missing += (missing.empty() ? "" : ", ") + name;
  if (missing.empty()) return;
  list.texts.push_back(
      {view_context.layout.metrics.padding, list.width, view_context.layout.row_top(placed, 0) - view_context.scroll,
       TextColor::muted,
       (placed.machine == kNoMachine ? "Missing counters: " : "Missing on some machine: ") + one_line(missing)});
}

void add_machine(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  if (placed.is_folded && !placed.sources.empty()) return add_pool(view_context, placed, list);
  list.texts.push_back({view_context.layout.metrics.padding, list.width,
                        view_context.layout.row_top(placed, 0) - view_context.scroll, TextColor::muted,
                        machine_caption(view_context.snapshot, placed.machine)});
}

}  // namespace kymo::viewer
