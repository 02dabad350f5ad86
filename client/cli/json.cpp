#include "client/cli/json.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "client/analysis/gpu/gpu_tracks.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/fractions.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Serializes the JSON. The library escapes only the first 32 control characters, but a terminal may act on the others
/// too, so those are escaped here.
std::string text_of(const Json& json, int indent = -1) {
  const std::string plain = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  std::string text;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view before = rest;
    const char32_t letter = take_character(rest);
    text += letter >= 0x7f && is_control(letter) ? fmt::format("\\u{:04x}", static_cast<uint32_t>(letter))
                                                 : before.substr(0, before.size() - rest.size());
  }
  return text;
}

void print(const Json& json) {
  std::puts(text_of(json, 2).c_str());
}

std::string name_in(const Query& query, NameId name) {
  return name == CallerRow::kRoot ? "(root)" : valid_utf8(query.capture->dictionary.text(name));
}

/// A weight of the query's samples, as the number that the imported file had. A time is unchanged.
Json weight_in(const Query& query, int64_t weight) {
  const Metric metric = first_metric(*query.snapshot, query.scope);
  const int64_t parts = metric.event != 0 ? parts_in(query.capture->dictionary.text(metric.unit)) : 1;
  return weight % parts == 0 ? Json(weight / parts) : Json(static_cast<double>(weight) / static_cast<double>(parts));
}

Json json_of(const Distribution& lengths) {
  Json json{{"count", lengths.count}, {"min_ns", lengths.min}, {"mean_ns", lengths.mean}, {"max_ns", lengths.max}};
  for (size_t index = 0; index < lengths.percentiles.size(); ++index)
    json["percentiles_ns"][fmt::format("{:g}", static_cast<double>(Distribution::kPercentiles[index]) / 10)] =
        lengths.percentiles[index];
  json["histogram"] = Json::array();
  for (const Distribution::Bar& bar : lengths.histogram)
    json["histogram"].push_back({{"from_ns", bar.from}, {"to_ns", bar.to}, {"count", bar.count}});
  return json;
}

Json json_of(const Query& query, const Frame& frame) {
  return {{"number", frame.number},
          {"start_ns", frame.begin - query.snapshot->begin},
          {"duration_ns", *frame.end - frame.begin}};
}

Json time_json(std::optional<Nanos> time) {
  return time ? Json(*time) : Json();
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

Json gpu_tracks_of(const Query& query) {
  Json tracks = Json::array();
  for (const GpuTrackSummary& each : summarize_gpu_tracks(*query.snapshot, query.capture->dictionary, query.scope)) {
    tracks.push_back({{"name", valid_utf8(each.name)},
                      {"kind", each.kind},
                      {"zones", each.zones},
                      {"clock_error_ns", time_json(each.clock_error)}});
  }
  return tracks;
}

/// Adds a thread's "pid" and "tid", which are null if unknown.
void add_ids(Json& json, const ThreadIds& ids) {
  json["pid"] = ids.pid ? Json(*ids.pid) : Json();
  json["tid"] = ids.tid ? Json(*ids.tid) : Json();
}

/// The label of the track's process, if that tells more than the process's name. Otherwise empty.
std::string telling_label_of(const Snapshot& snapshot, const Track& track) {
  const bool has_detail = !with_process_detail({}, snapshot, track.process).empty();
  return has_detail ? valid_utf8(label_of(snapshot, track.process)) : "";
}

void add_thread(Json& json, const Query& query, TrackIndex track_index) {
  const Track& track = *query.snapshot->tracks[track_index];
  json["thread"] = valid_utf8(name_of(track));
  add_ids(json, ids_of(*query.snapshot, track));
  if (const std::string label = telling_label_of(*query.snapshot, track); !label.empty()) json["process"] = label;
}

void add_command(Json& json, const Process& process) {
  json["command"] = Json::array();
  for (const std::string_view argument : arguments_of(process)) json["command"].push_back(valid_utf8(argument));
  json["title"] = !process.title.empty() ? Json(valid_utf8(process.title)) : Json();
}

/// The value of "kind" for a row of samples. Null for the program's own code, and for zones.
const char* kind_in(const Query& query, NameId name) {
  constexpr const char* kKinds[] = {nullptr, "kernel", "unsampled", "runnable", "blocked"};
  if (query.scope.event == 0 || name == CallerRow::kRoot) return nullptr;
  const Dictionary& dictionary = query.capture->dictionary;
  if (name == idle_name_of(dictionary, query.scope)) return "idle";
  return kKinds[static_cast<size_t>(kind_of_name(dictionary, name))];
}

void add_kind(Json& json, const Query& query, NameId name) {
  if (const char* kind = kind_in(query, name)) json["kind"] = kind;
}

Json json_of(const std::vector<Difference>& rows) {
  Json list = Json::array();
  for (const Difference& row : rows) {
    list.push_back({{"name", valid_utf8(row.name)},
                    {"old_count", row.before.count},
                    {"new_count", row.after.count},
                    {"old_ns", std::llround(row.before.value)},
                    {"new_ns", std::llround(row.after.value)},
                    {"change_ns", std::llround(row.change())},
                    {"spread_ns", std::llround(std::hypot(row.before.error, row.after.error))}});
    if (row.before.is_partly_unknown || row.after.is_partly_unknown) list.back()["partly_unknown"] = true;
  }
  return list;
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

/// Counts the mistakes of the program and of its GPU that Kymo has repaired, by kind.
Json repairs_in(const Snapshot& snapshot) {
  constexpr std::pair<Problem, const char*> kKeys[] = {{Problem::end_without_begin, "end_without_begin"},
                                                       {Problem::begin_without_end, "begin_without_end"},
                                                       {Problem::detail_without_zone, "detail_without_zone"},
                                                       {Problem::release_without_lock, "release_without_lock"},
                                                       {Problem::unknown_free, "unknown_free"},
                                                       {Problem::reused_address, "reused_address"},
                                                       {Problem::end_without_span, "end_without_span"},
                                                       {Problem::reused_id, "reused_id"},
                                                       {Problem::task_entered_twice, "task_entered_twice"},
                                                       {Problem::end_without_flow, "end_without_flow"},
                                                       {Problem::bad_own_time, "bad_own_time"},
                                                       {Problem::gpu_no_timestamps, "gpu_no_timestamps"},
                                                       {Problem::gpu_lost, "gpu_lost"},
                                                       {Problem::gpu_queries_full, "gpu_queries_full"},
                                                       {Problem::gpu_disjoint, "gpu_disjoint"},
                                                       {Problem::gpu_backwards, "gpu_backwards"},
                                                       {Problem::gpu_not_timed, "gpu_not_timed"},
                                                       {Problem::gpu_wrapped, "gpu_wrapped"},
                                                       {Problem::gpu_moved, "gpu_moved"}};
  Json json = Json::object();
  for (const auto& [problem, key] : kKeys) {
    if (const uint64_t count = snapshot.problems[static_cast<size_t>(problem)]; count != 0) json[key] = count;
  }
  return json;
}

/// A pid or tid, or null if it was made up because an imported trace had a word or nothing in its place.
Json id_json(uint32_t id) {
  return id < kFirstMadeUpId ? Json(id) : Json();
}

}  // namespace

void print_programs_json(const std::vector<RunningProgram>& programs, bool tokens) {
  Json list = Json::array();
  for (const RunningProgram& program : programs) {
    list.push_back({{"pid", program.pid}, {"name", valid_utf8(program.name)}, {"address", program.address()}});
    if (tokens) list.back()["token"] = program.token;
  }
  print({{"programs", list}});
}

void print_info_json(const Query& query, const Summary& summary, const TimeAccounts& accounts) {
  const Snapshot& snapshot = *query.snapshot;
  Json processes = Json::array();
  for (const ProgramPart& process : parts_of(snapshot)) {
    if (!query.scope.has_process(process.process)) continue;
    const Process& details = snapshot.processes[process.process];
    processes.push_back({{"name", valid_utf8(process.name)},
                         {"pid", id_json(process.pid)},
                         {"host", valid_utf8(process.host)},
                         {"ending", name_of(process.ending)},
                         {"label", valid_utf8(with_process_detail(process.name, snapshot, process.process))},
                         {"parent_pid", details.parent_pid != 0 ? id_json(details.parent_pid) : Json()}});
    add_command(processes.back(), details);
    if (process.code >= 0) processes.back()[process.ending == Ending::killed ? "signal" : "status"] = process.code;
  }
  Json threads = Json::array();
  for (size_t index = 0; index < query.scope.tracks.size(); ++index) {
    const Track& track = *snapshot.tracks[query.scope.tracks[index]];
    const Scheduling& scheduling = accounts.threads[index];
    const std::optional<CpuSplit> split = scheduling.split();
    Json cores = Json::object();
    for (const auto& [core, time] : scheduling.cores) cores[std::to_string(core)] = time;
    threads.push_back({{"name", valid_utf8(name_of(track))},
                       {"pid", id_json(pid_of(snapshot, track))},
                       {"tid", id_json(track.system_id)},
                       {"zones", summary.thread_zones[index]},
                       {"context_switches", scheduling.switches},
                       {"preemptions", scheduling.preemptions},
                       {"migrations", scheduling.migrations},
                       {"wall_ns", scheduling.wall},
                       {"running_ns", scheduling.running},
                       {"user_ns", split ? Json(split->user) : Json()},
                       {"kernel_ns", split ? Json(split->kernel) : Json()},
                       {"runnable_ns", scheduling.runnable},
                       {"preempted_ns", scheduling.runnable},
                       {"blocked_ns", scheduling.blocked},
                       {"unknown_ns", scheduling.unknown},
                       {"core_ns", cores}});
  }
  Json events = Json::array();
  for (const NameId event : sampled_events(snapshot)) events.push_back(name_in(query, event));
  Json charts = Json::array();
  for (const auto& series : snapshot.series) {
    if (series->kind == SeriesKind::chart && series->core == kNoCore) charts.push_back(name_in(query, series->name));
  }
  const std::optional<Precision> precision = precision_of(snapshot);
  Json deadlocks = Json::array();
  for (const Remark& remark : snapshot.remarks) {
    if (remark.topic == Remark::Topic::deadlock) deadlocks.push_back(valid_utf8(remark.text));
  }
  Json bookmarks = Json::array();
  for (const Bookmark& bookmark : snapshot.annotations.bookmarks)
    bookmarks.push_back({{"title", valid_utf8(bookmark.title)}, {"time_ns", bookmark.time - snapshot.begin}});
  Json json{{"duration_ns", summary.duration},
            {"complete", summary.complete},
            {"zones", summary.zones},
            {"unfinished_zones", summary.unfinished_zones},
            {"gpu_zones", summary.gpu_zones},
            {"gpu_tracks", gpu_tracks_of(query)},
            {"spans", summary.spans},
            {"instants", summary.messages},
            {"frame_boundaries", summary.frame_boundaries},
            {"counter_points", summary.counter_points},
            {"samples", summary.samples},
            {"sampled_events", events},
            {"scheduling", !precision                      ? "none"
                           : precision == Precision::exact ? "exact"
                                                           : "approximate"},
            {"charts", charts},
            {"events", summary.events},
            {"lost_events", summary.lost_events},
            {"lost_kernel_records", summary.lost_records},
            {"warnings", summary.warnings},
            {"notes", summary.notes},
            {"repairs", repairs_in(snapshot)},
            {"deadlocks", deadlocks},
            {"bookmarks", bookmarks},
            {"processes", processes},
            {"threads", threads}};
  for (const auto& [key, kind] : kNamedKinds) {
    json[key] = Json::array();
    for (const std::string& name : names_in(snapshot, kind)) json[key].push_back(valid_utf8(name));
  }
  print(json);
}

void print_stats_json(const Query& query, const FlatTable& flat, const Coverage& coverage, const Warnings& warnings) {
  Json list = Json::array();
  for (const FlatRow& row : flat.rows) {
    list.push_back({{"name", name_in(query, row.name)},
                    {"count", row.count()},
                    {"unfinished", row.unfinished},
                    {"inclusive_ns", row.inclusive},
                    {"self_ns", row.self},
                    {"min_ns", row.finished != 0 ? row.min : 0},
                    {"mean_ns", mean_of(row)},
                    {"max_ns", row.max},
                    {"deviation_ns", deviation_of(row)}});
    if (query.scope.event != 0) {
      list.back()["count"] = row.samples().inclusive;
      list.back().update({{"min_ns", 0},
                          {"self_samples", row.samples().self},
                          {"inclusive_samples", row.samples().inclusive},
                          {"self_weight", weight_in(query, row.self)},
                          {"inclusive_weight", weight_in(query, row.inclusive)}});
    }
    if (flat.has_unknown) list.back().update({{"unknown_ns", row.unknown}, {"unknown_count", row.unmeasured}});
    for (const char* key : {"min_ns", "mean_ns", "max_ns", "deviation_ns"}) {
      if (row.finished == 0 && row.unmeasured != 0) list.back()[key] = nullptr;
    }
    add_kind(list.back(), query, row.name);
    if (row.name == flat.idle_name) list.back()["threads"] = flat.idle_threads;
    if (row.track) add_thread(list.back(), query, *row.track);
    for (size_t metric = 1; metric < flat.metrics.size(); ++metric) {
      const MetricValues& values = row.amounts[metric - 1];
      list.back()["metrics"][name_in(query, flat.metrics[metric].name)] = {{"inclusive", values.inclusive},
                                                                           {"self", values.self}};
    }
  }
  Json json{{"rows", list}, {"total_ns", flat.totals[0]}, {"warnings", warnings}};
  if (flat.has_unknown || query.scope.event != 0) json["unknown_ns"] = coverage.unknown;
  if (query.scope.event != 0) {
    json["event"] = name_in(query, flat.rows.empty() ? 0 : query.scope.event);
    json["total_weight"] = weight_in(query, flat.totals[0]);
  }
  print(json);
}

void print_function_json(const Query& query, NameId name, const FunctionDetails& details, const Warnings& warnings) {
  Json json{{"name", name_in(query, name)}};
  json.update(json_of(details.lengths));
  const NameRow& periods = details.periods;
  json["period"] = {{"count", periods.finished},
                    {"min_ns", periods.finished != 0 ? periods.min : 0},
                    {"mean_ns", mean_of(periods)},
                    {"max_ns", periods.max}};
  json["slowest"] = Json::array();
  for (const Call& call : details.slowest) {
    Json& row = json["slowest"].emplace_back();
    add_thread(row, query, call.track);
    row.update(
        {{"start_ns", call.zone.begin - query.snapshot->begin}, {"duration_ns", call.zone.end - call.zone.begin}});
  }
  json["warnings"] = warnings;
  print(json);
}

void print_frames_json(const Query& query, const std::vector<ExplainedFrames>& all, const Warnings& warnings) {
  Json list = Json::array();
  for (const auto& [report, frame, differences, gpu, slowest_times, frame_times, gpu_cause] : all) {
    Json json{{"name", name_in(query, query.snapshot->series[report.series]->name)},
              {"budget_ns", report.limit},
              {"over_budget", report.over_budget}};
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

// The tree is printed node by node, since its JSON can be too large to hold and too deep for recursion.
void print_tree_json(const Query& query, const CallTree& tree, const std::vector<TreeMetric>& others,
                     const std::vector<uint32_t>& order, const Warnings& warnings) {
  const char* unit = tree.metric.name == Metric::kTime ? "_ns" : "";
  std::fputs(R"({"roots": [)", stdout);
  uint32_t depth = 0;
  const auto close_to = [&](uint32_t outer) {
    for (; depth > outer; --depth) std::fputs("]}", stdout);
  };
  for (const uint32_t index : order) {
    const TreeNode& node = tree.nodes[index];
    const bool follows_sibling = depth >= node.depth;
    close_to(node.depth - 1);
    depth = node.depth;
    const Track* track =
        (node.key & kThreadKey) != 0 ? query.snapshot->tracks[TrackIndex(node.key & ~kThreadKey)].get() : nullptr;
    const std::string name = text_of(track != nullptr ? valid_utf8(name_of(*track)) : name_in(query, node.key));
    std::string more =
        query.scope.event == 0
            ? ""
            : fmt::format(R"("inclusive_samples": {}, "self_samples": {}, "inclusive_weight": {}, "self_weight": {}, )",
                          node.count, node.own_count, weight_in(query, node.total).dump(),
                          weight_in(query, node.self).dump());
    if (track != nullptr) {
      Json ids;
      add_ids(ids, ids_of(*query.snapshot, *track));
      more += fmt::format(R"("pid": {}, "tid": {}, )", ids["pid"].dump(), ids["tid"].dump());
      if (const std::string label = telling_label_of(*query.snapshot, *track); !label.empty())
        more += R"("process": )" + text_of(label) + ", ";
    } else if (const char* kind = kind_in(query, node.key)) {
      more += fmt::format(R"("kind": "{}", )", kind);
    }
    if (tree.has_unknown) more += fmt::format(R"("unknown_ns": {}, )", node.unknown);
    Json metrics;
    for (const auto& [metric, values] : others)
      metrics[name_in(query, metric.name)] = {{"inclusive", values[index].inclusive}, {"self", values[index].self}};
    if (!others.empty()) more += R"("metrics": )" + text_of(metrics) + ", ";
    std::fputs(
        fmt::format("{}\n{{\"name\": {}, \"count\": {}, \"inclusive{}\": {}, \"self{}\": {}, {}{}\"children\": [",
                    follows_sibling ? "," : "", name, node.count, unit, node.total, unit, node.self, more,
                    node.is_cut ? R"("cut": true, )" : "")
            .c_str(),
        stdout);
  }
  close_to(0);
  std::puts(("],\n\"warnings\": " + text_of(warnings) + "}").c_str());
}

void print_annotation_json(const Query& query, NameId function, const SourceView& view, const Warnings& warnings) {
  const auto weights = [&](const MetricValues& values) {
    return Json{{"self_weight", weight_in(query, values.self)},
                {"inclusive_weight", weight_in(query, values.inclusive)}};
  };
  const bool is_sampled = query.scope.event != 0;
  Json json{{"name", name_in(query, function)},     {"file", valid_utf8(view.recorded)},
            {"is_embedded", view.file.is_embedded}, {"lines", Json::array()},
            {"instructions", Json::array()},        {"warnings", warnings}};
  if (is_sampled) json["total_weight"] = weight_in(query, view.samples.total);
  for (uint32_t line = view.first_line; line != 0 && line <= view.last_line; ++line) {
    Json& row = json["lines"].emplace_back(Json{{"line", line}, {"text", view.file.lines[line - 1].text}});
    if (is_sampled)
      row.update(weights(view.samples.lines.contains(line) ? view.samples.lines.at(line) : MetricValues()));
    if (const auto zones = view.times.find(line); zones != view.times.end())
      row.update({{"count", zones->second.count()},
                  {"self_ns", zones->second.self},
                  {"inclusive_ns", zones->second.inclusive}});
  }
  for (const CodeListing::Row& each : view.code.rows) {
    const Instruction& instruction = each.instruction;
    Json& row = json["instructions"].emplace_back(Json{{"address", instruction.address},
                                                       {"line", each.line != 0 ? Json(each.line) : Json()},
                                                       {"mnemonic", instruction.mnemonic},
                                                       {"operands", instruction.operands},
                                                       {"target", valid_utf8(instruction.target)}});
    if (is_sampled) row.update(weights(each.values));
  }
  print(json);
}

void print_callers_json(const Query& query, const Callers& callers, const Warnings& warnings) {
  const CallerRow& function = callers.function;
  Json json{{"name", name_in(query, function.name)},
            {"count", function.count},
            {"inclusive_ns", function.own[0].inclusive},
            {"self_ns", function.own[0].self}};
  add_kind(json, query, function.name);
  if (callers.has_unknown) json["unknown_ns"] = function.unknown;
  const bool is_sampled = query.scope.event != 0 && callers.metrics.size() > 1;
  if (is_sampled)
    json.update({{"self_samples", function.own[1].self},
                 {"inclusive_samples", function.own[1].inclusive},
                 {"self_weight", weight_in(query, function.own[0].self)},
                 {"inclusive_weight", weight_in(query, function.own[0].inclusive)}});
  for (size_t metric = 1; metric < callers.metrics.size(); ++metric)
    json["metrics"][name_in(query, callers.metrics[metric].name)] = {{"inclusive", function.own[metric].inclusive},
                                                                     {"self", function.own[metric].self}};
  for (const auto& [key, caller_rows] : {std::pair{"callers", &callers.callers}, {"callees", &callers.callees}}) {
    Json list = Json::array();
    for (const CallerRow& caller_row : *caller_rows) {
      list.push_back({{"name", name_in(query, caller_row.name)},
                      {"count", caller_row.count},
                      {"attributed_ns", caller_row.attributed[0]}});
      add_kind(list.back(), query, caller_row.name);
      if (callers.has_unknown) list.back()["unknown_ns"] = caller_row.unknown;
      if (is_sampled)
        list.back().update({{"attributed_samples", caller_row.count},
                            {"attributed_weight", weight_in(query, caller_row.attributed[0])}});
      for (size_t metric = 1; metric < callers.metrics.size(); ++metric)
        list.back()["metrics"][name_in(query, callers.metrics[metric].name)]["attributed"] =
            caller_row.attributed[metric];
    }
    json[key] = list;
  }
  json["warnings"] = warnings;
  print(json);
}

void print_compare_json(const Comparison& comparison, const std::vector<Difference>& regressions,
                        const Warnings& warnings) {
  print({{"rows", json_of(comparison.rows)},
         {"total", json_of(std::vector{comparison.total})[0]},
         {"regressions", json_of(regressions)},
         {"metric", comparison.metric.empty() ? "time" : valid_utf8(comparison.metric)},
         {"unit", valid_utf8(comparison.unit)},
         {"old_unknown_ns", comparison.old_coverage.unknown},
         {"new_unknown_ns", comparison.new_coverage.unknown},
         {"warnings", warnings}});
}

}  // namespace kymo::cli
