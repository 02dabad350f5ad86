// What bounds the frames in a range, and how long the CPU and the GPU take for them.
#pragma once

#include "client/analysis/gpu/frame_verdict.hpp"
#include "client/analysis/reports/report.hpp"

namespace kymo::analysis {

struct GpuFrameReport {
  std::array<uint64_t, kBounds> frames{};  // by Bound
  // Each is the mean over the frames for which it is known.
  std::optional<Nanos> cpu;
  std::optional<Nanos> gpu;
  std::optional<Nanos> delay;
};

/// Visits the times of the frames that `frame_report` covers, in order. Returns false if it was cancelled.
bool visit_frame_times(Reader& reader, const Snapshot& snapshot, SeriesIndex series, const Scope& scope,
                       const OnProgress& on_progress, const std::function<void(const FrameTimes&)>& visit);

/// Returns nullopt if cancelled.
std::optional<GpuFrameReport> gpu_frame_report(Reader& reader, const Snapshot& snapshot, SeriesIndex series,
                                               const Scope& scope, const OnProgress& on_progress = {});

/// A row for each of the first `most` frames in the scope, of all series that have GPU work.
std::optional<Report> list_gpu_frames(Reader& reader, const Snapshot& snapshot, const Scope& scope, size_t most,
                                      const OnProgress& on_progress = {});

/// The times of frames that have ended, wherever they lie.
std::vector<FrameTimes> times_of_each(Reader& reader, const Snapshot& snapshot, SeriesIndex series,
                                      std::span<const Frame> frames);

/// If the GPU bounds `frame`: a sentence, safe to print, on the GPU zone whose self time grew most. Otherwise empty.
std::string gpu_cause_of(Reader& reader, const Snapshot& snapshot, SeriesIndex series, const Frame& median,
                         const Frame& frame);

std::vector<Fact> facts_of(const GpuFrameReport& report);
/// Adds the times and the verdicts to a table of those frames. Without any times, the table stays as it is.
void add_frame_times(std::span<const FrameTimes> times, Table& table);

}  // namespace kymo::analysis
