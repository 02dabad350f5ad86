#include "client/viewer/models/tables/event_list.hpp"

#include <cmath>

#include "client/analysis/scope_walk.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/describe/packet_text.hpp"
#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

constexpr size_t kRowsEachWay = 400;
constexpr size_t kSpareRows = 100;
constexpr Nanos kLiveInterval = 200 * kMillisecond;

void describe_arrival(Reader& reader, const Snapshot& snapshot, const Point& point, EventList::Row& row) {
  const std::optional<CausalLink> link = CausalLink::read(point.text, snapshot.tracks.size());
  row.kind = link && link->kind != CausalLink::Kind::flow ? "wake-up" : "flow";
  if (!link) return;
  row.thread = one_line(thread_title(snapshot, *snapshot.tracks[link->to]));
  row.name = one_line(link->name + " from " + name_of(*snapshot.tracks[link->from]));
  row.value = "after " + format_time(link->to_time - link->from_time);
  row.item = item_at(reader, snapshot, *link, LinkEnd::arrival);
}

void describe_point(Reader& reader, const Snapshot& snapshot, const Event& event, EventList::Row& row) {
  const Dictionary& dictionary = reader.dictionary();
  const Series& series = *snapshot.series[event.series];
  const Point& point = event.point;
  row.item = TimelineItem{{DisplayKind::zones, series.track}, std::nullopt, event.series, point.time};
  row.name = one_line(dictionary.text(series.name));
  switch (series.kind) {
    case SeriesKind::counter:
      row.item->track = {DisplayKind::counter, event.series};
      row.kind = series.signal == Signal::none ? "counter" : series.signal == Signal::memory ? "memory" : "signal";
      if (series.signal == Signal::memory) row.thread.clear();
      row.value = format_value(point, dictionary.text(series.unit));
      row.color = color_of(dictionary.name(series.name));
      break;
    case SeriesKind::frames:
      row.item->track = {DisplayKind::frames, event.series};
      row.kind = "frame";
      if (point.number != kUnknownLength) row.value = "after " + format_time(point.number);
      break;
    case SeriesKind::messages:
      row.item->track = {DisplayKind::messages, event.series};
      row.kind = series.signal == Signal::packets ? "packet" : "message";
      row.name = series.signal == Signal::packets ? row.name + ": " + brief_packet(point.text) : one_line(point.text);
      if (series.signal == Signal::packets) row.value = count_of(point.text.size(), "byte");
      row.color = static_cast<uint32_t>(point.number) & 0xffffffU;
      break;
    case SeriesKind::arrivals: return describe_arrival(reader, snapshot, point, row);
    case SeriesKind::problems:
      row.kind = "note";
      row.name = describe(static_cast<Problem>(point.number));
      break;
    default:
      row.kind = "note";
      row.name = series.kind == SeriesKind::gaps ? "lost events" : "profiler overhead";
      row.value = format_time(point.number);
  }
}

EventList::Row row_of(Reader& reader, const Snapshot& snapshot, const Event& event) {
  const Dictionary& dictionary = reader.dictionary();
  EventList::Row row{.position = event.position, .time = format_moment(event.position.time - snapshot.begin, 1)};
  if (event.track < snapshot.tracks.size())
    row.thread = one_line(thread_title(snapshot, *snapshot.tracks[event.track]));
  if (!event.zone) {
    describe_point(reader, snapshot, event, row);
    return row;
  }
  const FoundZone& zone = *event.zone;
  row.item = TimelineItem{{DisplayKind::zones, event.track}, zone};
  const TrackKind kind = snapshot.tracks[event.track]->kind;
  row.kind = kind == TrackKind::task && zone.depth == 0 ? "task" : traits_of(kind).zone_noun;
  row.name = one_line(dictionary.text(dictionary.label(zone.label).name));
  row.value = format_time(zone.end - zone.begin) + (zone.unfinished ? "+" : "");
  row.color = color_of(dictionary, zone.label);
  return row;
}

}  // namespace

bool EventList::update(const Timeline& timeline) {
  snapshot_ = timeline.scene().snapshot;
  Page* fetched = job_ != nullptr ? job_->result() : nullptr;
  bool changed = fetched != nullptr || progress();
  if (fetched != nullptr) {
    take(std::move(*fetched));
    job_.reset();
    next_refresh_ = now() + std::max(kLiveInterval, 3 * (now() - fetched_at_));
  }

  const bool is_following = timeline.viewport().is_following() && !timeline.caret();
  if (std::exchange(was_following_, is_following) != is_following) follows_tail_ = is_following;
  if (std::exchange(caret_, timeline.caret()) != timeline.caret()) {
    chosen_.reset();
    if (caret_) go_to({*caret_}, height_ / 3);
    changed = true;
  }
  if (lacks_newer_events() && now() >= next_refresh_) is_stale_ = true;
  if (is_stale_ && job_ == nullptr) fetch();
  return changed;
}

void EventList::fetch() {
  if (follows_tail_) wanted_ = EventPosition{kEndOfTime};
  const EventPosition around = wanted_ ? *wanted_ : page_.rows.empty() ? EventPosition{} : page_.rows[top_].position;
  is_stale_ = false;
  fetched_ = snapshot_;
  fetched_at_ = now();
  const auto work = [capture = capture_, snapshot = snapshot_, filter = filter_,
                     around](const OnProgress& on_progress) {
    Reader reader(*capture);
    Page page{.around = around};
    const double before =
        static_cast<double>(std::clamp(around.time, snapshot->begin, snapshot->end) - snapshot->begin) /
        static_cast<double>(snapshot->end - snapshot->begin + 1);
    for (const bool backwards : {true, false}) {
      const OnProgress report = part_of(on_progress, backwards ? 0 : before, backwards ? before : 1);
      const std::vector<Event> events = events_near(reader, *snapshot, filter, around, backwards, kRowsEachWay, report);
      (backwards ? page.has_earlier : page.has_later) = events.size() == kRowsEachWay;
      for (const Event& event : events) page.rows.push_back(row_of(reader, *snapshot, event));
    }
    return page;
  };
  job_ = std::make_unique<Job<Page>>(work, wake_);
}

void EventList::take(Page page) {
  // Keep the visible rows where they are, and keep any position that was requested during the fetch.
  const std::optional<EventPosition> wanted = std::exchange(wanted_, std::nullopt);
  const EventPosition top = wanted || page_.rows.empty() ? page.around : page_.rows[top_].position;
  page_ = std::move(page);
  is_stale_ = false;
  set_top(index_of(top) - static_cast<ptrdiff_t>(wanted ? rows_above_ : 0));
  if (wanted && *wanted != page_.around) go_to(*wanted, rows_above_);
}

ptrdiff_t EventList::index_of(const EventPosition& position) const {
  return std::partition_point(page_.rows.begin(), page_.rows.end(),
                              [&](const Row& row) { return row.position < position; }) -
         page_.rows.begin();
}

bool EventList::is_near_edge() const {
  return (page_.has_earlier && top_ < kSpareRows) ||
         (page_.has_later && top_ + height_ + kSpareRows > page_.rows.size());
}

void EventList::set_top(ptrdiff_t top) {
  top_ = static_cast<size_t>(
      std::max<ptrdiff_t>(std::min(top, std::ssize(page_.rows) - static_cast<ptrdiff_t>(height_)), 0));
  is_stale_ |= is_near_edge();
}

void EventList::go_to(EventPosition position, size_t rows_above) {
  const ptrdiff_t index = index_of(position);
  const bool is_here =
      !wanted_ && (index != 0 || !page_.has_earlier) && (index != std::ssize(page_.rows) || !page_.has_later);
  follows_tail_ = false;
  if (is_here) return set_top(index - static_cast<ptrdiff_t>(rows_above));
  wanted_ = position;
  rows_above_ = rows_above;
  is_stale_ = true;
}

void EventList::set_height(size_t rows) {
  rows = std::clamp<size_t>(rows, 1, kRowsEachWay - 2 * kSpareRows);
  if (std::exchange(height_, rows) != rows) set_top(static_cast<ptrdiff_t>(top_));
}

void EventList::set_filter(const EventFilter& filter) {
  if (filter == filter_) return;
  filter_ = filter;
  job_.reset();
  rows_above_ = caret_ ? height_ / 3 : 0;
  wanted_ = caret_ ? EventPosition{*caret_} : EventPosition{};
  page_ = {};
  top_ = 0;
  is_stale_ = true;
}

void EventList::apply_search() {
  Result<Pattern> pattern = uses_expression ? Pattern::expression(search_text) : Pattern::part(search_text);
  search_error = pattern.ok() ? "" : "Not a regular expression: " + printable(pattern.error().message);
  if (!pattern.ok()) return;
  EventFilter filter = filter_;
  filter.text = *pattern;
  set_filter(filter);
}

void EventList::scroll(int rows) {
  if (std::exchange(follows_tail_, false)) wanted_.reset();
  set_top(static_cast<ptrdiff_t>(top_) + rows);
  follows_tail_ = was_following_ && rows > 0 && !page_.has_later && top_ + height_ >= page_.rows.size();
}

// A long list is not numbered, so its scroll bar goes by time.
void EventList::drag_to(double share) {
  share = std::clamp(share, 0.0, 1.0);
  if (!page_.has_earlier && !page_.has_later && !wanted_) {
    return scroll(
        static_cast<int>(std::lround(share * static_cast<double>(std::max(page_.rows.size(), height_) - height_))) -
        static_cast<int>(top_));
  }
  const auto length = static_cast<double>(snapshot_->end - snapshot_->begin);
  go_to({share == 1 ? kEndOfTime : snapshot_->begin + static_cast<Nanos>(share * length)}, 0);
  follows_tail_ = was_following_ && share == 1;
}

std::optional<double> EventList::position() const {
  const size_t size = page_.rows.size();
  if (size <= height_) return std::nullopt;
  if (!page_.has_earlier && !page_.has_later) return static_cast<double>(top_) / static_cast<double>(size - height_);
  if (!page_.has_later && top_ + height_ >= size) return 1;
  return static_cast<double>(page_.rows[top_].position.time - snapshot_->begin) /
         static_cast<double>(snapshot_->end - snapshot_->begin + 1);
}

void EventList::choose(const Row& row, Timeline& timeline, Reveal reveal) {
  timeline.set_caret(row.position.time);
  timeline.selector().select(row.item, reveal);
  caret_ = timeline.caret();
  chosen_ = row.position;
  if (std::exchange(follows_tail_, false)) wanted_.reset();
}

std::span<const EventList::Row> EventList::rows() const {
  return std::span(page_.rows).subspan(top_, std::min(height_, page_.rows.size() - top_));
}

std::string EventList::count_text() const {
  return (page_.has_earlier || page_.has_later ? "At least " : "") + count_of(page_.rows.size(), "message");
}

std::optional<double> EventList::progress() const {
  return job_ != nullptr && now() - fetched_at_ > kBlink ? std::optional(job_->progress()) : std::nullopt;
}

}  // namespace kymo::viewer
