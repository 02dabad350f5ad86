// Runs every kind of query on a capture, and ignores the results.
#include "tests/fuzz/all_queries.hpp"

#include <sys/mman.h>

#include "client/analysis/attributes/attribute_reports.hpp"
#include "client/analysis/calls/call_tree.hpp"
#include "client/analysis/calls/callers.hpp"
#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/calls/function_details.hpp"
#include "client/analysis/findings/findings.hpp"
#include "client/analysis/imbalance/imbalance_report.hpp"
#include "client/analysis/inspectors/inspection.hpp"
#include "client/analysis/reports/memory.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/reports/table.hpp"
#include "client/analysis/sql/database.hpp"
#include "client/analysis/waits/path_report.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/events.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::fuzz {
namespace {

void format(const Table& table) {
  if (table.rows.empty()) return;
  for (size_t column = 0; column < table.columns.size(); ++column)
    format_cell(table.columns[column], table.rows[0].values[column]);
}

void query_scope(Reader& reader, const Snapshot& snapshot, const Scope& scope, bool is_bottom_up) {
  const FlatTable flat = *flat_table(reader, snapshot, scope, Grouping::name);
  format(table_of(flat, snapshot, reader.dictionary()));
  const CallTree tree = *call_tree(reader, snapshot, scope, {is_bottom_up, is_bottom_up});
  for (const uint32_t node : tree.children_of(0, CallTree::Order::total, reader.dictionary()))
    tree_row(tree, node, snapshot, reader.dictionary());
  if (flat.rows.empty()) return;
  if (is_bottom_up) callers_of(reader, snapshot, scope, flat.rows[0].name, {});
  if (!is_bottom_up && scope.event == 0) facts_of(*function_details(reader, snapshot, scope, flat.rows[0].name, {}));
}

void query_numbers(Capture& capture, const Snapshot& snapshot) {
  Reader reader(capture);
  const Nanos third = (snapshot.end - snapshot.begin) / 3;
  const Range middle{snapshot.begin + third, snapshot.end - third};
  for (const ProgramPart& part : parts_of(snapshot)) describe(snapshot, part);
  const std::vector<TrackIndex> threads = distinct_threads(snapshot);
  facts_of(summarize(capture, snapshot, {middle, threads}));
  for (const TrackIndex track_index : threads) scheduling_of(reader, snapshot, track_index, middle);

  Scope scope = Scope::everything(snapshot, usual_event(snapshot));
  query_scope(reader, snapshot, scope, false);
  scope.range = middle;
  if (precision_of(snapshot)) scope.state = capture.dictionary.add_name(name_of_state(RunState::running));
  query_scope(reader, snapshot, scope, true);

  for (const SeriesIndex series : frame_series(snapshot)) facts_of(*frame_report(reader, snapshot, series, {}, 0, {}));
  for (const bool backwards : {false, true}) events_near(reader, snapshot, {}, {middle.from}, backwards, 8);
}

/// Follows the first few arrows, and finds what the zones at their heads waited for.
void follow_links(Reader& reader, const Snapshot& snapshot) {
  constexpr size_t kMostLinks = 4;
  size_t left = kMostLinks;
  for (TrackIndex track_index{0}; left != 0 && track_index < snapshot.tracks.size(); ++track_index) {
    for (const CausalLink& link :
         links_in(reader, snapshot, track_index, LinkEnd::arrival, {}, std::min<size_t>(left, 2))) {
      --left;
      zone_at(reader, snapshot, link, LinkEnd::departure);
      if (const std::optional<Call> call = zone_at(reader, snapshot, link, LinkEnd::arrival))
        format(report_of(reader, snapshot, critical_path(reader, snapshot, *call)).table);
    }
  }
}

void query_causes(Capture& capture, const Snapshot& snapshot) {
  Reader reader(capture);
  follow_links(reader, snapshot);
  findings_text(*findings_of(reader, snapshot, {}, true));
  // The second round is within the first state and the first task that the first round found.
  Scope scope = Scope::everything(snapshot);
  for (const bool is_narrow : {false, true}) {
    const Scope asked = scope;
    for (const Topic topic : {Topic::states, Topic::tasks, Topic::spans, Topic::flows, Topic::signals, Topic::locks}) {
      const Report report = *report_on(topic, reader, snapshot, asked);
      format(report.table);
      if (report.rows.empty()) continue;
      if (report.rows[0].area) scope.area = report.rows[0].area;
      if (report.rows[0].task) narrow_to_task(snapshot, capture.dictionary, *report.rows[0].task, scope);
    }
    format(memory_report(reader, snapshot, asked, {.is_peak = is_narrow})->paths.table);
    if (!scope.has_gates()) return;
  }
  query_scope(reader, snapshot, scope, true);
  for (const SeriesIndex series : frame_series(snapshot)) frame_report(reader, snapshot, series, scope, 0);
}

void draw(Capture& capture) {
  constexpr int kWidth = 96;
  constexpr int kHeight = 600;
  // The view depends on the input, so that over many inputs every track is drawn.
  const uint64_t choice = capture.store.size();
  const Timeline::Pointer pointer{static_cast<double>(choice % kWidth), static_cast<int>(choice * 7 % kHeight)};
  Timeline timeline(capture, nullptr, false);
  timeline.resize(kWidth, kHeight, 1, 40);
  timeline.update();
  timeline.edit_tracks().xray = choice % 2 == 0;
  timeline.zoom(pointer.x, choice % 3 == 0 ? 1000 : 4);
  timeline.point_at(pointer);
  timeline.scrub(pointer.x);
  timeline.select_at(pointer);
  timeline.update();
}

void query_attributes(Capture& capture) {
  const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
  Reader reader(capture);
  Scope scope = Scope::everything(*snapshot);
  // The caller keeps the capture alive.
  Result<std::unique_ptr<Database>> database =
      Database::open({{std::shared_ptr<Capture>(), &capture}, snapshot, scope});
  for (const SqlTable& table : sql_tables()) {
    if (database.ok() && table.signature() == table.name)
      static_cast<void>((*database)->run(std::string("SELECT * FROM ") + table.name + " LIMIT 200",
                                         {[](const auto&) {}, [](auto) { return true; }}));
  }
  const std::vector<std::string> keys = sample_keys(reader, *snapshot, scope.tracks);
  if (keys.empty()) return;
  const GroupRequest request{{{analysis::Key::Kind::attribute, keys[0]}}};
  const GroupTable groups = *group_table(reader, *snapshot, scope, request);
  format(table_of(groups, request, *snapshot, scope, reader.dictionary()));
  if (groups.rows.empty() || groups.rows[0].is_rest) return;
  find_outliers(reader, *snapshot, scope, {groups.rows[0].name});
  scope.where.emplace_back().conditions = {Condition::equal_to(request.keys[0], groups.rows[0].values[0])};
  flat_table(reader, *snapshot, scope, Grouping::name);
}

void query_imbalance(Capture& capture, const Snapshot& snapshot) {
  Reader reader(capture);
  const Imbalance imbalance = *find_imbalance(reader, snapshot, Scope::everything(snapshot, usual_event(snapshot)), {});
  for (const GroupImbalance& group : imbalance.groups) {
    const ImbalanceReport report{snapshot, capture.dictionary, imbalance.metric, group};
    static_cast<void>(report.title() + report.headline() + report.caution() + report.note_on_range({}));
    format(report.zone_table());
  }
}

}  // namespace

void run_all_queries(Capture& capture) {
  // The inspectors that were saved with the capture may be refused. The other queries still run.
  static_cast<void>(inspect(capture, {}));
  query_numbers(capture, *capture.snapshot());
  query_causes(capture, *capture.snapshot());
  query_attributes(capture);
  query_imbalance(capture, *capture.snapshot());
  draw(capture);
}

File file_with(Bytes contents) {
  File file(memfd_create("input", MFD_CLOEXEC), "the input");
  if (!file.is_open() || !file.write_at(0, contents).ok()) throw std::runtime_error("cannot make a file in memory");
  return file;
}

}  // namespace kymo::fuzz
