#include "client/formats/walk/event_cursor.hpp"

#include <fmt/core.h>

#include "client/analysis/waits/links.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

std::string text_of_packet(const std::string& name, const std::string& payload) {
  if (printable(payload) == payload) return name + ": " + payload;
  std::string text = name + ":";
  for (const char byte : payload) text += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
  return text;
}

}  // namespace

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
    const size_t process = walk_.owner_of(series_.process, series_.stream);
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
    if (!job_.run.scope.has_machine(machine_of(snapshot_, series))) continue;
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

}  // namespace kymo::formats
