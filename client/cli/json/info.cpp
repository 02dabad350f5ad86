// The JSON of `kymo info` and `kymo list`.
#include "client/analysis/gpu/gpu_tracks.hpp"
#include "client/analysis/reports/machines.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/json/values.hpp"

namespace kymo::cli {
namespace {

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

Json machines_of(const Query& query) {
  Json machines = Json::array();
  for (const MachineSummary& each : summarize_machines(*query.snapshot)) {
    if (!query.scope.has_machine(each.machine)) continue;
    const auto& [host, name, clock] = query.snapshot->machines[each.machine];
    machines.push_back({{"name", valid_utf8(machine_name(*query.snapshot, each.machine))},
                        {"host", valid_utf8(host)},
                        {"clock_basis", key_of(clock.basis)},
                        {"offset_ns", clock.offset},
                        {"drift_ppm", clock.drift * 1e6},
                        {"error_ns", time_json(error_bound_of(clock))},
                        {"measured_error_ns", time_json(measured_bound_of(clock))},
                        {"least_round_trip_ns", clock.measurements != 0 ? Json(clock.least_round_trip) : Json()},
                        {"measurements", clock.measurements},
                        {"clock_steps", clock.steps},
                        {"cores", each.cores != 0 ? Json(each.cores) : Json()},
                        {"processes", each.processes},
                        {"events", each.events},
                        {"lost_events", each.lost_events}});
  }
  return machines;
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

}  // namespace

void print_programs_json(const HostPrograms& host, bool tokens, bool has_others) {
  Json list = Json::array();
  for (const RunningProgram& program : host.programs) {
    list.push_back(
        {{"pid", program.pid}, {"name", valid_utf8(program.name)}, {"address", valid_utf8(program.address())}});
    if (tokens) list.back()["token"] = valid_utf8(program.token);
  }
  if (!has_others) return print({{"programs", list}});
  Json others = Json::array();
  for (const HostPrograms::Process& each : host.others)
    others.push_back({{"pid", each.pid}, {"command", valid_utf8(each.command)}});
  print({{"programs", list}, {"processes", others}});
}

void print_info_json(const Query& query, const Summary& summary, const TimeAccounts& accounts) {
  const Snapshot& snapshot = *query.snapshot;
  Json processes = Json::array();
  for (const ProgramPart& process : parts_of(snapshot)) {
    if (!query.scope.has_process(process.process)) continue;
    const Process& details = snapshot.processes[process.process];
    const MachineIndex machine = details.machine != kNoMachine ? details.machine : MachineIndex(0);
    processes.push_back({{"name", valid_utf8(process.name)},
                         {"pid", id_json(process.pid)},
                         {"host", valid_utf8(snapshot.machines[machine].host)},
                         {"machine", valid_utf8(machine_name(snapshot, machine))},
                         {"rank", details.rank != kNoRank ? Json(details.rank) : Json()},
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
                       {"machine", valid_utf8(machine_name(snapshot, machine_of(snapshot, track)))},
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
    if (series->kind == SeriesKind::chart && series->core == kNoCore &&
        query.scope.has_machine(machine_of(snapshot, *series)))
      charts.push_back(name_in(query, series->name));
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
            {"machines", machines_of(query)},
            {"processes", processes},
            {"threads", threads}};
  for (const auto& [key, kind] : kNamedKinds) {
    json[key] = Json::array();
    for (const std::string& name : names_in(snapshot, kind)) json[key].push_back(valid_utf8(name));
  }
  print(json);
}

}  // namespace kymo::cli
