#include "client/cli/json.hpp"

#include <nlohmann/json.hpp>

#include "client/capture/text.hpp"

namespace kymo {
namespace {

using Json = nlohmann::ordered_json;

void print(const Json& json) {
  std::puts(json.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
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

void print_info_json(const Query& query, const Summary& summary) {
  const Snapshot& snapshot = *query.snapshot;
  Json processes = Json::array();
  for (const Process& process : snapshot.processes) {
    processes.push_back({{"name", valid_utf8(process.name)},
                         {"pid", process.pid},
                         {"host", valid_utf8(process.host)},
                         {"ending", name_of(process.ending)}});
  }
  Json threads = Json::array();
  for (size_t index = 0; index < query.scope.threads.size(); ++index) {
    const Thread& thread = *snapshot.threads[query.scope.threads[index]];
    threads.push_back({{"name", valid_utf8(name_of(thread))},
                       {"pid", snapshot.processes[thread.process].pid},
                       {"tid", thread.system_id},
                       {"zones", summary.thread_zones[index]},
                       {"context_switches", 0},
                       {"core_ns", Json::object()}});
  }
  // This format has no spans, samples or scheduling, so a capture holds none.
  print({{"duration_ns", summary.duration},
         {"complete", summary.complete},
         {"zones", summary.zones},
         {"unfinished_zones", summary.unfinished_zones},
         {"spans", 0},
         {"instants", summary.messages},
         {"frame_boundaries", summary.frame_boundaries},
         {"counter_points", summary.counter_points},
         {"samples", 0},
         {"events", summary.events},
         {"lost_events", summary.lost_events},
         {"warnings", summary.warnings},
         {"processes", processes},
         {"threads", threads}});
}

void print_stats_json(const Query& query, const std::vector<NameRow>& rows, const std::vector<std::string>& warnings) {
  Json list = Json::array();
  for (const NameRow& row : rows) {
    list.push_back({{"name", valid_utf8(query.capture->dictionary.text(row.name))},
                    {"count", row.count()},
                    {"unfinished", row.unfinished},
                    {"inclusive_ns", row.inclusive},
                    {"self_ns", row.self},
                    {"min_ns", row.finished != 0 ? row.min : 0},
                    {"mean_ns", mean_of(row)},
                    {"max_ns", row.max}});
  }
  print({{"rows", list}, {"warnings", warnings}});
}

}  // namespace kymo
