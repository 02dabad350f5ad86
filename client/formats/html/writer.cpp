#include "client/formats/html/writer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <queue>

#include "client/analysis/reports/memory.hpp"
#include "client/analysis/reports/processes.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/html/findings.hpp"
#include "client/formats/html/markup.hpp"
#include "client/formats/html/timeline.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kMostRows = 2000;
constexpr size_t kMostLesserRows = 200;  // for threads, bookmarks, locks and the like
constexpr size_t kMostLines = 50;        // for programs, warnings and notes
constexpr size_t kMostCloseUps = 3;      // of bookmarks
constexpr size_t kMostTableColumns = 25;
constexpr size_t kMostNodes = 4000;
constexpr uint32_t kMostLevels = 200;

// The page's parts have limits in bytes too, since a row's size depends on its name. The timeline gets what they leave.
constexpr size_t kMostTableBytes = 900'000;        // for each of two tables of statistics, and two call trees
constexpr size_t kMostLesserTableBytes = 100'000;  // for each of 13 tables
constexpr size_t kMostPictureBytes = 2'000'000;    // for all pictures
constexpr size_t kMostLinesBytes = 40'000;         // for each of the summary's 4 lists
constexpr size_t kLongestLine = 2000;
constexpr size_t kSummaryAndPageBytes = 400'000;  // the summary, the style, the script, and the timeline's notes
constexpr size_t kMostTimelineBytes = 4'000'000;
static_assert(4 * kMostTableBytes + 13 * kMostLesserTableBytes + kMostPictureBytes + kMostFindingsBytes +
                  kSummaryAndPageBytes + kLeastTimelineBytes <=
              kMostReportBytes);

/// Marks the greatest nodes. A node is reached only through its parent, so what is marked is a tree.
std::vector<bool> choose_nodes(const CallTree& tree, size_t most) {
  std::vector<bool> is_chosen(tree.nodes.size());
  // Among equals, the outer ones come first.
  std::priority_queue<std::tuple<int64_t, int64_t, uint32_t>> waiting;
  waiting.emplace(0, 0, 0);
  for (size_t count = 0; count <= most && !waiting.empty(); ++count) {
    const uint32_t node = std::get<2>(waiting.top());
    waiting.pop();
    is_chosen[node] = true;
    for (uint32_t child = tree.nodes[node].first_child; child != 0; child = tree.nodes[child].next)
      waiting.emplace(tree.nodes[child].total, -int64_t{tree.nodes[child].depth}, child);
  }
  return is_chosen;
}

Table tree_table(const CallTree& tree, const Snapshot& snapshot, const Dictionary& dictionary, size_t most) {
  constexpr int64_t kOpenPart = 20;  // a node with less than 1/20 of the total starts folded
  const std::vector<bool> is_chosen = choose_nodes(tree, most);
  Table table{tree_columns(tree, dictionary)};
  for (std::vector<uint32_t> waiting{0}; !waiting.empty();) {
    const uint32_t index = waiting.back();
    waiting.pop_back();
    std::vector<uint32_t> children = tree.children_of(index, CallTree::Order::total, dictionary);
    const size_t left_out = std::erase_if(children, [&](uint32_t child) { return !is_chosen[child]; });
    waiting.insert(waiting.end(), children.rbegin(), children.rend());
    if (index == 0) continue;
    const TreeNode& node = tree.nodes[index];
    TableRow& row = table.rows.emplace_back(tree_row(tree, index, snapshot, dictionary));
    row.depth = node.depth - 1;
    row.stays_last = index == tree.idle_node;
    if (!children.empty()) row.is_open = node.total >= tree.active_total() / kOpenPart;
    if (left_out != 0 || node.is_cut)
      row.note +=
          (row.note.empty() ? "" : ", ") + (node.is_cut ? "deeper levels" : count_of(left_out, "callee")) + " left out";
  }
  return table;
}

/// Describes the job's scope in words. Empty for the whole capture.
std::string describe_scope(const ExportJob& job) {
  const Scope& scope = job.run.scope;
  const Snapshot& snapshot = *job.run.snapshot;
  const auto text = [&](NameId name) { return printable(job.run.capture->dictionary.text(name)); };
  std::string words;
  const auto add = [&](const std::string& part) { words += (words.empty() ? "" : ", ") + part; };
  const auto moment = [&](Nanos time) {
    return format_time(std::clamp(time, snapshot.begin, snapshot.end) - snapshot.begin);
  };
  if (scope.call) add("one call of " + text(job.run.capture->dictionary.label(scope.call->label).name));
  if (const Range range = scope.extent(); range != Range{})
    add("from " + moment(range.from) + " to " + moment(range.to));
  if (!job.has_all_threads && !scope.task) add("in " + count_of(scope.tracks.size(), "thread"));
  if (scope.processes)
    add(scope.processes->size() == 1 ? "in 1 process" : "in " + format_count(scope.processes->size()) + " processes");
  if (scope.task) add("in the task " + text(*scope.task));
  if (scope.function) add("under " + text(*scope.function));
  if (scope.within) add("within " + text(*scope.within));
  if (scope.state)
    add("while a thread is " + (text(*scope.state) == name_of_state(RunState::running) ? "" : std::string("on ")) +
        text(*scope.state));
  if (scope.area) add("while " + text(scope.area->variable) + " = " + text(scope.area->value));
  return words;
}

class Reporter {
 public:
  explicit Reporter(const ExportRequest& request)
      : request_(request), snapshot_(*request.run.snapshot), scope_(request.run.scope), reader_(*request.run.capture) {}

  Status write(Output& output) {
    const auto progress = [&](double from, double to) { return part_of(request_.on_progress, from, to); };
    const std::string pictures = pictures_html();
    const std::optional<Findings> findings =
        findings_of(reader_, snapshot_, scope_, request_.has_all_threads, progress(0.05, 0.2));
    if (!findings || !add_frames(progress(0.2, 0.25)) || !add_profile(scope_, "", progress(0.25, 0.5)) ||
        !add_samples(progress(0.5, 0.65)) || !add_memory(progress(0.65, 0.7)) || !add_topics(progress(0.7, 0.8)))
      return cancelled();
    const Totals totals = add_totals();
    if (!add_overview(*findings, pictures, progress(0.8, 1))) return cancelled();
    // The summary is first on the page but is built last, to report the damage and omissions of the other sections.
    const std::string summary = summary_html(totals);
    const std::string title = printable(request_.title.substr(0, kLongestLine));
    output.write(page_start(title));
    output.write(fmt::format("<header><h1>{}</h1>\n<nav><a href=\"#summary\">Summary</a>{}</nav></header>\n<main>\n",
                             escape_markup(title), links_));
    output.write(summary + body_ + "</main>\n" + page_end());
    return {};
  }

 private:
  struct Totals {
    Summary summary;
    TimeAccounts accounts;
  };

  void add_section(const std::string& id, const std::string& title, const std::string& html) {
    links_ += fmt::format(R"(<a href="#{}">{}</a>)", id, escape_markup(title));
    body_ += fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, escape_markup(title), html);
  }

  /// Records an omission for the job and for the summary. Returns a note to show where the omission is.
  std::string leave_out(const std::string& sentence) {
    request_.on_loss(sentence);
    left_out_.push_back(sentence);
    return line_html("note", sentence);
  }

  static std::string line_html(const char* kind, const std::string& text) {
    return fmt::format("<p class=\"{}\">{}</p>\n", kind, brief_html(text, kLongestLine));
  }

  std::string lines_html(const char* kind, const std::vector<std::string>& lines) {
    std::string html;
    size_t count = 0;
    while (count < std::min(lines.size(), kMostLines) && html.size() < kMostLinesBytes)
      html += line_html(kind, lines[count++]);
    if (count == lines.size()) return html;
    return html + line_html("scope", "And " + format_count(lines.size() - count) + " more, which `kymo info` lists.");
  }

  /// Many notes start folded, so that they do not push the findings down.
  std::string notes_html(const std::vector<std::string>& notes) {
    constexpr size_t kMostUnfolded = 2;
    const std::string html = lines_html("note", notes);
    return notes.size() <= kMostUnfolded
               ? html
               : "<details><summary>" + count_of(notes.size(), "note") + "</summary>\n" + html + "</details>\n";
  }

  /// The rows must come in the order of their importance.
  std::string bounded_html(Table table, size_t most, const std::string& what, const char* heading = "Name") {
    std::string notes;
    const size_t rows = table.rows.size();
    table.rows.resize(std::min(rows, most));
    if (table.columns.size() > kMostTableColumns) {
      notes += leave_out(fmt::format("the report has only the first {} of {} columns for {}", kMostTableColumns,
                                     format_count(table.columns.size()), what));
      table.columns.resize(kMostTableColumns);
      for (TableRow& row : table.rows) row.values.resize(kMostTableColumns);
    }
    const size_t most_bytes = most == kMostRows ? kMostTableBytes : kMostLesserTableBytes;
    std::string html =
        fitted_html(table, {heading, false, color_of_}, most_bytes, [&](size_t fewer) { table.rows.resize(fewer); });
    if (table.rows.size() < rows)
      html += leave_out(fmt::format("the report lists only the first {} of {} {}", format_count(table.rows.size()),
                                    format_count(rows), what));
    return html + notes;
  }

  /// Has `shrink` cut the table to fewer rows until it fits.
  std::string fitted_html(const Table& table, const TableOptions& options, size_t most_bytes,
                          const std::function<void(size_t rows)>& shrink) {
    for (;; shrink(table.rows.size() * 3 / 4)) {
      size_t shortened = 0;
      std::string html = table_html(table, options, shortened);
      if (html.size() > most_bytes && !table.rows.empty()) continue;
      shortened_ += shortened;
      return html;
    }
  }

  /// Adds the sections on processes and threads.
  Totals add_totals() {
    Scope counted = scope_;
    if (request_.has_all_threads) counted.tracks = distinct_threads(snapshot_);
    if (scope_.processes) narrow_to_processes(snapshot_, *scope_.processes, counted);
    if (scope_.call) counted.range = {scope_.call->begin, scope_.call->end};
    Totals totals{summarize(*request_.run.capture, snapshot_, counted), *time_accounts(reader_, snapshot_, counted)};
    add_processes(totals.accounts);
    add_threads(counted, totals.summary, totals.accounts);
    return totals;
  }

  std::string summary_html(const Totals& totals) {
    const auto& [summary, accounts] = totals;
    if (shortened_ != 0)
      leave_out(
          fmt::format("the report shortens names to {} bytes, in {}", kLongestName, count_of(shortened_, "place")));

    std::vector<std::string> programs;
    for (const ProgramPart& part : parts_of(snapshot_)) {
      if (scope_.has_process(part.process)) programs.push_back(describe(snapshot_, part));
    }
    std::string html = "<section id=\"summary\"><h2>Summary</h2>\n" + lines_html("program", programs);
    if (const std::string scope = describe_scope(request_); !scope.empty()) {
      const bool is_narrower = scope_.function || scope_.call || scope_.has_gates();
      html += line_html("scope",
                        "Only a part of the capture: " + scope + "." +
                            (is_narrower ? " These totals and the timeline follow only its range and threads." : ""));
    }
    html += "<dl>";
    std::vector<Fact> facts = facts_of(summary);
    std::ranges::move(facts_of(accounts), std::back_inserter(facts));
    for (const Fact& fact : facts) {
      // A rate in a capture that has no length, such as a list of stacks, means nothing.
      const bool is_rate = fact.name.ends_with(" a second");
      if (fact.value == "0" || (is_rate && summary.duration == 0)) continue;
      html += fmt::format("<div><dt>{}<dd>{}</div>", escape_markup(fact.name), escape_markup(fact.value));
    }
    return html + "</dl>\n" + lines_html("warning", summary.warnings) + notes_html(summary.notes) +
           lines_html("note", left_out_) + "</section>\n";
  }

  void add_processes(const TimeAccounts& accounts) {
    Report report = process_report(snapshot_, accounts);
    const bool has_commands =
        std::ranges::any_of(report.table.rows, [](const TableRow& row) { return !row.note.empty(); });
    if (has_commands || (report.rows.size() > 1 && accounts.all.times.has_times()))
      add_section("processes", "Processes",
                  bounded_html(std::move(report.table), kMostLesserRows, "processes", "Process"));
  }

  void add_threads(const Scope& scope, const Summary& summary, const TimeAccounts& accounts) {
    const bool has_times = accounts.all.times.precision.has_value();
    Report report;
    if (has_times) add_time_columns(report);
    report.add_column("zones", {"Zones", "In this thread", Column::Form::count});
    for (size_t index = 0; index < scope.tracks.size(); ++index) {
      const Track& track = *snapshot_.tracks[scope.tracks[index]];
      const Scheduling& times = accounts.threads[index];
      if (summary.thread_zones[index] == 0 && (!has_times || times.wall == 0)) continue;
      std::vector<double> values = has_times ? time_values(times) : std::vector<double>();
      values.push_back(static_cast<double>(summary.thread_zones[index]));
      report.table.rows.push_back({printable(thread_title(snapshot_, track)), std::move(values), std::nullopt,
                                   track.process != kNoProcess ? title_of(snapshot_.processes[track.process]) : ""});
    }
    std::ranges::stable_sort(report.table.rows, std::greater(), [](const TableRow& row) {
      return std::pair(std::isnan(row.values.front()) ? 0 : row.values.front(), row.values.back());
    });
    if (!report.table.rows.empty())
      add_section("threads", "Threads", bounded_html(std::move(report.table), kMostLesserRows, "threads", "Thread"));
  }

  /// Puts the findings and the timeline before the other sections. They are built after those, so that the timeline can
  /// have the room that is left.
  bool add_overview(const Findings& findings, const std::string& pictures, const OnProgress& on_progress) {
    const std::string later_links = std::exchange(links_, {});
    const std::string later_body = std::exchange(body_, {});
    add_section("findings", "Findings", findings_html(findings, snapshot_));

    const size_t used = body_.size() + later_body.size() + pictures.size() + kSummaryAndPageBytes;
    TimelineRequest wanted{.most_bytes = std::clamp(kMostReportBytes - std::min(used, kMostReportBytes),
                                                    kLeastTimelineBytes, kMostTimelineBytes),
                           .color_of = color_of_};
    for (const Finding& finding : findings.list)
      wanted.places.insert(wanted.places.end(), finding.places.begin(), finding.places.end());
    for (size_t index = 0; index < std::min(request_.annotations.bookmarks.size(), kMostCloseUps); ++index)
      wanted.places.push_back({.range = close_up_range_of(request_.annotations.bookmarks[index].time)});
    const std::optional<TimelineHtml> timeline = timeline_html(reader_, request_, wanted, on_progress);
    if (!timeline) return false;
    std::string html = timeline->html;
    for (const std::string& sentence : timeline->left_out) html += leave_out(sentence);
    add_section("timeline", "Timeline", html + pictures);
    links_ += later_links;
    body_ += later_body;
    return true;
  }

  /// Empty if the picture would make the report too large.
  std::string bounded_picture_html(const TimelinePicture& picture, const std::string& title) {
    std::string html = picture_html(picture.light, picture.dark, title);
    if (picture_bytes_ + html.size() > kMostPictureBytes) return {};
    picture_bytes_ += html.size();
    return html;
  }

  /// The viewer's picture of the timeline, which needs no script, and the bookmarks with their close-ups.
  std::string pictures_html() {
    Result<TimelinePicture> picture = request_.draw_timeline ? request_.draw_timeline(request_)
                                                             : Error{"kymo-viewer draws it, and could not be started"};
    if (picture.ok()) color_of_ = picture->color_of;
    std::string html = picture.ok() ? bounded_picture_html(*picture, "The timeline") : "";
    if (html.empty()) {
      html = leave_out("the report has no still picture of the timeline: " +
                       (picture.ok() ? "it is too large" : printable(picture.error().message)));
    } else {
      if (picture->is_cut) html += line_html("scope", "The capture has more tracks than these.");
      html = "<details><summary>A still picture, as the viewer draws it</summary>\n" + html + "</details>\n";
    }

    Table table{{{"Time", "From the capture's start"}}};
    std::string close_ups;
    for (const Bookmark& bookmark : request_.annotations.bookmarks) {
      if (!scope_.range.overlaps(bookmark.time, bookmark.time)) continue;
      table.rows.push_back({printable(bookmark.title), {static_cast<double>(bookmark.time - snapshot_.begin)}});
      if (table.rows.size() <= kMostCloseUps)
        close_ups += close_up_html("Around " + printable(bookmark.title), close_up_range_of(bookmark.time));
    }
    if (!table.rows.empty()) html += bounded_html(std::move(table), kMostLesserRows, "bookmarks", "Bookmark");
    return html + close_ups;
  }

  /// The range for a close-up of `time`: the frame that is under way then, or else a hundredth of the capture.
  Range close_up_range_of(Nanos time) {
    const std::vector<SeriesIndex> series = frame_series(snapshot_);
    const std::optional<Frame> frame =
        series.empty() ? std::nullopt : frame_at(reader_, *snapshot_.series[series[0]], time);
    if (frame && frame->end) return {frame->begin, *frame->end};
    const Nanos reach = (snapshot_.end - snapshot_.begin) / 200;
    return {time - reach, time + reach};
  }

  std::string close_up_html(const std::string& title, Range range) {
    if (!color_of_) return {};  // there are no pictures
    const Nanos margin = (range.to - range.from) / 4 + 1;
    ExportJob job = request_;
    job.run.scope.call.reset();
    job.run.scope.range = {range.from - margin, range.to + margin};
    job.is_close_up = true;
    Result<TimelinePicture> picture = request_.draw_timeline(job);
    if (!picture.ok()) return {};
    const std::string html = bounded_picture_html(*picture, title);
    return line_html("scope", title) +
           (html.empty() ? leave_out("a close-up is left out, to keep the report small") : html);
  }

  /// Adds the section on the first series of frames.
  bool add_frames(const OnProgress& on_progress) {
    constexpr size_t kMostFrames = 5;
    constexpr size_t kMostReasons = 10;
    std::vector<SeriesIndex> series = frame_series(snapshot_);
    std::erase_if(series, [&](SeriesIndex each) { return !scope_.has_process(snapshot_.series[each]->process); });
    if (series.empty() || scope_.event != 0) return on_progress(1);
    std::optional<FrameReport> report =
        frame_report(reader_, snapshot_, series[0], {.range = scope_.extent(), .area = scope_.area}, 0, on_progress);
    if (!report || !report->median) return report.has_value();
    const Frame slowest = report->slowest[0];
    report->slowest.resize(std::min(report->slowest.size(), kMostFrames));
    std::string html = line_html(
        "scope",
        fmt::format("The median frame takes {}. {} over {}.", format_time(*report->median->end - report->median->begin),
                    count_of(report->over_budget, "frame") + (report->over_budget == 1 ? " is" : " are"),
                    format_time(report->limit)));
    html += bounded_html(table_of(report->slowest, snapshot_), kMostFrames, "frames", "Slowest");
    if (report->over_budget != 0) {
      std::vector<Difference> reasons = against_median(reader_, snapshot_, scope_, *report->median, slowest);
      reasons.resize(std::min(reasons.size(), kMostReasons));
      html += close_up_html(fmt::format("The slowest frame, #{}", slowest.number), {slowest.begin, *slowest.end});
      html += bounded_html(table_of(reasons, "Median frame", "This frame", false), kMostReasons, "names", "Self time");
    }
    add_section("frames", "Frames", html);
    return true;
  }

  /// Statistics, a call tree and a flame graph. `prefix` keeps the ids of a second set apart.
  bool add_profile(Scope scope, const std::string& prefix, const OnProgress& on_progress) {
    const Dictionary& dictionary = reader_.dictionary();
    if (request_.folds_idle) fold_idle_threads(request_.run.capture->dictionary, scope);
    std::optional<FlatTable> flat = flat_table(reader_, snapshot_, scope, Grouping::name, part_of(on_progress, 0, 0.5));
    if (!flat) return false;
    const std::string about =
        scope.event != 0 ? line_html("scope", "Samples of " + printable(dictionary.text(scope.event))) : "";
    if (flat->rows.empty()) {
      if (prefix.empty())
        add_section("statistics", "Statistics",
                    line_html("note", scope.event != 0 ? "there are no samples here" : "there are no zones here"));
      return true;
    }
    if (flat->rows.size() > kMostRows) put_greatest_first(flat->rows);
    add_section(
        prefix + "statistics", prefix.empty() ? "Statistics" : "Samples",
        about + bounded_html(table_of(*flat, snapshot_, dictionary), kMostRows, "names, by inclusive and self value"));

    const std::optional<CallTree> tree =
        call_tree(reader_, snapshot_, scope, {.most_depth = kMostLevels}, part_of(on_progress, 0.5, 1));
    if (!tree) return false;
    Table table = tree_table(*tree, snapshot_, dictionary, kMostNodes);
    std::string html = fitted_html(table, {"Name", true, color_of_}, kMostTableBytes,
                                   [&](size_t fewer) { table = tree_table(*tree, snapshot_, dictionary, fewer); });
    if (table.rows.size() + 1 < tree->nodes.size())
      html += leave_out(fmt::format("the report's call tree and flame graph have only the {} greatest of {} call paths",
                                    format_count(table.rows.size()), format_count(tree->nodes.size() - 1)));
    if (const auto cut =
            std::find_if(tree->nodes.begin(), tree->nodes.end(), [](const TreeNode& node) { return node.is_cut; });
        cut != tree->nodes.end())
      html += leave_out("the report's call tree and flame graph stop after " + count_of(cut->depth, "level"));
    add_section(prefix + "tree", prefix.empty() ? "Call tree" : "Sampled call tree", html);
    add_section(prefix + "flame", prefix.empty() ? "Flame graph" : "Sampled flame graph",
                fmt::format("<div class=\"flame\" data-tree=\"{}tree\" data-total=\"{}\"></div>\n"
                            "<noscript>{}</noscript>\n{}",
                            prefix, tree->active_total(), line_html("note", "the flame graph needs JavaScript"),
                            tree->idle_node != 0
                                ? line_html("note", fmt::format("the flame graph leaves out {}", kIdleThreadsName))
                                : ""));
    return true;
  }

  /// Fills the first half of the listed rows by inclusive value, and the second by self value. Deep stacks have many
  /// names that only pass time on, and those must not crowd out the names that spend it.
  static void put_greatest_first(std::vector<FlatRow>& rows) {
    const auto middle = rows.begin() + kMostRows / 2;
    std::stable_sort(middle, rows.end(),
                     [](const FlatRow& left, const FlatRow& right) { return left.self > right.self; });
    std::stable_sort(middle, rows.begin() + kMostRows,
                     [](const FlatRow& left, const FlatRow& right) { return left.inclusive > right.inclusive; });
  }

  /// Adds the profile of the samples that were taken beside the scope's zones.
  bool add_samples(const OnProgress& on_progress) {
    const std::vector<NameId> events = sampled_events(snapshot_);
    if (events.size() > 1)
      leave_out(
          fmt::format("the report has the samples of only one of {} events; --event picks another", events.size()));
    if (scope_.event != 0 || events.empty() || scope_.call) return true;
    Scope sampled = scope_;
    sampled.event = events[0];
    sampled.within = std::exchange(sampled.function, std::nullopt);
    sampled.tracks = request_.has_all_threads || scope_.task ? Scope::everything(snapshot_, events[0]).tracks
                                                             : tracks_of(snapshot_, scope_.tracks, events[0]);
    if (scope_.processes) narrow_to_processes(snapshot_, *scope_.processes, sampled);
    return add_profile(sampled, "sampled-", on_progress);
  }

  [[nodiscard]] Scope scope_of_zones() const {
    if (scope_.event == 0) return scope_;
    return {.range = scope_.range,
            .tracks = tracks_of(snapshot_, scope_.tracks, 0),
            .area = scope_.area,
            .processes = scope_.processes};
  }

  bool add_memory(const OnProgress& on_progress) {
    if (advice_on_memory(snapshot_) != nullptr) return true;
    std::optional<MemoryReport> report = memory_report(reader_, snapshot_, scope_of_zones(), {}, on_progress);
    if (!report || report->pools.rows.empty()) return report.has_value();
    std::string html = bounded_html(std::move(report->pools.table), kMostLesserRows, "pools", "Pool");
    html += line_html("scope", "What was still live at the end, by where it was allocated:");
    html += bounded_html(std::move(report->paths.table), kMostLesserRows, "call paths that allocate", "Allocated in");
    add_section("memory", "Memory", html);
    return true;
  }

  bool add_topics(const OnProgress& on_progress) {
    struct Part {
      Topic topic;
      const char* id;
      const char* title;
    };
    constexpr Part kParts[] = {{Topic::spans, "spans", "Spans"},    {Topic::locks, "locks", "Locks"},
                               {Topic::states, "states", "States"}, {Topic::tasks, "tasks", "Tasks"},
                               {Topic::flows, "flows", "Flows"},    {Topic::signals, "signals", "Signals"}};
    const Scope scope = scope_of_zones();
    double done = 0;
    for (const Part& part : kParts) {
      const double from = std::exchange(done, done + 1.0 / std::size(kParts));
      if (advice_on(part.topic, snapshot_) != nullptr) continue;
      std::optional<Report> report = report_on(part.topic, reader_, snapshot_, scope, part_of(on_progress, from, done));
      if (!report) return false;
      if (!report->rows.empty())
        add_section(part.id, part.title, bounded_html(std::move(report->table), kMostLesserRows, part.id));
    }
    return true;
  }

  const ExportRequest& request_;
  const Snapshot& snapshot_;
  const Scope& scope_;
  Reader reader_;
  std::function<uint32_t(NameId)> color_of_;
  std::string links_;
  std::string body_;
  std::vector<std::string> left_out_;
  size_t shortened_ = 0;
  size_t picture_bytes_ = 0;
};

}  // namespace

Status export_html(const ExportRequest& request, Output& output) {
  return Reporter(request).write(output);
}

}  // namespace kymo::formats
