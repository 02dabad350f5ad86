// Every command's JSON output. It is all in json/, so that no command pays the JSON library's compile time.
#pragma once

#include "client/analysis/findings/findings.hpp"
#include "client/analysis/gpu/gpu_frame_report.hpp"
#include "client/analysis/reports/memory.hpp"
#include "client/analysis/reports/processes.hpp"
#include "client/analysis/source/source_view.hpp"
#include "client/analysis/verdicts/verdict.hpp"
#include "client/cli/query.hpp"
#include "client/record/ssh/relay_protocol.hpp"

namespace kymo::cli {

/// What `info` lists by name, and under which key.
constexpr std::pair<const char*, TrackKind> kNamedKinds[] = {
    {"locks", TrackKind::lock}, {"states", TrackKind::state}, {"tasks", TrackKind::task}, {"pools", TrackKind::pools}};

/// Like `names_of`, but without the unnamed pools track, which only holds causal links and repairs.
inline std::vector<std::string> names_in(const Snapshot& snapshot, TrackKind kind) {
  std::vector<std::string> names = names_of(snapshot, kind);
  if (kind == TrackKind::pools) std::erase(names, "");
  return names;
}

void print_programs_json(const HostPrograms& host, bool tokens, bool has_others);
void print_info_json(const Query& query, const Summary& summary, const TimeAccounts& accounts);

using Warnings = std::vector<std::string>;

/// The report on a series of frames, and one of its frames compared with the median.
struct ExplainedFrames {
  FrameReport report;
  std::optional<Frame> frame;
  std::vector<Difference> differences;

  // If the process has work on a GPU.
  std::optional<GpuFrameReport> gpu;
  std::vector<FrameTimes> slowest_times;
  std::optional<FrameTimes> frame_times;
  std::string gpu_cause;
};

void print_stats_json(const Query& query, const FlatTable& flat, const Coverage& coverage, const Warnings& warnings);
void print_function_json(const Query& query, NameId name, const FunctionDetails& details, const Warnings& warnings);
void print_frames_json(const Query& query, const std::vector<ExplainedFrames>& all, const Warnings& warnings);
void print_report_json(const Report& report, bool is_of_spans, const Warnings& warnings);
void print_processes_json(const Query& query, const Report& report, const Warnings& warnings);
void print_memory_json(const MemoryReport& report, const Warnings& warnings);
void print_findings_json(const Query& query, const Findings& findings, const Warnings& warnings);
void print_path_json(const Query& query, const Call& call, const Report& steps, const Warnings& warnings);

/// A tree's values of a further metric.
struct TreeMetric {
  Metric metric;
  std::vector<MetricValues> values;  // by node
};

/// `order` has the nodes to print, each parent right before its children.
void print_tree_json(const Query& query, const CallTree& tree, const std::vector<TreeMetric>& others,
                     const std::vector<uint32_t>& order, const Warnings& warnings);
void print_callers_json(const Query& query, const Callers& callers, const Warnings& warnings);
void print_annotation_json(const Query& query, NameId function, const SourceView& view, const Warnings& warnings);
void print_compare_json(const Comparison& comparison, const std::vector<Difference>& regressions,
                        const std::optional<Verdicts>& verdicts, const Warnings& warnings);
void print_verdicts_json(const Verdicts& verdicts, const Warnings& warnings);

}  // namespace kymo::cli
