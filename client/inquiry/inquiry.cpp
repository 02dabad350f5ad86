#include "client/inquiry/inquiry.hpp"

#include "client/capture/text.hpp"

namespace kymo {
namespace {

using Tab = Preferences::Tab;

std::optional<SourceView> read_source(Reader& reader, const Snapshot& snapshot, const Scope& scope, const Site& site,
                                      Result<SourceFile> file, const OnProgress& on_progress) {
  const Dictionary& dictionary = reader.dictionary();
  SourceView view{dictionary.text(site.file), site.line};
  if (!file.ok()) {
    view.error = printable(file.error().message);
    return view;
  }
  view.file = std::move(*file);
  view.is_newer = !snapshot.streams.empty() && view.file.changed > snapshot.streams[0].unix_start;
  const std::optional<FlatTable> flat = flat_table(reader, snapshot, scope, Grouping::line, on_progress);
  if (!flat) return std::nullopt;
  for (const FlatRow& row : flat->rows) {
    if (dictionary.site(row.site).file == site.file) view.times[dictionary.site(row.site).line].merge(row);
  }
  return view;
}

}  // namespace

Inquiry::Inquiry(std::shared_ptr<Capture> capture, Loader& loader, std::function<void()> wake)
    : source_{std::move(capture), nullptr, std::move(wake)}, loader_(loader) {}

template <typename T>
std::optional<T> Inquiry::ask(Answer<T>& answer, const Question& question, const typename Answer<T>::Work& work) {
  pending_.push_back(&answer);
  const bool was_settled = answer.is_settled();
  std::optional<T> value = answer.follow(source_, question, work);
  has_changed_ |= value || answer.progress() || was_settled != answer.is_settled();
  return value;
}

bool Inquiry::update(Timeline& timeline, const Preferences& preferences, const std::string& folder) {
  source_.snapshot = timeline.scene().snapshot;
  source_.is_patient = timeline.is_following() && choice.kind == ScopeChoice::Kind::visible;
  follow_selection(timeline);
  const auto count_all = [](Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    return flat_table(reader, snapshot, Scope::everything(snapshot), Grouping::name, on_progress);
  };
  if (std::optional<FlatTable> flat =
          ask(everything_answer_, {.subject = source_.snapshot->threads.empty() ? 0U : 1U}, count_all))
    everything_ = std::move(flat);
  pending_.clear();

  Reader reader(*source_.capture, &loader_);
  if (ResolvedScope scope = resolve(choice, timeline, reader); reader.misses() == 0) {
    has_changed_ |= scope.title != scope_.title || scope.obstacle != scope_.obstacle;
    scope_ = std::move(scope);
  }
  if (preferences.shows_tables && scope_.obstacle.empty()) {
    const Tab tab = preferences.tab;
    if (tab == Tab::statistics) update_statistics();
    if (tab == Tab::tree || tab == Tab::flame) update_tree(timeline);
    if (tab == Tab::callers) update_callers();
    if (tab == Tab::tree || tab == Tab::source) update_source(preferences, folder);
    if (tab == Tab::frames) update_frames(timeline);
    if (tab == Tab::compare) update_comparison();
  }
  return std::exchange(has_changed_, false);
}

bool Inquiry::is_settled() const {
  return everything_answer_.is_settled() &&
         std::all_of(pending_.begin(), pending_.end(), [](const Pending* each) { return each->is_settled(); });
}

const NameRow* Inquiry::row_of(NameId name) const {
  if (!everything_) return nullptr;
  const auto found = std::find_if(everything_->rows.begin(), everything_->rows.end(),
                                  [&](const NameRow& row) { return row.name == name; });
  return found != everything_->rows.end() ? &*found : nullptr;
}

void Inquiry::set_function(std::optional<NameId> name, LabelId label) {
  constexpr size_t kMostEarlier = 200;
  const Dictionary& dictionary = source_.capture->dictionary;
  site_ = label != kNoLabel ? dictionary.label(label).site : name ? dictionary.first_site_of(*name) : 0;
  has_changed_ = true;
  if (name == function_) return;
  if (function_) earlier_functions_.push_back(*function_);
  if (earlier_functions_.size() > kMostEarlier) earlier_functions_.erase(earlier_functions_.begin());
  function_ = name;
  details.reset();
  details_answer_.forget();
}

void Inquiry::follow_selection(const Timeline& timeline) {
  const std::optional<FoundZone> zone = timeline.selection() ? timeline.selection()->zone : std::nullopt;
  if (std::exchange(selected_, zone) != zone && zone)
    set_function(source_.capture->dictionary.label(zone->label).name, zone->label);
}

void Inquiry::choose_function(std::optional<NameId> name, Timeline& timeline, LabelId label) {
  set_function(name, label);
  if (selected_ && source_.capture->dictionary.label(selected_->label).name != name) timeline.select(std::nullopt);
  timeline.highlight(name);
}

void Inquiry::choose_node(uint32_t node, Timeline& timeline) {
  const TreeNode& it = tree.tree().nodes[node];
  tree.choose(node);
  choose_function(node != 0 && (it.key & kThreadKey) == 0 ? std::optional(it.key) : std::nullopt, timeline, it.label);
}

void Inquiry::go_back(Timeline& timeline) {
  if (!can_go_back()) return;
  std::vector<NameId> earlier = earlier_functions_;
  choose_function(earlier.back(), timeline);
  earlier.pop_back();
  earlier_functions_ = std::move(earlier);
}

void Inquiry::apply_filter() {
  Result<Pattern> filter = Pattern::part(filter_text);
  if (!filter.ok()) return;
  for (SortedTable* table : {&statistics, &parties[0], &parties[2], &frame_differences, &differences})
    table->set_filter(*filter);
  tree.set_filter(*filter);
  flame.set_search(*filter);
  difference_flame.set_search(*filter);
}

void Inquiry::set_baseline(const Timeline& timeline, std::shared_ptr<Capture> other, const std::string& title) {
  if (other != nullptr) {
    const std::shared_ptr<const Snapshot> snapshot = other->snapshot();
    baseline_ = {std::move(other), snapshot, Scope::everything(*snapshot)};
    baseline_title_ = printable(title);
  } else if (scope_.obstacle.empty()) {
    baseline_ = {source_.capture, timeline.scene().snapshot, scope_.scope};
    baseline_title_ = scope_.title;
  }
  ++baselines_;
}

void Inquiry::update_statistics() {
  const Grouping grouping = choice.keeps_threads_apart ? Grouping::thread_and_name : Grouping::name;
  const auto count = [scope = scope_.scope, grouping](Reader& reader, const Snapshot& snapshot,
                                                      const OnProgress& on_progress) {
    const std::optional<FlatTable> flat = flat_table(reader, snapshot, scope, grouping, on_progress);
    return flat ? std::optional(table_of(*flat, snapshot, reader.dictionary())) : std::nullopt;
  };
  if (std::optional<Table> table = ask(statistics_answer_, {scope_.scope, 0, {static_cast<int>(grouping)}}, count))
    statistics.set(std::move(*table));
  if (!function_) return;
  const auto scan = [scope = scope_.scope, name = *function_](Reader& reader, const Snapshot& snapshot,
                                                              const OnProgress& on_progress) {
    return function_details(reader, snapshot, scope, name, on_progress);
  };
  if (std::optional<FunctionDetails> found = ask(details_answer_, {scope_.scope, *function_}, scan)) {
    details = std::move(found);
    slowest_calls.set(table_of(details->slowest, *source_.snapshot));
  }
}

void Inquiry::update_tree(Timeline& timeline) {
  Dictionary& dictionary = source_.capture->dictionary;
  TreeRequest request{is_bottom_up, choice.keeps_threads_apart, metric};
  Question question{scope_.scope, 0, {request.is_bottom_up ? 1 : 0, request.has_threads ? 1 : 0, metric}};
  const auto build = [scope = scope_.scope, request](Reader& reader, const Snapshot& snapshot,
                                                     const OnProgress& on_progress) {
    return call_tree(reader, snapshot, scope, request, on_progress);
  };
  if (std::optional<CallTree> built = ask(tree_answer_, question, build)) {
    branch_answer_.forget();
    tree.set(std::move(*built));
    flame.set(tree.tree(), dictionary);
  }
  has_changed_ |= tree.update(*source_.snapshot, dictionary);
  if (const std::optional<uint32_t> node = std::exchange(tree.newly_chosen, std::nullopt)) choose_node(*node, timeline);
  // A branch must be of the same data as the tree that it joins.
  if (!tree.wanted() || tree_answer_.is_working()) return;

  request.path = tree.tree().path_to(*tree.wanted());
  request.most_nodes = TreeModel::kBranchNodes;
  question.subject = *tree.wanted();
  const auto grow = [scope = scope_.scope, request, snapshot = tree_answer_.snapshot()](Reader& reader, const Snapshot&,
                                                                                        const OnProgress& on_progress) {
    std::optional<CallTree> branch = call_tree(reader, *snapshot, scope, request, on_progress);
    return branch ? std::optional(Branch{request.path, std::move(*branch)}) : std::nullopt;
  };
  if (!tree_answer_.has_asked({question.scope, 0, question.options})) return;
  if (const std::optional<Branch> branch = ask(branch_answer_, question, grow)) {
    tree.graft(branch->path, branch->tree);
    tree.update(*source_.snapshot, dictionary);
    flame.set(tree.tree(), dictionary);
    source_.wake();
  }
}

void Inquiry::update_callers() {
  if (!function_) return;
  const auto attribute = [scope = scope_.scope, name = *function_](Reader& reader, const Snapshot& snapshot,
                                                                   const OnProgress& on_progress) {
    return callers_of(reader, snapshot, scope, name, on_progress);
  };
  if (std::optional<Callers> found = ask(callers_answer_, {scope_.scope, *function_}, attribute)) {
    callers = std::move(found);
    const std::array<std::span<const Party>, 3> groups{callers->callers, {&callers->function, 1}, callers->callees};
    for (size_t group = 0; group < groups.size(); ++group)
      parties[group].set(table_of(*callers, groups[group], source_.capture->dictionary));
  }
  parties[1].sort_like(parties[0]);
  parties[2].sort_like(parties[0]);
}

void Inquiry::update_source(const Preferences& preferences, const std::string& folder) {
  const Site& site = source_.capture->dictionary.site(site_);
  if (std::exchange(substitutions_, preferences.substitutions) != preferences.substitutions) source_answer_.forget();
  if (!function_ || site.line == 0) {
    source.reset();
    return source_answer_.forget();
  }
  const auto read = [scope = scope_.scope, site, substitutions = substitutions_, folder](
                        Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    return read_source(reader, snapshot, scope, site,
                       load_source(reader.dictionary().text(site.file), substitutions, folder), on_progress);
  };
  if (std::optional<SourceView> view = ask(source_answer_, {scope_.scope, site_}, read)) {
    source_has_moved |= !source || source->file.path != view->file.path || source->line != view->line;
    source = std::move(view);
  }
}

void Inquiry::update_frames(const Timeline& timeline) {
  const std::vector<uint32_t> all = frame_series(*source_.snapshot);
  if (all.empty()) return;
  const auto chosen = frame_in_question(timeline);
  const uint32_t series = chosen ? chosen->first : all[0];
  const Nanos time = chosen ? chosen->second : kStartOfTime;
  // One frame has nothing to be compared with.
  const Scope scope{choice.kind != ScopeChoice::Kind::frame ? scope_.scope.range : Range(), scope_.scope.threads};
  const auto explain = [=, budget = timeline.budget()](Reader& reader, const Snapshot& snapshot,
                                                       const OnProgress& on_progress) -> std::optional<FramesView> {
    std::optional<FrameReport> report = frame_report(reader, snapshot, series, scope.range, budget, on_progress);
    if (!report) return std::nullopt;
    FramesView view{std::move(*report), frame_at(reader, *snapshot.series[series], time)};
    if (!view.report.median) return FramesView{view.report};
    if (!view.frame || !view.frame->end) view.frame = view.report.slowest[0];
    view.differences = against_median(reader, snapshot, scope.threads, *view.report.median, *view.frame);
    return view;
  };
  if (std::optional<FramesView> view = ask(frames_answer_, {scope, series, {time, timeline.budget()}}, explain)) {
    frames = std::move(view);
    slowest_frames.set(table_of(frames->report.slowest, *source_.snapshot));
    frame_differences.set(table_of(frames->differences, "Median", "This frame", false));
  }
}

void Inquiry::update_comparison() {
  if (!baseline_) return;
  const auto work = [before = *baseline_, after = Run{source_.capture, source_.snapshot, scope_.scope}, how = per,
                     is_inverted = is_bottom_up](Reader&, const Snapshot&, const OnProgress& on_progress) {
    Result<std::vector<Difference>> rows = compare(before, after, how, part_of(on_progress, 0, 0.5));
    Result<TreeDifference> trees =
        rows.ok() ? compare_trees(before, after, how, is_inverted, part_of(on_progress, 0.5, 1)) : rows.error();
    if (!trees.ok()) return CompareView{printable(trees.error().message), {}, {{}, {{0, 0}}}};
    return CompareView{{}, table_of(*rows, "Baseline", "Now", true), std::move(*trees)};
  };
  if (std::optional<CompareView> view =
          ask(compare_answer_, {scope_.scope, 0, {baselines_, static_cast<int>(per), is_bottom_up ? 1 : 0}}, work)) {
    comparison = std::move(view);
    differences.set(std::move(comparison->table));
    difference_flame.set(comparison->trees.tree, source_.capture->dictionary, &comparison->trees.values);
  }
}

}  // namespace kymo
