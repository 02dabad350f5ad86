// The JSON of frames, findings, critical paths and the other reports.
#include <cmath>
#include "client/analysis/gpu/gpu_tracks.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/json/values.hpp"

namespace kymo::cli {
namespace {

Json json_of(const Query& query, const Frame& frame) {
  return {{"number", frame.number},
          {"start_ns", frame.begin - query.snapshot->begin},
          {"duration_ns", *frame.end - frame.begin}};
}

Json json_of(const FrameTimes& times) {
  return {{"cpu_ns", time_json(times.cpu)},     {"gpu_ns", time_json(times.untimed == 0 ? times.gpu : std::nullopt)},
          {"delay_ns", time_json(times.delay)}, {"unknown_ns", times.untimed},
          {"bound", key_of(bound_of(times))},   {"reason", reason_for_bound(times)}};
}

Json json_of(const GpuFrameReport& report) {
  Json bounds = Json::object();
  for (size_t bound = 0; bound < kBounds; ++bound) bounds[key_of(static_cast<Bound>(bound))] = report.frames[bound];
  return {{"bound", bounds},
          {"mean_cpu_ns", time_json(report.cpu)},
          {"mean_gpu_ns", time_json(report.gpu)},
          {"mean_delay_ns", time_json(report.delay)}};
}

/// Only amounts without a unit, and shares, can have fractions.
Json json_of(const Column& column, double value) {
  if (!std::isfinite(value)) return nullptr;
  const bool is_real =
      column.form == Column::Form::share || (column.form == Column::Form::amount && column.unit.empty());
  return is_real || std::abs(value) >= 0x1p63 ? Json(value) : Json(std::llround(value));
}

Json json_of(const Report& report) {
  Json list = Json::array();
  for (size_t index = 0; index < report.rows.size(); ++index) {
    Json& json = list.emplace_back();
    for (const auto& [key, text] : report.rows[index].texts) json[key] = valid_utf8(text);
    if (const std::optional<ThreadIds>& ids = report.table.rows[index].thread) add_ids(json, *ids);
    for (size_t column = 0; column < report.keys.size(); ++column)
      json[report.keys[column]] = json_of(report.table.columns[column], report.table.rows[index].values[column]);
    for (const std::string& name : report.rows[index].stack) json["stack"].push_back(valid_utf8(name));
  }
  return list;
}

}  // namespace

void print_frames_json(const Query& query, const std::vector<ExplainedFrames>& all, const Warnings& warnings) {
  Json list = Json::array();
  for (const auto& [report, frame, differences, gpu, slowest_times, frame_times, gpu_cause] : all) {
    Json json{{"name", name_in(query, query.snapshot->series[report.series]->name)},
              {"budget_ns", report.limit},
              {"over_budget", report.over_budget}};
    if (const Snapshot& snapshot = *query.snapshot; has_several_machines(snapshot))
      json["machine"] = valid_utf8(machine_name(snapshot, machine_of(snapshot, *snapshot.series[report.series])));
    json.update(json_of(report.lengths));
    json["slowest"] = Json::array();
    for (const Frame& each : report.slowest) json["slowest"].push_back(json_of(query, each));
    json["median"] = report.median ? json_of(query, *report.median) : Json();
    json["frame"] = frame ? json_of(query, *frame) : Json();
    if (gpu) json.update(json_of(*gpu));
    for (size_t index = 0; index < slowest_times.size(); ++index)
      json["slowest"][index].update(json_of(slowest_times[index]));
    if (frame_times) json["frame"].update(json_of(*frame_times));
    json["against_median"] = json_of(differences);
    list.push_back(json);
  }
  print({{"rows", list}, {"warnings", warnings}});
}

void print_report_json(const Report& report, bool is_of_spans, const Warnings& warnings) {
  Json rows = json_of(report);
  // Give the rows of spans the shape of the rows of zones, so that scripts can read both.
  for (size_t index = 0; is_of_spans && index < rows.size(); ++index) {
    for (Json& value : rows[index]) value = value.is_null() ? Json(0) : value;
    const Json inclusive = rows[index]["inclusive_ns"];
    rows[index]["self_ns"] = inclusive;
  }
  print({{"rows", rows}, {"warnings", warnings}});
}

void print_processes_json(const Query& query, const Report& report, const Warnings& warnings) {
  Json rows = json_of(report);
  for (size_t index = 0; index < rows.size(); ++index)
    add_command(rows[index], query.snapshot->processes[report.rows[index].process]);
  print({{"rows", rows}, {"warnings", warnings}});
}

void print_memory_json(const MemoryReport& report, const Warnings& warnings) {
  print({{"pools", json_of(report.pools)}, {"rows", json_of(report.paths)}, {"warnings", warnings}});
}

void print_findings_json(const Query& query, const Findings& findings, const Warnings& warnings) {
  Json rows = Json::array();
  for (const Finding& finding : findings.list) {
    Json row{{"kind", names_of_kind(finding.kind).key},
             {"name", valid_utf8(finding.name)},
             {"severe", finding.is_severe},
             {"title", finding.title},
             {"evidence", finding.evidence}};
    for (const auto& [key, number] : finding.numbers) row[key] = number;
    for (const auto& [key, text] : finding.texts) row[key] = valid_utf8(text);
    for (const std::string& name : finding.stack) row["stack"].push_back(valid_utf8(name));
    row["places"] = Json::array();
    for (const FindingPlace& place : finding.places) {
      row["places"].push_back({{"label", place.label},
                               {"start_ns", place.range.from - query.snapshot->begin},
                               {"duration_ns", place.range.to - place.range.from}});
      if (place.thread != kNoTrack) add_thread(row["places"].back(), query, place.thread);
    }
    rows.push_back(std::move(row));
  }
  Json skipped = Json::array();
  for (const SkippedCheck& check : findings.skipped)
    skipped.push_back({{"kind", names_of_kind(check.kind).key}, {"reason", check.reason}});
  print({{"rows", rows}, {"not_checked", skipped}, {"notes", findings.notes}, {"warnings", warnings}});
}

void print_path_json(const Query& query, const Call& call, const Report& steps, const Warnings& warnings) {
  Json json{{"name", name_in(query, query.capture->dictionary.label(call.zone.label).name)}};
  add_thread(json, query, call.track);
  json.update({{"start_ns", call.zone.begin - query.snapshot->begin},
               {"duration_ns", call.zone.end - call.zone.begin},
               {"rows", json_of(steps)},
               {"warnings", warnings}});
  print(json);
}

}  // namespace kymo::cli
