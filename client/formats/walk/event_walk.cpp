#include "client/formats/walk/event_walk.hpp"

#include <fmt/core.h>

#include <set>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/waits/links.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

/// Hands out unique ids: the wanted id if it is free, or else an id above all that Linux assigns.
class Ids {
 public:
  uint32_t claim(uint32_t group, uint32_t preferred) {
    if (preferred != 0 && preferred <= INT32_MAX && taken_.emplace(group, preferred).second) return preferred;
    while (!taken_.emplace(group, ++last_).second) continue;
    return last_;
  }

 private:
  std::set<std::pair<uint32_t, uint32_t>> taken_;
  uint32_t last_ = 5'000'000;
};

Range range_of(const Scope& scope) {
  // Zones of length 0 at a call's end are in it.
  return scope.call ? Range{scope.call->begin, scope.call->unfinished ? kEndOfTime : scope.call->end + 1} : scope.range;
}

std::string text_of_packet(const std::string& name, const std::string& payload) {
  if (printable(payload) == payload) return name + ": " + payload;
  std::string text = name + ":";
  for (const char byte : payload) text += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
  return text;
}

}  // namespace

/// One source of steps.
class EventWalk::Cursor {
 public:
  explicit Cursor(EventWalk& walk) : walk_(walk) {}
  virtual ~Cursor() = default;

  /// Gives one step, or reads one node. Returns false if there was nothing left to do.
  virtual bool advance() = 0;

  Nanos time = kStartOfTime;  // no step that is yet to come is earlier
  uint32_t source = 0;
  uint64_t size = 1;

 protected:
  void give(ExportStep& step) {
    step.source = source;
    step.time = time;
    walk_.give(step);
  }

  EventWalk& walk_;
};

class EventWalk::ZoneCursor final : public Cursor {
 public:
  ZoneCursor(EventWalk& walk, TrackIndex track_index, bool gives_samples)
      : Cursor(walk),
        thread_(*walk.snapshot_.tracks[track_index]),
        track_(walk.track_of(track_index)),
        gives_samples_(gives_samples),
        reader_(walk.read_context_, thread_, gives_samples) {
    size += thread_.zones;
    look_ahead();
  }

  bool advance() override {
    TrackReader::Item* item = reader_.front();
    if (item == nullptr && reader_.has_more()) {
      reader_.read();
    } else if (ends_next()) {
      open_.back().kind = ExportStep::Kind::end;
      give(open_.back());
      open_.pop_back();
      depths_.pop_back();
    } else if (item != nullptr) {
      begin(*item);
      reader_.pop();
    } else {
      return false;
    }
    look_ahead();
    return true;
  }

 private:
  bool ends_next() {
    return !open_.empty() && (reader_.front() == nullptr || depths_.back().first >= reader_.front()->closes);
  }

  void look_ahead() {
    if (reader_.front() == nullptr && reader_.has_more()) {
      if (open_.empty()) time = std::max(time, reader_.next_time());
    } else if (ends_next()) {
      time = std::max(time, depths_.back().second);
    } else if (reader_.front() != nullptr) {
      time = std::max(time, reader_.front()->begin);
    }
  }

  void begin(const TrackReader::Item& item) {
    const Label& label = walk_.dictionary().label(item.label);
    const Nanos last = std::min(walk_.snapshot_.end, walk_.read_context_.range.to);
    ExportStep step{.kind = gives_samples_ ? ExportStep::Kind::sample : ExportStep::Kind::begin,
                    .track = track_,
                    .length = std::max<Nanos>(item.end - time, 0),
                    .name = label.name,
                    .site = label.site,
                    .depth = static_cast<uint32_t>(open_.size()),
                    .is_unfinished = item.is_unfinished,
                    .is_open_at_end = item.is_unfinished && item.end >= last,
                    .stack = item.stack,
                    .count = item.count,
                    .weight = item.weight};
    if (!gives_samples_) {
      open_.push_back(step);
      depths_.emplace_back(item.depth, item.end);
    }
    step.details = item.details;
    give(step);
  }

  const Track& thread_;
  const ExportTrack* track_;
  bool gives_samples_;
  TrackReader reader_;
  std::vector<ExportStep> open_;
  std::vector<std::pair<uint32_t, Nanos>> depths_;  // for each of `open_`: its depth in the capture, and its end
};

/// A series' leaves may overlap in time, so they are merged.
class EventWalk::PointCursor final : public Cursor {
 public:
  PointCursor(EventWalk& walk, const Series& series) : Cursor(walk), series_(series) {
    size += series.total.count;
    wait_for(series.roots);
    if (!branches_.empty()) time = branches_[0].time;
  }

  bool advance() override {
    if (branches_.empty()) return false;
    std::pop_heap(branches_.begin(), branches_.end());
    Branch& branch = branches_.back();
    Reader& reader = walk_.read_context_.reader;
    if (branch.ref.level != 0) {
      const auto node = reader.point_node(branch.ref);
      branches_.pop_back();
      wait_for(node->children);
    } else {
      if (branch.leaf == nullptr) {
        branch.leaf = reader.points(branch.ref);
      } else {
        take(branch.leaf->points[branch.next++]);
      }
      if (branch.next == branch.leaf->points.size()) {
        branches_.pop_back();
      } else {
        branch.time = branch.leaf->points[branch.next].time;
        std::push_heap(branches_.begin(), branches_.end());
      }
    }
    if (!branches_.empty()) time = std::max(time, branches_[0].time);
    return true;
  }

 private:
  struct Branch {
    Nanos time = 0;
    NodeRef ref;
    std::shared_ptr<const PointLeaf> leaf;
    size_t next = 0;

    bool operator<(const Branch& other) const {
      return time != other.time ? time > other.time : ref.extent.offset > other.ref.extent.offset;
    }
  };

  void wait_for(const std::vector<NodeRef>& refs) {
    for (const NodeRef& ref : refs) {
      if (ref.end < walk_.read_context_.range.from || ref.begin >= walk_.read_context_.range.to) continue;
      branches_.push_back({ref.begin, ref});
      std::push_heap(branches_.begin(), branches_.end());
    }
  }

  void take(const Point& point) {
    const Range range = walk_.read_context_.range;
    if (!range.overlaps(point.time, point.time)) return;
    const size_t process = std::min<size_t>(series_.process, walk_.snapshot_.processes.size());
    ExportStep step{.kind = ExportStep::Kind::counter, .track = &walk_.tracks_[process], .name = series_.name};
    step.unit = series_.unit;
    step.point = &point;
    std::string text;
    if (series_.kind == SeriesKind::frames) {
      step.kind = ExportStep::Kind::frame;
      step.length = point.number;
    } else if (series_.kind == SeriesKind::messages) {
      const ExportTrack* thread = walk_.track_of(point.track);
      if (thread == nullptr && !walk_.job_.has_all_threads) return;
      if (thread != nullptr) step.track = thread;
      step.kind = ExportStep::Kind::message;
      text = series_.signal == Signal::packets ? text_of_packet(walk_.text(series_.name), point.text) : point.text;
    } else if (series_.kind == SeriesKind::departures) {
      const std::optional<CausalLink> link = CausalLink::read(point.text, walk_.snapshot_.tracks.size());
      if (!link || link->to_time >= range.to) return;
      step.kind = ExportStep::Kind::flow;
      step.track = walk_.track_of(link->from);
      step.target = walk_.track_of(link->to);
      if (step.track == nullptr || step.target == nullptr) return;
      step.length = link->to_time - link->from_time;
      text = link->kind == CausalLink::Kind::flow ? link->name : analysis::describe(*link);
    }
    step.text = text;
    give(step);
  }

  const Series& series_;
  std::vector<Branch> branches_;  // a heap with the earliest on top
};

class EventWalk::BookmarkCursor final : public Cursor {
 public:
  explicit BookmarkCursor(EventWalk& walk) : Cursor(walk), left_(walk.job_.annotations.bookmarks) {
    if (!left_.empty()) time = left_[0].time;
  }

  bool advance() override {
    if (left_.empty()) return false;
    ExportStep step{.kind = ExportStep::Kind::bookmark, .track = walk_.tracks_.data(), .text = left_[0].title};
    if (walk_.read_context_.range.overlaps(time, time)) give(step);
    left_ = left_.subspan(1);
    if (!left_.empty()) time = std::max(time, left_[0].time);
    return true;
  }

 private:
  std::span<const Bookmark> left_;
};

EventWalk::EventWalk(const ExportJob& job, Output& output)
    : job_(job),
      output_(output),
      snapshot_(*job.run.snapshot),
      read_context_{Reader(*job.run.capture), snapshot_, job.run.scope, range_of(job.run.scope),
                    Gates::Tracks(snapshot_, job.run.capture->dictionary, job.run.scope)},
      export_indices_(snapshot_.tracks.size(), kNotExported) {
  Ids pids;
  for (const ProcessIndex process_index : snapshot_.processes.indices()) {
    const Process& process = snapshot_.processes[process_index];
    tracks_.push_back({.pid = pids.claim(0, process.pid),
                       .process = label_of(snapshot_, process_index),
                       .name = process.name,
                       .command_line = command_line_of(process)});
  }
  tracks_.push_back({.pid = pids.claim(0, 0), .process = "system", .name = "system"});
  choose_tracks();
  for (uint32_t index = 0; index < tracks_.size(); ++index) tracks_[index].index = index;
}

uint32_t EventWalk::add_track(TrackKind kind, ProcessIndex process, std::string name) {
  ExportTrack track = tracks_[std::min<size_t>(process, snapshot_.processes.size())];
  track.kind = kind;
  track.name = std::move(name);
  tracks_.push_back(std::move(track));
  return static_cast<uint32_t>(tracks_.size() - 1);
}

void EventWalk::choose_tracks() {
  const Scope& scope = job_.run.scope;
  std::set<TrackIndex> read(scope.tracks.begin(), scope.tracks.end());
  const bool is_narrowed = scope.function || scope.call || scope.has_gates();
  if (job_.has_all_threads && !is_narrowed) {
    const std::vector<TrackIndex> gpu_tracks = Scope::on_gpu(snapshot_).tracks;
    read.insert(gpu_tracks.begin(), gpu_tracks.end());
  }
  if (scope.event == 0 && !scope.is_gpu && !is_narrowed) {
    for (const NameId event : sampled_events(snapshot_)) {
      const std::vector<TrackIndex> track_indices =
          job_.has_all_threads ? Scope::everything(snapshot_, event).tracks : tracks_of(snapshot_, scope.tracks, event);
      read.insert(track_indices.begin(), track_indices.end());
    }
  }
  // These tracks have messages and flows, even where their zones are not wanted.
  const std::vector<TrackIndex> own = tracks_of(snapshot_, scope.tracks, 0);
  const std::set<TrackIndex> named(own.begin(), own.end());

  for (const TrackIndex track_index : snapshot_.tracks.indices()) {
    const Track& track = *snapshot_.tracks[track_index];
    const bool is_shared = track.traits().is_exported_as_spans || track.kind == TrackKind::state;
    if ((!is_shared && !track.traits().has_call_stacks) || !scope.has_process(track.process)) continue;
    const bool is_read = read.contains(track_index) || (is_shared && job_.has_all_threads);
    if (!is_read && track.traits().is_gpu) continue;
    if (!is_read && !(track.traits().has_own_zones && (job_.has_all_threads || named.contains(track_index)))) continue;
    if (is_read) read_tracks_.push_back(track_index);
    export_indices_[track_index] = add_track(track.kind, track.process, is_shared ? track.name : name_of(track));
    tracks_.back().event = track.event;
    tracks_.back().unit = track.unit;
  }

  Ids tids;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> firsts;
  for (const TrackKind kind :
       {TrackKind::zones, TrackKind::samples, TrackKind::task, TrackKind::spans, TrackKind::state, TrackKind::gpu}) {
    for (const TrackIndex track_index : snapshot_.tracks.indices()) {
      const Track& thread = *snapshot_.tracks[track_index];
      const TrackKind exported_kind = thread.traits().is_exported_as_spans ? TrackKind::spans : thread.kind;
      if (exported_kind != kind || export_indices_[track_index] == kNotExported) continue;
      ExportTrack& track = tracks_[export_indices_[track_index]];
      const uint32_t preferred = traits_of(kind).is_thread ? thread.system_id : 0;
      uint32_t& first = firsts[{track.pid, preferred}];
      track.tid = kind == TrackKind::samples && first != 0 ? first : tids.claim(track.pid, preferred);
      if (first == 0) first = track.tid;
    }
  }
  for (ExportTrack& track : std::span(tracks_).first(snapshot_.processes.size() + 1))
    track.tid = tids.claim(track.pid, 0);
}

const ExportTrack* EventWalk::track_of(TrackIndex track_index) const {
  return track_index < export_indices_.size() && export_indices_[track_index] != kNotExported
             ? &tracks_[export_indices_[track_index]]
             : nullptr;
}

std::vector<std::unique_ptr<EventWalk::Cursor>> EventWalk::open_cursors(const Options& options) {
  std::vector<std::unique_ptr<Cursor>> cursors;
  const auto add = [&](size_t source, std::unique_ptr<Cursor> cursor) {
    cursor->source = static_cast<uint32_t>(source);
    cursors.push_back(std::move(cursor));
  };
  for (const TrackIndex track_index : read_tracks_) {
    const bool is_samples = snapshot_.tracks[track_index]->kind == TrackKind::samples;
    if (is_samples && !options.has_samples && job_.run.scope.event == 0) {
      has_left_samples_out_ = true;
    } else if (options.part == Part::all || (options.part == Part::samples && is_samples)) {
      add(track_index, std::make_unique<ZoneCursor>(*this, track_index, is_samples && options.has_samples));
    }
  }
  if (options.part == Part::samples) return cursors;
  for (const SeriesIndex series_index : snapshot_.series.indices()) {
    const Series& series = *snapshot_.series[series_index];
    if (series.process != kNoProcess && !job_.run.scope.has_process(series.process)) continue;
    const bool is_shared =
        series.kind == SeriesKind::counter || series.kind == SeriesKind::chart || series.kind == SeriesKind::frames;
    // The kernel's wake-ups depart from schedules, and are left out with them.
    const bool has_flows = series.kind == SeriesKind::departures && track_of(series.track) != nullptr;
    const bool is_other = (is_shared && job_.has_all_threads) || has_flows;
    if (series.kind == SeriesKind::messages || (is_other && options.part == Part::all))
      add(snapshot_.tracks.size() + series_index, std::make_unique<PointCursor>(*this, series));
  }
  add(snapshot_.tracks.size() + snapshot_.series.size(), std::make_unique<BookmarkCursor>(*this));
  return cursors;
}

void EventWalk::give(ExportStep& step) {
  step.time = std::max<Nanos>(step.time - snapshot_.begin, 0);
  (*visit_)(step);
}

Status EventWalk::run(const Options& options, const std::function<void(const ExportStep&)>& visit) {
  constexpr uint64_t kStepsPerProgressReport = 1024;
  visit_ = &visit;
  read_context_.held_bytes = 0;
  read_context_.most_bytes = options.most_bytes;
  std::vector<std::unique_ptr<Cursor>> cursors = open_cursors(options);
  const auto is_later = [&](const std::unique_ptr<Cursor>& one, const std::unique_ptr<Cursor>& other) {
    return options.is_by_time && one->time != other->time ? one->time > other->time : one->source > other->source;
  };
  std::make_heap(cursors.begin(), cursors.end(), is_later);

  const Range whole = range();
  double all = 0;
  for (const auto& cursor : cursors) all += static_cast<double>(cursor->size);
  double done = 0;
  const auto report = [&](const Cursor& cursor) {
    double share = static_cast<double>(whole.overlap(0, std::max(cursor.time, snapshot_.begin) - snapshot_.begin)) /
                   static_cast<double>(whole.to - whole.from + 1);
    if (!options.is_by_time) share = (done + share * static_cast<double>(cursor.size)) / all;
    return job_.on_progress(options.from + share * (options.to - options.from));
  };

  for (uint64_t turn = 0; !cursors.empty() && output_.ok();) {
    std::pop_heap(cursors.begin(), cursors.end(), is_later);
    Cursor& cursor = *cursors.back();
    if (turn++ % kStepsPerProgressReport == 0 && !report(cursor)) return cancelled();
    if (cursor.advance()) {
      std::push_heap(cursors.begin(), cursors.end(), is_later);
    } else {
      done += static_cast<double>(cursor.size);
      cursors.pop_back();
    }
  }
  return output_.ok() ? Status() : output_.flush();
}

Status EventWalk::finish() {
  const Scope& scope = job_.run.scope;
  const auto has = [&](std::initializer_list<TrackKind> kinds) {
    return std::any_of(snapshot_.tracks.begin(), snapshot_.tracks.end(), [&](const auto& thread) {
      return thread->zones != 0 && std::find(kinds.begin(), kinds.end(), thread->kind) != kinds.end();
    });
  };
  const auto report_loss_if = [&](bool condition, const char* sentence) {
    if (condition) job_.on_loss(sentence);
  };
  report_loss_if(has({TrackKind::schedule, TrackKind::task_states}),
                 "scheduling is left out; only a .kymo file holds it");
  report_loss_if(
      has({TrackKind::lock, TrackKind::lock_user, TrackKind::traces, TrackKind::zone_traces}),
      "the rows of locks and the stacks of waits and allocations are left out; only a .kymo file holds them");
  report_loss_if(
      has({TrackKind::gpu_waits}),
      "which zones wait for the GPU is left out, and with that the frames' CPU times; only a .kymo file holds it");
  report_loss_if(has_left_samples_out_,
                 "samples are left out; with --samples, their stacks are written in place of zones");
  report_loss_if(scope.event != 0 && sampled_events(snapshot_).size() > 1,
                 "the samples of other events are left out; --event chooses one");
  report_loss_if(read_context_.has_cut_zones, "zones that reach beyond the range are cut at its edges");
  report_loss_if(
      std::ranges::any_of(snapshot_.tracks,
                          [&](const auto& track) {
                            return track->kind == TrackKind::spans && track->zones != 0 &&
                                   text(track->unit) == kOverflowUnit;
                          }),
      "spans that found no row are written at their ends, with no length; only a .kymo file holds their begins");
  report_loss_if(read_context_.has_cut_details, "a zone keeps only its first 1,000 attributes, texts and numbers");
  report_loss_if((scope.state || scope.area || scope.task || scope.task_row) && scope.event == 0,
                 "zones that are partly in the scope's core, state or task are written whole");
  report_loss_if(std::any_of(snapshot_.streams.begin(), snapshot_.streams.end(),
                             [](const Stream& stream) { return stream.lost_events != 0; }),
                 "the gaps of lost events are not marked, and count as part of the zones that are open across them");
  report_loss_if(job_.run.capture->has_unreadable_parts, "parts of the capture are damaged, and are left out");
  return output_.flush();
}

std::vector<NameId> EventWalk::names_in(uint32_t stack) const {
  std::vector<NameId> names;
  for (; stack != 0; stack = stacks().frames[stack].callers) names.push_back(stacks().frames[stack].name);
  std::reverse(names.begin(), names.end());
  return names;
}

Nanos EventWalk::unix_origin() const {
  for (const Stream& stream : snapshot_.streams) {
    if (stream.unix_start > 0) return std::max<Nanos>(stream.unix_start + (snapshot_.begin - stream.start), 0);
  }
  return 0;
}

Range EventWalk::range() const {
  const Nanos from = std::clamp(read_context_.range.from, snapshot_.begin, snapshot_.end);
  return {from - snapshot_.begin, std::clamp(read_context_.range.to, from, snapshot_.end) - snapshot_.begin};
}

std::string iso_date(Nanos unix_time) {
  const time_t seconds = unix_time / kSecond;
  tm parts{};
  gmtime_r(&seconds, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec);
}

std::string digits_of(const Point& point) {
  return point.is_real ? fmt::format("{}", point.value()) : std::to_string(point.number);
}

std::string lines_of(std::span<const ZoneDetail> details) {
  std::string text;
  for (const ZoneDetail& detail : details) {
    if (&detail != details.data()) text += '\n';
    text += detail.spelling();
  }
  return text;
}

std::string_view noun_for(const ExportStep& step) {
  switch (step.kind) {
    case ExportStep::Kind::sample: return "sample";
    case ExportStep::Kind::counter: return "counter";
    case ExportStep::Kind::frame: return "frame";
    case ExportStep::Kind::message: return "message";
    case ExportStep::Kind::flow: return "flow";
    case ExportStep::Kind::bookmark: return "bookmark";
    default: break;
  }
  if (step.track->traits().is_gpu) return "gpu";
  return step.track->traits().is_exported_as_spans ? "span" : step.track->kind == TrackKind::state ? "state" : "zone";
}

}  // namespace kymo::formats
