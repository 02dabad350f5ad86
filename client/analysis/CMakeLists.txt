kymo_layer(analysis
  SOURCES
    gate.cpp scope.cpp scope_walk.cpp short_names.cpp thread_title.cpp units.cpp
    attributes/attribute_reports.cpp attributes/condition.cpp attributes/group_rows.cpp attributes/grouping.cpp
    attributes/key.cpp attributes/outliers.cpp attributes/value_counts.cpp
    scan/leaf_zones.cpp scan/scan_context.cpp scan/zone_scan.cpp
    calls/call_tree.cpp calls/callers.cpp calls/comparison.cpp calls/flat_table.cpp calls/function_details.cpp
    calls/group_titles.cpp calls/name_matching.cpp calls/reshaper.cpp
    gpu/frame_times.cpp gpu/frame_verdict.cpp gpu/gpu_frame_report.cpp gpu/gpu_tracks.cpp
    imbalance/imbalance.cpp imbalance/imbalance_report.cpp imbalance/peers.cpp imbalance/rounds.cpp
    imbalance/wait_frames.cpp
    reports/memory.cpp reports/print_options.cpp reports/processes.cpp reports/report.cpp reports/summary.cpp
    reports/machines.cpp reports/table.cpp reports/topics.cpp reports/warnings.cpp
    search/detail_check.cpp search/function_scan.cpp search/line_scan.cpp search/node_scan.cpp search/pattern.cpp
    search/nearest_names.cpp search/where_filter.cpp search/zone_query.cpp search/zone_search.cpp search/zone_timer.cpp
    source/annotation.cpp source/embedded.cpp source/embedding.cpp source/jump_arrows.cpp source/source.cpp
    source/source_view.cpp
    trends/frame_stacks.cpp trends/gated_calls.cpp trends/plot_grid.cpp trends/plot_selection.cpp
    trends/plot_source.cpp trends/slice_sums.cpp trends/time_slices.cpp
    verdicts/budget_check.cpp verdicts/budget_parser.cpp verdicts/intervals.cpp verdicts/lengths.cpp
    verdicts/regression.cpp verdicts/verdict.cpp
    waits/coverage.cpp waits/critical_path.cpp waits/idle_threads.cpp waits/links.cpp waits/path_report.cpp
    waits/sampled_time.cpp waits/scheduling.cpp waits/thread_tracks.cpp
    zones/busy_range.cpp zones/distribution.cpp zones/events.cpp zones/frame_report.cpp zones/point_lookup.cpp
    findings/check.cpp findings/contention.cpp findings/findings.cpp findings/frame_causes.cpp findings/gpu_bound.cpp
    findings/growth.cpp
    findings/hitches.cpp findings/leaks.cpp findings/lock_users.cpp findings/slices.cpp findings/threads.cpp
    waits/carried_zones.cpp waits/queue_time.cpp waits/task_runs.cpp waits/task_scheduling.cpp zones/periods.cpp
    zones/frame_images.cpp zones/percentiles.cpp zones/row_walk.cpp zones/statistics.cpp zones/zone_lookup.cpp
    zones/zone_stack.cpp zones/zone_step.cpp
  USES kymo_capture kymo_symbols
  PRIVATE third_party::re2)
