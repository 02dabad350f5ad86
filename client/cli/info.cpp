#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"
#include "client/cli/commands.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo {
namespace {

void print_info(const Query& query, const Summary& summary) {
  const Snapshot& snapshot = *query.snapshot;
  std::vector<TextRow> facts;
  for (const Process& process : snapshot.processes) facts.push_back({"program", describe(process)});
  for (Fact& fact : facts_of(summary)) facts.push_back({std::move(fact.name), std::move(fact.value)});
  for (const std::string& warning : summary.warnings) facts.push_back({"warning", warning});
  print_table("<<", facts);

  if (query.scope.threads.empty()) return;
  std::vector<TextRow> threads{{"pid", "tid", "zones", "thread"}};
  for (size_t index = 0; index < query.scope.threads.size(); ++index) {
    const Thread& thread = *snapshot.threads[query.scope.threads[index]];
    threads.push_back({std::to_string(snapshot.processes[thread.process].pid), std::to_string(thread.system_id),
                       format_count(summary.thread_zones[index]), printable(name_of(thread))});
  }
  std::puts("");
  print_table(">>><", threads);
}

}  // namespace

int run_info(const InfoOptions& options) {
  Query query;
  if (const int status = open_query(options, query)) return status;
  const Summary summary = summarize(*query.capture, *query.snapshot, query.scope);
  if (options.json) {
    print_info_json(query, summary);
  } else {
    print_info(query, summary);
  }
  return 0;
}

}  // namespace kymo
