// Every command's JSON, in the one file that pays for the library's compile time.
#pragma once

#include "client/analysis/table.hpp"
#include "client/cli/query.hpp"
#include "client/ingest/discovery.hpp"

namespace kymo {

void print_programs_json(const std::vector<RunningProgram>& programs, bool tokens);
void print_info_json(const Query& query, const Summary& summary);

using Warnings = std::vector<std::string>;

/// A series' report, and one of its frames against the median.
struct ExplainedFrames {
  FrameReport report;
  std::optional<Frame> frame;
  std::vector<Difference> differences;
};

void print_stats_json(const Query& query, const FlatTable& flat, const Warnings& warnings);
void print_function_json(const Query& query, NameId name, const FunctionDetails& details, const Warnings& warnings);
void print_frames_json(const Query& query, const std::vector<ExplainedFrames>& all, const Warnings& warnings);
/// `order` has the nodes to print, each parent right before its children.
void print_tree_json(const Query& query, const CallTree& tree, const std::vector<uint32_t>& order,
                     const Warnings& warnings);
void print_callers_json(const Query& query, const Callers& callers, const Warnings& warnings);
void print_compare_json(const std::vector<Difference>& rows, const std::vector<Difference>& regressions,
                        const Warnings& warnings);

}  // namespace kymo
