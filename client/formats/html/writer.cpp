#include "client/formats/html/writer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/gpu/gpu_frame_report.hpp"
#include "client/analysis/reports/memory.hpp"
#include "client/analysis/reports/processes.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/html/findings.hpp"
#include "client/formats/html/profile.hpp"
#include "client/formats/html/source.hpp"
#include "client/formats/html/timeline.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kMostCloseUps = 3;  // of bookmarks

// The page's parts have limits in bytes too, since a row's size depends on its name. The timeline gets what they leave.
constexpr size_t kMostPictureBytes = 2'000'000;   // for all pictures
constexpr size_t kSummaryAndPageBytes = 400'000;  // the summary, the style, the script, and the timeline's notes
constexpr size_t kMostTimelineBytes = 4'000'000;
// Zones and samples each have a table of statistics and a call tree. Those of the GPU are two of the lesser tables.
static_assert(4 * kMostTableBytes + 15 * kMostLesserTableBytes + kMostPictureBytes + kMostFindingsBytes +
                  kSummaryAndPageBytes + kLeastTimelineBytes <=
              kMostReportBytes);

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
  if (scope.is_gpu) add("the GPU's zones");
  if (scope.call) add("one call of " + text(job.run.capture->dictionary.label(scope.call->label).name));
  if (const Range range = scope.extent(); range != Range{})
    add("from " + moment(range.from) + " to " + moment(range.to));
  if (!job.has_all_threads && !scope.task) add("in " + count_of(scope.tracks.size(), "thread"));
  if (scope.machines)
    add(scope.machines->size() == 1 ? "on " + printable(machine_name(*job.run.snapshot, scope.machines->front()))
                                    : "on " + count_of(scope.machines->size(), "machine"));
  if (!has_whole_machines(*job.run.snapshot, scope))
    add(scope.processes->size() == 1 ? "in 1 process" : "in " + format_count(scope.processes->size()) + " processes");
  if (scope.task) add("in the task " + text(*scope.task));
  if (scope.function) add("under " + text(*scope.function));
  if (scope.within) add("within " + text(*scope.within));
  if (scope.state)
    add("while a thread is " + (text(*scope.state) == name_of_state(RunState::running) ? "" : std::string("on ")) +
        text(*scope.state));
  if (scope.area) add("while " + text(scope.area->variable) + " = " + text(scope.area->value));
  for (const ZoneQuery& query : scope.where) add("where " + title_of(query));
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
    if (!findings || !add_frames(progress(0.2, 0.25)) ||
        !add_profile(page_, reader_, request_, scope_, ProfileKind::main, progress(0.25, 0.45)) ||
        !add_gpu(progress(0.45, 0.5)) || !add_samples(progress(0.5, 0.65)) || !add_memory(progress(0.65, 0.7)) ||
        !add_topics(progress(0.7, 0.8)) ||
        (request_.has_source.value_or(false) && !add_source(page_, reader_, request_, progress(0.8, 0.8))))
      return cancelled();
    const Totals totals = add_totals();
    if (!add_overview(*findings, pictures, progress(0.8, 1))) return cancelled();
    // The summary is first on the page but is built last, to report the damage and omissions of the other sections.
    const std::string summary = summary_html(totals);
    const std::string title = printable(request_.title.substr(0, kLongestLine));
    output.write(page_start(title));
    output.write(fmt::format("<header><h1>{}</h1>\n<nav><a href=\"#summary\">Summary</a>{}</nav></header>\n<main>\n",
                             escape_markup(title), page_.links));
    output.write(summary + page_.body + "</main>\n" + page_end());
    return {};
  }

 private:
  struct Totals {
    Summary summary;
    TimeAccounts accounts;
  };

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
    if (page_.shortened != 0)
      page_.leave_out(fmt::format("the report shortens names to {} bytes, in {}", kLongestName,
                                  count_of(page_.shortened, "place")));

    std::vector<std::string> programs;
    for (const ProgramPart& part : parts_of(snapshot_)) {
      if (scope_.has_process(part.process)) programs.push_back(describe(snapshot_, part));
    }
    std::string html = "<section id=\"summary\"><h2>Summary</h2>\n" + ReportPage::lines_html("program", programs);
    if (const std::string scope = describe_scope(request_); !scope.empty()) {
      const bool is_narrower = scope_.function || scope_.call || scope_.has_gates();
      html += line_html("scope",
                        "Only a part of the capture: " + scope + "." +
                            (is_narrower ? " These totals and the timeline follow only its range and threads." : ""));
    }
    std::vector<Fact> facts = facts_of(summary);
    std::ranges::move(facts_of(accounts), std::back_inserter(facts));
    // A rate in a capture that has no length, such as a list of stacks, means nothing.
    std::erase_if(facts, [has_length = summary.duration != 0](const Fact& fact) {
      return fact.value == "0" || (fact.name.ends_with(" a second") && !has_length);
    });
    return html + facts_html(facts) + ReportPage::lines_html("warning", summary.warnings) +
           ReportPage::notes_html(summary.notes) + ReportPage::lines_html("note", page_.left_out) + "</section>\n";
  }

  void add_processes(const TimeAccounts& accounts) {
    Report report = process_report(snapshot_, accounts);
    const bool has_commands =
        std::ranges::any_of(report.table.rows, [](const TableRow& row) { return !row.note.empty(); });
    if (has_commands || (report.rows.size() > 1 && accounts.all.times.has_times()))
      page_.add_section("processes", "Processes",
                        page_.bounded_html(std::move(report.table), kMostLesserRows, "processes", "Process"));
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
                                   track.process != kNoProcess
                                       ? title_of(snapshot_.processes[track.process].name, pid_of(snapshot_, track),
                                                  on_machine(snapshot_, machine_of(snapshot_, track)))
                                       : ""});
    }
    std::ranges::stable_sort(report.table.rows, std::greater(), [](const TableRow& row) {
      return std::pair(std::isnan(row.values.front()) ? 0 : row.values.front(), row.values.back());
    });
    if (!report.table.rows.empty())
      page_.add_section("threads", "Threads",
                        page_.bounded_html(std::move(report.table), kMostLesserRows, "threads", "Thread"));
  }

  /// Puts the findings and the timeline before the other sections. They are built after those, so that the timeline can
  /// have the room that is left.
  bool add_overview(const Findings& findings, const std::string& pictures, const OnProgress& on_progress) {
    const std::string later_links = std::exchange(page_.links, {});
    const std::string later_body = std::exchange(page_.body, {});
    page_.add_section("findings", "Findings", findings_html(findings, snapshot_));

    const size_t used = page_.body.size() + later_body.size() + pictures.size() + kSummaryAndPageBytes;
    TimelineRequest wanted{.most_bytes = std::clamp(kMostReportBytes - std::min(used, kMostReportBytes),
                                                    kLeastTimelineBytes, kMostTimelineBytes),
                           .color_of = page_.color_of};
    for (const Finding& finding : findings.list)
      wanted.places.insert(wanted.places.end(), finding.places.begin(), finding.places.end());
    for (size_t index = 0; index < std::min(request_.annotations.bookmarks.size(), kMostCloseUps); ++index)
      wanted.places.push_back({.range = close_up_range_of(request_.annotations.bookmarks[index].time)});
    const std::optional<TimelineHtml> timeline = timeline_html(reader_, request_, wanted, on_progress);
    if (!timeline) return false;
    std::string html = timeline->html;
    for (const std::string& sentence : timeline->left_out) html += page_.leave_out(sentence);
    page_.add_section("timeline", "Timeline", html + pictures);
    page_.links += later_links;
    page_.body += later_body;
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
    if (picture.ok()) page_.color_of = picture->color_of;
    std::string html = picture.ok() ? bounded_picture_html(*picture, "The timeline") : "";
    if (html.empty()) {
      html = page_.leave_out("the report has no still picture of the timeline: " +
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
    if (!table.rows.empty()) html += page_.bounded_html(std::move(table), kMostLesserRows, "bookmarks", "Bookmark");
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
    if (!page_.color_of) return {};  // there are no pictures
    const Nanos margin = (range.to - range.from) / 4 + 1;
    ExportJob job = request_;
    job.run.scope.call.reset();
    job.run.scope.range = {range.from - margin, range.to + margin};
    job.is_close_up = true;
    Result<TimelinePicture> picture = request_.draw_timeline(job);
    if (!picture.ok()) return {};
    const std::string html = bounded_picture_html(*picture, title);
    return line_html("scope", title) +
           (html.empty() ? page_.leave_out("a close-up is left out, to keep the report small") : html);
  }

  /// Adds the section on the first series of frames.
  bool add_frames(const OnProgress& on_progress) {
    constexpr size_t kMostFrames = 5;
    constexpr size_t kMostReasons = 10;
    std::vector<SeriesIndex> series = frame_series(snapshot_);
    std::erase_if(series, [&](SeriesIndex each) { return !scope_.has_process(snapshot_.series[each]->process); });
    if (series.empty() || scope_.event != 0) return on_progress(1);
    const Scope frames_scope = scope_.without_threads();
    std::optional<FrameReport> report =
        frame_report(reader_, snapshot_, series[0], frames_scope, 0, part_of(on_progress, 0, 0.5));
    if (!report || !report->median) return report.has_value();
    const Frame slowest = report->slowest[0];
    report->slowest.resize(std::min(report->slowest.size(), kMostFrames));
    std::string html = line_html(
        "scope",
        fmt::format("The median frame takes {}. {} over {}.", format_time(*report->median->end - report->median->begin),
                    count_of(report->over_budget, "frame") + (report->over_budget == 1 ? " is" : " are"),
                    format_time(report->limit)));
    Table table = table_of(report->slowest, snapshot_);
    if (has_gpu_work(snapshot_, reader_.dictionary(), *snapshot_.series[series[0]])) {
      const std::optional<GpuFrameReport> gpu =
          gpu_frame_report(reader_, snapshot_, series[0], frames_scope, part_of(on_progress, 0.5, 1));
      if (!gpu) return false;
      html += facts_html(facts_of(*gpu));
      add_frame_times(times_of_each(reader_, snapshot_, series[0], report->slowest), table);
    }
    html += page_.bounded_html(std::move(table), kMostFrames, "frames", "Slowest");
    if (report->over_budget != 0) {
      std::vector<Difference> reasons = against_median(reader_, snapshot_, scope_, *report->median, slowest);
      reasons.resize(std::min(reasons.size(), kMostReasons));
      html += close_up_html(fmt::format("The slowest frame, #{}", slowest.number), {slowest.begin, *slowest.end});
      html += page_.bounded_html(table_of(reasons, "Median frame", "This frame", false), kMostReasons, "names",
                                 "Self time");
    }
    page_.add_section("frames", "Frames", html);
    return true;
  }

  /// Adds the profile of the samples that were taken beside the scope's zones.
  bool add_samples(const OnProgress& on_progress) {
    const std::vector<NameId> events = sampled_events(snapshot_);
    if (events.size() > 1)
      page_.leave_out(
          fmt::format("the report has the samples of only one of {} events; --event picks another", events.size()));
    if (scope_.event != 0 || events.empty() || scope_.call || scope_.is_gpu) return true;
    Scope sampled = scope_;
    sampled.event = events[0];
    sampled.within = std::exchange(sampled.function, std::nullopt);
    sampled.tracks = request_.has_all_threads || scope_.task ? Scope::everything(snapshot_, events[0]).tracks
                                                             : tracks_of(snapshot_, scope_.tracks, events[0]);
    if (scope_.processes) narrow_to_processes(snapshot_, *scope_.processes, sampled);
    return add_profile(page_, reader_, request_, sampled, ProfileKind::samples, on_progress);
  }

  /// Adds the profile of the GPU's zones, unless the scope is of threads in a way that has no meaning for those.
  bool add_gpu(const OnProgress& on_progress) {
    if (scope_.is_gpu || !request_.has_all_threads || scope_.function || scope_.call || scope_.has_gates()) return true;
    Scope gpu = Scope::on_gpu(snapshot_);
    gpu.range = scope_.range;
    if (scope_.processes) narrow_to_processes(snapshot_, *scope_.processes, gpu);
    return gpu.tracks.empty() || add_profile(page_, reader_, request_, gpu, ProfileKind::gpu, on_progress);
  }

  bool add_memory(const OnProgress& on_progress) {
    if (advice_on_memory(snapshot_) != nullptr) return true;
    std::optional<MemoryReport> report =
        memory_report(reader_, snapshot_, zones_beside(snapshot_, scope_), {}, on_progress);
    if (!report || report->pools.rows.empty()) return report.has_value();
    std::string html = page_.bounded_html(std::move(report->pools.table), kMostLesserRows, "pools", "Pool");
    html += line_html("scope", "What was still live at the end, by where it was allocated:");
    html +=
        page_.bounded_html(std::move(report->paths.table), kMostLesserRows, "call paths that allocate", "Allocated in");
    page_.add_section("memory", "Memory", html);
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
    double done = 0;
    for (const Part& part : kParts) {
      const double from = std::exchange(done, done + 1.0 / std::size(kParts));
      if (advice_on(part.topic, snapshot_) != nullptr) continue;
      Scope scope = zones_beside(snapshot_, scope_);
      if (part.topic == Topic::locks) add_schedules(snapshot_, scope_, scope);
      std::optional<Report> report = report_on(part.topic, reader_, snapshot_, scope, part_of(on_progress, from, done));
      if (!report) return false;
      if (!report->rows.empty())
        page_.add_section(part.id, part.title, page_.bounded_html(std::move(report->table), kMostLesserRows, part.id));
    }
    return true;
  }

  const ExportRequest& request_;
  const Snapshot& snapshot_;
  const Scope& scope_;
  Reader reader_;
  ReportPage page_{request_.on_loss};
  size_t picture_bytes_ = 0;
};

}  // namespace

Status export_html(const ExportRequest& request, Output& output) {
  return Reporter(request).write(output);
}

}  // namespace kymo::formats
