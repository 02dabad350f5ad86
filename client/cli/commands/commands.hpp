// The entry points of the commands, each implemented in its own file. Each `run_` function returns the exit status.
#pragma once

#include "client/cli/arguments.hpp"

namespace kymo::cli {

int run_record(const RecordOptions& options);
int run_list(const ListOptions& options);
int run_relay();
int run_info(const InfoOptions& options);
int run_stats(const StatsOptions& options);
/// The part of `kymo stats` for data other than zones, samples and frames.
int run_report(const StatsOptions& options);
int run_tree(const TreeOptions& options);
int run_callers(const CallersOptions& options);
int run_annotate(const AnnotateOptions& options);
int run_path(const PathOptions& options);
int run_outliers(const OutliersOptions& options);
int run_imbalance(const ImbalanceOptions& options);
int run_sql(const SqlOptions& options);
int run_compare(const CompareOptions& options);
int run_check(const CheckOptions& options);
int run_import(const ImportOptions& options);
int run_merge(const MergeOptions& options);
int run_compact(const CompactOptions& options);

/// Whether `kymo-viewer` is installed, and can start with its shared libraries.
bool has_viewer();
/// Replaces this process with `kymo-viewer`, so that `kymo` itself needs no GL library.
int run_viewer(char** arguments);

}  // namespace kymo::cli
