#include "client/viewer/models/analysis_models.hpp"

#include <cstring>

#include "client/analysis/calls/reshaper.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/analysis/waits/scheduling.hpp"

namespace kymo::viewer {
namespace {

using Tab = Preferences::Tab;

}  // namespace

AnalysisModels::AnalysisModels(std::shared_ptr<Capture> capture, Loader& loader, std::function<void()> wake)
    : source_{std::move(capture), nullptr, std::move(wake)}, loader_(loader) {
  source.set_symbol_folders({});
}

template <typename T>
std::optional<T> AnalysisModels::ask(AsyncQuery<T>& query, const QueryKey& query_key,
                                     const typename AsyncQuery<T>::Work& work) {
  return QueryTracker{source_, queries_, has_changed_}.ask(query, query_key, work);
}

bool AnalysisModels::update(Timeline& timeline, const Preferences& preferences, const std::string& near) {
  if (choice.kind == ScopeChoice::Kind::call && source_.snapshot != nullptr)
    choice.call.track = index_after(*source_.snapshot, *timeline.scene().snapshot, choice.call.track);
  source_.snapshot = timeline.scene().snapshot;
  source_.finishes_running_query = timeline.viewport().is_following() && (choice.kind == ScopeChoice::Kind::visible ||
                                                                          choice.kind == ScopeChoice::Kind::section);
  shows_source_ = preferences.is_showing(Tab::tree) || preferences.is_showing(Tab::source);
  follow_selection(timeline);
  follow_renaming(timeline);
  Reader reader(*source_.capture, &loader_);
  if (ResolvedScope scope = resolve(choice, timeline, reader, source_.capture->dictionary); reader.misses() == 0) {
    has_changed_ |= scope.title != scope_.title || scope.unavailable_reason != scope_.unavailable_reason;
    if (scope.scope.event != scope_.scope.event || scope.scope.is_gpu != scope_.scope.is_gpu) metric = Metric::kTime;
    scope_ = std::move(scope);
  }
  const Scope kind_of_data{.event = scope_.scope.event, .is_gpu = scope_.scope.is_gpu};
  const auto count_all = [kind_of_data](Reader& own, const Snapshot& snapshot, const OnProgress& on_progress) {
    return flat_table(own, snapshot, kind_of_data.widened(snapshot), Grouping::name, on_progress);
  };
  if (std::optional<FlatTable> flat =
          ask(everything_query_, {kind_of_data, source_.snapshot->tracks.empty() ? 0U : 1U}, count_all))
    everything_ = std::move(flat);
  if (shows_hud) update_hud(timeline);
  if (!shows_hud) hud_query_.forget();
  has_changed_ |= std::erase_if(windows, [](const StatisticsWindow& window) { return window.is_closed; }) != 0;
  for (StatisticsWindow& window : windows) has_changed_ |= window.update(source_);
  queries_.clear();
  const bool has_scope = scope_.unavailable_reason.empty();
  for (const PanelTraits& panel : kPanelTraits) {
    const ptrdiff_t first = std::ssize(queries_);
    if (preferences.is_showing(panel.kind) && (has_scope || !Preferences::follows_scope(panel.kind)))
      update_panel(panel.kind, timeline);
    panel_queries_[static_cast<size_t>(panel.kind)].assign(queries_.begin() + first, queries_.end());
  }
  // The tree shows the source too, and may just have chosen another function.
  if (QueryTracker tracker{source_, queries_, has_changed_}; shows_source_ && has_scope)
    source.update(tracker, scope_.scope, function_ ? std::optional(site_) : std::nullopt, shows_code(), preferences,
                  near);
  if (!preferences.is_showing(Tab::path)) reports_model.leave_path(timeline.foreground());
  return std::exchange(has_changed_, false);
}

/// Panels may share a model. Its query runs once, since asking again with the same key starts nothing.
void AnalysisModels::update_panel(PanelKind panel, Timeline& timeline) {
  QueryTracker tracker{source_, queries_, has_changed_};
  switch (panel) {
    case Tab::statistics: return update_statistics();
    case Tab::tree: return update_tree(timeline);
    case Tab::callers: return update_callers();
    case Tab::flame:
      update_tree(timeline);
      has_changed_ |= flame.update(*source_.snapshot, source_.capture->dictionary);
      return;
    case Tab::frames: return frames.update(tracker, choice, scope_.scope, timeline);
    case Tab::compare:
      comparison.update(tracker, scope_.scope, per, is_bottom_up);
      has_changed_ |= comparison.flame.update(*source_.snapshot, source_.capture->dictionary);
      return;
    case Tab::locks:
    case Tab::memory:
    case Tab::states: return update_reports(timeline, panel);
    case Tab::path: return reports_model.update_path(tracker, timeline);
    case Tab::processes: return processes.update(tracker, scope_.scope.extent());
    case Tab::plot: return plot.update(tracker, choice, scope_.scope, function_, timeline);
    case Tab::findings: return findings.update(tracker, timeline);
    case Tab::groups: return groups.update(tracker, scope_.scope);
    case Tab::outliers:
      return outliers.update(tracker, scope_.scope.is_gpu ? scope_.scope : scope_of_zones(), function_, timeline);
    case Tab::imbalance: return imbalance.update(tracker, scope_.scope);
    case Tab::parameters: return parameters.update(tracker);
    case Tab::sql: return sql.update(tracker, scope_of_zones(), !choice.tracks);
    default: return;
  }
}

bool AnalysisModels::is_settled() const {
  return everything_query_.is_settled() && hud_query_.is_settled() &&
         std::all_of(windows.begin(), windows.end(),
                     [](const StatisticsWindow& each) { return each.query.is_settled(); }) &&
         std::all_of(queries_.begin(), queries_.end(), [](const AsyncQueryBase* each) { return each->is_settled(); });
}

const std::vector<TrackIndex>& AnalysisModels::threads_by_name() {
  if (std::exchange(threads_listed_in_, source_.snapshot) == source_.snapshot) return threads_;
  const auto& all = source_.snapshot->tracks;
  threads_ = distinct_threads(*source_.snapshot);
  std::erase_if(threads_, [&](TrackIndex track_index) { return is_foreign(*source_.snapshot, *all[track_index]); });
  std::stable_sort(threads_.begin(), threads_.end(), [&](TrackIndex left, TrackIndex right) {
    return strverscmp(all[left]->name.c_str(), all[right]->name.c_str()) < 0;
  });
  return threads_;
}

const FlatRow* AnalysisModels::row_of(NameId name) const {
  if (!everything_) return nullptr;
  const auto found = std::find_if(everything_->rows.begin(), everything_->rows.end(),
                                  [&](const NameRow& row) { return row.name == name; });
  return found != everything_->rows.end() ? &*found : nullptr;
}

/// A zone and a sampled function may have the same name. The site is that of the data which the panels count.
SiteId AnalysisModels::site_of_name(NameId name) const {
  const FlatRow* row = row_of(name);
  return row != nullptr && row->site != 0 && scope_.scope.event == 0 ? row->site
                                                                     : source_.capture->dictionary.first_site_of(name);
}

void AnalysisModels::set_function(std::optional<NameId> name, LabelId label) {
  constexpr size_t kMostEarlier = 200;
  const Dictionary& dictionary = source_.capture->dictionary;
  const SiteId site = label != kNoLabel ? dictionary.label(label).site : name ? site_of_name(*name) : 0;
  // Only the panels that show the source keep it up to date.
  if (std::exchange(site_, site) != site && !shows_source_) source.clear();
  has_changed_ = true;
  if (name == function_) return;
  if (function_) earlier_functions_.push_back(*function_);
  if (earlier_functions_.size() > kMostEarlier) earlier_functions_.erase(earlier_functions_.begin());
  function_ = name;
  details.reset();
  details_query_.forget();
}

void AnalysisModels::follow_selection(const Timeline& timeline) {
  const std::optional<FoundZone> zone = timeline.selection() ? timeline.selection()->zone : std::nullopt;
  if (std::exchange(selected_, zone) == zone || !zone) return;
  const Track& track = *source_.snapshot->tracks[timeline.selection()->track.track_index()];
  if (!track.traits().has_call_stacks) return;
  choice.event = track.event;
  choice.is_gpu = track.traits().is_gpu;
  set_function(source_.capture->dictionary.label(zone->label).name, zone->label);
}

/// In a live capture, a function is renamed when another function of the same name first runs. The chosen function and
/// the scope then take the longer name.
void AnalysisModels::follow_renaming(Timeline& timeline) {
  const Dictionary& dictionary = source_.capture->dictionary;
  const uint32_t renamings = dictionary.renamings();
  if (std::exchange(renamings_, renamings) == renamings || !function_) return;
  const Site& site = dictionary.site(site_);
  const NameId name = dictionary.shown_name(site);
  if (name == site.name || !dictionary.is_outdated(*function_) || name == *function_) return;
  if (choice.function == *function_) choice.function = name;
  choose_function(name, timeline);
}

void AnalysisModels::choose_function(std::optional<NameId> name, Timeline& timeline, LabelId label) {
  set_function(name, label);
  if (selected_ && source_.capture->dictionary.label(selected_->label).name != name)
    timeline.selector().select(std::nullopt);
  timeline.selector().highlight(name);
}

void AnalysisModels::choose_node(uint32_t node, Timeline& timeline) {
  const TreeNode& it = tree.tree().nodes[node];
  tree.choose(node);
  choose_function(node != 0 && (it.key & kThreadKey) == 0 ? std::optional(it.key) : std::nullopt, timeline, it.label);
}

void AnalysisModels::go_back(Timeline& timeline) {
  if (!can_go_back()) return;
  std::vector<NameId> earlier = earlier_functions_;
  choose_function(earlier.back(), timeline);
  earlier.pop_back();
  earlier_functions_ = std::move(earlier);
}

std::string AnalysisModels::open_window(const ScopeChoice& wanted, const Timeline& timeline) {
  if (windows.size() == StatisticsWindow::kMost) return "Close one of the 8 windows of statistics first.";
  Dictionary& dictionary = source_.capture->dictionary;
  Reader reader(*source_.capture);
  const ResolvedScope resolved = resolve(wanted, timeline, reader, dictionary);
  if (!resolved.unavailable_reason.empty()) return resolved.unavailable_reason;
  const Snapshot& snapshot = *timeline.scene().snapshot;
  StatisticsWindow& window = windows.emplace_back();
  window.number = ++windows_opened_;
  window.title = whole_title(resolved, wanted, snapshot, dictionary);
  for (const ReshapeStep& step : resolved.reshaped.reshaping.steps)
    window.title += " › " + step_title(step, dictionary);
  window.scope = resolved.reshaped;
  window.has_all_threads = !wanted.tracks && wanted.kind != ScopeChoice::Kind::call &&
                           timeline.tracks().context.kind != Context::Kind::task &&
                           timeline.tracks().context.kind != Context::Kind::unknown;
  window.grouping = wanted.keeps_threads_apart ? Grouping::thread_and_name : Grouping::name;
  window.table.sort_like(usual_order_for(window.scope));
  window.table.choice = statistics.choice;
  return {};
}

void AnalysisModels::apply_filter() {
  Result<Pattern> filter = Pattern::part(filter_text);
  if (!filter.ok()) return;
  for (SortedTable* table : {&statistics, &caller_tables[0], &caller_tables[2], &frames.differences,
                             &comparison.differences, &groups.table, &outliers.table, &imbalance.zones})
    table->set_filter(*filter);
  processes.view.table.set_filter(*filter);
  tree.set_filter(*filter);
  reports_model.set_filter(*filter);
  flame.set_search(*filter);
  comparison.flame.set_search(*filter);
}

NameId AnalysisModels::sampled_event() const {
  const std::vector<NameId> events = sampled_events(*source_.snapshot);
  return scope_.scope.event != 0 || events.empty() ? scope_.scope.event : events[0];
}

void AnalysisModels::show_in_call_tree(NameId name, Timeline& timeline) {
  choice.kind = ScopeChoice::Kind::section;
  choice.event = sampled_event();
  choice.is_gpu = false;
  is_bottom_up = false;
  choose_function(name, timeline);
  tree.reveal(name);
  tree_query_.forget();
}

bool AnalysisModels::shows_code() const {
  return shows_code_.value_or(scope_.scope.event != 0 || source_.capture->dictionary.site(site_).module != 0);
}

void AnalysisModels::show_code(bool shows) {
  shows_code_ = shows;
  // A macro's zone has no code address, so only samples can lead to its disassembly.
  if (shows && function_ && source_.capture->dictionary.site(site_).module == 0) choice.event = sampled_event();
}

void AnalysisModels::update_hud(const Timeline& timeline) {
  const auto [range, title] = cross_section(timeline);
  Scope scope = Scope::everything(*source_.snapshot, sampled_event());
  scope.range = range;
  scope.state = scope_.scope.state;
  scope.area = scope_.scope.area;
  scope.where = scope_.scope.where;
  scope.task = scope_.scope.task;
  if (choice.tracks)
    scope.tracks = tracks_of(*source_.snapshot, {choice.tracks->begin(), choice.tracks->end()}, scope.event);
  if (scope.event == 0) scope.tracks.clear();
  if (choice.folds_idle()) fold_idle_threads(source_.capture->dictionary, scope);
  hud_title_ = title + (", " + format_time(range.overlap(source_.snapshot->begin, source_.snapshot->end)));
  QuerySource patient = source_;
  patient.finishes_running_query = timeline.viewport().is_following();
  const auto count = [scope](Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    return make_hud(reader, snapshot, scope, on_progress);
  };
  if (std::optional<Hud> found = hud_query_.follow(patient, {scope}, count)) {
    hud = std::move(*found);
    has_changed_ = true;
  }
}

void AnalysisModels::update_statistics() {
  const Grouping grouping = choice.keeps_threads_apart ? Grouping::thread_and_name : Grouping::name;
  if (std::optional<Table> table = ask(statistics_query_, {scope_.reshaped, 0, {static_cast<int>(grouping)}},
                                       statistics_work(scope_.reshaped, grouping)))
    statistics.set(std::move(*table));
  const bool is_sampled = scope_.scope.event != 0;
  if (std::exchange(lists_samples_, is_sampled) != is_sampled) statistics.sort_like(usual_order_for(scope_.scope));
  if (!function_) return;
  const auto scan = [scope = scope_.scope, name = *function_](Reader& reader, const Snapshot& snapshot,
                                                              const OnProgress& on_progress) {
    return function_details(reader, snapshot, scope, name, on_progress);
  };
  if (std::optional<FunctionDetails> found = ask(details_query_, {scope_.scope, *function_}, scan)) {
    details = std::move(found);
    slowest_calls.set(table_of(*details, *source_.snapshot));
  }
}

void AnalysisModels::update_tree(Timeline& timeline) {
  Dictionary& dictionary = source_.capture->dictionary;
  TreeRequest request{is_bottom_up, choice.keeps_threads_apart, metric};
  request.most_nodes = tree.wanted_nodes();
  const int shape = (request.is_bottom_up ? 1 : 0) + (request.has_threads ? 2 : 0);
  QueryKey query_key{scope_.reshaped, 0, {shape, static_cast<int64_t>(request.most_nodes), metric}};
  const auto build = [scope = scope_.reshaped, request](Reader& reader, const Snapshot& snapshot,
                                                        const OnProgress& on_progress) {
    return call_tree(reader, snapshot, scope, request, on_progress);
  };
  if (std::optional<CallTree> built = ask(tree_query_, query_key, build)) {
    branch_query_.forget();
    tree.set(std::move(*built));
    if (scope_.scope.event != 0) tree.open_common_root();
    flame.set(tree.tree(), dictionary);
  }
  tree.follow_selection(QueryTracker{source_, queries_, has_changed_}, timeline, scope_.reshaped);
  has_changed_ |= tree.update(source_.snapshot, dictionary);
  if (const std::optional<uint32_t> node = std::exchange(tree.newly_chosen, std::nullopt)) choose_node(*node, timeline);
  // A branch must be computed from the same snapshot as the tree that it is grafted onto.
  if (!tree.wanted() || tree_query_.is_working()) return;

  request.path = tree.tree().path_to(*tree.wanted());
  request.most_nodes = TreeModel::kBranchNodes;
  query_key.subject = *tree.wanted();
  const auto grow = [scope = scope_.reshaped, request, snapshot = tree_query_.snapshot()](
                        Reader& reader, const Snapshot&, const OnProgress& on_progress) {
    std::optional<CallTree> branch = call_tree(reader, *snapshot, scope, request, on_progress);
    return branch ? std::optional(Branch{request.path, std::move(*branch)}) : std::nullopt;
  };
  if (!tree_query_.has_asked({query_key.scope, 0, query_key.options})) return;
  if (const std::optional<Branch> branch = ask(branch_query_, query_key, grow)) {
    tree.graft(branch->path, branch->tree);
    tree.update(source_.snapshot, dictionary);
    flame.set(tree.tree(), dictionary);
    source_.wake();
  }
}

void AnalysisModels::update_callers() {
  if (!function_) return;
  const auto attribute = [scope = scope_.reshaped, name = *function_](Reader& reader, const Snapshot& snapshot,
                                                                      const OnProgress& on_progress) {
    return callers_of(reader, snapshot, scope, name, on_progress);
  };
  if (std::optional<Callers> found = ask(callers_query_, {scope_.reshaped, *function_}, attribute)) {
    callers = std::move(found);
    const std::array<std::span<const CallerRow>, 3> parts{callers->callers, {&callers->function, 1}, callers->callees};
    for (size_t group = 0; group < parts.size(); ++group)
      caller_tables[group].set(table_of(*callers, parts[group], source_.capture->dictionary));
  }
  caller_tables[1].sort_like(caller_tables[0]);
  caller_tables[2].sort_like(caller_tables[0]);
}

Scope AnalysisModels::scope_of_zones() const {
  Scope scope = scope_.scope.is_gpu ? zones_beside(*source_.snapshot, scope_.scope) : scope_.scope;
  scope.idle_label = kNoLabel;
  if (std::exchange(scope.event, 0) != 0) {
    scope.tracks = choice.tracks || choice.kind == ScopeChoice::Kind::call
                       ? tracks_of(*source_.snapshot, scope.tracks, 0)
                       : Scope::everything(*source_.snapshot).tracks;
    scope.function.reset();
  }
  return scope;
}

void AnalysisModels::update_reports(Timeline& timeline, Tab tab) {
  Scope scope = scope_of_zones();
  if (tab == Tab::locks) add_schedules(*source_.snapshot, scope_.scope, scope);
  QueryTracker tracker{source_, queries_, has_changed_};
  if (tab == Tab::memory) return reports_model.update_memory(tracker, scope, timeline);
  reports_model.update_report(tracker, tab == Tab::locks ? Topic::locks : reports_model.topic, scope);
}

}  // namespace kymo::viewer
